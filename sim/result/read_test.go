package result_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

func savedRun(t *testing.T) (result.Run, string) {
	run := result.Run{
		APIVersion: result.APIVersion, Engine: "fast", KarpenterVersion: "1.3.3", Seed: 7, Outcome: result.Stuck,
		Summary:   result.Summary{Triggered: true, PeakNodes: 4},
		Workloads: map[string]result.Workload{"default/web": {MinReady: 5}},
	}
	text, err := json.MarshalIndent(run, "", " ")
	require.NoError(t, err)
	return run, string(text)
}

func TestARunIsReadBackAsOneCell(t *testing.T) {
	run, text := savedRun(t)
	for _, file := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n")} {
		saved, err := result.Read("run.json", strings.NewReader(file))
		require.NoError(t, err)
		require.Len(t, saved.Cells, 1)
		assert.Equal(t, []result.Run{run}, saved.Cells[0].Runs)
		assert.Empty(t, saved.Lacks)
	}
}

func TestAMeasureThatAFileLacksIsNamed(t *testing.T) {
	_, text := savedRun(t)
	saved, err := result.Read("run.json", strings.NewReader(strings.ReplaceAll(text, "peakNodes", "unknown")))
	require.NoError(t, err)
	assert.Equal(t, []string{"peakNodes"}, saved.Lacks)
}

func TestReadSaysWhatIsWrongWithAFile(t *testing.T) {
	_, text := savedRun(t)
	for want, file := range map[string]string{
		"it is empty":                    "\n",
		"no apiVersion":                  "{}",
		"cut off":                        text[:len(text)/2],
		"a second result":                text + "\n" + text,
		"run.json:1: a message is mixed": "warning: slow\n" + text,
		"unknown outcome":                strings.Replace(text, `"stuck"`, `"lost"`, 1),
	} {
		_, err := result.Read("run.json", strings.NewReader(file))
		assert.ErrorContains(t, err, want)
	}
}

func TestMeasuresAreKeyedByWorkloadAndInfiniteIfNeverReached(t *testing.T) {
	run, _ := savedRun(t)
	measures := run.Measures()
	assert.Equal(t, 5.0, measures["minReady:default/web"])
	assert.True(t, math.IsInf(measures["rolloutSeconds"], 1))
	for key := range measures {
		_, known := result.MeasureNamed(key)
		assert.True(t, known, key)
	}
}

func TestAFileThatNamesNoVersionIsOfTheFirstOneSimulated(t *testing.T) {
	_, text := savedRun(t)
	saved, err := result.Read("run.json", strings.NewReader(strings.Replace(text, `"karpenterVersion": "1.3.3",`, "", 1)))
	require.NoError(t, err)
	assert.Equal(t, "1.14.1", saved.KarpenterVersion)
	assert.Equal(t, "1.14.1", saved.Cells[0].Runs[0].KarpenterVersion)
}

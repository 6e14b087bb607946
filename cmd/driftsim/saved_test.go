package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/driftsim/driftsim/sim/result"
)

const savedScenario = "testdata/v1/scenario.yaml"

func TestAResultSavedOnWindowsOpens(t *testing.T) {
	const base = "testdata/v1/run.json"
	good := read(t, base)
	powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(good, "\n", "\r\n"))
	require.NoError(t, err)
	for _, content := range []string{powerShell, "\uFEFF" + good} {
		assert.Regexp(t, `^PASS: no change`, invoke(t.Context(), strings.NewReader(content), "compare", base, "-").stdout)
	}
}

// assertHolds requires each value of saved to be in opened, which may have more.
func assertHolds(t *testing.T, path string, saved, opened any) {
	t.Helper()
	switch saved := saved.(type) {
	case map[string]any:
		require.IsType(t, saved, opened, path)
		for key, value := range saved {
			require.Contains(t, opened, key, path)
			assertHolds(t, path+"."+key, value, opened.(map[string]any)[key])
		}
	case []any:
		require.Len(t, opened, len(saved), path)
		for i, value := range saved {
			assertHolds(t, path+"[]", value, opened.([]any)[i])
		}
	default:
		assert.Equal(t, saved, opened, path)
	}
}

func TestSavedResultsStillOpenWhole(t *testing.T) {
	for _, name := range []string{"run", "stuck", "seeds", "baseline", "sweep", "tuning"} {
		path := "testdata/v1/" + name + ".json"
		saved, err := result.Read(path, strings.NewReader(read(t, path)))
		require.NoError(t, err)
		again, err := json.Marshal(saved.Sweep)
		if name == "run" || name == "stuck" {
			again, err = json.Marshal(saved.Cells[0].Runs[0])
		}
		require.NoError(t, err)
		var before, after any
		require.NoError(t, json.Unmarshal([]byte(read(t, path)), &before))
		require.NoError(t, json.Unmarshal(again, &after))
		assertHolds(t, name, before, after)
		assert.Regexp(t, `^PASS: no change`, driftsim(t, exitDone, "compare", path, path).stdout)
	}
}

func TestASavedScenarioStillMeansTheSame(t *testing.T) {
	sweep := decode[result.Sweep](t, driftsim(t, exitDone, "sweep", savedScenario, "--verify=false", "--format", "json").stdout)
	saved := decode[result.Sweep](t, read(t, "testdata/v1/sweep.json"))
	require.Equal(t, saved.Axes, sweep.Axes)
	for i, cell := range sweep.Cells {
		assert.Equal(t, saved.Cells[i].Budgets, cell.Budgets)
		assert.Len(t, cell.Checks, 2)
		require.Len(t, cell.Runs, 2)
		run := cell.Runs[0]
		assert.Equal(t, []int{3, 3, 4}, []int{int(run.Seed), run.Summary.NodesReplaced, run.Workloads["default/web"].Replicas})
	}
}

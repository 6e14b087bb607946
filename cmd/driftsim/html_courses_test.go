package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/fleet"
	"github.com/driftsim/driftsim/sim/result"
)

// embedded is the part of a report's data that these tests read.
type embedded struct {
	Courses []struct {
		Title                    string
		Charts, Nodes, Workloads []json.RawMessage
	}
	Sweep struct {
		Settings []struct {
			Course  int
			Command string
		}
	}
	Comparison struct {
		Changes []struct {
			Edits                 string
			BaseValues, NewValues []float64
		}
	}
}

func embeddedIn(t *testing.T, folder string) (data embedded) {
	t.Helper()
	found := regexp.MustCompile(`(?s)<script type="application/json"[^>]*>(.*?)</script>`).FindStringSubmatch(read(t, folder, reportName))
	require.NotNil(t, found)
	require.NoError(t, json.Unmarshal([]byte(found[1]), &data))
	return data
}

func TestASettingsCommandGivesItsCourse(t *testing.T) {
	swept, merged, alone := t.TempDir(), t.TempDir(), t.TempDir()
	sweep := []string{"sweep", "java-slow-start", "--budget", "1,3", "--interval", "0s", "--seeds", "2",
		"--vary", "cloud.latency.register=[30s, 2m]", "--verify=false"}
	driftsim(t, exitDone, append(sweep, "--out", swept)...)
	data := embeddedIn(t, swept)
	require.Len(t, data.Courses, 4)

	last := data.Sweep.Settings[3]
	command, err := shlex.Split(strings.Replace(last.Command, "one-run", alone, 1))
	require.NoError(t, err)
	driftsim(t, exitDone, command[1:]...)
	assert.Equal(t, data.Courses[last.Course].Nodes, embeddedIn(t, alone).Courses[0].Nodes)

	shard := filepath.Join(merged, "shard")
	driftsim(t, exitDone, append(sweep, "--shard", "0/1", "--out", shard)...)
	driftsim(t, exitDone, "merge", shard, "--out", merged)
	assert.Equal(t, data.Courses, embeddedIn(t, merged).Courses, "a merge follows the same runs")
}

func TestTheReportOfAComparisonFollowsBothSidesAndTheMerge(t *testing.T) {
	out := t.TempDir()
	edited := strings.NewReplacer(`nodes: "1"`, `nodes: "0"`, "  template:\n    spec:", "  template:\n    metadata: {labels: {a: b}}\n    spec:")
	next := filepath.Join(out, "new.yaml")
	require.NoError(t, os.WriteFile(next, []byte(edited.Replace(read(t, twoNodes))), 0o666))
	got := invoke(t.Context(), nil, "compare", twoNodes, next, "--out", out)
	verdict, _, _ := strings.Cut(got.stdout, "\n")
	assert.Contains(t, read(t, out, reportName), verdict)

	data := embeddedIn(t, out)
	require.Len(t, data.Courses, 3)
	for i, what := range []string{"the merge", "the new side", "the base"} {
		assert.Contains(t, data.Courses[i].Title, what)
	}
	worst := data.Comparison.Changes[0]
	assert.Contains(t, worst.Edits, "new.yaml:")
	assert.NotEqual(t, worst.BaseValues, worst.NewValues)
}

func TestTheReportOfAThousandNodesHasThemAllInUnder5MB(t *testing.T) {
	out := t.TempDir()
	input := filepath.Join(out, "fleet.yaml")
	require.NoError(t, fleet.Write(input, 1000))
	run := decode[result.Run](t, driftsim(t, exitDone, "run", input, "--format", "json", "--out", out).stdout)
	assert.Less(t, len(read(t, out, reportName)), 5_000_000)
	course := embeddedIn(t, out).Courses[0]
	assert.GreaterOrEqual(t, len(course.Nodes), run.Summary.StartingNodes+run.Summary.NodesLaunched)
	assert.Len(t, course.Workloads, len(run.Workloads))
}

package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const twoNodes = "testdata/two-nodes.yaml"

type transcript struct {
	status         int
	stdout, stderr string
}

func invoke(ctx context.Context, stdin io.Reader, args ...string) transcript {
	var stdout, stderr strings.Builder
	status := run(ctx, args, stdin, &stdout, &stderr)
	return transcript{status, stdout.String(), stderr.String()}
}

func driftsim(t *testing.T, status int, args ...string) transcript {
	t.Helper()
	got := invoke(t.Context(), strings.NewReader(""), args...)
	require.Equal(t, status, got.status, got.stderr)
	return got
}

func decode[R result.Run | result.Sweep | result.Verification](t *testing.T, text string) (r R) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &r))
	return r
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

func names(t *testing.T, folder string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestRunReadsStdinAndLeadsWithTheAnswer(t *testing.T) {
	got := invoke(t.Context(), strings.NewReader(read(t, twoNodes)), "run", "-")
	require.Equal(t, exitDone, got.status, got.stderr)
	assert.Regexp(t, `^Replaced 2 nodes in \d+m`, got.stdout)
}

func TestRunWritesResultsAndEvents(t *testing.T) {
	out := filepath.Join(t.TempDir(), "new", "out")
	got := driftsim(t, exitDone, "run", twoNodes, "--seed", "0", "--budget", "2", "--interval", "5m",
		"--format", "json", "--out", out, "--events", filepath.Join(out, "events.csv"))

	run := decode[result.Run](t, got.stdout)
	assert.Equal(t, "fast", run.Engine)
	assert.Equal(t, int64(0), run.Seed)
	assert.Contains(t, run.Budgets["default"], result.Budget{Nodes: "2", Reasons: []string{"Drifted"}})
	assert.NotNil(t, run.Summary.MaxStartsPerInterval)
	assert.Equal(t, []string{"events.csv", "report.html", "results.csv", "results.json"}, names(t, out))
	assert.Equal(t, got.stdout, read(t, out, "results.json"))
	assert.Regexp(t, `^t_seconds,kind,name,event,detail\n(0\.000,NodeClaim,.*,present,.*\n){2}0\.000,Trigger,`, read(t, out, "events.csv"))
	assert.Contains(t, got.stderr, "wrote "+filepath.Join(out, "results.csv"))
}

func TestRunOnSeveralSeedsIsOneCell(t *testing.T) {
	sweep := decode[result.Sweep](t, driftsim(t, exitDone, "run", twoNodes, "--seed", "7", "--seeds", "2", "--format", "json").stdout)
	assert.Empty(t, sweep.Axes)
	require.Len(t, sweep.Cells, 1)
	assert.Equal(t, []int64{7, 8}, []int64{sweep.Cells[0].Runs[0].Seed, sweep.Cells[0].Runs[1].Seed})
}

func TestARolloutThatNeverFinishesIsAResult(t *testing.T) {
	assert.Regexp(t, `^The rollout never finishes: 0 of 2 nodes`, driftsim(t, exitDone, "run", twoNodes, "--budget", "0").stdout)
}

func TestAFailedCheckExitsOneAndStillReports(t *testing.T) {
	const tooQuick = "expect=[{measure: rolloutSeconds, max: 1}]"
	for _, command := range [][]string{{"run"}, {"run", "--seeds", "1"}, {"sweep", "--seeds", "1", "--budget", "1"}} {
		assert.Contains(t, driftsim(t, exitCheckFailed, append(command, twoNodes, "--set", tooQuick)...).stdout, "FAIL")
	}
}

var sweepFiles = []string{
	"report.html", "results.csv", "results.json", "rollout-vs-budget.png", "rollout-vs-budget.svg", "rollout-vs-interval.png", "rollout-vs-interval.svg",
}

func TestSweepWritesCharts(t *testing.T) {
	out := t.TempDir()
	got := driftsim(t, exitDone, "sweep", twoNodes, "--budget", "1, 100%", "--interval", "0s", "--interval", "5m", "--seeds", "1", "--out", out)
	assert.Regexp(t, `^Fastest: `, got.stdout)
	assert.Equal(t, sweepFiles, names(t, out))
	assert.Equal(t, []result.Axis{{Name: "budget", Values: []string{"1", "100%"}}, {Name: "interval", Values: []string{"0s", "5m"}}},
		decode[result.Sweep](t, read(t, out, "results.json")).Axes)
	assert.NotContains(t, got.stderr, "\r", "a progress bar is for terminals")
}

func TestInterruption(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	out := t.TempDir()
	assert.Equal(t, exitInterrupted, invoke(ctx, nil, "run", twoNodes, "--out", out).status)
	assert.Empty(t, names(t, out))
	assert.Equal(t, exitInterrupted, invoke(ctx, nil, "verify", twoNodes).status)

	got := invoke(ctx, nil, "sweep", twoNodes, "--budget", "1,2", "--seeds", "2", "--out", out)
	assert.Equal(t, exitInterrupted, got.status)
	assert.Regexp(t, `^Interrupted after 0 of 4 runs`, got.stdout)
	assert.Equal(t, sweepFiles, names(t, out))
}

func TestBadUsageAndInput(t *testing.T) {
	for line, want := range map[string]string{
		"rnu":                                 "Did you mean",
		"run":                                 "no input",
		"run missing.yaml":                    "missing.yaml",
		"run IN --nope":                       "driftsim run --help",
		"run IN --format xml":                 "use text, json or csv",
		"run IN --engine nope":                "use fast or karpenter",
		"run IN --seeds 0":                    "use 1 or more",
		"run IN --seeds 2 --events e.csv":     "one seed",
		"run IN --budget 1,2":                 "driftsim sweep",
		"run IN --budget=":                    "empty value",
		"run IN --interval 7m":                "7m",
		"run IN --events testdata":            "it is a folder",
		"run IN --events testdata/none/e.csv": "cannot write testdata/none/e.csv",
		"sweep IN --out IN/out":               "cannot write",
		"sweep IN --budget 1,,2":              "empty value",
		"sweep IN --budget lots":              "lots",
		"sweep IN --workers -1":               "use 1 or more",
		"verify":                              "no input",
		"verify IN --format csv":              "use text or json",
		"verify IN --engine fast":             "unknown flag",
		"verify IN --seeds 0":                 "use 1 or more",
		"verify IN --workers -1":              "use 1 or more",
		"verify IN --budget 1,2":              "verify takes one --budget",
		"verify IN --interval=":               "empty value",
		"validate IN --set tiemout=1h":        "timeout",
		"examples nope":                       "java-slow-start",
	} {
		t.Run(line, func(t *testing.T) {
			got := driftsim(t, exitBadInput, strings.Fields(strings.ReplaceAll(line, "IN", twoNodes))...)
			assert.Contains(t, got.stderr, want)
			assert.Empty(t, got.stdout)
		})
	}
}

func TestExamplesCanBeListedPrintedAndNamed(t *testing.T) {
	example := scenarios.Examples()[0]
	assert.Regexp(t, "^"+example.Name+"  ", driftsim(t, exitDone, "examples").stdout)
	assert.Equal(t, string(example.Text), driftsim(t, exitDone, "examples", example.Name).stdout)
	assert.Contains(t, driftsim(t, exitDone, "validate", example.Name).stdout, "is valid")
}

func TestVersion(t *testing.T) {
	assert.Contains(t, driftsim(t, exitDone, "version").stdout, "\nKarpenter "+sim.KarpenterVersion+"\nGo 1.")
}

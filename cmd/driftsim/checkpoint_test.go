package main

import (
	"context"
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

// abandon leaves a folder as a sweep does that is killed after three of its six runs, and returns their files.
func abandon(t *testing.T, out string) []string {
	t.Helper()
	scenario, err := scenarios.Load(twoNodes)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = sim.Sweep(ctx, scenario, sim.SweepOptions{
		Budgets: []string{"1", "2"}, Seeds: 3, Workers: 1, Checkpoint: (&app{stderr: io.Discard}).newCheckpoint(out),
		OnProgress: func(p result.Progress) {
			if p.Done == 3 {
				cancel()
			}
		},
	})
	require.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(out, checkpointName, "*", "*"))
	require.NoError(t, err)
	require.Len(t, files, 3)
	return files
}

func resume(t *testing.T, out string, more ...string) transcript {
	t.Helper()
	return driftsim(t, exitDone,
		append([]string{"sweep", twoNodes, "--budget", "1,2", "--seeds", "3", "--verify=false", "--out", out}, more...)...)
}

func TestAResumedSweepEndsWithTheSameBytes(t *testing.T) {
	whole, out := t.TempDir(), t.TempDir()
	files := abandon(t, out)
	require.NoError(t, os.Truncate(files[0], 100))
	got := resume(t, out)
	assert.Contains(t, got.stderr, "runs already finished: 3")
	assert.Equal(t, resume(t, whole).stdout, got.stdout)
	require.Equal(t, names(t, whole), names(t, out))
	for _, name := range names(t, whole) {
		assert.True(t, withoutCommand(read(t, whole, name)) == withoutCommand(read(t, out, name)), name)
	}
}

func TestOnlyTheSameSweepReusesRuns(t *testing.T) {
	out := t.TempDir()
	for _, file := range abandon(t, out) {
		putFile(t, strings.Replace(read(t, file), `"warnings":[`, `"warnings":["From the checkpoint."`, 1), file)
	}
	for _, change := range []string{"--set=cloud.latency.ready=6s", "--set=deploy/web:spec.replicas=1", "--interval=5m", "--shard=0/2"} {
		got := resume(t, out, change)
		assert.Contains(t, got.stderr, "starting afresh", change)
		assert.NotContains(t, read(t, out, "results.json"), "From the checkpoint.", change)
	}
	resume(t, out)
	assert.Contains(t, read(t, out, "results.json"), "From the checkpoint.")
	assert.NotContains(t, names(t, out), checkpointName)
}

func TestASweepOutlivesItsCheckpoint(t *testing.T) {
	out := t.TempDir()
	mine := putFile(t, "mine", out, checkpointName)
	assert.Equal(t, 1, strings.Count(resume(t, out).stderr, "would repeat these runs"))
	assert.Equal(t, "mine", read(t, mine))
}

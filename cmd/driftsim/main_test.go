package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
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

func putFile(t *testing.T, content string, path ...string) string {
	t.Helper()
	file := filepath.Join(path...)
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o777))
	require.NoError(t, os.WriteFile(file, []byte(content), 0o666))
	return file
}

var sweepFiles = []string{
	"report.html", "results.csv", "results.json",
	"rollout-vs-budget.png", "rollout-vs-budget.svg", "rollout-vs-interval.png", "rollout-vs-interval.svg",
}

func TestEveryCommandsExamplesUseItsFlags(t *testing.T) {
	root, flag := (&app{}).rootCommand(), regexp.MustCompile(` --([a-z-]+)`)
	for _, cmd := range append(root.Commands(), root) {
		assert.False(t, cmd.Hidden, cmd.Name())
		if cmd.Name() != "version" {
			assert.Contains(t, cmd.Example, cmd.CommandPath(), cmd.Name())
		}
		for _, call := range regexp.MustCompile(`driftsim ([a-z]+)[^|\n]*`).FindAllStringSubmatch(cmd.Example, -1) {
			called, _, err := root.Find(call[1:])
			require.NoError(t, err, call[0])
			for _, name := range flag.FindAllStringSubmatch(call[0], -1) {
				assert.NotNil(t, called.Flag(name[1]), call[0])
			}
		}
	}
}

func TestExamplesHaveNoTrapEvenWithAnInterval(t *testing.T) {
	for _, example := range scenarios.Examples() {
		args := []string{"validate", example.Name}
		if strings.Contains(string(example.Text), "kind: NodePool") {
			args = append(args, "--set", "karpenter.driftInterval=10m")
		}
		assert.Empty(t, driftsim(t, exitDone, args...).stderr, example.Name)
	}
}

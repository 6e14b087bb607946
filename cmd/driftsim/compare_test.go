package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/driftsim/driftsim/sim/result"
)

const savedScenario = "testdata/v1/scenario.yaml"

func savedAs(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "new.json")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestCompareFailsOnlyOnARegression(t *testing.T) {
	saved := func(args ...string) string {
		got := invoke(t.Context(), strings.NewReader(""), append([]string{"run", savedScenario, "--seeds", "10", "--format", "baseline"}, args...)...)
		return savedAs(t, got.stdout)
	}
	base, slower := t.TempDir(), saved("--set", "cloud.latency.launch=1m")
	driftsim(t, exitDone, "run", savedScenario, "--seeds", "10", "--out", base)

	assert.Regexp(t, `^PASS: no change`, driftsim(t, exitDone, "compare", base, saved(), "--measure", "all", "--tolerance", "0").stdout)
	assert.Regexp(t, `noise +rolloutSeconds`, driftsim(t, exitDone, "compare", base, saved("--seed", "100")).stdout)
	assert.Regexp(t, `(?s)^FAIL.*regression +rolloutSeconds`, driftsim(t, exitCheckFailed, "compare", base, slower).stdout)
	assert.Regexp(t, `improvement +rolloutSeconds`, driftsim(t, exitDone, "compare", slower, base).stdout)
	assert.Regexp(t, `tolerated +rolloutSeconds`, driftsim(t, exitDone, "compare", base, slower, "--tolerance", "200%").stdout)
	assert.Contains(t, driftsim(t, exitCheckFailed, "compare", base, saved("--budget", "0")).stdout, "do not finish went from 0% to 100%")
	for format, want := range map[string]string{"json": `"passed": false`, "junit": "<failure", "markdown": "### FAIL"} {
		assert.Contains(t, driftsim(t, exitCheckFailed, "compare", base, slower, "--format", format).stdout, want)
	}
}

func TestExpectDecidesTheStatusInEveryFormat(t *testing.T) {
	for _, command := range []string{"run", "run --seeds 2", "sweep --verify=false", "tune --verify=false --min-available 30% --budget 1"} {
		for format, words := range map[string][2]string{"junit": {`failures="0"`, "<failure"}, "markdown": {"### PASS", "### FAIL"}} {
			args := append(strings.Fields(command), savedScenario, "--format", format)
			assert.Contains(t, driftsim(t, exitDone, args...).stdout, words[0], command)
			assert.Contains(t, driftsim(t, exitCheckFailed, append(args, "--set", "expect[0].max=1")...).stdout, words[1], command)
		}
	}
}

func TestCompareNamesTheFaultOfAFile(t *testing.T) {
	const base = "testdata/v1/run.json"
	good := read(t, base)
	for want, content := range map[string]string{
		"new.json: it is empty":                        "\n",
		"new.json:3: the JSON is cut off":              good[:strings.Index(good, "fast")],
		"new.json:1: a message is mixed in":            "warning: no PDB\n" + good,
		"new.json:2: a message is mixed in":            "{}\nwrote out/results.json\n",
		"new.json:2: a second result begins":           "{}\n" + good,
		`new.json:1: "Replaced 3 nodes" is not JSON`:   "Replaced 3 nodes\n",
		"new.json:1: it is a JSON array":               "[]",
		"new.json: it has no apiVersion":               "null",
		`new.json: its apiVersion is "driftsim/v2"`:    `{"apiVersion": "driftsim/v2", "cells": 7}`,
		"new.json: it is the output of verify":         `{"apiVersion": "driftsim/v1", "agree": true}`,
		"new.json: it has neither a summary nor cells": `{"apiVersion": "driftsim/v1", "kind": "Scenario"}`,
		"new.json:5: seed cannot be a JSON string":     strings.Replace(good, `"seed": 3`, `"seed": "3"`, 1),
		"new.json: a run has no summary.rollout":       strings.Replace(good, `"rolloutSeconds"`, `"x"`, 1),
		"new.json: cells[0] has seed 3 twice":          strings.Replace(read(t, "testdata/v1/seeds.json"), `"seed": 4`, `"seed": 3`, 1),
		"new.json from engine karpenter":               strings.Replace(good, `"fast"`, `"karpenter"`, 1),
	} {
		assert.Contains(t, driftsim(t, exitBadInput, "compare", base, savedAs(t, content)).stderr, want)
	}
	assert.Contains(t, driftsim(t, exitBadInput, "compare", base, "absent.json").stderr, "cannot read absent.json")
	assert.Contains(t, driftsim(t, exitBadInput, "compare", base, base, "--tolerance", "0.05").stderr, "not a percentage")

	older := savedAs(t, strings.Replace(good, `"costUSD"`, `"x"`, 1))
	assert.Contains(t, driftsim(t, exitDone, "compare", older, base, "--strict").stdout, "The base does not hold costUSD")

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

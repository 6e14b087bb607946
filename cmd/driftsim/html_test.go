package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/sim/result"
)

func reportOf(t *testing.T, args ...string) (page, stdout string) {
	t.Helper()
	out := t.TempDir()
	got := driftsim(t, exitDone, append(args, "--out", out)...)
	return read(t, out, reportName), got.stdout
}

func TestReportShowsTheMedianSeedAndItsCommand(t *testing.T) {
	page, stdout := reportOf(t, "run", "java-slow-start", "--seeds", "3")
	median := regexp.MustCompile(`takes (\w+), the median`).FindStringSubmatch(stdout)
	require.NotNil(t, median, stdout)
	assert.Contains(t, page, "the median of 3 seeds.")
	assert.Contains(t, page, "nodes in "+median[1]+".")
	assert.Contains(t, page, "driftsim run java-slow-start --seeds 3 --out ")
}

func TestReportOfATuningShowsTheRunThatWasTuned(t *testing.T) {
	out := t.TempDir()
	got := driftsim(t, exitDone, "tune", "java-slow-start", "--min-available", "80%", "--budget", "1", "--interval", "0s", "--pdb", "1",
		"--do-not-disrupt", "5m", "--verify=false", "--format", "json", "--out", out)
	tuned := decode[result.Sweep](t, got.stdout)
	require.NotEmpty(t, tuned.Recommendation.PDBs)
	cell, seed := tuned.Recommended(), report.ShownRuns(&tuned)[0].Seed
	var text strings.Builder
	require.NoError(t, report.RunText(&text, &cell.Runs[seed-cell.Runs[0].Seed]))
	answer, _, _ := strings.Cut(text.String(), "\n")

	verdict, rest, _ := strings.Cut(read(t, out, reportName), "</section>")
	assert.Contains(t, verdict, "\n  maxUnavailable: 1\n")
	assert.Contains(t, rest, answer)
}

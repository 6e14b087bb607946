package main

import (
	"encoding/json"
	"html"
	"html/template"
	"os"
	"os/exec"
	"path/filepath"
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
	cell, seed, _ := report.ChosenRun(&tuned)
	require.Equal(t, tuned.Recommendation.Settings, cell.Settings)
	var text strings.Builder
	require.NoError(t, report.RunText(&text, &cell.Runs[seed-cell.Runs[0].Seed]))
	answer, _, _ := strings.Cut(text.String(), "\n")

	verdict, rest, _ := strings.Cut(read(t, out, reportName), "</section>")
	assert.Contains(t, verdict, "\n  maxUnavailable: 1\n")
	assert.Contains(t, rest, answer)
}

// layout is what testdata/browser.html finds at one width.
type layout struct{ Faults, Tips []string }

func findChromium(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"google-chrome", "chromium", "chromium-browser"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("no Chromium on PATH")
	return ""
}

func layOut(t *testing.T, chromium, page string) (byWidth map[string]layout) {
	t.Helper()
	var harness strings.Builder
	require.NoError(t, template.Must(template.ParseFiles("testdata/browser.html")).Execute(&harness, page))
	folder := t.TempDir()
	path := filepath.Join(folder, "browser.html")
	require.NoError(t, os.WriteFile(path, []byte(harness.String()), 0o666))
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--hide-scrollbars", "--user-data-dir=" + filepath.Join(folder, "profile"),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it will not start
	}
	dom, err := exec.CommandContext(t.Context(), chromium, append(args, "--dump-dom", "file://"+path)...).Output()
	require.NoError(t, err)
	found := regexp.MustCompile(`<pre id="found">(.+)</pre>`).FindSubmatch(dom)
	require.NotNil(t, found, "the harness did not finish")
	require.NoError(t, json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &byWidth))
	require.Len(t, byWidth, 2)
	return byWidth
}

func TestReportInChromium(t *testing.T) {
	chromium := findChromium(t)
	for name, c := range map[string]struct {
		args   []string
		charts int
	}{
		"sweep":       {[]string{"sweep", "java-slow-start", "--verify=false", "--seeds", "2", "--budget", "0,1,25%", "--interval", "0s,15m"}, 9},
		"tune":        {[]string{"tune", "java-slow-start", "--verify=false", "--min-available", "80%"}, 9},
		"1,000 nodes": {[]string{"run", "../../sim/testdata/bench/tight-1000.yaml"}, 7},
	} {
		t.Run(name, func(t *testing.T) {
			page, _ := reportOf(t, c.args...)
			assert.Less(t, len(page), 200_000)
			for width, got := range layOut(t, chromium, page) {
				assert.Empty(t, got.Faults, width)
				assert.Len(t, got.Tips, c.charts, width)
				assert.NotContains(t, got.Tips, "", width)
			}
		})
	}
	t.Run("the harness sees a broken page", func(t *testing.T) {
		page, _ := reportOf(t, "run", twoNodes)
		got := layOut(t, chromium, strings.Replace(page, "<main>", `<main style="width: 800px"><img>`, 1))
		assert.Subset(t, got["390"].Faults, []string{"the page scrolls sideways", "foreign IMG"})
	})
}

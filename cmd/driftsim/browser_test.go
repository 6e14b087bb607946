package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/browsertest"
	"github.com/driftsim/driftsim/internal/fleet"
	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

var (
	desktop = browsertest.Device{Width: 1280}
	phone   = browsertest.Device{Width: 360, Dark: true}

	sweepOfSix = []string{"sweep", "java-slow-start", "--verify=false", "--seeds", "2", "--budget", "0,1,25%",
		"--interval", "0s,15m"}
)

// saved writes a page to a file, and gives its URL.
func saved(t *testing.T, page string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), reportName)
	require.NoError(t, os.WriteFile(path, []byte(page), 0o666))
	return "file://" + path
}

func reportURL(t *testing.T, args ...string) string {
	t.Helper()
	page, _ := reportOf(t, args...)
	return saved(t, page)
}

func layoutFaults(t *testing.T, tab *browsertest.Tab) []string {
	t.Helper()
	return browsertest.Eval[[]string](tab, read(t, "testdata", "layout.js"))
}

func TestEveryReportFitsAnyDevice(t *testing.T) {
	browser := browsertest.Start(t)
	for name, args := range map[string][]string{
		"run":   {"run", "spot-storm"},
		"sweep": sweepOfSix,
		"tune":  {"tune", "java-slow-start", "--verify=false", "--min-available", "80%"},
		"plan":  {"run", "peak-week"},
	} {
		t.Run(name, func(t *testing.T) {
			url := reportURL(t, args...)
			for _, device := range []browsertest.Device{desktop, phone} {
				tab := browser.Open(t, url, device)
				for _, title := range tab.Texts("nav a") {
					tab.Click("nav a", title)
					assert.Equal(t, title, tab.Text("section:focus > h2"))
				}
				assert.Empty(t, layoutFaults(t, tab), device)
			}

			tab := browser.Open(t, url, browsertest.Device{Width: 360, NoScripts: true})
			assert.Empty(t, layoutFaults(t, tab), "with no scripts")
			assert.Contains(t, tab.Texts("figure:has(svg) h3"), "Timeline of nodes")
			assert.NotEmpty(t, tab.Texts("td"))
			assert.Empty(t, tab.Texts("button, input"), "a control that does nothing")
		})
	}
}

// BenchmarkReportOfFleet1000 gives the size of the page, which is meant to stay under 5 MB.
func BenchmarkReportOfFleet1000(b *testing.B) {
	path := filepath.Join(b.TempDir(), "fleet.yaml")
	require.NoError(b, fleet.Write(path, 1000))
	scenario, err := scenarios.Load(path)
	require.NoError(b, err)
	run, err := sim.Run(b.Context(), scenario, sim.Options{Timeline: true})
	require.NoError(b, err)
	var page strings.Builder
	for b.Loop() {
		page.Reset()
		require.NoError(b, report.RunHTML(&page, run, report.Origin{}))
	}
	b.ReportMetric(float64(page.Len())/1e6, "MB")
	assert.Less(b, page.Len(), 5_000_000)
}

func TestTheReportAllowsOnlyItsOwnScript(t *testing.T) {
	page, _ := reportOf(t, "run", twoNodes)
	const foreign = `<script>document.title = "taken"</script><pre style="width: 1px">`
	page = strings.Replace(page, "<main>", "<main>"+foreign+strings.Repeat("wide", 200)+"</pre><img>", 1)
	tab := browsertest.Start(t).Open(t, saved(t, page), phone)

	assert.Contains(t, browsertest.Eval[string](tab, "document.title"), "driftsim report")
	complaints := strings.Join(tab.Complaints(), "\n")
	assert.Contains(t, complaints, "script-src")
	assert.Contains(t, complaints, "style-src")
	assert.Subset(t, layoutFaults(t, tab), []string{"the page scrolls sideways", "foreign IMG"})
}

package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/sim/result"
)

func TestAnyMeasureIsChartedAgainstAnyAxis(t *testing.T) {
	const annotation = `deploy/orders:spec.template.metadata.annotations["a.b/c"]`
	out := t.TempDir()
	got := driftsim(t, exitDone, "sweep", "five-minute-gap", "--set", "events=[]", "--set", "duration=2h", "--seeds", "1", "--verify=false", "--out", out,
		"--vary", "size={small: {}, large: {'nodes[0].count': 10, 'deploy/orders:spec.replicas': 20}}", "--vary", annotation+"=[x]", "--chart", "nodeHours@size,minReady:orders@size")
	assert.Regexp(t, `^Cheapest: .* size small`, got.stdout)
	assert.Regexp(t, `small +x +18 +18\n +large +x +20 +20\n`, got.stdout, "9 and 10 nodes for two hours, with two pods each")
	assert.Equal(t, []string{
		"minReady-default-orders-vs-size.png", "minReady-default-orders-vs-size.svg", "nodeHours-vs-size.png", "nodeHours-vs-size.svg",
		"report.html", "results.csv", "results.json",
	}, names(t, out))
	assert.Equal(t, annotation, decode[result.Sweep](t, read(t, out, "results.json")).Axes[1].Name)
	assert.Contains(t, read(t, out, reportName), "Fewest Ready pods of default/orders against size")
}

func TestBadAxesAndCharts(t *testing.T) {
	for flags, want := range map[string]string{
		"--vary podAges=mixed,byNode": "list in brackets",
		"--vary seed=[1,2]":           "use sweep.seeds",
		"--vary podAge=[mixed]":       "did you mean podAges?",
		"--chart costUsd":             "did you mean costUSD?",
		"--chart minReady":            "name one, as in minReady:default/web",
		"--chart minReady:ordres":     "did you mean deployment/orders?",
		"--chart costUSD:orders":      "is not a measure of orders",
		"--chart costUSD@size":        `the sweep's are ["budget" "interval"]`,
	} {
		assert.Contains(t, driftsim(t, exitBadInput, strings.Fields("sweep five-minute-gap "+flags)...).stderr, want)
	}
}

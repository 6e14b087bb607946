package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func TestTheTwoAutoscalersServeTheSameDemand(t *testing.T) {
	sweep := decode[result.Sweep](t, driftsim(t, exitDone, "sweep", "two-autoscalers", "--seeds", "1", "--format", "json").stdout)
	require.Len(t, sweep.Cells, 2)
	karpenter, grouped := sweep.Cells[0].Runs[0], sweep.Cells[1].Runs[0]
	assert.Contains(t, karpenter.Usage.ByPool, "default")
	assert.NotContains(t, grouped.Usage.ByPool, "default")
	assert.Equal(t, karpenter.Workloads["default/web"].Replicas, grouped.Workloads["default/web"].Replicas)
	assert.Contains(t, strings.Join(sweep.Assumptions, "\n"), "With autoscaler cluster-autoscaler: The Cluster Autoscaler is modelled")
	assert.Empty(t, sweep.Warnings)

	picked := driftsim(t, exitDone, "run", "two-autoscalers", "--set", "autoscaler=cluster-autoscaler", "--format", "json")
	assert.Equal(t, grouped, decode[result.Run](t, picked.stdout))
}

func TestACrowdedPlanFitsAPhone(t *testing.T) {
	chromium := findChromium(t)
	page, _ := reportOf(t, "sweep", "five-minute-gap", "--set", "events=[]", "--set", "duration=2h", "--seeds", "1", "--verify=false", "--chart", "costUSD,settledSeconds",
		"--vary", "shape={general-purpose-on-demand-only: {}, compute-optimised-on-demand: {}, memory-optimised: {}}",
		"--vary", "nodepool/default:spec.disruption.consolidateAfter=[Never, 0s, 30s, 1m, 2m, 5m, 10m, 15m, 20m, 30m, 45m, 1h, 1h30m, 2h, 4h, 8h, 12h, 24h]")
	for width, got := range layOut(t, chromium, page) {
		assert.Empty(t, got.Faults, width)
	}
}

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACrowdedPlanFitsAPhone(t *testing.T) {
	chromium := findChromium(t)
	page, _ := reportOf(t, "sweep", "five-minute-gap", "--set", "events=[]", "--set", "duration=2h", "--seeds", "1",
		"--verify=false", "--chart", "costUSD,settledSeconds",
		"--vary", "shape={general-purpose-on-demand-only: {}, compute-optimised-on-demand: {}, memory-optimised: {}}",
		"--vary", "nodepool/default:spec.disruption.consolidateAfter=[Never, 0s, 30s, 1m, 2m, 5m, 10m, 15m, 20m, 30m, 45m, 1h, "+
			"1h30m, 2h, 4h, 8h, 12h, 24h]")
	for width, got := range layOut(t, chromium, page) {
		assert.Empty(t, got.Faults, width)
	}
}

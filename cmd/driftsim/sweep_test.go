package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/internal/browsertest"
)

func TestACrowdedPlanFitsAPhone(t *testing.T) {
	browser := browsertest.Start(t)
	url := reportURL(t, "sweep", "five-minute-gap", "--set", "events=[]", "--set", "duration=2h", "--seeds", "1",
		"--verify=false", "--chart", "costUSD,settledSeconds",
		"--vary", "shape={general-purpose-on-demand-only: {}, compute-optimised-on-demand: {}, memory-optimised: {}}",
		"--vary", "nodepool/default:spec.disruption.consolidateAfter=[Never, 0s, 30s, 1m, 2m, 5m, 10m, 15m, 20m, 30m, 45m, 1h, "+
			"1h30m, 2h, 4h, 8h, 12h, 24h]")
	for _, device := range []browsertest.Device{desktop, phone} {
		assert.Empty(t, layoutFaults(t, browser.Open(t, url, device)), device)
	}
}

package kubelet_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

func TestSidecarsStartInOrder(t *testing.T) {
	const (
		app     = "containers: [{readinessProbe: {initialDelaySeconds: 30, periodSeconds: 1}}]"
		starts  = "{restartPolicy: Always, startupProbe: {initialDelaySeconds: 40, periodSeconds: 1}},"
		readies = "{restartPolicy: Always, readinessProbe: {initialDelaySeconds: 100, periodSeconds: 1}},"
	)
	for sidecars, want := range map[string]struct{ running, ready float64 }{
		starts:           {40, 70},
		starts + starts:  {80, 110},
		readies + starts: {40, 100},
		starts + readies: {40, 140},
	} {
		w, _ := bind(app+", initContainers: ["+sidecars+"]", cluster.Timing{})
		running, ready := w.Times(cluster.PodRunning), w.Times(cluster.PodReady)
		w.Run(time.Hour)
		require.Len(t, *ready, 1)
		// Each startup probe waits for its next tick.
		assert.InDelta(t, want.running+1, (*running)[0].Seconds(), 1, sidecars)
		assert.InDelta(t, want.ready+1, (*ready)[0].Seconds(), 1, sidecars)
	}
}

func TestASidecarsHookRunsWhileTheApplicationStops(t *testing.T) {
	for hook, want := range map[time.Duration]time.Duration{5 * s: 10 * s, 20 * s: 20 * s, time.Hour: 30 * s} {
		w, p := bind("", cluster.Timing{SidecarPreStop: hook, Shutdown: engine.Fixed(10 * s)})
		gone := w.Times(cluster.PodGone)
		w.Run(0)
		w.Delete(p, 30*s)
		w.Run(time.Hour)
		assert.Equal(t, []time.Duration{want}, *gone, hook)
		assert.Equal(t, cluster.ExitOnSIGTERM, p.ExitCode)
	}
}

func TestAGracePeriodThatIsCutShortKills(t *testing.T) {
	w, p := bind("", cluster.Timing{Shutdown: engine.Fixed(20 * s)})
	w.Run(0)
	w.Delete(p, 30*s)
	w.Delete(p, 10*s)
	w.Run(time.Hour)
	assert.Equal(t, cluster.ExitOnSIGKILL, p.ExitCode)
}

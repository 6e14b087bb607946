package kubelet_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
)

func TestAFaultPutsOffWhatIsLeftOfAStart(t *testing.T) {
	for _, fault := range []cluster.NodeFailure{cluster.NotReady, cluster.Unreachable} {
		for at, want := range map[time.Duration][]float64{10 * s: {120, 153}, 30 * s: {20, 153}} {
			w, p := bind(probed, slow)
			running, ready := w.Times(cluster.PodRunning), w.Times(cluster.PodReady)
			w.Run(at)
			w.Loop.After(100*s, w.Fail(p.Node, fault))
			w.Run(time.Hour)
			assert.Equal(t, modeltest.Seconds(want...), slices.Concat(*running, *ready), "%s at %v", fault, at)
			assert.True(t, p.Warm)
		}
	}
}

func TestAPodBoundToASilentNodeStartsWhenItRecovers(t *testing.T) {
	w, first := bind("", slow)
	w.Run(time.Hour)
	w.Loop.After(100*s, w.Fail(first.Node, cluster.Unreachable))
	w.Run(10 * s)
	w.Bound(first.Workload, first.Node)
	running := w.Times(cluster.PodRunning)
	w.Run(time.Hour)
	assert.Equal(t, modeltest.Seconds(3720), *running)
}

func TestWhatAPodOnABrokenNodeCountsAs(t *testing.T) {
	for name, c := range map[string]struct {
		breaks func(modeltest.World, *cluster.Node)
		serves bool
	}{
		"notReady":      {func(w modeltest.World, n *cluster.Node) { w.SetFailure(n, cluster.NotReady) }, true},
		"unreachable":   {func(w modeltest.World, n *cluster.Node) { w.SetFailure(n, cluster.Unreachable) }, false},
		"instance lost": {func(w modeltest.World, n *cluster.Node) { w.Reach(n, cluster.InstanceGone) }, false},
	} {
		w, p := bind("", slow)
		w.Run(time.Hour)
		c.breaks(w, p.Node)
		w.Run(time.Hour)
		assert.True(t, p.Ready, "%s: no one has told the API", name)
		assert.Equal(t, []bool{c.serves, c.serves}, []bool{p.Warm, p.Workload.IsUp()}, name)
	}
}

func TestRecoveryRestoresReadinessAndTheWarmUp(t *testing.T) {
	for at, warmAt := range map[time.Duration]float64{60 * s: 213, 200 * s: 300} {
		w, p := bind("", slow)
		w.Run(at)
		w.Loop.After(100*s, w.Fail(p.Node, cluster.Unreachable))
		w.Run(50 * s)
		w.MarkNotReady(p)
		ready, warm := w.Times(cluster.PodReady), w.Times(cluster.PodWarm)
		w.Run(time.Hour)
		assert.Equal(t, modeltest.Seconds(at.Seconds()+100, warmAt), slices.Concat(*ready, *warm))
	}
}

func TestOnlyAForcedDeletionEndsAPodOnASilentNode(t *testing.T) {
	for name, c := range map[string]struct {
		graces []time.Duration
		gone   float64
	}{
		"graceful":     {[]time.Duration{30 * s}, 1010},
		"cut short":    {[]time.Duration{30 * s, 3 * s}, 1003},
		"forced":       {[]time.Duration{0}, 20},
		"forced later": {[]time.Duration{30 * s, 0}, 20},
	} {
		w, p := bind("", cluster.Timing{Shutdown: engine.Fixed(10 * s)})
		gone := w.Times(cluster.PodGone)
		w.Run(0)
		w.Loop.After(1000*s, w.Fail(p.Node, cluster.Unreachable))
		w.Run(20 * s)
		for _, grace := range c.graces {
			w.Delete(p, grace)
		}
		w.Run(time.Hour)
		assert.Equal(t, modeltest.Seconds(c.gone), *gone, name)
	}
}

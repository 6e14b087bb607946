package nodelifecycle_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/nodelifecycle"
)

func TestNoScheduleGoesAtReadyAndNoExecuteOnTheNextPass(t *testing.T) {
	phases := map[time.Duration]bool{}
	for seed := range engine.Seed(10) {
		w := modeltest.New(seed)
		w.AddNode(modeltest.Node{})
		nodelifecycle.Start(w.Cluster)
		n := w.Boot(modeltest.Node{Taints: []corev1.Taint{nodelifecycle.NotReadyNoSchedule}})
		added, removed := w.Times(cluster.TaintAdded), w.Times(cluster.TaintRemoved)
		w.Run(20 * time.Second)
		w.Reach(n, cluster.NodeReady)
		w.Run(0)
		assert.Equal(t, []corev1.Taint{nodelifecycle.NotReadyNoExecute}, n.Taints.List)

		w.Run(time.Minute)
		require.Len(t, *added, 1)
		phase := (*added)[0]
		phases[phase] = true
		assert.Less(t, phase, 5*time.Second)
		assert.Equal(t, []time.Duration{20 * time.Second, 20*time.Second + phase}, *removed)
		assert.Equal(t, engine.Never, w.Loop.Next(), "with nothing booting, the controller sleeps")
	}
	assert.Len(t, phases, 10, "the seed sets the phase")
}

// Zone b has one Ready node throughout, and the counts are those of zone a.
func TestZoneRates(t *testing.T) {
	for name, c := range map[string]struct {
		ready, booting int
		apart          time.Duration // 0 if none is tainted
	}{
		"two unready are never a disruption": {1, 2, 10 * time.Second},
		"half is under 55%":                  {3, 3, 10 * time.Second},
		"no Ready node at all":               {0, 5, 10 * time.Second},
		"partial disruption":                 {2, 3, 0},
		"exactly 55%":                        {9, 11, 0},
		"50 nodes are a small zone":          {20, 30, 0},
		"51 are a large one":                 {21, 30, 100 * time.Second},
		"exactly 55% of a large zone":        {45, 55, 100 * time.Second},
	} {
		w := modeltest.New(1)
		w.AddNode(modeltest.Node{Zone: "b"})
		for range c.ready {
			w.AddNode(modeltest.Node{})
		}
		nodelifecycle.Start(w.Cluster)
		added := w.Times(cluster.TaintAdded)
		for range c.booting {
			w.Boot(modeltest.Node{})
		}
		w.Run(2 * time.Hour)
		if c.apart == 0 {
			assert.Empty(t, *added, name)
			continue
		}
		require.Len(t, *added, c.booting, name)
		assert.Equal(t, time.Duration(c.booting-1)*c.apart, (*added)[c.booting-1]-(*added)[0], name)
	}
}

func TestEachZoneHasItsOwnRate(t *testing.T) {
	w := modeltest.New(1)
	w.AddNode(modeltest.Node{})
	nodelifecycle.Start(w.Cluster)
	added := w.Times(cluster.TaintAdded)
	for _, zone := range []string{"a", "a", "b", "b"} {
		w.Boot(modeltest.Node{Zone: zone})
	}
	w.Run(5 * time.Second)
	assert.Len(t, *added, 2)
}

func TestANodeThatIsReadyBeforeItsTurnIsNeverTainted(t *testing.T) {
	w := modeltest.New(1)
	w.AddNode(modeltest.Node{})
	nodelifecycle.Start(w.Cluster)
	added := w.Times(cluster.TaintAdded)
	w.Boot(modeltest.Node{})
	second := w.Boot(modeltest.Node{})
	w.Run(9 * time.Second)
	w.Reach(second, cluster.NodeReady)
	w.Run(time.Minute)
	assert.Len(t, *added, 1)
}

func TestWithNoReadyNodeAnywhereTheTaintIsLifted(t *testing.T) {
	w := modeltest.New(1)
	last := w.AddNode(modeltest.Node{Zone: "b"})
	nodelifecycle.Start(w.Cluster)
	n := w.Boot(modeltest.Node{})
	w.Run(5 * time.Second)
	assert.True(t, n.Taints.Has(nodelifecycle.NotReadyNoExecute))
	w.Reach(last, cluster.NodeGone)
	w.Run(time.Minute)
	assert.Empty(t, n.Taints.List)
}

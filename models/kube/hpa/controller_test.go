package hpa

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/models/kube/scheduler"
	"github.com/driftsim/driftsim/models/kube/workloads"
)

func drawSeconds(t *rapid.T, low, high int) time.Duration {
	return time.Duration(rapid.IntRange(low, high).Draw(t, "seconds")) * time.Second
}

func drawRules(t *rapid.T) Rules {
	rules := Rules{Tolerance: 0.1, Window: drawSeconds(t, 0, 400), Least: rapid.Bool().Draw(t, "least")}
	for _, percent := range []bool{false, true} {
		rules.Policies = append(rules.Policies, Policy{percent, rapid.IntRange(1, 60).Draw(t, "value"), drawSeconds(t, 1, 600)})
	}
	return rules
}

func TestSleepingThroughSyncsChangesNothing(t *testing.T) {
	scaled := 0
	modeltest.Check(t, func(t *rapid.T) {
		m := modeltest.Deployment("web", 3, modeltest.Requesting("cpu: 500m"))
		load := &cluster.Load{Ramps: rapid.Bool().Draw(t, "ramps")}
		for at := time.Duration(0); at < time.Hour; at += drawSeconds(t, 20, 1500) {
			load.Points = append(load.Points, cluster.LoadPoint{At: at, Value: float64(rapid.IntRange(0, 8).Draw(t, "cores"))})
		}
		m.Loads, m.Timing.Startup = map[string]*cluster.Load{cluster.CPULoad: load}, engine.Fixed(drawSeconds(t, 0, 400))
		s := &Spec{
			Target: m.Ref(), Min: 2, Max: 24, Metrics: []Metric{{Load: cluster.CPULoad, Target: 50}},
			Behavior: rapid.Bool().Draw(t, "behavior"), Up: drawRules(t), Down: drawRules(t),
		}
		failsAt := drawSeconds(t, 0, 7200)
		play := func(everySync bool) (log []string) {
			w := modeltest.New(1)
			w.AddNode(modeltest.Node{})
			failing := w.AddNode(modeltest.Node{})
			w.Loop.At(failsAt, func() { w.SetFailure(failing, cluster.Unreachable) })
			w.AddWorkload(m)
			kubelet.Start(w.Cluster, false)
			workloads.Start(w.Cluster, false)
			scheduler.Start(w.Cluster, false)
			ctl := Start(w.Cluster)
			ctl.everySync = everySync
			ctl.Apply(s)
			w.On(func(e cluster.Event) { log = append(log, fmt.Sprint(e.At, *e.Note)) }, cluster.Noted)
			w.Run(3 * time.Hour)
			require.Equal(t, everySync, w.Loop.Next() != engine.Never, "only sleeping leaves no timer")
			scaled += ctl.All[0].ScaleDowns
			return append(log, ctl.All[0].CappedFor().String())
		}
		require.Equal(t, play(true), play(false))
	})
	require.Positive(t, scaled)
}

package measure

import (
	"slices"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/freeze"
	"github.com/driftsim/driftsim/sim/result"
)

// frozen counts the evictions for drift that come while a budget freezes their pool.
type frozen struct{ windows []result.FrozenWindow }

func forDrift(n *cluster.Node) bool {
	return n != nil && !n.Grouped && n.Disruption == string(karpv1.DisruptionReasonDrifted)
}

func attachFrozen(c *cluster.Cluster, s *spec.Scenario) *frozen {
	f, freezesAt := &frozen{}, budgetsOverTime(s, freeze.InWritten)
	c.On(func(e cluster.Event) {
		if e.Workload.Daemon() || !forDrift(e.Pod.Node) {
			return
		}
		inForce, _ := freezesAt(e.Pod.Node.Pool, e.At)
		// A schedule that does not parse is in force as a budget that has none.
		if len(inForce) > 0 && inForce[0].Schedule != nil {
			f.count(e.Pod.Node.Pool, inForce, c.Loop.Calendar(e.At))
		}
	}, cluster.PodEvicted)
	return f
}

// count puts an eviction down to the budget that has been in force the longest.
func (f *frozen) count(pool string, inForce []karpv1.Budget, now time.Time) {
	began := func(b karpv1.Budget) time.Time {
		return lo.Must(karpenter.ParseSchedule(*b.Schedule)).Next(now.Add(-b.Duration.Duration))
	}
	budget := lo.EarliestBy(inForce, began)
	written := AsWritten([]karpv1.Budget{budget})[0]
	i := slices.IndexFunc(f.windows, func(w result.FrozenWindow) bool {
		return w.NodePool == pool && w.Schedule == written.Schedule && w.Duration == written.Duration
	})
	if i < 0 {
		i = len(f.windows)
		f.windows = append(f.windows, result.FrozenWindow{NodePool: pool, Schedule: written.Schedule, Duration: written.Duration})
	}
	f.windows[i].Evictions++
	f.windows[i].LastAfterSeconds = max(f.windows[i].LastAfterSeconds, seconds(now.Sub(began(budget))))
}

func (f *frozen) evictions() int {
	return lo.SumBy(f.windows, func(w result.FrozenWindow) int { return w.Evictions })
}

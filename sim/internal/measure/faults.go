package measure

import (
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// faults counts what goes wrong.
type faults struct {
	result.Faults
	unproven map[*cluster.Node]time.Duration // when each instance that is not yet initialized was launched
	broken   map[*cluster.Node]bool
	marks    *disturbances
}

func attachFaults(c *cluster.Cluster, marks *disturbances) *faults {
	f := &faults{marks: marks, unproven: map[*cluster.Node]time.Duration{}, broken: map[*cluster.Node]bool{}}
	c.On(f.observe, cluster.PodDeleted, cluster.FailureChanged, cluster.Interrupted, cluster.LaunchFailed,
		cluster.Launched, cluster.Initialized, cluster.InstanceGone)
	return f
}

func (f *faults) observe(e cluster.Event) {
	switch n := e.Node; e.Type {
	case cluster.PodDeleted:
		if !e.Workload.Daemon() {
			countDeletion(e.Pod, &f.TaintDeletions, &f.Preemptions)
		}
	case cluster.FailureChanged:
		if f.marks.failed(n) && !f.broken[n] { // a change of mode is the same failure
			f.NodeFailures++
		}
		f.broken[n] = n.Failure != ""
	case cluster.Interrupted:
		f.Interruptions++
	case cluster.LaunchFailed:
		f.FailedLaunches++
	case cluster.Launched:
		f.unproven[n] = e.At
	case cluster.Initialized:
		delete(f.unproven, n)
	case cluster.InstanceGone:
		if launchedAt, wasted := f.unproven[n]; wasted {
			delete(f.unproven, n)
			f.WastedLaunches++
			f.WastedCostUSD += float64(n.Price * (e.At - launchedAt).Hours())
		}
	}
}

func countDeletion(p *cluster.Pod, byTaint, byPreemption *int) {
	switch p.DeletedBy {
	case cluster.TaintManager:
		*byTaint++
	case cluster.Preemption:
		*byPreemption++
	}
}

func (f *faults) result() result.Faults {
	counts := f.Faults
	counts.WastedCostUSD = rounded(counts.WastedCostUSD, 6)
	return counts
}

package measure

import (
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

// troubleLasts is the time in which a pool that still wants a node fails again: the longest attempt, and a margin to begin it.
const troubleLasts = karpenter.RegistrationTimeout + 5*time.Minute

// launches is how a pool's launches are faring. Events do not say which node
// replaces which, so each of the pool's claims counts.
type launches struct {
	// trouble is why the last one failed, until one succeeds.
	trouble  cluster.Cause
	failedAt time.Duration
	// awaited is all the time that the pool has waited for replacements. written is
	// how much of it had passed when some was last written off to registration.
	awaited, written time.Duration
	unjoined         map[*cluster.Node]time.Duration // awaited as of each one's launch
}

func (w *waits) followLaunch(e cluster.Event) {
	if e.Node.Grouped { // its group has no rollout
		return
	}
	n, r := e.Node, w.pool(e.Node.Pool)
	w.book(r, e.At)
	switch since, unjoined := r.unjoined[n]; {
	case e.Type == cluster.LaunchFailed:
		r.trouble, r.failedAt = cluster.ByCapacity, e.At
		if e.Reason == ec2.Throttled {
			r.trouble = cluster.ByThrottling
		}
	case e.Type == cluster.Launched:
		r.unjoined[n] = r.awaited
		if r.trouble != cluster.ByRegistration {
			r.trouble = ""
		}
	case e.Type == cluster.NodeCreated:
		if delete(r.unjoined, n); r.trouble == cluster.ByRegistration {
			r.trouble = ""
		}
	case unjoined && e.At-n.CreatedAt < karpenter.RegistrationTimeout: // something else ended it
		delete(r.unjoined, n)
	case unjoined:
		// Only its deletion tells that a boot was never going to end.
		delete(r.unjoined, n)
		lost := r.awaited - max(since, r.written)
		r.trouble, r.failedAt, r.written = cluster.ByRegistration, e.At, r.awaited
		from := cluster.Block{Cause: cluster.ByReplacement, Object: r.ref}
		to := cluster.Block{Cause: cluster.ByRegistration, Object: r.ref}
		w.transfer(lost, from, to)
		r.spans.transferLatest(lost, from, to)
	case n.Disruption != "": // the rollout has moved on without a launch
		r.trouble = ""
	}
	w.reckon(e.At)
}

// LaunchTrouble is why a NodePool's launches are failing now, or "".
func (m *Meter) LaunchTrouble(pool string) cluster.Cause {
	if r := m.waits.pool(pool); m.c.Now()-r.failedAt <= troubleLasts {
		return r.trouble
	}
	return ""
}

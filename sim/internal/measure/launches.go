package measure

import (
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// throttled is EC2's error code for an empty token bucket. Every other code is a lack of capacity or quota.
const throttled = "RequestLimitExceeded"

// launches is how a pool's launches are faring. Events do not say which node
// replaces which, so each of the pool's claims counts.
type launches struct {
	// trouble is why the last one failed, until one succeeds.
	trouble cluster.Cause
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
		if r.trouble = cluster.ByCapacity; e.Reason == throttled {
			r.trouble = cluster.ByThrottling
		}
	case e.Type == cluster.Launched:
		if r.unjoined[n] = r.awaited; r.trouble != cluster.ByRegistration {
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
		r.trouble, r.written = cluster.ByRegistration, r.awaited
		w.transfer(lost, cluster.Block{Cause: cluster.ByReplacement, Object: r.ref}, cluster.Block{Cause: cluster.ByRegistration, Object: r.ref})
	case n.Disruption != "": // the rollout has moved on without a launch
		r.trouble = ""
	}
	w.reckon(e.At)
}

package measure

import (
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// The causes of a Loss, as findings name them.
const (
	Evicted        cluster.Cause = "eviction"
	GraceRanOut    cluster.Cause = "terminationGracePeriod" // the node's
	Repaired       cluster.Cause = "nodeRepair"             // Karpenter ended an unhealthy node at once
	SpotUnheard    cluster.Cause = "spotWithoutDrain"       // nothing drained the node on the notice
	SpotCritical   cluster.Cause = "criticalPodsDrainLast"  // the notice ran out while a critical pod waited its turn
	SpotRanOut     cluster.Cause = "spotNotice"             // the notice ran out while the eviction was refused
	ToleratesDrain cluster.Cause = "toleratesDrain"
	NodeLost       cluster.Cause = "nodeLost" // it failed, or its instance ended with no drain
	Tainted        cluster.Cause = "taint"
	Preempted      cluster.Cause = "preemption"
	DeletedByHand  cluster.Cause = "delete"
	Updated        cluster.Cause = "updateStrategy" // its own controller deleted it
	ProbeKilled    cluster.Cause = "probe"
)

// Loss is how a workload lost a pod.
type Loss struct {
	Cause    cluster.Cause
	Workload *cluster.Workload
	// Pool is the Ref of its node's pool. Removal says why that node was going, such as "Drifted" or "Expired".
	Pool, Removal string
	// Behind is the workload whose pod still held the drain, for SpotCritical.
	Behind *cluster.Workload
}

// ForcedDeletion is a pod that went with no eviction, although a PDB or do-not-disrupt guarded it.
type ForcedDeletion struct {
	Loss
	PDB *cluster.PDB // nil if the guard was do-not-disrupt
}

// Outage is one stretch in which a workload had no pod that could answer. Its Loss is that of the last pod.
type Outage struct {
	Loss
	Replicas int
	// Unprobed says that other pods were Ready, but did not answer yet.
	Unprobed   bool
	From, Till time.Duration
}

// losses records the pods that went past their guards, and the cause of each outage.
type losses struct {
	fleet   *karpenter.Fleet
	notice  map[*cluster.Node]bool
	removal map[*cluster.Node]string
	counted map[*cluster.Pod]bool
	forced  []ForcedDeletion
	outages []Outage
	open    map[*cluster.Owner]int // the index of the outage that lasts
}

func attachLosses(fleet *karpenter.Fleet) *losses {
	l := &losses{fleet: fleet, notice: map[*cluster.Node]bool{}, removal: map[*cluster.Node]string{},
		counted: map[*cluster.Pod]bool{}, open: map[*cluster.Owner]int{}}
	c := fleet.Cluster
	c.On(func(e cluster.Event) { l.notice[e.Node] = true }, cluster.Interrupted)
	c.On(func(e cluster.Event) { l.removal[e.Node] = e.Reason }, cluster.RemovalRequested)
	c.On(func(e cluster.Event) {
		if e.Pod.Forced || e.Pod.DeletedBy == cluster.PodGC {
			l.countIfGuarded(e.Pod, l.lossOf(e))
		}
	}, cluster.PodDeleted)
	c.On(func(e cluster.Event) {
		for _, p := range e.Node.Pods {
			if !p.Terminating {
				l.countIfGuarded(p, l.withNode(p))
			}
		}
	}, cluster.InstanceTerminating, cluster.InstanceGone)
	return l
}

func (l *losses) countIfGuarded(p *cluster.Pod, loss Loss) {
	w := p.Workload
	if w.Daemon() || l.counted[p] {
		return
	}
	switch {
	case !p.Node.Grouped && l.fleet.Protected(p):
		l.forced = append(l.forced, ForcedDeletion{Loss: loss})
	case p.Running && len(w.PDBs) > 0:
		l.forced = append(l.forced, ForcedDeletion{Loss: loss, PDB: w.PDBs[0]})
	default:
		return
	}
	l.counted[p] = true
}

// lossOf reads the event with which a pod stopped serving. It has no cause if the event is of another kind.
func (l *losses) lossOf(e cluster.Event) Loss {
	p := e.Pod
	if p == nil || p.Node == nil {
		return Loss{}
	}
	loss := l.placeOf(p)
	switch {
	case p.Forced && (loss.Removal == karpenter.Repair || loss.Removal == karpenter.StatusCheck):
		loss.Cause = Repaired
	case p.Node.Stalled() || p.DeletedBy == cluster.PodGC:
		return l.withNode(p)
	case p.Forced:
		loss.Cause = GraceRanOut
	case e.Type == cluster.PodEvicted:
		loss.Cause = Evicted
	case e.Type == cluster.PodNotReady:
		loss.Cause = ProbeKilled
	case p.DeletedBy == cluster.TaintManager:
		loss.Cause = Tainted
	case p.DeletedBy == cluster.Preemption:
		loss.Cause = Preempted
	case p.DeletedBy == cluster.Operator:
		loss.Cause = DeletedByHand
	case e.Type == cluster.PodDeleted:
		loss.Cause = Updated
	}
	return loss
}

func (l *losses) placeOf(p *cluster.Pod) Loss {
	n := p.Node
	loss := Loss{Workload: p.Workload, Pool: n.PoolRef(), Removal: l.removal[n]}
	switch {
	case loss.Removal != "":
	case n.Disruption != "":
		loss.Removal = n.Disruption
	case n.ExpiresAt <= l.fleet.Cluster.Now():
		loss.Removal = "Expired"
	}
	return loss
}

// withNode says why a pod was still on its node when that went.
func (l *losses) withNode(p *cluster.Pod) Loss {
	n, loss := p.Node, l.placeOf(p)
	draining := !n.Grouped && n.Reached(cluster.NodeDeleting)
	switch {
	case draining && karpenter.StaysThroughDrain(p.Workload) && (n.Failure == "" || l.notice[n]):
		loss.Cause = ToleratesDrain
	case !l.notice[n]:
		loss.Cause = NodeLost
	case !draining:
		loss.Cause = SpotUnheard
	default:
		loss.Cause, loss.Behind = SpotRanOut, l.aheadOf(p)
		if loss.Behind != nil {
			loss.Cause = SpotCritical
		}
	}
	return loss
}

// aheadOf finds a workload whose pod must leave the node before Karpenter evicts a critical pod.
func (l *losses) aheadOf(p *cluster.Pod) *cluster.Workload {
	if !karpenter.Critical(p.Workload) {
		return nil
	}
	for _, other := range p.Node.Pods {
		overlapped := l.fleet.Behavior.DrainWavesOverlap && (other.Terminating || l.fleet.Protected(other))
		if !karpenter.Critical(other.Workload) && !karpenter.StaysThroughDrain(other.Workload) && !overlapped {
			return other.Workload
		}
	}
	return nil
}

// turn notes the event with which a workload went down or came up again.
func (l *losses) turn(e cluster.Event, down bool) {
	w := e.Workload
	if i, isOpen := l.open[w.Owner]; isOpen {
		l.outages[i].Till = e.At
		delete(l.open, w.Owner)
	}
	if !down {
		return
	}
	if loss := l.lossOf(e); loss.Cause != "" {
		l.open[w.Owner] = len(l.outages)
		l.outages = append(l.outages, Outage{Loss: loss, Replicas: w.Wanted, Unprobed: w.Ready > 0, From: e.At})
	}
}

// ForcedDeletions lists the pods that went past a PDB or do-not-disrupt, in order of time.
func (m *Meter) ForcedDeletions() []ForcedDeletion { return m.losses.forced }

// Outages lists the outages that began with the loss of a pod, in order of time. One that lasts is counted until now.
func (m *Meter) Outages() []Outage {
	for _, i := range m.losses.open {
		m.losses.outages[i].Till = m.c.Now()
	}
	return m.losses.outages
}

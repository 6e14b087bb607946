package karpenter

import (
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// The reasons for which Karpenter itself deletes a broken node's claim, as the event log names them.
const (
	Repair           = "repair"
	StatusCheck      = "status-check"
	GarbageCollected = "instance-gone"
)

const (
	// RepairAfter is how long the AWS provider's repair policies tolerate a Ready condition of False or Unknown.
	RepairAfter = 30 * time.Minute
	// RepairablePercent is the share of a pool's nodes, rounded up, that may be unhealthy if any is to be repaired.
	RepairablePercent = 20
	// RepairPoll is how often a repair is tried again while too much of the pool is unhealthy.
	RepairPoll = 5 * time.Minute
	// CollectionPoll is how often Karpenter looks for claims whose instances have vanished.
	CollectionPoll = 2 * time.Minute
	// StuckAfter is how long past its grace period a pod holds up a drain.
	StuckAfter = time.Minute
)

// budgetState is how a node bears on its pool's budgets.
type budgetState struct {
	counts  bool
	removal string // why it was first asked to go
}

func (f *Fleet) followBudgetStates() {
	c := f.Cluster
	c.On(func(e cluster.Event) { f.budgetStates = cluster.Grown(f.budgetStates, e.Node.ID) }, cluster.ClaimCreated)
	f.OnOwn(func(e cluster.Event) {
		f.budgetStates[e.Node.ID].counts = true
		f.Pool(e.Node.Pool).budgeted++
	}, cluster.Initialized)
	c.On(func(e cluster.Event) { f.NoteTerminating(e.Node) }, cluster.NodeGone)
	f.OnOwn(func(e cluster.Event) {
		if s := &f.budgetStates[e.Node.ID]; s.removal == "" && e.Type == cluster.RemovalRequested {
			s.removal = e.Reason
		}
		if !slices.Contains(f.unhealthyOrRemoved, e.Node) {
			f.unhealthyOrRemoved = append(f.unhealthyOrRemoved, e.Node)
		}
	}, cluster.ConditionChanged, cluster.RemovalRequested)
}

// Counts reports whether a node is in the total that its pool's percentage budgets are taken of. One whose instance
// EC2 has taken away still is, until Karpenter asks for its termination or the Node is gone.
func (f *Fleet) Counts(n *cluster.Node) bool { return f.budgetStates[n.ID].counts }

// NoteTerminating notes that Karpenter has asked for the end of a node's instance.
func (f *Fleet) NoteTerminating(n *cluster.Node) {
	if s := &f.budgetStates[n.ID]; s.counts {
		s.counts = false
		f.Pool(n.Pool).budgeted--
	}
}

// crowdedOutBy says whether unhealthy or interrupted nodes, which Karpenter did not choose, have filled a pool's
// drift budget.
func (f *Fleet) crowdedOutBy(p *Pool) (blocks []cluster.Block) {
	f.unhealthyOrRemoved = slices.DeleteFunc(f.unhealthyOrRemoved, func(n *cluster.Node) bool {
		return !n.Present() && n.Reached(cluster.NodeCreated) || n.Reached(cluster.ClaimGone)
	})
	for _, n := range f.unhealthyOrRemoved {
		switch removal := f.budgetStates[n.ID].removal; {
		case n.Pool != p.Name || !f.Counts(n) || n.Disruption != "":
		case removal != "" && removal != Repair && removal != StatusCheck:
			blocks = append(blocks, cluster.Block{Cause: cluster.ByInterruption, Object: p.Ref()})
		case !n.Ready() || removal != "":
			blocks = append(blocks, cluster.Block{Cause: cluster.ByUnhealthy, Object: p.Ref()})
		}
	}
	if len(blocks) == 0 {
		return nil
	}
	left, _ := f.Allowed(p, p.budgeted, karpv1.DisruptionReasonDrifted)
	if left == 0 {
		return nil // it would be no better without them
	}
	for _, n := range f.Cluster.Nodes {
		if n.Pool == p.Name && f.Counts(n) && (!n.Ready() || n.Disruption != "" || n.Reached(cluster.ClaimDeleting)) {
			left--
		}
	}
	if left > 0 {
		return nil
	}
	return blocks
}

package karpenter

import (
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

const (
	// impairedFor is how long an instance must have failed a status check before Karpenter deletes its claim.
	impairedFor = 2 * time.Minute
	// statusPoll is how often EC2 checks an instance, and also how often Karpenter asks for the results.
	statusPoll = time.Minute
)

// Impair has a node's instance fail its EC2 status checks, until the returned function is called.
func (f *Fleet) Impair(n *cluster.Node) (mend func()) {
	if n.Grouped || f.Behavior.IgnoresStatusChecks {
		return func() {}
	}
	c := f.Cluster
	failedAt := engine.NextTick(c.Now(), c.Seed.For("status-check", n.Name).Phase(statusPoll), statusPoll)
	seenAt := engine.NextTick(failedAt+impairedFor, c.Seed.For("status-poll").Phase(statusPoll), statusPoll)
	return c.Loop.At(seenAt, func() {
		// EC2 reports only on instances that are running.
		if !n.Reached(cluster.InstanceTerminating) && !n.Reached(cluster.ClaimGone) {
			c.RequestRemoval(n, StatusCheck)
		}
	}).Cancel
}

// Forces reports whether a request to remove a node also ends its grace period at once.
func (f *Fleet) Forces(removal cluster.Event) bool {
	return removal.Reason == StatusCheck && !f.Behavior.DrainsImpairedInstances
}

package cluster

import (
	"cmp"
	"slices"
)

// A refused disruption changes no state, so autoscalers report it with the verbs in this file.

// Block says what keeps an autoscaler from removing a node. The zero value is nothing.
type Block struct {
	Cause  Cause
	Object string // "kind/name" or "kind/namespace/name"
}

// Cause is a reason for a rollout to wait, as results name it.
type Cause string

// The causes, in the order of precedence that applies when several hold at once.
const (
	ByInterval      Cause = "interval"
	BySchedule      Cause = "schedule"
	ByBudget        Cause = "budget"
	ByUnhealthy     Cause = "unhealthy"
	ByInterruption  Cause = "interruption"
	ByPDB           Cause = "pdb"
	ByDoNotDisrupt  Cause = "doNotDisrupt"
	ByLimits        Cause = "limits"
	ByCapacity      Cause = "capacity"
	ByThrottling    Cause = "throttling"
	ByRegistration  Cause = "registration"
	ByUnschedulable Cause = "unschedulable"
	ByStartupTaint  Cause = "startupTaint"
	ByReplacement   Cause = "replacement"
	ByDrain         Cause = "drain"
	ByDetection     Cause = "detection"
	ByController    Cause = "controller"
)

var precedence = []Cause{
	ByInterval, BySchedule, ByBudget, ByUnhealthy, ByInterruption, ByPDB, ByDoNotDisrupt, ByLimits, ByCapacity, ByThrottling,
	ByRegistration, ByUnschedulable, ByStartupTaint, ByReplacement, ByDrain, ByDetection, ByController,
}

// RankBlocks sorts blocks by precedence and drops repeats.
func RankBlocks(blocks []Block) []Block {
	slices.SortFunc(blocks, func(a, b Block) int {
		return cmp.Or(slices.Index(precedence, a.Cause)-slices.Index(precedence, b.Cause), cmp.Compare(a.Object, b.Object))
	})
	return slices.Compact(blocks)
}

// Hold is all that keeps an autoscaler from starting on any of a pool's drifted
// nodes. It is one report for the pool, since one for each node at each pass
// would grow with the square of the cluster.
type Hold struct {
	Pool   string
	Blocks []Block // ranked; none if only the budget's own disruptions are in the way
}

// BlockPool records what holds a pool, and takes ownership of blocks.
func (c *Cluster) BlockPool(pool string, blocks []Block) {
	blocks = RankBlocks(blocks)
	if !slices.Equal(blocks, c.holds[pool]) {
		c.holds[pool] = blocks
		c.emit(Event{Type: PoolBlocked, Hold: &Hold{pool, blocks}})
	}
}

// BlockDrain records what keeps pods on a draining node.
func (c *Cluster) BlockDrain(n *Node, b Block) { set(c, n, &n.DrainBlock, b, DrainBlocked) }

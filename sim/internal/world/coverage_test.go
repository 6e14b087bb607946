package world_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// decision is one in which the real controllers had something to do.
type decision struct {
	karpenter.Decision
	topic string // "provisioning", or a method's name
	fleet *karpenter.Fleet
}

// decisionKinds are what the generated clusters must reach.
var decisionKinds = []struct {
	name string
	is   func(decision) bool
}{
	{"provisioning", func(d decision) bool { return d.topic == "provisioning" }},
	{"drift", madeBy(karpenter.Drift)},
	{"emptiness", madeBy(karpenter.Emptiness)},
	{"single-node consolidation", madeBy(karpenter.SingleNode)},
	{"multi-node consolidation", madeBy(karpenter.MultiNode)},
	{"spot-to-spot consolidation", decision.swapsSpot},
	{"consolidation under Balanced", decision.weighedByBalanced},
	{"minValues relaxed by BestEffort", decision.relaxesMinValues},
	{"moving a pod with a volume", decision.movesVolume},
	{"across several NodePools", decision.spansPools},
	{"counting on a node group's node", decision.usesGroup},
}

func madeBy(m karpenter.Method) func(decision) bool {
	return func(d decision) bool { return d.topic == m.String() }
}

func (d decision) consolidates() bool {
	return madeBy(karpenter.SingleNode)(d) || madeBy(karpenter.MultiNode)(d)
}

func (d decision) swapsSpot() bool {
	return d.consolidates() && len(d.Launch) == 1 &&
		d.Launch[0].Requirements.Get(karpv1.CapacityTypeLabelKey).Has(karpv1.CapacityTypeSpot) &&
		lo.EveryBy(d.Remove, func(n *cluster.Node) bool { return n.CapacityType == karpv1.CapacityTypeSpot })
}

func (d decision) weighedByBalanced() bool {
	return d.consolidates() && slices.ContainsFunc(d.Remove, func(n *cluster.Node) bool {
		return d.fleet.Pool(n.Pool).Object.Spec.Disruption.ConsolidationPolicy.IsBalanced()
	})
}

func (d decision) relaxesMinValues() bool {
	for _, launch := range d.Launch {
		for key, asked := range d.fleet.Pool(launch.Pool).Requirements {
			if lo.FromPtr(launch.Requirements.Get(key).MinValues) < lo.FromPtr(asked.MinValues) {
				return true
			}
		}
	}
	return false
}

func (d decision) movesVolume() bool {
	return slices.ContainsFunc(d.Remove, func(n *cluster.Node) bool {
		return slices.ContainsFunc(n.Pods, func(p *cluster.Pod) bool { return p.Zone() != "" })
	})
}

func (d decision) spansPools() bool {
	pools := map[string]bool{}
	for _, n := range slices.Concat(d.Remove, d.Nominate) {
		if !n.Grouped {
			pools[n.Pool] = true
		}
	}
	for _, launch := range d.Launch {
		pools[launch.Pool] = true
	}
	return len(d.Remove) > 0 && len(pools) > 1
}

func (d decision) usesGroup() bool {
	return slices.ContainsFunc(d.Nominate, func(n *cluster.Node) bool { return n.Grouped })
}

// counter passes decisions on to another observer, and counts them by kind.
type counter struct {
	karpenter.DecisionObserver
	fleet  *karpenter.Fleet
	counts map[string]int
}

func (c counter) count(topic string, d karpenter.Decision) {
	if len(d.Remove)+len(d.Launch) == 0 {
		return
	}
	for _, kind := range decisionKinds {
		if kind.is(decision{d, topic, c.fleet}) {
			c.counts[kind.name]++
		}
	}
}

func (c counter) Provisioned(d karpenter.Decision) {
	c.count("provisioning", d)
	c.DecisionObserver.Provisioned(d)
}

func (c counter) TriedDrift(n *cluster.Node, d karpenter.Decision) {
	c.count(karpenter.Drift.String(), d)
	c.DecisionObserver.TriedDrift(n, d)
}

func (c counter) Proposed(m karpenter.Method, d karpenter.Decision) {
	c.count(m.String(), d)
	c.DecisionObserver.Proposed(m, d)
}

// coverage adds up the counts of clusters that are run in parallel.
type coverage struct {
	mu       sync.Mutex
	answers  int
	clusters []map[string]int
}

func (c *coverage) add(answers int, counts map[string]int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers += answers
	c.clusters = append(c.clusters, counts)
}

func (c *coverage) reached(kind string) (decisions, clusters int) {
	for _, counts := range c.clusters {
		decisions += counts[kind]
		clusters += min(counts[kind], 1)
	}
	return decisions, clusters
}

func (c *coverage) String() string {
	var table strings.Builder
	fmt.Fprintf(&table, "%d answers compared in %d clusters\n", c.answers, len(c.clusters))
	for _, kind := range decisionKinds {
		decisions, clusters := c.reached(kind.name)
		fmt.Fprintf(&table, "%-32s %6d decisions in %4d clusters\n", kind.name, decisions, clusters)
	}
	return table.String()
}

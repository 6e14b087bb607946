package clusterautoscaler

import (
	"math"
	"slices"
)

// Expander is a rule for choosing among groups that could all take pods.
type Expander string

// The modelled expanders.
const (
	LeastWaste Expander = "least-waste"
	ByPriority Expander = "priority"
	MostPods   Expander = "most-pods"
	LeastNodes Expander = "least-nodes"
	Random     Expander = "random"
)

// expand lets each expander keep its best options, and draws among those that are left.
func (a *Autoscaler) expand(options []*option) *option {
	for _, e := range a.Expanders {
		if e == Random {
			break
		}
		lowest := math.Inf(1)
		for _, o := range options {
			lowest = min(lowest, e.cost(o))
		}
		options = slices.DeleteFunc(options, func(o *option) bool { return e.cost(o) > lowest })
	}
	return options[a.ties.IntN(len(options))]
}

// cost is lower for an option that the expander likes better.
func (e Expander) cost(o *option) float64 {
	switch e {
	case LeastWaste:
		cpu, memory := shares(&o.requested, &o.template.Capacity)
		return 2 - (cpu+memory)/float64(o.nodes)
	case MostPods:
		return -float64(o.pods)
	case LeastNodes:
		return float64(o.nodes)
	}
	if o.group.Priority != nil {
		return -float64(*o.group.Priority)
	}
	return math.Inf(1)
}

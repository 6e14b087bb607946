package measure

import (
	"slices"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// Dips say, by workload key, how far each workload's warm share fell, and whether slower drift would have helped.
type Dips map[string]*Dip

// Dip divides the moments at which a workload lost a pod in three. Each share is the least at those moments, or 1.
type Dip struct {
	// OnePod is for the moments at which that pod was the only one lost.
	OnePod float64
	// OneNode is for those at which several were lost, but to no more than one drifted node. Drift cannot go slower.
	// Nodes that went one after the other within a minute count as one, since no opening is shorter than that.
	OneNode float64
	// Overlaps are for those at which pods of several drifted nodes were lost.
	Overlaps []Overlap
	// Consolidations are for the moments, of the last two kinds, at which some of the pods were lost to consolidation.
	Consolidations []Overlap
	// Pools are those that it lost pods in.
	Pools []string

	missing    int // pods short of warm
	neverThere int // those of them that have been missing from the start
	// losses has the drifted node that each of the others was lost to, or nil if it was lost to anything else.
	losses []*cluster.Node
	// consolidatedIn has, in step with losses, the pool whose consolidation took the pod, or "".
	consolidatedIn []string
}

// Overlap is the least warm share that the drifted nodes of some pools brought about together.
type Overlap struct {
	Pools []string // in order
	Share float64
}

// dipWatch fills Dips.
type dipWatch struct {
	dips Dips
	// first has, for each node that was chosen for drift, the first of those that count as one with it.
	first  map[*cluster.Node]*cluster.Node
	lastOf map[string]driftStart // by pool
}

type driftStart struct {
	node   *cluster.Node
	minute time.Time
}

// FollowDips returns Dips that fill as the run goes on.
func (m *Meter) FollowDips() Dips {
	watch := &dipWatch{dips: Dips{}, first: map[*cluster.Node]*cluster.Node{}, lastOf: map[string]driftStart{}}
	m.services.dips = watch
	m.c.On(func(e cluster.Event) { watch.chosen(e.Node, m.c.Loop.Calendar(e.At)) }, cluster.DisruptionChanged)
	for _, w := range m.c.Workloads {
		if w.Serves() {
			missing := max(w.Wanted-w.Warm, 0)
			watch.dips[w.Key()] = &Dip{OnePod: 1, OneNode: 1, missing: missing, neverThere: missing}
		}
	}
	return watch.dips
}

func (w *dipWatch) chosen(n *cluster.Node, at time.Time) {
	if n.Disruption != string(karpv1.DisruptionReasonDrifted) {
		delete(w.first, n)
		return
	}
	start, last := driftStart{n, at.Truncate(time.Minute)}, w.lastOf[n.Pool]
	w.first[n], w.lastOf[n.Pool] = n, start
	if start.minute.Equal(last.minute) && last.node.Reached(cluster.Drained) {
		w.first[n] = w.first[last.node]
	}
}

// observe takes an event on a workload that has shown that it can keep so many replicas warm.
func (w *dipWatch) observe(e cluster.Event, replicas int) {
	dips := w.dips
	if e.Type == cluster.WorkloadAdded && dips[e.Workload.Key()] == nil {
		dips[e.Workload.Key()] = &Dip{OnePod: 1, OneNode: 1}
	}
	d, missing := dips[e.Workload.Key()], max(replicas-e.Workload.Warm, 0)
	newlyLost := missing - d.missing
	if e.Type == cluster.PodEvicted && missing > d.neverThere {
		newlyLost = max(newlyLost, 1) // a pod that was not yet warm starts all over
	}
	d.missing, d.neverThere = missing, min(d.neverThere, missing)
	for range newlyLost {
		d.losses = append(d.losses, w.first[e.Node])
		d.consolidatedIn = append(d.consolidatedIn, consolidatingPool(e.Node))
	}
	// The pods that were lost first are taken to be the first that are made good.
	d.losses = d.losses[len(d.losses)-(missing-d.neverThere):]
	d.consolidatedIn = d.consolidatedIn[len(d.consolidatedIn)-len(d.losses):]
	if newlyLost <= 0 {
		return
	}
	if w.first[e.Node] != nil && !slices.Contains(d.Pools, e.Node.Pool) {
		d.Pools = append(d.Pools, e.Node.Pool)
	}
	d.record(replicas)
}

// consolidatingPool names a node's pool if consolidation is removing the node.
func consolidatingPool(n *cluster.Node) string {
	if n == nil || n.Disruption != string(karpv1.DisruptionReasonUnderutilized) {
		return ""
	}
	return n.Pool
}

func (d *Dip) record(replicas int) {
	shareWith := func(missing int) float64 { return float64(replicas-missing) / float64(replicas) }
	nodes := lo.Compact(d.losses)
	if len(d.losses) > 1 {
		for _, pool := range lo.Uniq(lo.Compact(d.consolidatedIn)) {
			d.Consolidations = withOverlap(d.Consolidations, []string{pool}, shareWith(d.missing))
		}
	}
	switch {
	case len(d.losses) == 1:
		d.OnePod = min(d.OnePod, shareWith(d.missing))
		return
	case len(lo.Uniq(nodes)) <= 1:
		d.OneNode = min(d.OneNode, shareWith(d.missing))
		return
	}
	byPool := lo.PartitionBy(nodes, func(n *cluster.Node) string { return n.Pool })
	pools := lo.Map(byPool, func(own []*cluster.Node, _ int) string { return own[0].Pool })
	for i, own := range byPool {
		if len(lo.Uniq(own)) > 1 {
			d.Overlaps = withOverlap(d.Overlaps, []string{pools[i]}, shareWith(d.missing-len(nodes)+len(own)))
		}
	}
	if len(pools) > 1 {
		slices.Sort(pools)
		d.Overlaps = withOverlap(d.Overlaps, pools, shareWith(d.missing))
	}
}

func withOverlap(overlaps []Overlap, pools []string, share float64) []Overlap {
	i := slices.IndexFunc(overlaps, func(o Overlap) bool { return slices.Equal(o.Pools, pools) })
	if i < 0 {
		return append(overlaps, Overlap{pools, share})
	}
	overlaps[i].Share = min(overlaps[i].Share, share)
	return overlaps
}

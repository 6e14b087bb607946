package clusterautoscaler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/scheduler"
)

// Refusal says why no group grows for a workload's pods.
type Refusal struct {
	Workload *cluster.Workload
	Why      string
}

// Refusals are those of the last scan that tried to add nodes for pods.
func (a *Autoscaler) Refusals() []Refusal { return a.refusals }

// option is one way to grow.
type option struct {
	group     *group
	template  *cluster.Machine
	suits     []bool // by class of pods
	similar   []*option
	nodes     int
	pods      int
	requested cluster.Resources
}

// growth is the outcome of a scale-up.
type growth struct {
	added    map[*group]int
	refusals []Refusal // if nothing was added
}

// scaleUp grows the one group that the expanders choose, and those like it if balancing is on.
func (a *Autoscaler) scaleUp(pods []scheduler.PodInfo, allOrNothing bool) growth {
	if len(pods) == 0 {
		return growth{}
	}
	classes := classesOf(pods)
	var open, options []*option
	for _, g := range a.groups {
		if a.closed(g) == "" {
			open = append(open, a.consider(g, classes))
		}
	}
	for _, o := range open {
		for _, other := range open {
			if other == o || a.BalanceSimilarNodeGroups && o.resembles(other) {
				o.similar = append(o.similar, other)
			}
		}
		a.estimate(o, classes)
		if o.nodes > 0 && (!allOrNothing || o.pods == len(pods)) {
			options = append(options, o)
		}
	}
	if len(options) == 0 {
		return growth{refusals: a.explain(classes, open, len(pods))}
	}
	best, added := a.expand(options), map[*group]int{}
	for range best.nodes {
		size := func(o *option) int { return o.group.Target() + added[o.group] }
		full := func(o *option) int { return max(0, 1+size(o)-o.group.Max) }
		added[slices.MinFunc(best.similar, func(x, y *option) int { return cmp.Or(full(x)-full(y), size(x)-size(y)) }).group]++
	}
	for _, o := range best.similar {
		if added[o.group] > 0 {
			a.grow(o, added[o.group])
		}
	}
	a.scaledUpAt = a.c.Now()
	a.scanSoon()
	return growth{added: added}
}

// classesOf gathers the pods that are alike, in order of first appearance.
func classesOf(pods []scheduler.PodInfo) [][]scheduler.PodInfo {
	return lo.PartitionBy(pods, func(pod scheduler.PodInfo) scheduler.PodInfo {
		return scheduler.PodInfo{Workload: pod.Workload, Zone: pod.Zone}
	})
}

// consider finds which pods would fit on one new node of a group.
// It takes the first zone that suits any, as one of upstream's next scans would by chance.
func (a *Autoscaler) consider(g *group, classes [][]scheduler.PodInfo) (o *option) {
	for _, zone := range g.templateZones() {
		mark := a.snapshot.Mark()
		node := a.addTemplate(g, zone)
		o = &option{group: g, template: node.Machine}
		for _, class := range classes {
			o.suits = append(o.suits, a.snapshot.Fits(class[0], node))
		}
		a.snapshot.Undo(mark)
		if slices.Contains(o.suits, true) {
			break
		}
	}
	return o
}

// room is how many nodes an option may add, and what sets that limit.
func (a *Autoscaler) room(o *option) (nodes int, limit string) {
	for _, like := range o.similar {
		nodes += like.group.Max - like.group.Target()
	}
	limit = "its maximum"
	if a.MaxNodesPerScaleUp < nodes {
		nodes, limit = a.MaxNodesPerScaleUp, "maxNodesPerScaleup"
	}
	if left := max(0, a.MaxNodesTotal-len(a.snapshot.NodeInfos)); a.MaxNodesTotal > 0 && left < nodes {
		nodes, limit = left, "maxNodesTotal"
	}
	return nodes, limit
}

// estimate packs the pods onto new nodes of the option's group, first fit and largest first.
func (a *Autoscaler) estimate(o *option, classes [][]scheduler.PodInfo) {
	defer a.snapshot.Undo(a.snapshot.Mark())
	suited := lo.Filter(classes, func(_ []scheduler.PodInfo, i int) bool { return o.suits[i] })
	size := func(class []scheduler.PodInfo) float64 {
		cpu, memory := shares(&class[0].Workload.Requests, &o.template.Allocatable)
		return cpu + memory
	}
	slices.SortStableFunc(suited, func(x, y []scheduler.PodInfo) int { return cmp.Compare(size(y), size(x)) })

	limit, _ := a.room(o)
	var added []*scheduler.NodeInfo
	used := map[*scheduler.NodeInfo]bool{}
	for _, class := range suited {
		among := added
		for _, pod := range class {
			node := a.snapshot.Place(pod, among)
			if node == nil {
				// From here on only the newest node can have room. If that is empty, another would not help.
				if len(added) == limit || len(used) < len(added) {
					break
				}
				added = append(added, a.addTemplate(o.group, o.template.Zone))
				among = added[len(added)-1:]
				if spreadsOverNodes(pod.Workload) {
					among = added
				}
				node = a.snapshot.Place(pod, added[len(added)-1:])
				if node == nil {
					break
				}
			}
			used[node] = true
			o.pods++
			o.requested.Add(&pod.Workload.Requests)
		}
	}
	o.nodes = len(used)
}

// spreadsOverNodes reports whether a pod on one node can let a sibling onto another that refused it before.
func spreadsOverNodes(w *cluster.Workload) bool {
	return slices.ContainsFunc(w.Admitted.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
		return c.TopologyKey == corev1.LabelHostname
	})
}

func shares(used, of *cluster.Resources) (cpu, memory float64) {
	return float64(used[cluster.CPU]) / float64(max(1, of[cluster.CPU])),
		float64(used[cluster.Memory]) / float64(max(1, of[cluster.Memory]))
}

// unlikeLabels may differ between groups that count as similar.
var unlikeLabels = []string{
	corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone, "topology.k8s.aws/zone-id", "topology.ebs.csi.aws.com/zone",
	"eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name", "k8s.amazonaws.com/eniConfig", "lifecycle",
}

// resembles reports whether another group can share an option's nodes. Upstream
// also lets sizes differ a little, which those of one instance type do not here.
func (o *option) resembles(other *option) bool {
	for i, suits := range o.suits {
		if suits && !other.suits[i] {
			return false
		}
	}
	compared := func(o *option) map[string]string { return lo.OmitByKeys(o.template.Shape.Labels, unlikeLabels) }
	size := func(o *option) cluster.Resources {
		allocatable := o.template.Allocatable
		allocatable[cluster.Attachments], allocatable[cluster.PodENI] = 0, 0 // a group's template has neither
		return allocatable
	}
	return size(o) == size(other) && maps.Equal(compared(o), compared(other))
}

// explain says, for each workload, what rules out each group.
func (a *Autoscaler) explain(classes [][]scheduler.PodInfo, open []*option, pods int) (refusals []Refusal) {
	reasons := make([][]string, len(classes))
	for _, g := range a.groups {
		why := a.closed(g)
		if i := slices.IndexFunc(open, func(o *option) bool { return o.group == g }); i >= 0 {
			nodes, limit := a.room(open[i])
			why = fmt.Sprintf("may add %d nodes under %s, and can take only %d of the %d pods",
				nodes, limit, open[i].pods, pods)
		}
		for i, suits := range a.consider(g, classes).suits {
			if suits {
				reasons[i] = append(reasons[i], "node group "+g.Name+" "+why)
			}
		}
	}
	for i, class := range classes {
		if w := class[0].Workload; !slices.ContainsFunc(refusals, func(r Refusal) bool { return r.Workload == w }) {
			refusals = append(refusals,
				Refusal{w, cmp.Or(strings.Join(reasons[i], "; "), "a new node of no group would fit them")})
		}
	}
	return refusals
}

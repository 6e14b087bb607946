package plan

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

// catalog is all that follows from the pools, classes and workloads alone. Much
// of it is filled in when first needed.
type catalog struct {
	fleet    *karpenter.Fleet
	c        *cluster.Cluster
	topology *topology

	pools      []*Template // all, by name
	dynamic    []*Template // those that launch for pods, in the order that they are tried
	podClasses []*podClass // by workload ID
	daemons    []*daemon
	// smallest is the least request of any pod, for each resource.
	smallest cluster.Resources
	// softTaints is set if a pool has a PreferNoSchedule taint, which pods then tolerate as a last resort.
	softTaints bool

	shapeReqs      cluster.Memo[*labelRequirements]
	interned       map[string]*labelRequirements
	topologyKeys   map[string]*topologyKey
	requirementIDs numbering
	fitLists       map[fitKey]*fitList
}

// Template is a pool at one moment, ready to make claims from.
type Template struct {
	Pool   *karpenter.Pool
	Object *karpv1.NodePool
	Hash   string
	Class  *karpenter.Class

	classModels []*ec2.Model // that models were chosen from
	index       int
	taints      *cluster.Taints
	root        *labelRequirements
	// models are those that the pool allows, cheapest first. A typeSet indexes them.
	models           []*ec2.Model
	met              scheduling.Requirements // by all the models
	consolidateAfter *time.Duration          // consolidateAfter, or nil if the pool never consolidates
	methods          [karpenter.Methods]bool // those that may take its nodes
	rooms            []cluster.Resources     // what each has for pods, after the DaemonSets that would run on it
	ports            [][]scheduling.HostPort
	largest          cluster.Resources // capacity

	reserves bool // some of its models have reservations

	limited   bool
	limits    cluster.Resources
	nodeLimit int

	// As of the last refresh:
	used   cluster.Resources
	active int
}

// daemon is a DaemonSet, as far as Karpenter must keep room for it.
type daemon struct {
	*podClass
	// alternatives are its required node affinity terms. Karpenter drops the
	// first for good whenever an instance type fails it, and so does this.
	alternatives []*relaxedPod
}

const unlimited = math.MaxInt64 / 2

// numbering gives each distinct text a small number.
type numbering map[string]int

func (n numbering) of(text string) int {
	if _, known := n[text]; !known {
		n[text] = len(n)
	}
	return n[text]
}

func newCatalog(fleet *karpenter.Fleet) *catalog {
	cat := &catalog{
		fleet: fleet, c: fleet.Cluster, requirementIDs: numbering{}, fitLists: map[fitKey]*fitList{},
		interned: map[string]*labelRequirements{}, topologyKeys: map[string]*topologyKey{},
	}
	cat.topology = newTopology(cat)
	for i, pool := range cat.fleet.Pools {
		t := cat.newTemplate(pool)
		t.index, cat.pools = i, append(cat.pools, t)
		if !pool.Static() {
			cat.dynamic = append(cat.dynamic, t)
			cat.softTaints = cat.softTaints || slices.ContainsFunc(t.taints.List, isSoft)
		}
	}
	slices.SortFunc(cat.dynamic, func(a, b *Template) int {
		weight := func(t *Template) int32 { return *cmp.Or(t.Object.Spec.Weight, new(int32)) }
		return cmp.Or(cmp.Compare(weight(b), weight(a)), strings.Compare(b.Pool.Name, a.Pool.Name))
	})
	cat.addPodClasses()
	for _, t := range cat.dynamic {
		cat.addOverhead(t)
	}
	return cat
}

// forgetOfferings clears the caches that depend on which offerings are hidden.
func (cat *catalog) forgetOfferings() {
	for _, t := range cat.interned {
		t.offered, t.typesByPrice, t.cheapTypes, t.largestRooms = nil, nil, nil, nil
	}
}

func byPrice(a, b *ec2.Model) int {
	if a.Price != b.Price {
		return cmp.Compare(a.Price, b.Price)
	}
	return strings.Compare(a.Name, b.Name)
}

func isSoft(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectPreferNoSchedule }

func (cat *catalog) template(pool string) *Template {
	return cat.pools[slices.IndexFunc(cat.pools, func(t *Template) bool { return t.Pool.Name == pool })]
}

func (cat *catalog) newTemplate(pool *karpenter.Pool) *Template {
	t := &Template{
		Pool: pool, Object: pool.Object, Hash: pool.Hash, Class: pool.Class,
		classModels: cat.fleet.Models(pool, pool.Class),
		taints:      cat.c.InternTaints(pool.Object.Spec.Template.Spec.Taints),
		limited:     len(pool.Object.Spec.Limits) > 0, nodeLimit: unlimited,
	}
	if !pool.Static() {
		t.consolidateAfter = pool.Object.Spec.Disruption.ConsolidateAfter.Duration
	}
	for m := range karpenter.Methods {
		t.methods[m] = t.uses(m)
	}
	requirements := pool.ClaimRequirements()
	t.models, t.met = ec2.Meeting(t.classModels, requirements), maps.Clone(requirements)
	t.reserves = slices.ContainsFunc(t.models, func(m *ec2.Model) bool { return len(m.Reservations) > 0 })
	slices.SortFunc(t.models, byPrice)
	t.rooms = lo.Map(t.models, func(m *ec2.Model, _ int) cluster.Resources { return m.Allocatable })
	t.ports = make([][]scheduling.HostPort, len(t.models))
	for r, name := range cluster.ResourceNames {
		t.limits[r] = unlimited
		if t.limited {
			if limit, ok := pool.Object.Spec.Limits[name]; ok {
				t.limits[r] = cluster.Resource(r).Amount(limit)
			}
		}
		for _, m := range t.models {
			t.largest[r] = max(t.largest[r], m.Capacity[r])
		}
	}
	if limit, ok := pool.Object.Spec.Limits["nodes"]; ok {
		t.nodeLimit = int(limit.Value())
	}
	requirements.Add(scheduling.NewLabelRequirements(map[string]string{
		karpv1.NodeRegisteredLabelKey: "true", karpv1.NodeInitializedLabelKey: "true", corev1.LabelHostname: anyHostname,
	}).Values()...)
	t.root = cat.intern(t, requirements)
	return t
}

// addOverhead finds the DaemonSets that would run on each of a pool's types.
func (cat *catalog) addOverhead(t *Template) {
	everything := t.root.choice
	everything.Hidden, everything.Occupancy = nil, nil // the overhead stays cached when those change
	// In the catalogue's order, which decides when an alternative is dropped.
	offered := lo.FilterMap(t.classModels, func(m *ec2.Model, _ int) (int, bool) {
		i, allowed := slices.BinarySearchFunc(t.models, m, byPrice)
		return i, allowed && everything.Offers(m)
	})
	for _, d := range cat.daemons {
		if !d.toleratesHard(t.taints) {
			continue
		}
		for _, i := range offered {
			m := t.models[i]
			for !cat.runsOn(d, t, m) && len(d.alternatives) > 1 {
				d.alternatives = d.alternatives[1:]
			}
			if cat.runsOn(d, t, m) {
				t.rooms[i].Sub(&d.Requests)
				t.ports[i] = append(t.ports[i], d.ports...)
			}
		}
	}
}

func (cat *catalog) runsOn(d *daemon, t *Template, m *ec2.Model) bool {
	v := d.alternatives[0]
	if cat.narrow(t.root, v) == nil {
		return false
	}
	if cat.fleet.Behavior.OneDaemonOverheadPerPool {
		return !needsLabel(v.strict, karpv1.NodeInitializedLabelKey) && !needsLabel(v.strict, karpv1.NodeRegisteredLabelKey)
	}
	for key, r := range v.strict {
		values := cat.valuesOf(m, key)
		if len(values) > 0 && !slices.ContainsFunc(values, r.Has) || slices.Contains(ec2.ModelLabels, key) && !m.Meets(r) {
			return false
		}
	}
	return true
}

func needsLabel(requirements scheduling.Requirements, key string) bool {
	r := requirements[key]
	return r != nil && r.Operator() != corev1.NodeSelectorOpNotIn && r.Operator() != corev1.NodeSelectorOpDoesNotExist
}

// valuesOf lists the values that an instance of the model can have for a label.
func (cat *catalog) valuesOf(m *ec2.Model, key string) []string {
	switch key {
	case corev1.LabelTopologyZone:
		return m.Zones
	case awsv1.LabelTopologyZoneID:
		return cat.fleet.Cloud.IDsOf(m.Zones)
	case karpv1.CapacityTypeLabelKey:
		return m.CapacityTypes()
	}
	return m.Values(key)
}

// daemonRequests sums the DaemonSets that belong on a node.
func (cat *catalog) daemonRequests(n *Node) (sum cluster.Resources) {
	for _, d := range cat.daemons {
		if d.toleratesHard(n.taints) && cat.narrow(n.base, d.alternatives[0]) != nil {
			sum.Add(&d.Requests)
		}
	}
	return sum
}

func (d *daemon) toleratesHard(taints *cluster.Taints) bool { return d.OnTaints(taints).Tolerated }

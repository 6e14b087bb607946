package karpenter

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// revisionAnnotation is the template edit that a scripted drift makes.
const revisionAnnotation = "driftsim/revision"

// Fleet is the NodePools and node classes of one run. It knows which nodes are
// outdated, whether or not an engine has noticed.
type Fleet struct {
	Settings
	Cluster *cluster.Cluster
	Cloud   *ec2.Cloud
	Pools   []*Pool // by name
	Classes []*Class
	// PoolEdits counts the changes that were to a pool rather than a class.
	PoolEdits int
	// Absent is set where Karpenter is not installed, so that no engine starts.
	Absent bool

	provider
	learning
	watchers           []func()
	budgetStates       []budgetState   // by node ID
	unhealthyOrRemoved []*cluster.Node // those that have been unhealthy, or asked to go
	booting            int

	timedProtections timedProtections
}

// Pool is a NodePool as it is simulated.
type Pool struct {
	Name string
	// Object has the scripted revision and the effective budgets. An edit makes a new one.
	Object       *karpv1.NodePool
	Class        *Class
	Hash         string
	Requirements scheduling.Requirements // of the spec, without the template's labels

	// Deleted pools are kept for the sake of their last nodes, as static pools of none.
	Deleted bool

	ref      string
	written  *karpv1.NodePool
	budgeted int // see Fleet.Counts
	revision int
	budgets  []budget
	starts   []time.Duration // of drift disruptions
	meets    cluster.Memo[bool]
	overlaid overlaid
}

// NewFleet returns a fleet with no pools.
func NewFleet(settings Settings, c *cluster.Cluster, cloud *ec2.Cloud) *Fleet {
	f := &Fleet{Settings: settings, Cluster: c, Cloud: cloud}
	f.OnOwn(func(e cluster.Event) {
		if pool := f.Pool(e.Node.Pool); e.Node.Disruption == string(karpv1.DisruptionReasonDrifted) {
			pool.starts = append(pool.starts, e.At)
		}
	}, cluster.DisruptionChanged)
	f.followBudgetStates()
	f.OnOwn(func(e cluster.Event) {
		switch {
		case e.Type == cluster.ClaimCreated:
			f.booting++
		case e.Type == cluster.Initialized || !e.Node.Reached(cluster.Initialized):
			f.booting--
		}
	}, cluster.ClaimCreated, cluster.Initialized, cluster.ClaimGone)
	f.startProvider()
	f.startLearning()
	return f
}

// OnOwn is Cluster.On without the events of node groups' nodes, and of the pods on those.
func (f *Fleet) OnOwn(fn func(cluster.Event), types ...cluster.EventType) {
	f.Cluster.On(func(e cluster.Event) {
		if e.Node == nil || !e.Node.Grouped {
			fn(e)
		}
	}, types...)
}

// Claims yields the nodes that have a NodeClaim, oldest first.
func (f *Fleet) Claims(yield func(*cluster.Node) bool) {
	for _, n := range f.Cluster.Nodes {
		if !n.Grouped && !yield(n) {
			return
		}
	}
}

// Booting reports whether any claim has yet to be initialized.
func (f *Fleet) Booting() bool { return f.booting > 0 }

// OnChange calls fn after each change to a pool or class.
func (f *Fleet) OnChange(fn func()) { f.watchers = append(f.watchers, fn) }

// Pool finds a pool by name, or returns nil.
func (f *Fleet) Pool(name string) *Pool {
	return lo.FindOrElse(f.Pools, nil, func(p *Pool) bool { return p.Name == name })
}

// ApplyPool creates or replaces a pool, whose class must exist.
func (f *Fleet) ApplyPool(written *karpv1.NodePool) {
	pool := f.Pool(written.Name)
	if pool == nil {
		pool = &Pool{Name: written.Name, ref: "nodepool/" + written.Name}
		f.Pools = append(f.Pools, pool)
		slices.SortFunc(f.Pools, func(a, b *Pool) int { return strings.Compare(a.Name, b.Name) })
	}
	object := written.DeepCopy()
	object.Spec.Disruption.Budgets = f.Budgets(object.Spec.Disruption.Budgets)
	if template := &object.Spec.Template; pool.revision > 0 {
		annotations := map[string]string{revisionAnnotation: strconv.Itoa(pool.revision)}
		maps.Copy(annotations, template.Annotations)
		template.Annotations = annotations
	}
	if pool.Object == nil || !reflect.DeepEqual(pool.Object.Spec, object.Spec) {
		f.PoolEdits++
	}
	pool.written, pool.Object, pool.Hash, pool.Deleted = written, object, object.Hash(), false
	pool.Class = f.Class(object.Spec.Template.Spec.NodeClassRef.Name)
	pool.Requirements = scheduling.NewNodeSelectorRequirementsWithMinValues(object.Spec.Template.Spec.Requirements...)
	pool.budgets, pool.meets = f.parseBudgets(object), cluster.Memo[bool]{}
	f.changed()
}

// Revise edits a pool's template, so that its hash changes and nothing else does.
func (f *Fleet) Revise(name string) {
	if pool := f.Pool(name); !pool.Deleted {
		pool.revision++
		f.ApplyPool(pool.written)
	}
}

// DeletePool deletes a pool. It owns its claims, so Kubernetes deletes them all at once.
func (f *Fleet) DeletePool(name string) {
	pool := f.Pool(name)
	pool.Object, pool.Deleted = pool.Object.DeepCopy(), true
	pool.Object.Spec.Replicas = new(int64)
	f.PoolEdits++
	f.changed()
	for _, n := range f.Cluster.Nodes {
		if n.Pool == name && !n.Reached(cluster.ClaimDeleting) {
			f.Cluster.RequestRemoval(n, "nodepool-deleted")
		}
	}
}

func (f *Fleet) changed() {
	for n := range f.Claims {
		f.updateOutdated(n)
	}
	for _, fn := range f.watchers {
		fn()
	}
}

func (f *Fleet) updateOutdated(n *cluster.Node) {
	pool := f.Pool(n.Pool)
	outdated := n.PoolHash != pool.Hash
	if n.Reached(cluster.Launched) {
		outdated = pool.DriftOf(n) != "" || pool.Class.Latest.DriftOf(n) != ""
	}
	f.Cluster.SetOutdated(n, outdated)
}

// DriftOf gives the pool's own reason to call a launched node drifted, or "".
func (p *Pool) DriftOf(n *cluster.Node) string {
	if n.PoolHash != p.Hash {
		return "NodePoolDrifted"
	}
	meets, known := p.meets.Get(n.Shape.ID)
	if !known {
		named := lo.PickBy(n.Shape.Labels, func(key, _ string) bool { return p.Requirements.Has(ec2.NormalLabel(key)) })
		meets = p.meets.Put(n.Shape.ID, scheduling.NewLabelRequirements(named).IsCompatible(p.Requirements))
	}
	if !meets {
		return "RequirementsDrifted"
	}
	return ""
}

// Ref is "nodepool/name".
func (p *Pool) Ref() string { return p.ref }

// Budgeted is the number of nodes that a percentage budget is taken of.
func (p *Pool) Budgeted() int { return p.budgeted }

// Static reports whether the pool keeps a fixed number of nodes.
func (p *Pool) Static() bool { return p.Object.Spec.Replicas != nil }

// Consolidates reports whether the pool gives up nodes that still have pods.
func (p *Pool) Consolidates() bool {
	d := &p.Object.Spec.Disruption
	return !p.Static() && d.ConsolidateAfter.Duration != nil && d.ConsolidationPolicy != karpv1.ConsolidationPolicyWhenEmpty
}

// ClaimRequirements are what the pool asks of every claim, labels included.
func (p *Pool) ClaimRequirements() scheduling.Requirements {
	template := &p.Object.Spec.Template
	requirements := scheduling.NewRequirements(p.Requirements.Values()...)
	requirements.Add(scheduling.NewLabelRequirements(template.Labels).Values()...)
	requirements.Add(scheduling.NewLabelRequirements(map[string]string{
		karpv1.NodePoolLabelKey: p.Name,
		karpv1.NodeClassLabelKey(template.Spec.NodeClassRef.GroupKind()): template.Spec.NodeClassRef.Name,
	}).Values()...)
	return requirements
}

// ClaimLabels are the labels that a claim's requirements fix and that the cloud
// does not. Where several values are allowed, Karpenter takes one in map order;
// this takes one by the node's seeded UID.
func ClaimLabels(n *cluster.Node, requirements scheduling.Requirements) map[string]string {
	labels := map[string]string{karpv1.NodePoolLabelKey: n.Pool}
	if tenancy := ec2.TenancyFor(requirements); tenancy != ec2.DefaultTenancy {
		labels[awsv1.LabelInstanceTenancy] = tenancy
	}
	for key, r := range requirements {
		if karpv1.WellKnownLabels.Has(key) || karpv1.RestrictedLabels.Has(key) {
			continue
		}
		switch r.Operator() {
		case corev1.NodeSelectorOpIn:
			values := slices.Sorted(slices.Values(r.Values()))
			labels[key] = values[uint64(n.UID)%uint64(len(values))]
		case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpNotIn:
			// Karpenter makes up a number, within the bounds if there are any.
			tries := append(r.NodeSelectorRequirement().Values, strconv.Itoa(1e9+n.Ordinal))
			if i := slices.IndexFunc(tries, r.Has); i >= 0 {
				labels[key] = tries[i]
			}
		}
	}
	return labels
}

// Adopt adds an initialized node that the pool launched at the given time.
// Without labels, it gets those of a claim that no pod has narrowed.
func (f *Fleet) Adopt(p *Pool, o ec2.Offering, labels map[string]string, createdAt, settledAt time.Duration) *cluster.Node {
	n := f.Cluster.NewNode(p.Name)
	n.SettledAt = settledAt
	if labels == nil {
		labels = ClaimLabels(n, p.ClaimRequirements())
	}
	f.Cluster.CreateClaim(n, p.Hash, createdAt, p.Object.Spec.Template.Spec.ExpireAfter.Duration)
	o.Model = f.Cloud.Overlaid(p.Object, []*ec2.Model{o.Model})[0]
	f.Cloud.Adopt(n, o, ec2.Boot{Labels: labels, Taints: p.Object.Spec.Template.Spec.Taints, Image: p.Class.Seen.Image(n, o)})
	return n
}

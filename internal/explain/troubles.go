package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clocktesting "k8s.io/utils/clock/testing"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/driftsim/driftsim/internal/karpenterlog"
	"github.com/driftsim/driftsim/models/karpenter"
)

// gatherTroubles joins what Karpenter said with what the nodes' lives and the cluster's state show.
func (r *Rollout) gatherTroubles() {
	r.troubles = slices.Clone(r.evidence.Troubles)
	r.pools = lo.KeyBy(r.evidence.NodePools, (*karpv1.NodePool).GetName)
	for _, n := range r.all {
		r.addSlowBoot(n)
	}
	if r.evidence.Cluster != nil {
		r.addState()
	}
	for i := range r.troubles {
		t := &r.troubles[i]
		if n := r.nodeOf(*t); n != nil {
			t.Pool = n.pool
		}
		t.Pool = cmp.Or(t.Pool, poolOfClaim(t.Claim))
	}
	slices.SortStableFunc(r.troubles, func(a, b karpenterlog.Trouble) int {
		return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Said, b.Said))
	})
}

func (r *Rollout) nodeOf(t karpenterlog.Trouble) *node {
	return cmp.Or(r.named[t.Claim], r.named[t.Node])
}

// addSlowBoot finds a new node that did not come up, of which a log at level info says nothing.
func (r *Rollout) addSlowBoot(n *node) {
	t := karpenterlog.Trouble{Claim: n.claim}
	switch {
	case !n.registered.IsZero():
		t.Cause, t.First, t.Last = karpenterlog.Replacement, n.registered, cmp.Or(n.initialized, n.draining, n.gone, r.now)
		t.Said = fmt.Sprintf("NodeClaim %s registered but was not initialized, as when a node is not Ready, keeps "+
			"a startup taint or lacks a resource", n.claim)
	case !n.launched.IsZero() && n.initialized.IsZero():
		t.Cause, t.First = karpenterlog.Registration, n.launched
		t.Last = lo.Earliest(cmp.Or(n.gone, r.now), n.launched.Add(karpenter.RegistrationTimeout))
		t.Said = fmt.Sprintf("NodeClaim %s was launched, and its Node never registered", n.claim)
	}
	if t.Last.Sub(t.First) >= shortestStall/2 {
		r.troubles = append(r.troubles, t)
	}
}

// pdb is a PodDisruptionBudget of the cluster.
type pdb struct {
	object, namespace string
	selector          labels.Selector
	allowsNone        bool
	evictsUnready     bool
}

// addState adds what held each outdated node when the cluster was read, and names the PDBs and workloads
// of the pods that Karpenter spoke of.
func (r *Rollout) addState() {
	cluster := r.evidence.Cluster
	for _, o := range cluster.OfKind("NodePool") {
		pool := &karpv1.NodePool{}
		if o.Decode(o.Spec, &pool.Spec) == nil {
			r.pools[o.Name] = pool
		}
	}
	pdbs := r.readPDBs()
	hold := func(node, cause, object, said string) {
		if n := r.named[node]; n != nil && !n.outdatedSince().IsZero() {
			r.troubles = append(r.troubles, karpenterlog.Trouble{
				First: r.readAt, Last: r.readAt, Cause: cause, Object: object, Node: node, Said: said,
			})
		}
	}
	for _, n := range cluster.Nodes {
		if n.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true" && n.DeletionTimestamp == nil {
			hold(n.Name, karpenterlog.DoNotDisrupt, "node/"+n.Name, "the Node has the annotation "+karpv1.DoNotDisruptAnnotationKey)
		}
	}
	pods, clock := map[string]*corev1.Pod{}, clocktesting.NewFakeClock(r.readAt)
	for _, pod := range cluster.Pods {
		name := pod.Namespace + "/" + pod.Name
		pods["pod/"+name] = pod
		if !podutils.IsDisruptable(pod, clock, nil) {
			hold(pod.Spec.NodeName, karpenterlog.DoNotDisrupt, "pod/"+name,
				"pod "+name+" has the annotation "+karpv1.DoNotDisruptAnnotationKey)
		}
		if !podutils.IsEvictable(pod, clock, nil) {
			continue
		}
		switch over := covering(pdbs, pod); {
		case len(over) > 1:
			hold(pod.Spec.NodeName, karpenterlog.PDB, over[0].object, "pod "+name+" is under several PDBs, so it cannot be evicted")
		case len(over) == 1 && over[0].allowsNone && (isReady(pod) || !over[0].evictsUnready):
			hold(pod.Spec.NodeName, karpenterlog.PDB, over[0].object, "the PDB of pod "+name+" allows no disruption")
		}
	}
	for i, t := range r.troubles {
		pod := pods[t.Object]
		if pod == nil {
			continue
		}
		if over := covering(pdbs, pod); t.Cause == karpenterlog.PDB && len(over) > 0 {
			r.troubles[i].Object = over[0].object
		} else if kind, name := cluster.OwnerOf(pod); kind != "" && t.Cause != karpenterlog.GracePeriod {
			r.troubles[i].Object = strings.ToLower(kind) + "/" + pod.Namespace + "/" + name
		}
	}
}

// readPDBs leaves out those that cannot be decoded, which the simulation's import reports.
func (r *Rollout) readPDBs() (pdbs []pdb) {
	for _, o := range r.evidence.Cluster.OfKind("PodDisruptionBudget") {
		var spec policyv1.PodDisruptionBudgetSpec
		var status struct{ DisruptionsAllowed *int }
		if o.Decode(o.Spec, &spec) != nil || o.Decode(o.Status, &status) != nil {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(spec.Selector)
		if err != nil {
			continue
		}
		pdbs = append(pdbs, pdb{
			object: "pdb/" + o.Namespace + "/" + o.Name, namespace: o.Namespace, selector: selector,
			allowsNone:    lo.FromPtrOr(status.DisruptionsAllowed, 1) == 0,
			evictsUnready: lo.FromPtr(spec.UnhealthyPodEvictionPolicy) == policyv1.AlwaysAllow,
		})
	}
	return pdbs
}

func covering(pdbs []pdb, pod *corev1.Pod) []pdb {
	return lo.Filter(pdbs, func(b pdb, _ int) bool {
		return b.namespace == pod.Namespace && b.selector.Matches(labels.Set(pod.Labels))
	})
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

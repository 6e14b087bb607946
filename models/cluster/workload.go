package cluster

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/driftsim/driftsim/engine"
)

// Workload is the pods that share one template: those of a StatefulSet, a
// DaemonSet or a Job, or of one revision of a Deployment, which is a ReplicaSet.
type Workload struct {
	*Manifest
	*Owner
	ID       int
	daemon   bool // repeats the manifest's kind, since nearly every event asks
	Admitted *corev1.Pod
	Seed     engine.Seed

	Requests                Resources
	ScoredCPU, ScoredMemory int64 // with kube-scheduler's stand-ins for missing requests
	Priority                int32
	Grace                   time.Duration
	Affinities              []Affinity
	PDBs                    []*PDB

	Size    int    // the pods that its controller aims for
	Pods    []*Pod // all that exist, in no particular order
	Active  int    // not terminating
	Healthy int    // its part of Owner.Ready
	// Finished counts a Job's pods that have ended, and that PDBs still select.
	Finished int

	podsMade   int
	nameOffset uint64
	tallies    []*Tally
	*Placement
}

// Placement is shared by the workloads that have the same node selector, node affinity and tolerations,
// and so judge every node's labels and taints alike.
type Placement struct {
	byShape  Memo[ShapeVerdict]
	byTaints Memo[TaintVerdict]
}

func (c *Cluster) internPlacement(pod *corev1.PodSpec) *Placement {
	rules := struct {
		NodeSelector map[string]string `json:",omitempty"`
		NodeAffinity *corev1.NodeAffinity
		Tolerations  []corev1.Toleration
	}{pod.NodeSelector, lo.FromPtr(pod.Affinity).NodeAffinity, pod.Tolerations}
	key := string(lo.Must(json.Marshal(&rules)))
	if c.placements[key] == nil {
		c.placements[key] = &Placement{}
	}
	return c.placements[key]
}

// scoredRequests is what kube-scheduler assumes, for scoring only, of a container that requests nothing.
var scoredRequests = corev1.ResourceList{
	corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("200Mi"),
}

// AddWorkload creates a workload. Its controller creates the pods.
func (c *Cluster) AddWorkload(m *Manifest) *Workload {
	owner := &Owner{Wanted: m.Replicas, shared: newVolume(m.Volumes.Zones[0])}
	if m.Kind == Job {
		owner.Wanted = 0
	}
	return c.addRevision(owner, m, m.Replicas)
}

func (c *Cluster) addRevision(owner *Owner, m *Manifest, size int) *Workload {
	pod := Admit(m)
	scored := ResourcesOf(resourcehelpers.PodRequests(pod,
		resourcehelpers.PodResourcesOptions{NonMissingContainerRequests: scoredRequests}))
	w := &Workload{
		Manifest: m, Owner: owner, ID: len(c.Workloads), Admitted: pod, Seed: m.seed(c.Seed.For(m.Ref())), Size: size,
		Requests:  ResourcesOf(resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})),
		ScoredCPU: scored[CPU], ScoredMemory: scored[Memory],
		Priority:   corehelpers.PodPriority(pod),
		Grace:      time.Duration(*pod.Spec.TerminationGracePeriodSeconds) * time.Second,
		Affinities: AffinitiesOf(pod),
		daemon:     m.Kind == DaemonSet,
		Placement:  c.internPlacement(&pod.Spec),
	}
	w.Requests[Pods], w.Requests[Attachments] = 1, int64(m.Attachments)
	w.nameOffset = uint64(w.Seed.For("pod-name")) % suffixes
	c.Workloads, owner.Revisions, owner.Latest = append(c.Workloads, w), append(owner.Revisions, w), w
	c.index.add(w)
	for _, b := range c.pdbsIn[w.Namespace] {
		if w.SelectedBy(b.Manifest.Spec.Selector) {
			b.adopt(w)
		}
	}
	c.emit(Event{Type: WorkloadAdded, Workload: w})
	return w
}

// Workload finds the first revision of a workload by its Ref, or returns nil.
func (c *Cluster) Workload(ref string) *Workload { return c.index.byRef[ref] }

// Daemon reports whether the workload is a DaemonSet.
func (w *Workload) Daemon() bool { return w.daemon }

// In reports whether a tally is of the workload's pods.
func (w *Workload) In(t *Tally) bool { return slices.Contains(w.tallies, t) }

// ShapeVerdict is how a pod's node selector and node affinity judge some labels.
type ShapeVerdict struct {
	Allowed    bool
	Preference int64 // the weights of the preferred terms that match
}

// OnShape judges a node's labels.
func (w *Workload) OnShape(s *Shape) ShapeVerdict {
	if v, ok := w.byShape.Get(s.ID); ok {
		return v
	}
	return w.byShape.Put(s.ID, w.judgeShape(s))
}

// asNode is a Node of the shape. Manifests cannot know generated names, so any name gives the verdict of all.
func (s *Shape) asNode() *corev1.Node {
	if s.node == nil {
		s.node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "generated", Labels: maps.Clone(s.Labels)}}
		s.node.Labels[corev1.LabelHostname] = s.node.Name
	}
	return s.node
}

func (w *Workload) judgeShape(s *Shape) ShapeVerdict {
	node := s.asNode()
	allowed, err := nodeaffinity.GetRequiredNodeAffinity(w.Admitted).Match(node)
	v := ShapeVerdict{Allowed: allowed && err == nil}
	if a := w.Admitted.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		terms := a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution // validated on the way in
		v.Preference = lo.Must(nodeaffinity.NewPreferredSchedulingTerms(terms)).Score(node)
	}
	return v
}

// TaintVerdict is how a pod's tolerations judge some taints.
type TaintVerdict struct {
	Tolerated bool  // every NoSchedule and NoExecute taint is
	Dislikes  int64 // PreferNoSchedule taints that are not
}

// OnTaints judges a node's taints.
func (w *Workload) OnTaints(t *Taints) TaintVerdict {
	if v, ok := w.byTaints.Get(t.ID); ok {
		return v
	}
	return w.byTaints.Put(t.ID, w.judgeTaints(t))
}

func (w *Workload) judgeTaints(t *Taints) TaintVerdict {
	v := TaintVerdict{Tolerated: true}
	for _, taint := range t.List {
		switch {
		case w.Tolerates(taint):
		case taint.Effect == corev1.TaintEffectPreferNoSchedule:
			v.Dislikes++
		default:
			v.Tolerated = false
		}
	}
	return v
}

// Tolerates judges one taint.
func (w *Workload) Tolerates(taint corev1.Taint) bool {
	return corehelpers.TolerationsTolerateTaint(klog.Logger{}, w.Admitted.Spec.Tolerations, &taint, true)
}

// Admits reports whether the node's labels and taints let the workload's pods on.
func (n *Node) Admits(w *Workload) bool {
	return w.OnTaints(n.Taints).Tolerated && w.OnShape(n.Shape).Allowed
}

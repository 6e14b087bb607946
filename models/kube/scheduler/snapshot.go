package scheduler

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// Snapshot is a private copy of a cluster's nodes and pods, on which an autoscaler
// tries out changes with the scheduler's own filters. Nothing done to it reaches
// the cluster, and all can be undone.
type Snapshot struct {
	// NodeInfos are the cluster's nodes in order of joining, and then those that were added.
	NodeInfos []*NodeInfo

	source, c *cluster.Cluster
	copies    map[*cluster.Workload]*cluster.Workload
	rules     map[*cluster.Workload]*rules
	byNode    map[*cluster.Node]*NodeInfo
	stale     map[*cluster.Node]bool
	spareIDs  []int
	idsMade   int
	undo      []func()
	next      int // where the search for a node resumes
}

// NodeInfo is a node of a Snapshot.
type NodeInfo struct {
	*cluster.Node
	Real     *cluster.Node // nil if it was added
	PodInfos []PodInfo     // in step with Pods
}

// PodInfo is a pod as the filters see it.
type PodInfo struct {
	Workload *cluster.Workload
	Zone     string       // the only one that its volumes allow, or ""
	Real     *cluster.Pod // nil if it is made up
}

// PodInfoOf describes a pod of the cluster.
func PodInfoOf(p *cluster.Pod) PodInfo { return PodInfo{p.Workload, p.Zone(), p} }

// Like reports whether two pods fit the same nodes.
func (pod PodInfo) Like(other PodInfo) bool {
	return pod.Workload == other.Workload && pod.Zone == other.Zone
}

// NewSnapshot returns a snapshot that is empty until Refresh.
func NewSnapshot(source *cluster.Cluster) *Snapshot {
	s := &Snapshot{
		source: source, c: cluster.New(source.Loop, source.Seed, source.Namespaces),
		copies: map[*cluster.Workload]*cluster.Workload{}, rules: map[*cluster.Workload]*rules{},
		byNode: map[*cluster.Node]*NodeInfo{}, stale: map[*cluster.Node]bool{},
	}
	source.On(func(e cluster.Event) {
		if s.byNode[e.Node] != nil {
			s.stale[e.Node] = true
		}
	}, cluster.PodBound, cluster.PodEvicted, cluster.PodDeleted, cluster.PodGone, cluster.TaintAdded, cluster.TaintRemoved)
	return s
}

// Refresh undoes everything, and copies the nodes and pods that the two filters let through.
// It copies again only the nodes that have changed, so keepPod must always judge a pod alike.
func (s *Snapshot) Refresh(keepNode func(*cluster.Node) bool, keepPod func(*cluster.Pod) bool) {
	s.Undo(0)
	for _, node := range s.NodeInfos {
		if n := node.Real; s.stale[n] || !n.Present() || !keepNode(n) {
			s.removeNode(node)
			delete(s.byNode, n)
		}
	}
	clear(s.stale)
	s.NodeInfos, s.next = s.NodeInfos[:0], 0
	for _, n := range s.source.Joined {
		if s.byNode[n] == nil && keepNode(n) {
			node := s.addNode(n.Machine, n.Taints.List)
			node.Real, s.byNode[n] = n, node
			for _, p := range n.Pods {
				if !p.Succeeded && keepPod(p) {
					s.addPod(PodInfoOf(p), node)
				}
			}
		}
		if node := s.byNode[n]; node != nil {
			s.NodeInfos = append(s.NodeInfos, node)
		}
	}
}

// NodeInfo finds the copy of a node, or returns nil.
func (s *Snapshot) NodeInfo(n *cluster.Node) *NodeInfo { return s.byNode[n] }

// Define returns a workload that exists only here, for pods that are made up.
func (s *Snapshot) Define(m *cluster.Manifest) *cluster.Workload {
	w := s.c.AddWorkload(m)
	s.copies[w] = w
	clear(s.rules)
	return w
}

func (s *Snapshot) copyOf(w *cluster.Workload) *cluster.Workload {
	if s.copies[w] == nil {
		m := *w.Manifest
		m.Stateful.Volumes, m.Volumes = false, cluster.Volumes{} // PodInfo.Zone stands for these
		s.copies[w] = s.Define(&m)
	}
	return s.copies[w]
}

func (s *Snapshot) addNode(m *cluster.Machine, taints []corev1.Taint) *NodeInfo {
	if len(s.spareIDs) == 0 {
		s.spareIDs, s.idsMade = append(s.spareIDs, s.idsMade), s.idsMade+1
	}
	machine, last := *m, len(s.spareIDs)-1
	machine.Shape = s.shapeOf(m.Shape)
	n := &cluster.Node{ID: s.spareIDs[last]}
	s.spareIDs = s.spareIDs[:last]
	s.c.Launch(n, &machine)
	s.c.Join(n, taints)
	return &NodeInfo{Node: n}
}

// shapeOf numbers shapes as the source does, which saves comparing their labels.
func (s *Snapshot) shapeOf(shape *cluster.Shape) *cluster.Shape {
	for len(s.c.Shapes) <= shape.ID {
		s.c.InternShape(maps.Clone(s.source.Shapes[len(s.c.Shapes)].Labels))
	}
	return s.c.Shapes[shape.ID]
}

func (s *Snapshot) removeNode(node *NodeInfo) {
	for len(node.Pods) > 0 {
		s.removeLastPod(node)
	}
	s.c.Reach(node.Node, cluster.NodeGone)
	s.spareIDs = append(s.spareIDs, node.ID)
}

func (s *Snapshot) addPod(pod PodInfo, node *NodeInfo) {
	p := s.c.CreatePod(s.copyOf(pod.Workload), nil, 0)
	s.c.Bind(p, node.Node, 0)
	if pod.Real != nil && pod.Real.Terminating {
		s.c.Delete(p, 0)
	}
	node.PodInfos = append(node.PodInfos, pod)
}

// removeLastPod takes away the pod that came last.
func (s *Snapshot) removeLastPod(node *NodeInfo) {
	last := len(node.Pods) - 1
	s.c.Delete(node.Pods[last], 0)
	s.c.RemovePod(node.Pods[last])
	node.PodInfos = node.PodInfos[:last]
}

// Mark names the present state, for Undo.
func (s *Snapshot) Mark() int { return len(s.undo) }

// Undo goes back to a mark.
func (s *Snapshot) Undo(mark int) {
	for _, undo := range slices.Backward(s.undo[mark:]) {
		undo()
	}
	s.undo = s.undo[:mark]
}

// Add makes up a node, with a pod of each of the DaemonSets that it admits and has room for.
func (s *Snapshot) Add(m *cluster.Machine, taints []corev1.Taint, daemonSets []*cluster.Workload) *NodeInfo {
	node := s.addNode(m, taints)
	for _, w := range daemonSets {
		if pod := (PodInfo{Workload: w}); s.Fits(pod, node) {
			s.addPod(pod, node)
		}
	}
	s.NodeInfos = append(s.NodeInfos, node)
	s.undo = append(s.undo, func() {
		s.removeNode(node)
		s.NodeInfos = s.NodeInfos[:len(s.NodeInfos)-1]
	})
	return node
}

// Drain takes every pod off a node, and taints it.
func (s *Snapshot) Drain(node *NodeInfo, taint corev1.Taint) {
	pods, taints := slices.Clone(node.PodInfos), node.Taints.List
	for range pods {
		s.removeLastPod(node)
	}
	s.c.Taint(node.Node, taint)
	s.undo = append(s.undo, func() {
		s.c.SetTaints(node.Node, taints)
		for _, pod := range pods {
			s.addPod(pod, node)
		}
	})
}

// Fits applies the filters.
func (s *Snapshot) Fits(pod PodInfo, node *NodeInfo) bool {
	return pod.Workload.Requests.Fits(&node.Free) && s.counted(pod).takes(pod, node)
}

func (s *Snapshot) counted(pod PodInfo) *rules {
	w := s.copyOf(pod.Workload)
	if s.rules[w] == nil {
		s.rules[w] = newRules(s.c, w)
	}
	s.rules[w].countForFilters()
	return s.rules[w]
}

func (r *rules) takes(pod PodInfo, node *NodeInfo) bool {
	return r.w.Requests.Fits(&node.Free) && pod.Workload.Volumes.AllowNode(pod.Zone, node.Node) && r.allows(node.Node)
}

// Put adds a pod to a node if it fits there.
func (s *Snapshot) Put(pod PodInfo, node *NodeInfo) bool {
	fits := s.Fits(pod, node)
	if fits {
		s.addPod(pod, node)
		s.undo = append(s.undo, func() { s.removeLastPod(node) })
	}
	return fits
}

// Place adds a pod to the first of the nodes that takes it, or returns nil. It does not score them. Each search
// starts after the node that the last one found.
func (s *Snapshot) Place(pod PodInfo, among []*NodeInfo) *NodeInfo {
	r := s.counted(pod)
	for i := range among {
		at := (s.next + i) % len(among)
		if r.takes(pod, among[at]) && s.Put(pod, among[at]) {
			s.next = at + 1
			return among[at]
		}
	}
	return nil
}

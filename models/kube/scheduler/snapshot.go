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
	twins     map[*cluster.Workload]*cluster.Workload
	rules     map[*cluster.Workload]*rules
	sites     map[*cluster.Node]*NodeInfo
	stale     map[*cluster.Node]bool
	spareIDs  []int
	idsMade   int
	undo      []func()
	next      int // where the search for a site resumes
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

// Like reports whether two guests fit the same sites.
func (g PodInfo) Like(other PodInfo) bool {
	return g.Workload == other.Workload && g.Zone == other.Zone
}

// NewSnapshot returns a snapshot that is empty until Refresh.
func NewSnapshot(source *cluster.Cluster) *Snapshot {
	s := &Snapshot{
		source: source, c: cluster.New(source.Loop, source.Seed, source.Namespaces),
		twins: map[*cluster.Workload]*cluster.Workload{}, rules: map[*cluster.Workload]*rules{},
		sites: map[*cluster.Node]*NodeInfo{}, stale: map[*cluster.Node]bool{},
	}
	source.On(func(e cluster.Event) {
		if s.sites[e.Node] != nil {
			s.stale[e.Node] = true
		}
	}, cluster.PodBound, cluster.PodEvicted, cluster.PodDeleted, cluster.PodGone, cluster.TaintAdded, cluster.TaintRemoved)
	return s
}

// Refresh undoes everything, and copies the nodes and pods that the two filters let through.
// It copies again only the nodes that have changed, so keepPod must always judge a pod alike.
func (s *Snapshot) Refresh(keepNode func(*cluster.Node) bool, keepPod func(*cluster.Pod) bool) {
	s.Undo(0)
	for _, site := range s.NodeInfos {
		if n := site.Real; s.stale[n] || !n.Present() || !keepNode(n) {
			s.erase(site)
			delete(s.sites, n)
		}
	}
	clear(s.stale)
	s.NodeInfos, s.next = s.NodeInfos[:0], 0
	for _, n := range s.source.Joined {
		if s.sites[n] == nil && keepNode(n) {
			site := s.draw(n.Machine, n.Taints.List)
			site.Real, s.sites[n] = n, site
			for _, p := range n.Pods {
				if !p.Succeeded && keepPod(p) {
					s.seat(PodInfoOf(p), site)
				}
			}
		}
		if site := s.sites[n]; site != nil {
			s.NodeInfos = append(s.NodeInfos, site)
		}
	}
}

// NodeInfo finds the copy of a node, or returns nil.
func (s *Snapshot) NodeInfo(n *cluster.Node) *NodeInfo { return s.sites[n] }

// Define returns a workload that exists only here, for pods that are made up.
func (s *Snapshot) Define(m *cluster.Manifest) *cluster.Workload {
	w := s.c.AddWorkload(m)
	s.twins[w] = w
	clear(s.rules)
	return w
}

func (s *Snapshot) twin(w *cluster.Workload) *cluster.Workload {
	if s.twins[w] == nil {
		m := *w.Manifest
		m.Stateful.Volumes, m.Volumes = false, cluster.Volumes{} // the guest answers for these
		s.twins[w] = s.Define(&m)
	}
	return s.twins[w]
}

func (s *Snapshot) draw(m *cluster.Machine, taints []corev1.Taint) *NodeInfo {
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

func (s *Snapshot) erase(site *NodeInfo) {
	for len(site.Pods) > 0 {
		s.unseat(site)
	}
	s.c.Reach(site.Node, cluster.NodeGone)
	s.spareIDs = append(s.spareIDs, site.ID)
}

func (s *Snapshot) seat(g PodInfo, site *NodeInfo) {
	p := s.c.CreatePod(s.twin(g.Workload), nil, 0)
	s.c.Bind(p, site.Node, 0)
	if g.Real != nil && g.Real.Terminating {
		s.c.Delete(p, 0)
	}
	site.PodInfos = append(site.PodInfos, g)
}

// unseat takes away the guest that came last.
func (s *Snapshot) unseat(site *NodeInfo) {
	last := len(site.Pods) - 1
	s.c.Delete(site.Pods[last], 0)
	s.c.RemovePod(site.Pods[last])
	site.PodInfos = site.PodInfos[:last]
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
	site := s.draw(m, taints)
	for _, w := range daemonSets {
		if g := (PodInfo{Workload: w}); s.Fits(g, site) {
			s.seat(g, site)
		}
	}
	s.NodeInfos = append(s.NodeInfos, site)
	s.undo = append(s.undo, func() {
		s.erase(site)
		s.NodeInfos = s.NodeInfos[:len(s.NodeInfos)-1]
	})
	return site
}

// Drain takes every guest off a site, and taints it.
func (s *Snapshot) Drain(site *NodeInfo, taint corev1.Taint) {
	guests, taints := slices.Clone(site.PodInfos), site.Taints.List
	for range guests {
		s.unseat(site)
	}
	s.c.Taint(site.Node, taint)
	s.undo = append(s.undo, func() {
		s.c.SetTaints(site.Node, taints)
		for _, g := range guests {
			s.seat(g, site)
		}
	})
}

// Fits applies the filters.
func (s *Snapshot) Fits(g PodInfo, site *NodeInfo) bool {
	return g.Workload.Requests.Fits(&site.Free) && s.counted(g).takes(g, site)
}

func (s *Snapshot) counted(g PodInfo) *rules {
	w := s.twin(g.Workload)
	if s.rules[w] == nil {
		s.rules[w] = newRules(s.c, w)
	}
	s.rules[w].countForFilters()
	return s.rules[w]
}

func (r *rules) takes(g PodInfo, site *NodeInfo) bool {
	return r.w.Requests.Fits(&site.Free) && g.Workload.Volumes.AllowNode(g.Zone, site.Node) && r.allows(site.Node)
}

// Put seats a guest on a site if it fits there.
func (s *Snapshot) Put(g PodInfo, site *NodeInfo) bool {
	fits := s.Fits(g, site)
	if fits {
		s.seat(g, site)
		s.undo = append(s.undo, func() { s.unseat(site) })
	}
	return fits
}

// Place seats a guest on the first of the sites that takes it, or returns nil.
// It does not score them. Each search starts after the site that the last one found.
func (s *Snapshot) Place(g PodInfo, among []*NodeInfo) *NodeInfo {
	r := s.counted(g)
	for i := range among {
		at := (s.next + i) % len(among)
		if r.takes(g, among[at]) && s.Put(g, among[at]) {
			s.next = at + 1
			return among[at]
		}
	}
	return nil
}

package plan

import (
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
)

// unknown is the count of a domain that has no node and that no pool offers.
const unknown = -1

// domainCounts is how many of a topologyGroup's pods each domain has, in one simulation.
type domainCounts struct {
	*topologyGroup
	run       int   // the simulation that they are for
	since     int   // the placements made before countsOf, which are not counted
	begun     bool  // the running pods are counted
	uncounted []int // the placements of its pods that count has yet to add
	counts    []int // by domain
	total     int

	// base caches the counts of running pods.
	base      []int
	baseTotal int
	baseOf    countsVersion
	// nodeOnly lists the domains that have nodes but that no pool offers.
	nodeOnly []int
}

// countsVersion changes whenever a group's counts of running pods may.
type countsVersion struct {
	group       *topologyGroup
	pods, nodes int
}

func (ix *nodeIndex) versionOf(g *topologyGroup) countsVersion {
	if g.honorsTaints() || ix.noShortcuts {
		return countsVersion{g, g.running.Changes, ix.version}
	}
	return countsVersion{g, g.running.Changes, ix.shapesVersion}
}

func (g *topologyGroup) honorsTaints() bool { return g.filter != nil && g.filter.tolerating != nil }

// beginCounting is called once for each class in a simulation's queue, before any pod is placed.
func (s *simulation) beginCounting(k *podClass) {
	k.countedIn, k.moving = s.run, k.moving[:0]
	for _, g := range s.strictest(k).groups {
		s.countsOf(g)
	}
	for _, g := range k.ownInverseGroups {
		s.countsOf(g)
	}
}

// countsOf returns a group's counts in this simulation. As upstream, they include only the pods that are placed
// after the first call. Call count before reading them.
func (s *simulation) countsOf(g *topologyGroup) *domainCounts {
	if g.shared == nil {
		s.byIdentity = cluster.Grown(s.byIdentity, g.identity)
		if s.byIdentity[g.identity] == nil {
			s.byIdentity[g.identity] = &domainCounts{}
		}
		g.shared = s.byIdentity[g.identity]
	}
	c := g.shared
	if c.run != s.run {
		c.topologyGroup, c.run, c.since = g, s.run, len(s.placements)
		c.begun, c.uncounted = false, c.uncounted[:0]
	}
	return c
}

// count brings the counts up to date with the pods that have been placed. It is done on demand because most
// simulations end before most counts are read.
func (s *simulation) count(c *domainCounts) {
	if !c.begun {
		c.begun = true
		s.countStaying(c)
	}
	uncounted := c.uncounted
	c.uncounted = c.uncounted[:0]
	for _, i := range uncounted {
		placed := &s.placements[i]
		if !c.filter.admits(placed.reqs, placed.taints) {
			continue
		}
		c.total++
		if c.key == nil {
			continue
		}
		// A pod with anti-affinity blocks every domain that its claim may end up in.
		if domains := placed.reqs.requiredDomains(c.key).values; len(domains) == 1 || c.rule >= antiAffinity {
			for _, domain := range domains {
				c.counts = addCount(c.counts, domain, 1)
			}
		}
	}
}

// countStaying counts the running pods that this simulation does not move.
func (s *simulation) countStaying(c *domainCounts) {
	g := c.topologyGroup
	if c.baseOf != s.versionOf(g) {
		s.countRunning(c)
	}
	c.counts, c.total = append(c.counts[:0], c.base...), c.baseTotal
	for _, id := range g.tallied {
		if k := s.podClasses[id]; k.countedIn == s.run {
			s.discount(c, k.moving)
		}
	}
	for _, domain := range c.nodeOnly {
		if c.counts[domain] == 0 && (g.rule == inverseAntiAffinity || !s.hasStayingNode(g, domain)) {
			c.counts[domain] = unknown
		}
	}
}

// discount takes out pods that are being placed, since they count where they go and not where they are.
func (s *simulation) discount(c *domainCounts, moving []*cluster.Pod) {
	for _, pod := range moving {
		if !c.running.Counts(pod) {
			continue
		}
		n := s.byID[pod.Node.ID]
		if !c.filter.admits(n.base, n.Taints) {
			continue
		}
		if c.key == nil {
			c.total--
		} else if only := n.base.domains(c.key).values; len(only) == 1 {
			c.counts[only[0]]--
		}
	}
}

func (s *simulation) countRunning(c *domainCounts) {
	g := c.topologyGroup
	c.base, c.baseTotal, c.baseOf, c.nodeOnly = c.base[:0], g.running.Total, s.versionOf(g), c.nodeOnly[:0]
	if g.key == nil {
		return
	}
	for _, domain := range g.offered {
		c.base = addCount(c.base, domain, 0)
	}
	add := func(domain, pods int) {
		if countOf(c.base, domain) == unknown {
			c.nodeOnly = append(c.nodeOnly, domain)
		}
		c.base = addCount(c.base, domain, pods)
	}
	if g.honorsTaints() {
		for _, n := range s.c.Joined {
			if domain, counts := g.domainOf(s.reqsOfShape(n.Shape), n.Taints); counts {
				add(domain, g.running.OnNode(n))
			}
		}
		return
	}
	for _, live := range s.shapesOf(g) {
		pods := 0
		for _, shape := range live.shapes {
			pods += g.running.OnShape(shape)
		}
		add(live.domain, pods)
	}
}

// domainOf returns the domain of a node with these labels and taints, if the group counts on it.
func (g *topologyGroup) domainOf(t *labelRequirements, taints *cluster.Taints) (domain int, counts bool) {
	only := t.domains(g.key).values
	if len(only) != 1 || !g.filter.admits(t, taints) {
		return 0, false
	}
	return only[0], true
}

// liveShapes is the shapes that have nodes and that pass one nodeFilter, by their domain of one key.
type liveShapes struct {
	version int // nodeIndex.shapesVersion
	domains []domainShapes
}

type domainShapes struct {
	domain int
	shapes []*cluster.Shape
}

type filterAndKey struct {
	filter int // -1 for none
	key    *topologyKey
}

// shapesOf lists the shapes on which a group that ignores taints counts.
func (ix *nodeIndex) shapesOf(g *topologyGroup) []domainShapes {
	key := filterAndKey{-1, g.key}
	if g.filter != nil {
		key.filter = g.filter.id
	}
	live := ix.topology.liveShapes[key]
	if live != nil && live.version == ix.shapesVersion && !ix.noShortcuts {
		return live.domains
	}
	live = &liveShapes{version: ix.shapesVersion}
	ix.topology.liveShapes[key] = live
	for _, shape := range ix.c.Shapes {
		if shape.Nodes == 0 {
			continue
		}
		domain, counts := g.domainOf(ix.reqsOfShape(shape), nil)
		if !counts {
			continue
		}
		i := slices.IndexFunc(live.domains, func(d domainShapes) bool { return d.domain == domain })
		if i < 0 {
			i = len(live.domains)
			live.domains = append(live.domains, domainShapes{domain: domain})
		}
		live.domains[i].shapes = append(live.domains[i].shapes, shape)
	}
	return live.domains
}

func (s *simulation) hasStayingNode(g *topologyGroup, domain int) bool {
	return slices.ContainsFunc(s.nodes, func(n *Node) bool {
		return n.Present() && !n.Leaving() && n.excludedIn != s.run &&
			slices.Contains(n.base.domains(g.key).values, domain) && g.filter.admits(n.base, n.Taints)
	})
}

func countOf(counts []int, domain int) int {
	if domain < len(counts) {
		return counts[domain]
	}
	return unknown
}

func addCount(counts []int, domain, pods int) []int {
	for len(counts) <= domain {
		counts = append(counts, unknown)
	}
	counts[domain] = max(counts[domain], 0) + pods
	return counts
}

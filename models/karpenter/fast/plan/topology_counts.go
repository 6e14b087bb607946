package plan

import (
	"math"
	"slices"

	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// unknown is the count of a domain that has no node and that no pool offers.
const unknown = -1

// domainCounts is how many of a topologyGroup's pods each domain has, in one simulation.
type domainCounts struct {
	*topologyGroup
	run    int   // the simulation that they are for
	since  int   // the placements made before countsOf, which are not counted
	upTo   int   // the placements counted so far, or -1 before the running pods are
	counts []int // by domain
	total  int

	// base caches the counts of running pods for one version of the view.
	base        []int
	baseTotal   int
	baseVersion int
	baseGroup   *topologyGroup
	// nodeOnly lists the domains that have nodes but that no pool offers.
	nodeOnly []int
}

// countsOf returns a group's counts in this simulation. As upstream, they include only the pods that are placed
// after the first call. Call count before reading them.
func (p *Planner) countsOf(g *topologyGroup) *domainCounts {
	s := &p.sim
	if g.shared == nil {
		s.byIdentity = cluster.Grown(s.byIdentity, g.identity)
		if s.byIdentity[g.identity] == nil {
			s.byIdentity[g.identity] = &domainCounts{}
		}
		g.shared = s.byIdentity[g.identity]
	}
	c := g.shared
	if c.run != s.run {
		c.topologyGroup, c.run, c.since, c.upTo = g, s.run, len(s.placements), -1
	}
	return c
}

// count brings the counts up to date with the pods that have been placed. It is done on demand because most
// simulations end before most counts are read.
func (p *Planner) count(c *domainCounts) {
	if c.upTo < 0 {
		c.upTo = c.since
		p.countStaying(c)
	}
	for ; c.upTo < len(p.sim.placements); c.upTo++ {
		placed := &p.sim.placements[c.upTo]
		if !c.counted[placed.class.ID] || !c.filter.admits(placed.reqs, placed.taints) {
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
func (p *Planner) countStaying(c *domainCounts) {
	s, g := &p.sim, c.topologyGroup
	if c.baseVersion != p.version || c.baseGroup != g {
		p.countRunning(c)
	}
	c.counts, c.total = append(c.counts[:0], c.base...), c.baseTotal
	for _, e := range s.queue[:s.pods] {
		// The pods that are being placed count where they go, not where they are.
		pod := e.pod
		if !g.tallied[e.workload] || !g.running.Counts(pod) {
			continue
		}
		if n := p.byID[pod.Node.ID]; g.filter.admits(n.base, n.Taints) {
			if g.key == nil {
				c.total--
			} else if only := n.base.domains(g.key).values; len(only) == 1 {
				c.counts[only[0]]--
			}
		}
	}
	for _, domain := range c.nodeOnly {
		if c.counts[domain] == 0 && (g.rule == inverseAntiAffinity || !p.hasStayingNode(g, domain)) {
			c.counts[domain] = unknown
		}
	}
}

func (p *Planner) countRunning(c *domainCounts) {
	g := c.topologyGroup
	c.base, c.baseTotal, c.baseVersion, c.baseGroup, c.nodeOnly = c.base[:0], g.running.Total, p.version, g, c.nodeOnly[:0]
	if g.key == nil {
		return
	}
	for _, domain := range g.offered {
		c.base = addCount(c.base, domain, 0)
	}
	add := func(t *labelRequirements, taints *cluster.Taints, pods int) {
		if only := t.domains(g.key).values; len(only) == 1 && g.filter.admits(t, taints) {
			if countOf(c.base, only[0]) == unknown {
				c.nodeOnly = append(c.nodeOnly, only[0])
			}
			c.base = addCount(c.base, only[0], pods)
		}
	}
	if g.filter != nil && g.filter.tolerating != nil {
		for _, n := range p.c.Joined {
			add(p.reqsOfShape(n.Shape), n.Taints, g.running.OnNode(n))
		}
		return
	}
	for _, shape := range p.c.Shapes {
		if shape.Nodes > 0 {
			add(p.reqsOfShape(shape), nil, g.running.OnShape(shape))
		}
	}
}

func (p *Planner) hasStayingNode(g *topologyGroup, domain int) bool {
	return slices.ContainsFunc(p.nodes, func(n *Node) bool {
		return n.Present() && !n.Leaving() && n.excludedIn != p.sim.run &&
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

// constrain narrows requirements to the domains that the pod's topology rules allow, or returns nil if there are
// none.
func (p *Planner) constrain(pod *cluster.Pod, v *relaxedPod, at *target, t *labelRequirements) *labelRequirements {
	before := t // every rule chooses among the same domains, and then all must agree
	for _, g := range v.groups {
		if g.rule == inverseAntiAffinity && len(g.owner.Pods) == 0 {
			continue
		}
		c := p.countsOf(g)
		p.count(c)
		if c.key == nil {
			if !c.allowsHost(v, at) {
				return nil
			}
			continue
		}
		domains := p.domainsFor(attempt{pod, v, at}, c, before.requiredDomains(c.key))
		if len(domains) == 0 {
			return nil
		}
		t = p.narrowToDomains(t, c.key, domains)
		if t == nil {
			return nil
		}
	}
	return t
}

// allowsHost applies a rule whose topology key is the hostname.
func (c *domainCounts) allowsHost(v *relaxedPod, at *target) bool {
	count := 0
	if n := at.node; n != nil && n.Present() && c.filter.admits(n.base, n.Taints) {
		count = c.running.OnNode(n.Node)
	}
	for _, placed := range at.placed {
		if placed.order >= c.since && c.counted[placed.class.ID] && c.filter.admits(placed.reqs, at.taints) {
			count++
		}
	}
	switch self := c.counted[v.ID]; c.rule {
	case spread: // the emptiest host is always a new one
		return count < c.maxSkew || count == c.maxSkew && !self
	case affinity:
		return count > 0 || self && c.total == 0
	}
	return count == 0
}

// attempt is one relaxation of a pod being tried on one target.
type attempt struct {
	pod *cluster.Pod
	v   *relaxedPod
	at  *target
}

// domainsFor returns the domains, among those of the node or claim, in which one rule lets the pod go.
func (p *Planner) domainsFor(try attempt, c *domainCounts, node *domainSet) []int {
	v := try.v
	wanted, found := v.strictDomains(c.key), p.sim.domains[:0]
	collect := func(test func(domain, count int) bool) []int {
		from := len(found)
		for domain, count := range c.counts {
			if count != unknown && test(domain, count) {
				found = append(found, domain)
			}
		}
		p.sim.domains = found
		return found[from:]
	}
	switch c.rule {
	case spread:
		lowest, best, domains := math.MaxInt32, math.MaxInt32, 0
		for domain, count := range c.counts {
			if count != unknown && wanted.allows(domain) {
				lowest, domains = min(lowest, count), domains+1
			}
			if count != unknown && node.allows(domain) {
				best = min(best, count)
			}
		}
		if domains < c.minDomains {
			lowest = 0
		}
		if skew := best - lowest; skew > c.maxSkew || skew == c.maxSkew && c.counted[v.ID] {
			return nil
		}
		return p.oneOf(collect(func(domain, count int) bool { return count == best && node.allows(domain) }), try, c, 0)
	case affinity:
		near := collect(func(domain, count int) bool { return count > 0 && wanted.allows(domain) && node.allows(domain) })
		if len(near) > 0 || !c.counted[v.ID] ||
			len(collect(func(domain, count int) bool { return count > 0 && wanted.allows(domain) })) > 0 {
			return near
		}
		// The first of its group may go to one domain that suits the node, and one that may not.
		suiting := p.oneOf(collect(func(domain, _ int) bool { return wanted.allows(domain) && node.allows(domain) }), try, c, 0)
		return slices.Concat(suiting, p.oneOf(collect(func(domain, _ int) bool { return wanted.allows(domain) }), try, c, 1))
	}
	return collect(func(domain, count int) bool { return count == 0 && wanted.allows(domain) && node.allows(domain) })
}

// ties holds what decides the choices that the real Karpenter leaves to Go's map order.
type ties struct {
	try  int  // counts the repeats of a search, from 0
	tied bool // the last simulation had a choice
	// hints give the requirements of the claim that a pod went to upstream.
	hints map[*cluster.Pod]scheduling.Requirements
	// accept, if set, says whether a plan is one that the search was for.
	accept func(candidates []*Node, plan *Plan) bool
	// firstPool, if set, has the first turn in single-node consolidation.
	firstPool *Template
}

// oneOf picks one of several equally good domains. Like upstream it picks anew for each attempt, but the pick is a
// function of the attempt and the round, so repeating a simulation gives the same result.
func (p *Planner) oneOf(domains []int, try attempt, c *domainCounts, nth int) []int {
	if len(domains) <= 1 {
		return domains
	}
	p.tied = true
	pod, where := try.pod, 0
	if len(try.at.placed) > 0 {
		where = -1 - try.at.placed[0].order
	} else if t := try.at.reqs; try.at.node == nil {
		where = t.template.index
	} else if c.key.unknown != nil { // each node is a fresh choice, since its own domain is not seen
		where = try.at.node.ID
	}
	key := uint64(pod.UID)
	// Identities are numbered as they are first needed, which depends on where earlier simulations stopped.
	rule := slices.IndexFunc(try.v.groups, func(g *topologyGroup) bool { return g.identity == c.identity })
	for _, part := range [...]int{rule, nth, try.v.relaxations, len(p.sim.placements), where} {
		key = key*1_000_003 + uint64(part)
	}
	stream := engine.Seed(key).Stream(p.Round<<20 + p.try)
	i := stream.IntN(len(domains))
	if hint, ok := p.hints[pod]; ok && (p.try < 2 || stream.IntN(4) > 0) {
		for range domains {
			if hint.Get(c.key.label).Has(c.key.values[domains[i]]) {
				break
			}
			i = (i + 1) % len(domains)
		}
	}
	return domains[i : i+1]
}

package plan

import (
	"math"
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
)

// constrain narrows requirements to the domains that the pod's topology rules allow, or returns nil if there are
// none.
func (s *simulation) constrain(pod *cluster.Pod, v *relaxedPod, at *target, t *labelRequirements) *labelRequirements {
	before := t // every rule chooses among the same domains, and then all must agree
	for _, g := range v.groups {
		if g.rule == inverseAntiAffinity && len(g.owner.Pods) == 0 {
			continue
		}
		c := s.countsOf(g)
		if c.key != nil || c.rule == affinity { // other rules on hosts look at the one host alone
			s.count(c)
		}
		if c.key == nil {
			if !c.allowsHost(v, at) {
				return nil
			}
			continue
		}
		domains := s.domainsFor(attempt{pod, v, at}, c, before.requiredDomains(c.key))
		if len(domains) == 0 {
			return nil
		}
		t = s.narrowToDomains(t, c.key, domains)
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
		if placed.order >= c.since && c.counted.has(placed.class.ID) && c.filter.admits(placed.reqs, at.taints) {
			count++
		}
	}
	switch self := c.counted.has(v.ID); c.rule {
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
func (s *simulation) domainsFor(try attempt, c *domainCounts, node *domainSet) []int {
	v := try.v
	wanted, found := v.strictDomains(c.key), s.domains[:0]
	collect := func(test func(domain, count int) bool) []int {
		from := len(found)
		for domain, count := range c.counts {
			if count != unknown && test(domain, count) {
				found = append(found, domain)
			}
		}
		s.domains = found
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
		if skew := best - lowest; skew > c.maxSkew || skew == c.maxSkew && c.counted.has(v.ID) {
			return nil
		}
		return s.oneOf(collect(func(domain, count int) bool { return count == best && node.allows(domain) }), try, c, 0)
	case affinity:
		near := collect(func(domain, count int) bool { return count > 0 && wanted.allows(domain) && node.allows(domain) })
		if len(near) > 0 || !c.counted.has(v.ID) ||
			len(collect(func(domain, count int) bool { return count > 0 && wanted.allows(domain) })) > 0 {
			return near
		}
		// The first of its group may go to one domain that suits the node, and one that may not.
		suiting := collect(func(domain, _ int) bool { return wanted.allows(domain) && node.allows(domain) })
		allowed := collect(func(domain, _ int) bool { return wanted.allows(domain) })
		return slices.Concat(s.oneOf(suiting, try, c, 0), s.oneOf(allowed, try, c, 1))
	}
	return collect(func(domain, count int) bool { return count == 0 && wanted.allows(domain) && node.allows(domain) })
}

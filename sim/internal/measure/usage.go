package measure

import (
	"cmp"
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// otherReason is the reason of a node that went without one.
const otherReason = "Other"

// usage measures the instances that a run is billed for, and how full they are.
type usage struct {
	all                            account
	byPool, byType, byCapacityType accounts
	cpu, memory                    fill
	removals                       map[string]int
	reasons                        map[*cluster.Node]string // why each node that is leaving does so
}

// account follows some of the instances.
type account struct {
	nodes, bill                 integral // the bill's level is in USD an hour
	vCPUs, peakVCPUs, peakNodes int
}

type accounts map[string]*account

// fill is a resource's requests beside its supply.
type fill struct{ requested, allocatable integral }

func attachUsage(c *cluster.Cluster) *usage {
	u := &usage{
		byPool: accounts{}, byType: accounts{}, byCapacityType: accounts{}, removals: map[string]int{},
		reasons: map[*cluster.Node]string{},
	}
	for _, n := range c.Nodes {
		if billed(n) {
			u.count(0, n, 1)
		}
	}
	c.On(func(e cluster.Event) { u.count(e.At, e.Node, 1) }, cluster.Launched)
	c.On(func(e cluster.Event) {
		u.count(e.At, e.Node, -1)
		u.removals[cmp.Or(u.reasons[e.Node], otherReason)]++
	}, cluster.InstanceGone)
	c.On(func(e cluster.Event) { u.request(e, 1) }, cluster.PodBound)
	c.On(func(e cluster.Event) { u.request(e, -1) }, cluster.PodGone)
	c.On(u.noteReason, cluster.Interrupted, cluster.RemovalRequested, cluster.ClaimDeleting)
	c.On(func(e cluster.Event) { delete(u.reasons, e.Node) }, cluster.ClaimGone)
	return u
}

func billed(n *cluster.Node) bool {
	return n != nil && n.Reached(cluster.Launched) && !n.Reached(cluster.InstanceGone)
}

// count adds an instance and the pods on it, or with -1 takes them away.
func (u *usage) count(at time.Duration, n *cluster.Node, sign int) {
	for _, a := range []*account{&u.all, u.byPool.of(n.Pool), u.byType.of(n.InstanceType),
		u.byCapacityType.of(n.CapacityType)} {
		a.nodes.add(at, float64(sign))
		a.bill.add(at, float64(sign)*n.Price)
		a.vCPUs += sign * int((n.Capacity[cluster.CPU]+999)/1000)
		a.peakNodes, a.peakVCPUs = max(a.peakNodes, int(a.nodes.level)), max(a.peakVCPUs, a.vCPUs)
	}
	for resource, f := range map[cluster.Resource]*fill{cluster.CPU: &u.cpu, cluster.Memory: &u.memory} {
		f.allocatable.add(at, float64(int64(sign)*n.Allocatable[resource]))
		f.requested.add(at, float64(int64(sign)*(n.Allocatable[resource]-n.Free[resource])))
	}
}

func (u *usage) request(e cluster.Event, sign int64) {
	if billed(e.Node) {
		u.cpu.requested.add(e.At, float64(sign*e.Workload.Requests[cluster.CPU]))
		u.memory.requested.add(e.At, float64(sign*e.Workload.Requests[cluster.Memory]))
	}
}

// noteReason keeps the first reason that a node is given to leave.
func (u *usage) noteReason(e cluster.Event) {
	n, reason := e.Node, ""
	switch {
	case e.Type == cluster.Interrupted:
		reason = "Interrupted"
	case e.Type == cluster.RemovalRequested:
		reason = "Deleted"
	case n.Disruption != "":
		reason = n.Disruption
	case !n.Reached(cluster.Initialized):
		reason = "NeverInitialized"
	case n.ExpiresAt <= e.At:
		reason = "Expired"
	}
	u.reasons[n] = cmp.Or(u.reasons[n], reason)
}

func (all accounts) of(name string) *account {
	if all[name] == nil {
		all[name] = &account{}
	}
	return all[name]
}

func (a *account) use(now time.Duration) result.Use {
	return result.Use{
		NodeHours: rounded(a.nodes.until(now)/3600, 6), CostUSD: rounded(a.bill.until(now)/3600, 6),
		PeakNodes: a.peakNodes, PeakVCPUs: a.peakVCPUs,
	}
}

func (all accounts) uses(now time.Duration) map[string]result.Use {
	uses := map[string]result.Use{}
	for name, a := range all {
		uses[name] = a.use(now)
	}
	return uses
}

// share is over the run, or for one of no length that of its only moment.
func (f *fill) share(now time.Duration) float64 {
	requested, allocatable := f.requested.until(now), f.allocatable.until(now)
	if now == 0 {
		requested, allocatable = f.requested.level, f.allocatable.level
	}
	return rounded(requested/cmp.Or(allocatable, 1), 4)
}

func (u *usage) fill(run *result.Run, now time.Duration) {
	s, all := &run.Summary, u.all.use(now)
	s.CostUSD, s.NodeHours, s.PeakVCPUs = all.CostUSD, all.NodeHours, all.PeakVCPUs
	s.CPUUtilization, s.MemoryUtilization = u.cpu.share(now), u.memory.share(now)
	for _, removed := range u.removals {
		s.NodesRemoved += removed
	}
	run.Usage = result.Usage{
		ByPool: u.byPool.uses(now), ByInstanceType: u.byType.uses(now), ByCapacityType: u.byCapacityType.uses(now),
		Removals: u.removals,
	}
}

package plan

import (
	"slices"
	"strings"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

// longDelay is the consolidateAfter from which waiting for it counts as a reason to stay.
const longDelay = 30 * time.Minute

// Stays gives the reasons for which consolidation passes each node over, in the order that it meets them. A node
// has none if it is about to go, or if its pods could have no cheaper place whatever the settings.
func (e *Explainer) Stays(nodes []*cluster.Node) map[*cluster.Node][]cluster.Stay {
	const m = karpenter.MultiNode
	var merging []*Node
	if plan, _ := e.p.Consolidate(m, e.p.Candidates(m), e.p.Budgets(m)); plan != nil {
		merging = plan.Remove
	}
	stays := map[*cluster.Node][]cluster.Stay{}
	for _, n := range nodes {
		node := e.p.Node(n)
		if !e.p.available(node) || slices.Contains(merging, node) {
			continue
		}
		if obstacles, wasteful := e.obstacles(node); wasteful {
			stays[n] = append(e.notCandidate(node), obstacles...)
		}
	}
	return stays
}

// notCandidate says why consolidation does not even simulate a node's removal.
func (e *Explainer) notCandidate(n *Node) (stays []cluster.Stay) {
	pool, method := n.pool.Pool, karpenter.SingleNode
	if e.p.empty(n) {
		method = karpenter.Emptiness
	}
	add := func(reason cluster.StayReason, object string) {
		stays = append(stays, cluster.Stay{Reason: reason, Object: object})
	}
	switch {
	case pool.Static():
		add(cluster.StaysByMinimum, pool.Ref())
	case !n.pool.methods[method]:
		add(cluster.StaysByPolicy, pool.Ref())
	case !n.Consolidatable && *n.pool.consolidateAfter >= longDelay:
		add(cluster.StaysByDelay, pool.Ref())
	}
	if block, blocked := e.p.blocker(n, true); blocked {
		add(cluster.StayReason(block.Cause), block.Object)
	}
	if allowed, _ := e.p.fleet.Allowed(pool, pool.Budgeted(), method.Reason()); allowed == 0 {
		add(cluster.StaysByBudget, pool.Ref())
	}
	return stays
}

// obstacles simulates a node's removal, and says what makes it fail. It also reports whether a saving is in sight.
func (e *Explainer) obstacles(n *Node) (stays []cluster.Stay, wasteful bool) {
	p, alone := e.p, e.alone(n.Node)
	because := func(stay cluster.Stay) ([]cluster.Stay, bool) {
		if stay.Object == "" {
			stay.Object = n.PoolRef()
		}
		return []cluster.Stay{stay}, true
	}
	apart := e.keptApart(n)
	s := p.sim.simulate(forConsolidation, alone)
	switch {
	case s.uninitialized:
		return nil, false
	case len(s.claims) > 1 && apart == nil:
		return because(cluster.Stay{Reason: cluster.StaysByOneReplacement})
	case len(s.claims) > 1 || s.failed && apart != nil:
		return because(*apart)
	case s.failed:
		left := e.unplaced(s, candidateNode)
		if len(left) == 0 || len(left[0].Misfits) == 0 {
			return nil, false
		}
		w, closest := left[0].Pod.Workload, left[0].Closest()
		return because(cluster.Stay{Reason: cluster.StaysByMisfit, Object: w.Ref(), Workload: w, Misfit: closest})
	}
	if len(s.claims) == 1 {
		claim := s.claims[0].target
		o := p.order(claim)
		if o == nil {
			return nil, false
		}
		spotToSpot := n.CapacityType == karpv1.CapacityTypeSpot && o.reqs.choice.Spot
		if spotToSpot {
			p.requireSpot(o)
		}
		cheaper := p.cheaperThan(o, n.Price)
		switch {
		case !cheaper && apart != nil:
			return because(*apart)
		case !cheaper:
			if stay := e.outOfReach(n, claim); stay != nil {
				return because(*stay)
			}
			return nil, false
		case spotToSpot && !p.fleet.SpotToSpotConsolidation:
			return because(cluster.Stay{Reason: cluster.StaysBySpotGate})
		case spotToSpot && len(o.types) < spotChoices:
			return because(cluster.Stay{Reason: cluster.StaysByFewSpotTypes, Count: spotChoices})
		}
	}
	if n.pool.balanced() && n.pool.methods[karpenter.SingleNode] && !p.empty(n) {
		if plan := p.planOf(s, alone); plan != nil && !p.passesBalanced(plan, p.poolTotals()) {
			return because(cluster.Stay{Reason: cluster.StaysByPolicy})
		}
	}
	return nil, true
}

// keptApart finds a pod of the node that only a topology rule keeps off the other nodes that have room for it.
func (e *Explainer) keptApart(n *Node) *cluster.Stay {
	p := e.p
	p.sim.begin(forConsolidation, e.alone(n.Node))
	for _, moving := range n.movable {
		if moving.class.countedIn != p.sim.run {
			p.sim.beginCounting(moving.class)
		}
		moving.class.moving = append(moving.class.moving, moving.pod)
	}
	for _, moving := range n.movable {
		v := p.strictest(moving.class)
		if len(v.groups) == 0 {
			continue
		}
		if g := e.refusingEverywhere(n, moving.pod, v); g != nil {
			m, w := e.describe(v, g), v.Workload
			if m.Constraint == cluster.AntiAffinityOfOther {
				return &cluster.Stay{Reason: cluster.StaysByPodRule, Object: m.Other.Ref(), Workload: w, Misfit: *m}
			}
			return &cluster.Stay{Reason: cluster.StaysByPodRule, Object: w.Ref(), Workload: w, Misfit: *m}
		}
	}
	return nil
}

// refusingEverywhere returns a rule that refuses the pod on some other node, if no node takes it.
func (e *Explainer) refusingEverywhere(from *Node, pod *cluster.Pod, v *relaxedPod) (refusing *topologyGroup) {
	for _, fitting := range e.p.nodesFitting(v.podClass).nodes {
		n := fitting.node
		reqs := e.p.narrow(n.base, v)
		if n == from || reqs == nil || !v.tolerates(n.taints) || len(e.p.nearVolumes(reqs, pod, v.podClass)) == 0 {
			continue
		}
		_, refusing = e.constrain(pod, v, &n.target, reqs)
		if refusing == nil {
			break
		}
	}
	return refusing
}

// outOfReach looks for a saving that consolidation cannot make: several smaller nodes in the place of one, or a
// smaller size of the node's family that the requirements rule out.
func (e *Explainer) outOfReach(n *Node, claim *target) (best *cluster.Stay) {
	t, least := claim.reqs.template, n.Price
	for _, i := range sold(claim.reqs) {
		count := nodesFor(claim.placed, t.rooms[i])
		if price := float64(count) * e.p.price(claim.reqs, i); count > 1 && price < least {
			best = &cluster.Stay{Reason: cluster.StaysByOneReplacement, Cheaper: t.models[i].Name, Count: count}
			least = price
		}
	}
	own := slices.IndexFunc(t.models, func(m *ec2.Model) bool { return m.Name == n.InstanceType })
	if best != nil || own < 0 {
		return best
	}
	family, _, _ := strings.Cut(n.InstanceType, ".")
	needed, least := claim.requests, t.models[own].Price
	needed.Add(&t.models[own].Allocatable)
	needed.Sub(&t.rooms[own])
	for _, m := range t.classModels {
		if strings.HasPrefix(m.Name, family+".") && m.Price < least && needed.Fits(&m.Allocatable) {
			best, least = &cluster.Stay{Reason: cluster.StaysByTypes, Cheaper: m.Name, Count: 1}, m.Price
		}
	}
	return best
}

// nodesFor counts the nodes of one size that the pods fill in turn. It is 0 if a pod is too large.
func nodesFor(pods []placement, room cluster.Resources) (nodes int) {
	var free cluster.Resources
	for _, pod := range pods {
		if !pod.class.Requests.Fits(&room) {
			return 0
		}
		if !pod.class.Requests.Fits(&free) {
			nodes, free = nodes+1, room
		}
		free.Sub(&pod.class.Requests)
	}
	return nodes
}

package upstream

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/singleton"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/state/cost"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// disrupter runs the disruption controller with each of its methods wrapped, to
// order their ties by the seed, pace drift, and learn why nothing was chosen.
type disrupter struct {
	h        *Host
	commands *disruption.Queue
	methods  []*method
	rounds   int // passes that chose something

	// What the pass under way, or else the last one, saw and did.
	current      *method
	triedDrift   bool
	blocks       map[string][]cluster.Block // by pool
	chosen       []string                   // the first claim of each command
	nominated    cluster.UID                // the nominated nodes, summed
	askedCache   bool                       // some consolidation method had candidates
	consolidated []*method                  // those that know theirs to be fruitless
	// thorough is the last epoch in which consolidation had a look past its cache.
	thorough int
	cacheKey time.Time
}

func (d *disrupter) start(clusterCost *cost.ClusterCost) {
	h := d.h
	if h.ProvisionOnly {
		return
	}
	var wrapped []disruption.Method
	for _, real := range disruption.NewMethods(h.clock, h.state, h.store, h.provisioner.Provisioner, h.provider, d, d.commands) {
		m := &method{Method: real, d: d}
		d.methods, wrapped = append(d.methods, m), append(wrapped, m)
	}
	controller := singleton.AsReconciler(disruption.NewController(
		h.clock, h.store, h.provisioner.Provisioner, h.provider, d, h.state, d.commands, clusterCost, disruption.WithMethods(wrapped...)))
	q := h.newQueue(disruptionPasses, reconcile.Func(func(ctx context.Context, r reconcile.Request) (reconcile.Result, error) {
		d.triedDrift, d.blocks = false, map[string][]cluster.Block{}
		d.askedCache, d.consolidated, d.nominated = false, nil, d.nominatedNow()
		return controller.Reconcile(ctx, r)
	}), 1)
	q.poll = karpenter.Defaults().PollInterval
	q.addAt(reconcile.Request{}, h.fleet.FirstPoll())
}

func (d *disrupter) afterPass() {
	d.current = nil
	for _, name := range d.chosen {
		d.h.queues[disruptionQueue].Add(request("", name))
	}
	if d.triedDrift {
		d.reportBlocks()
	}
	d.chosen = nil
}

func (d *disrupter) nominatedNow() (sum cluster.UID) {
	for node := range d.h.state.Nodes() {
		if node.Nominated(d.h.clock) {
			sum += d.h.nodes[node.Name()].UID
		}
	}
	return sum
}

// passWouldRepeat reports whether a pass in a quiet epoch would find what the
// last one did. Two things move without a write: nominations lapse, and
// consolidation forgets every five minutes that it found nothing.
func (d *disrupter) passWouldRepeat() bool {
	if d.nominatedNow() != d.nominated {
		d.thorough = -1
		return false
	}
	if !d.askedCache {
		return true
	}
	// Asking is what restarts the five minutes, as the pass itself would.
	if key := d.h.state.ConsolidationState(); !key.Equal(d.cacheKey) {
		if d.thorough != d.h.quiet.epoch {
			return false
		}
		d.cacheKey = key
		for _, m := range d.consolidated {
			m.fruitlessAt = key
		}
	}
	return true
}

type method struct {
	disruption.Method
	d *disrupter
	// fruitlessAt is the cache key that skipped passes would have left in the method.
	fruitlessAt time.Time
}

func (m *method) drifts() bool { return m != nil && m.Reason() == karpv1.DisruptionReasonDrifted }

// Class is the first thing that a pass asks of a method, before it lists candidates.
func (m *method) Class() string {
	m.d.current = m
	m.d.triedDrift = m.d.triedDrift || m.drifts()
	return m.Method.Class()
}

// SetNodePoolTotals must be passed on, or the Balanced policy is silently off.
func (m *method) SetNodePoolTotals(totals map[string]disruption.NodePoolTotals) {
	if setter, ok := m.Method.(disruption.NodePoolTotalsSetter); ok {
		setter.SetNodePoolTotals(totals)
	}
}

func (m *method) ComputeCommands(ctx context.Context, budgets map[string]int, candidates ...*disruption.Candidate) ([]disruption.Command, error) {
	d, h := m.d, m.d.h
	if cache, ok := m.Method.(interface{ IsConsolidated() bool }); ok {
		key := h.state.ConsolidationState()
		cached := cache.IsConsolidated() || key.Equal(m.fruitlessAt)
		if !d.askedCache {
			d.askedCache, d.thorough, d.cacheKey = true, h.quiet.epoch, key
		}
		if cached {
			d.thorough, d.consolidated = -1, append(d.consolidated, m)
			return nil, nil
		}
		defer func() {
			if cache.IsConsolidated() {
				d.consolidated = append(d.consolidated, m)
			}
		}()
	}
	if m.drifts() {
		for _, pool := range h.fleet.Pools {
			budgets[pool.Name] = min(budgets[pool.Name], h.fleet.CooldownLeft(pool, h.budgetedNodes(pool)))
		}
	}
	m.order(candidates)
	commands, err := m.Method.ComputeCommands(ctx, budgets, candidates...)
	slices.SortStableFunc(commands, func(a, b disruption.Command) int {
		return cmp.Compare(a.Candidates[0].NodePool.Name, b.Candidates[0].NodePool.Name)
	})
	for _, command := range commands {
		// Validation lists the candidates afresh, in map order.
		m.order(command.Candidates)
		d.chosen = append(d.chosen, command.Candidates[0].NodeClaim.Name)
		for _, replacement := range command.Replacements {
			h.name(replacement.NodeClaim)
		}
	}
	if len(commands) > 0 {
		d.rounds++
	}
	return commands, err
}

// order sorts by the method's own key first, so that its unstable sort finds nothing to move.
func (m *method) order(candidates []*disruption.Candidate) {
	rank := func(c *disruption.Candidate) float64 {
		if _, ok := m.Method.(*disruption.StaticDrift); ok {
			return 0
		}
		if drifted, ok := condition(c.NodeClaim, karpv1.ConditionTypeDrifted); ok && m.drifts() {
			return float64(drifted.LastTransitionTime.Unix())
		}
		return -c.SavingsRatio()
	}
	tie := func(c *disruption.Candidate) uint64 {
		return karpenter.TieBreak(m.d.h.nodes[c.NodeClaim.Name], m.d.rounds)
	}
	slices.SortFunc(candidates, func(a, b *disruption.Candidate) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(tie(a), tie(b)))
	})
}

// budgetedNodes is the count that a percentage budget is taken of.
func (h *Host) budgetedNodes(pool *karpenter.Pool) (count int) {
	for _, n := range h.c.Nodes {
		if n.Pool == pool.Name && n.Reached(cluster.Initialized) && !n.Reached(cluster.InstanceTerminating) {
			count++
		}
	}
	return count
}

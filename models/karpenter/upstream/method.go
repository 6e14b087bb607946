package upstream

import (
	"cmp"
	"context"
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// method wraps one way to disrupt, to order its ties by the seed, pace drift
// and count its simulations.
type method struct {
	disruption.Method
	kind     karpenter.Method
	d        *disrupter
	proposed bool // its last search came to a validation
}

// Class is the first thing that a pass asks of a method, before it lists candidates.
func (m *method) Class() string {
	m.d.turnTo(m)
	return m.Method.Class()
}

// SetNodePoolTotals must be passed on, or the Balanced policy is silently off.
func (m *method) SetNodePoolTotals(totals map[string]disruption.NodePoolTotals) {
	if setter, ok := m.Method.(disruption.NodePoolTotalsSetter); ok {
		setter.SetNodePoolTotals(totals)
	}
}

func (m *method) ComputeCommands(ctx context.Context, budgets map[string]int,
	candidates ...*disruption.Candidate) (commands []disruption.Command, err error) {
	d, h := m.d, m.d.h
	for _, pool := range h.fleet.Pools {
		if m.kind.Drifts() && !pool.Deleted {
			budgets[pool.Name] = min(budgets[pool.Name], h.fleet.CooldownLeft(pool))
		}
	}
	m.order(candidates)
	d.unlisted = false
	if h.showObserver() {
		h.Observer.Listed(m.kind, d.passes.Round, h.nodesOf(candidates), budgets)
	}
	switch m.kind {
	case karpenter.Drift:
		commands, err = m.drift(ctx, budgets, candidates)
	case karpenter.StaticDrift:
		commands, err = m.Method.ComputeCommands(ctx, budgets, candidates...)
		slices.SortStableFunc(commands, func(a, b disruption.Command) int {
			return cmp.Compare(a.Candidates[0].NodePool.Name, b.Candidates[0].NodePool.Name)
		})
		m.propose(commands...)
		for _, n := range h.nodesOf(candidates) {
			if len(commands) == 0 && budgets[n.Pool] > 0 {
				d.passes.PassedOverFor(n, cluster.ByLimits)
			}
		}
	default:
		d.passes.Consolidate(m.kind, func() (int, bool) {
			d.simulations, m.proposed = 0, false
			commands, err = m.Method.ComputeCommands(ctx, budgets, candidates...)
			if !m.proposed {
				m.propose()
			}
			return d.simulations, m.Method.(interface{ IsConsolidated() bool }).IsConsolidated()
		})
	}
	var chosen []*cluster.Node
	for _, command := range commands {
		chosen = append(chosen, h.nodesOf(command.Candidates)...)
		d.chosen = append(d.chosen, command.Candidates[0].NodeClaim.Name)
		for _, replacement := range command.Replacements {
			h.name(replacement.NodeClaim)
		}
	}
	if len(chosen) > 0 {
		d.passes.Chose(chosen...)
	}
	return commands, err
}

func (m *method) propose(commands ...disruption.Command) {
	if h := m.d.h; h.showObserver() {
		h.Observer.Proposed(m.kind, h.decisionOf(commands...))
	}
	m.proposed = true
}

// drift offers the candidates one at a time, so that time can pass between its simulations.
func (m *method) drift(ctx context.Context, budgets map[string]int,
	candidates []*disruption.Candidate) ([]disruption.Command, error) {
	h := m.d.h
	for _, c := range candidates {
		n := h.nodes[c.Name()]
		if budgets[n.Pool] == 0 || n.Reached(cluster.ClaimDeleting) {
			continue
		}
		h.catchUp()
		commands, err := m.Method.ComputeCommands(ctx, budgets, c)
		if err != nil {
			return nil, err
		}
		if h.showObserver() {
			h.Observer.TriedDrift(n, h.decisionOf(commands...))
		}
		m.d.passes.Simulated(len(commands) > 0 && len(commands[0].Replacements) > 0)
		if len(commands) > 0 && !n.Reached(cluster.ClaimDeleting) {
			return commands, nil
		}
	}
	h.catchUp()
	return nil, nil
}

// order puts candidates as the method would, so that its unstable sort finds
// nothing to move, and breaks their ties by the seed.
func (m *method) order(candidates []*disruption.Candidate) {
	h := m.d.h
	type key struct {
		occupied, rank float64
		tie            uint64
	}
	keys := map[*disruption.Candidate]key{}
	for _, c := range candidates {
		n := h.nodes[c.Name()]
		k := key{tie: karpenter.TieBreak(n.UID, m.d.passes.Round)}
		switch m.kind {
		case karpenter.StaticDrift:
		case karpenter.Drift:
			drifted, _ := condition(c.NodeClaim, karpv1.ConditionTypeDrifted)
			k.rank = float64(drifted.LastTransitionTime.Unix())
			if slices.ContainsFunc(n.Pods, karpenter.NeedsRoom) {
				k.occupied = 1
			}
		default:
			k.rank = -c.SavingsRatio()
		}
		keys[c] = k
	}
	slices.SortFunc(candidates, func(x, y *disruption.Candidate) int {
		a, b := keys[x], keys[y]
		return cmp.Or(cmp.Compare(a.occupied, b.occupied), cmp.Compare(a.rank, b.rank), cmp.Compare(a.tie, b.tie))
	})
}

// validator does a consolidation's waiting itself, so that it can show an
// observer the world before and after.
type validator struct {
	disruption.Validator
	d *disrupter
}

func (v validator) Validate(ctx context.Context, command disruption.Command, wait time.Duration) (disruption.Command, error) {
	h, m := v.d.h, v.d.current
	m.propose(command)
	h.clock.Sleep(wait)
	h.catchUp()
	valid, err := v.Validator.Validate(ctx, command, 0)
	m.order(valid.Candidates) // it lists them afresh, in map order
	if h.showObserver() {
		h.Observer.Validated(m.kind, h.nodesOf(valid.Candidates))
	}
	return valid, err
}

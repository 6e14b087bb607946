package fast

import (
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
)

const (
	commandPoll    = time.Second
	commandTimeout = 10 * time.Minute
	// atOnce is how soon a pass that chose something is followed by the next.
	atOnce = time.Nanosecond
)

type disrupter struct {
	passes *karpenter.Passes
	// cacheKey is when something last happened that consolidation might gain from.
	cacheKey time.Duration
}

// command is a decision that waits for its replacements.
type command struct {
	remove, replacements []*claim
	startedAt            time.Duration
	timer                *engine.Timer
}

func (e *Engine) startDisrupter() {
	e.cacheKey = e.loop.Now() + lag
	unsettle := func() { e.cacheKey = e.loop.Now() + lag }
	e.fleet.OnChange(unsettle)
	e.c.On(func(cluster.Event) { unsettle() }, cluster.PodBound, cluster.PodGone, cluster.Launched, cluster.Initialized, cluster.NodeGone, cluster.ClaimGone)
	e.c.On(func(ev cluster.Event) {
		if ev.Node.Disruption == "" {
			unsettle()
		}
	}, cluster.ClaimDeleting)
	e.c.On(func(ev cluster.Event) {
		if cmd := e.claims[ev.Node.ID].command; cmd != nil && cmd.timer.Due() != engine.Never {
			cmd.timer.SetBy(engine.NextTick(ev.At, cmd.startedAt+lag, commandPoll))
		}
	}, cluster.Initialized, cluster.ClaimGone)
	e.passes = karpenter.StartPasses(e.fleet, e.quiet, e)
}

// Synced implements karpenter.Disrupter.
func (e *Engine) Synced() bool { return e.unlaunched == 0 }

// CacheKey implements karpenter.Disrupter.
func (e *Engine) CacheKey() time.Duration {
	if now := e.loop.Now(); now < e.cacheKey || now-e.cacheKey >= karpenter.ConsolidationMemory {
		e.cacheKey = now
	}
	return e.cacheKey
}

// Pass implements karpenter.Disrupter.
func (e *Engine) Pass() time.Duration {
	for m := range karpenter.Methods {
		plans := e.try(m)
		if len(plans) == 0 {
			continue
		}
		var chosen []*cluster.Node
		for _, decided := range plans {
			e.start(m, decided)
			for _, n := range decided.Remove {
				chosen = append(chosen, n.Node)
			}
		}
		e.passes.Chose(chosen...)
		e.planner.Round = e.passes.Round
		return atOnce
	}
	return 0
}

func (e *Engine) try(m karpenter.Method) []*plan.Plan {
	p := e.planner
	var passedOver func(*cluster.Node, cluster.Block)
	if m.Drifts() {
		e.passes.TryingDrift()
		passedOver = e.passes.PassedOver
	}
	candidates := p.Candidates(m, passedOver)
	if len(candidates) == 0 {
		return nil
	}
	var decided *plan.Plan
	switch budgets := p.Budgets(m); m {
	case karpenter.StaticDrift:
		return p.ReplaceStatic(candidates, budgets)
	case karpenter.Drift:
		decided = e.drift(candidates, budgets)
	default:
		e.passes.Consolidate(m, func() (simulations int, conclusive bool) {
			before := p.Simulations
			decided, conclusive = p.Consolidate(m, candidates, budgets)
			simulations = p.Simulations - before
			if decided != nil {
				e.loop.Sleep(karpenter.ValidationDelay)
				before = p.Simulations
				valid := p.Validate(m, decided)
				simulations += p.Simulations - before
				if len(valid) == 0 {
					decided = nil
				} else if m == karpenter.Emptiness {
					decided.Remove = valid
				}
			}
			return simulations, conclusive
		})
	}
	if decided == nil {
		return nil
	}
	return []*plan.Plan{decided}
}

func (e *Engine) drift(candidates []*plan.Node, budgets plan.Budgets) *plan.Plan {
	for _, n := range candidates {
		if budgets.Left(n) == 0 || n.Leaving() {
			continue
		}
		decided, why := e.planner.Replace(n)
		if decided == nil {
			e.passes.PassedOver(n.Node, cluster.Block{Cause: why, Object: e.fleet.Pool(n.Pool).Ref()})
		}
		e.passes.Simulated(decided != nil)
		if decided != nil && !n.Leaving() {
			return decided
		}
	}
	return nil
}

// start taints the nodes, makes their replacements and queues the rest.
func (e *Engine) start(m karpenter.Method, decided *plan.Plan) {
	cmd := &command{startedAt: e.loop.Now()}
	for _, n := range decided.Remove {
		cmd.remove = append(cmd.remove, e.claims[n.ID])
	}
	slices.SortFunc(cmd.remove, func(a, b *claim) int { return cluster.LaunchOrder(a.Node.Node, b.Node.Node) })
	for _, c := range cmd.remove {
		e.planner.Mark(c.Node, true)
		e.c.Taint(c.Node.Node, karpv1.DisruptedNoScheduleTaint)
	}
	for _, c := range cmd.remove {
		e.c.SetDisruption(c.Node.Node, string(m.Reason()))
	}
	for _, order := range decided.Launch {
		c := e.create(order)
		c.command, cmd.replacements = cmd, append(cmd.replacements, c)
	}
	e.nominate(decided.Nominate)
	cmd.timer = e.loop.After(lag, func() { e.follow(cmd) })
}

// follow deletes a command's nodes once all their replacements are initialized, or gives up.
func (e *Engine) follow(cmd *command) {
	waiting, lost := false, false
	for _, c := range cmd.replacements {
		if !c.Reached(cluster.Initialized) {
			waiting, lost = true, lost || c.Reached(cluster.ClaimGone)
		}
	}
	late := e.loop.Now()-cmd.startedAt > commandTimeout
	if waiting && !lost && !late {
		cmd.timer.Set(cmd.startedAt + lag + commandTimeout)
		return
	}
	for _, c := range cmd.remove {
		if !waiting {
			e.delete(c)
		}
		if n := c.Node.Node; waiting || late {
			e.planner.Mark(c.Node, false)
			if n.Present() && !n.Reached(cluster.NodeDeleting) {
				e.c.Untaint(n, karpv1.DisruptedNoScheduleTaint)
			}
			if !n.Reached(cluster.ClaimGone) {
				e.c.SetDisruption(n, "")
			}
		}
	}
}

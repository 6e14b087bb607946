package fast

import (
	"slices"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
)

const (
	commandPoll        = time.Second
	longestCommandPoll = 10 * time.Second // where the poll backs off
	commandTimeout     = 10 * time.Minute
)

type disrupter struct {
	passes *karpenter.Passes
	// cacheKey is when something last happened that consolidation might gain from.
	cacheKey time.Duration
	// abandoned were tainted for a command that failed to start.
	abandoned []*claim
}

// command is a decision that waits for its replacements.
type command struct {
	remove, replacements []*claim
	first                *claim // the one that the command is queued under
	startedAt            time.Duration
	firstPoll            time.Duration
	timer                *engine.Timer
}

func (e *Engine) startDisrupter() {
	e.cacheKey = e.loop.Now() + e.c.APIDelay
	invalidate := func() { e.cacheKey = e.loop.Now() + e.c.APIDelay }
	seen := e.fleet.PoolEdits
	e.fleet.OnChange(func() {
		if seen != e.fleet.PoolEdits {
			seen = e.fleet.PoolEdits
			invalidate()
		}
	})
	e.c.On(func(cluster.Event) { invalidate() }, cluster.PodBound, cluster.PodGone, cluster.NodeGone)
	e.fleet.OnOwn(func(cluster.Event) { invalidate() }, cluster.Launched, cluster.Initialized)
	e.c.On(func(ev cluster.Event) {
		if ev.Node.Grouped {
			invalidate()
		}
	}, cluster.NodeCreated)
	e.fleet.OnOwn(func(ev cluster.Event) {
		if ev.Node.Reached(cluster.Launched) && (ev.Node.Disruption == "" || ev.Type == cluster.ClaimGone) {
			invalidate()
		}
	}, cluster.ClaimDeleting, cluster.ClaimGone)
	e.fleet.OnOwn(func(ev cluster.Event) {
		if cmd := e.claims[ev.Node.ID].command; cmd != nil && cmd.timer.Due() != engine.Never {
			cmd.timer.SetBy(e.nextPoll(cmd, ev.At))
		}
	}, cluster.Initialized, cluster.ClaimGone)
	e.passes = karpenter.StartPasses(e.fleet, e.idle, e)
}

// Synced implements karpenter.Disrupter.
func (e *Engine) Synced() bool {
	e.state.catchUp()
	return e.unlaunched == 0
}

// CacheKey implements karpenter.Disrupter.
func (e *Engine) CacheKey() time.Duration {
	if now := e.loop.Now(); now < e.cacheKey || now-e.cacheKey >= karpenter.ConsolidationMemory {
		e.cacheKey = now
	}
	return e.cacheKey
}

// Pass implements karpenter.Disrupter.
func (e *Engine) Pass() (failed bool) {
	for _, c := range e.abandoned {
		if !c.Leaving() {
			e.release(c)
		}
	}
	e.abandoned = nil
	for _, m := range e.fleet.MethodOrder() {
		plans := e.try(m)
		if len(plans) == 0 {
			continue
		}
		var chosen []*cluster.Node
		for _, decided := range plans {
			failed = !e.start(m, decided) || failed
			for _, n := range decided.Remove {
				chosen = append(chosen, n.Node)
			}
		}
		e.passes.Chose(chosen...)
		e.planner.Round = e.passes.Round
		break
	}
	return failed
}

func (e *Engine) try(m karpenter.Method) []*plan.Plan {
	e.state.catchUp()
	p := e.planner
	var passedOver func(*cluster.Node, cluster.Block)
	if m.Drifts() {
		e.passes.TryingDrift()
		passedOver = e.passes.PassedOver
	}
	candidates := p.Eligible(m, passedOver)
	if len(candidates) == 0 {
		return nil
	}
	budgets := p.Budgets(m)
	var decided *plan.Plan
	switch m {
	case karpenter.StaticDrift:
		candidates = p.InOrder(m, candidates)
		plans := p.ReplaceStatic(candidates, budgets)
		for _, n := range candidates {
			if len(plans) == 0 && budgets.Left(n) > 0 {
				e.passes.PassedOverFor(n.Node, cluster.ByLimits)
			}
		}
		return plans
	case karpenter.Drift:
		decided = e.drift(candidates, budgets)
	default:
		e.passes.Consolidate(m, func() (simulations int, conclusive bool) {
			before := p.Simulations
			decided, conclusive = p.ConsolidateEligible(m, candidates, budgets)
			simulations = p.Simulations - before
			if decided != nil {
				e.loop.Sleep(karpenter.ValidationDelay)
				e.state.catchUp()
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
	if e.fleet.Behavior.DriftBeforeEmptiness {
		if empty := plan.RemoveEmpty(e.planner.InOrder(karpenter.Drift, candidates), budgets); empty != nil {
			return empty
		}
	}
	for n := range e.planner.InDriftOrder(candidates, budgets) {
		if n.Leaving() {
			continue
		}
		e.state.catchUp()
		decided, why := e.planner.Replace(n)
		if decided == nil {
			e.passes.PassedOverFor(n.Node, why)
		}
		e.passes.Simulated(decided != nil && len(decided.Launch) > 0)
		if decided != nil && !n.Leaving() {
			return decided
		}
	}
	return nil
}

// start taints the nodes, makes their replacements and queues the rest. It reports whether it could.
func (e *Engine) start(m karpenter.Method, decided *plan.Plan) bool {
	cmd := &command{startedAt: e.loop.Now(), first: e.claims[decided.Remove[0].ID]}
	cmd.remove = lo.Map(decided.Remove, func(n *plan.Node, _ int) *claim { return e.claims[n.ID] })
	slices.SortFunc(cmd.remove, func(a, b *claim) int { return cluster.LaunchOrder(a.Node.Node, b.Node.Node) })
	for _, c := range cmd.remove {
		e.c.Taint(c.Node.Node, karpv1.DisruptedNoScheduleTaint)
	}
	for _, c := range cmd.remove {
		e.c.SetDisruption(c.Node.Node, string(m.Reason()))
	}
	for _, order := range decided.Launch {
		// The plan counted on the nodes' going, but the claim is refused while they still count.
		if order.Template.Pool.Deleted || e.planner.OverLimits(order.Template.Pool.Name) {
			e.c.NewNode(order.Template.Pool.Name) // a refused claim uses up its name
			continue
		}
		c := e.create(order)
		c.command, cmd.replacements = cmd, append(cmd.replacements, c)
	}
	if len(cmd.replacements) < len(decided.Launch) {
		e.abandoned = append(e.abandoned, cmd.remove...)
		return false
	}
	for _, c := range cmd.remove {
		e.planner.Mark(c.Node, true)
	}
	e.nominate(decided.Nominate)
	cmd.firstPoll = e.whenWorkerLooks("commands", e.loop.Now()+e.c.APIDelay)
	cmd.timer = e.loop.At(cmd.firstPoll, func() { e.follow(cmd) })
	return true
}

// follow deletes a command's nodes once all their replacements are initialized, or gives up.
func (e *Engine) follow(cmd *command) {
	if cmd.first.Reached(cluster.ClaimGone) {
		return // Karpenter never comes back to it, and any other nodes in it stay marked
	}
	waiting, lost := false, false
	for _, c := range cmd.replacements {
		if !c.Reached(cluster.Initialized) {
			waiting, lost = true, lost || c.Reached(cluster.ClaimGone)
		}
	}
	late := e.loop.Now()-cmd.startedAt > commandTimeout
	if waiting && !lost && !late {
		// It stops at the poll before the last, to come after the slower polls that fall in the same instant.
		last := e.nextPoll(cmd, cmd.startedAt+e.c.APIDelay+commandTimeout)
		cmd.timer.Set(min(last, e.nextPoll(cmd, max(last-commandPoll, e.loop.Now()+commandPoll))))
		return
	}
	for _, c := range cmd.remove {
		if !waiting {
			e.delete(c)
		}
		if waiting || late {
			e.release(c)
		}
	}
}

// nextPoll is the first time from t on at which the queue looks at a command.
func (e *Engine) nextPoll(cmd *command, t time.Duration) time.Duration {
	if !e.fleet.Behavior.CommandPollBacksOff {
		return engine.NextTick(t, cmd.firstPoll, commandPoll)
	}
	poll := cmd.firstPoll
	for polls := 1; poll < t; polls++ {
		poll += karpenter.Backoff(polls, commandPoll, longestCommandPoll)
	}
	return poll
}

// release undoes the marks of a command.
func (e *Engine) release(c *claim) {
	n := c.Node.Node
	e.planner.Mark(c.Node, false)
	if n.Present() && !n.Reached(cluster.NodeDeleting) {
		e.c.Untaint(n, karpv1.DisruptedNoScheduleTaint)
	}
	if !n.Reached(cluster.ClaimGone) {
		e.c.SetDisruption(n, "")
	}
}

package tune

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/freeze"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/result"
)

func freezeTexts(freezes []freeze.Freeze) []string {
	return lo.Uniq(lo.Map(freezes, func(f freeze.Freeze, _ int) string { return f.String() }))
}

// texts writes the pools' freezes as --freeze takes them, each under its pool's name unless they all have the same.
func (all closings) texts() (texts []string) {
	alike := len(lo.UniqBy(lo.Values(all), func(c closing) string { return fmt.Sprint(c.freezes) })) == 1
	for _, pool := range all.pools() {
		for _, f := range all[pool].freezes {
			f.Pool = lo.Ternary(alike, f.Pool, pool)
			texts = append(texts, f.String())
		}
	}
	return lo.Uniq(texts)
}

func (c *cell) poolFreezes() (list []result.PoolFreeze) {
	for _, pool := range c.closings.pools() {
		closing := c.closings[pool]
		hours := lo.Map(closing.freezes, func(f freeze.Freeze, _ int) string { return strings.TrimPrefix(f.String(), pool+"=") })
		rollouts := lo.Map(c.closingRuns[pool], func(t *trial, _ int) float64 { return lo.FromPtr(t.Pools[pool].RolloutSeconds) })
		list = append(list, result.PoolFreeze{
			NodePool: pool, Hours: lo.Uniq(hours), Budgets: measure.AsWritten(closing.frozen.Budgets(closing.lead)),
			LeadSeconds: closing.lead.Seconds(), LongestDrainSeconds: c.longestDrain(pool).Round(time.Second).Seconds(),
			SeasonsSeconds: freeze.SeasonsCost(closing.freezes, c.Scenario.Start).Seconds(),
			OpenSeconds:    closing.closed.Open().Seconds(),
			ClosingRuns:    len(rollouts), ClosingRolloutSeconds: lo.Max(rollouts),
		})
	}
	return list
}

// freezeWarnings name what a freeze's budgets do not stop. Any scenario with such budgets already warns of expiry.
func (c *cell) freezeWarnings() (warnings []string) {
	var graced, consolidating []string
	for _, name := range c.closings.pools() {
		pool := poolNamed(&c.Scenario.Objects, name)
		if grace := pool.Spec.Template.Spec.TerminationGracePeriod; grace != nil {
			graced = append(graced, fmt.Sprintf("NodePool %s (%s)", name, units.Short(grace.Duration)))
		}
		if consolidatesIn(pool, c.closings[name].freezes, c.Scenario.Start) {
			consolidating = append(consolidating, "NodePool "+name)
		}
	}
	if len(graced) > 0 {
		warnings = append(warnings, "A terminationGracePeriod can cut through the freeze: if a PDB or do-not-disrupt holds "+
			"a drain that began before it, the pods are deleted when the period ends, whatever the hour: "+
			tree.Enumerate(graced, 3)+".")
	}
	if len(consolidating) > 0 {
		warnings = append(warnings, "The freeze is for drift, and consolidation still evicts in its hours. To stop that too, "+
			"add a budget of 0 for Underutilized with the same schedule to "+tree.Enumerate(consolidating, 3)+".")
	}
	return warnings
}

// consolidatesIn reports whether a pool's budgets let it evict to consolidate at some frozen minute of a week.
func consolidatesIn(pool *karpv1.NodePool, freezes []freeze.Freeze, start time.Time) bool {
	if !(&karpenter.Pool{Object: pool}).Consolidates() {
		return false
	}
	calendar := karpenter.NewCalendarFor(karpv1.DisruptionReasonUnderutilized, start, pool.Spec.Disruption.Budgets)
	for at := time.Duration(0); at < 7*units.Day; at += time.Minute {
		inForce, _ := calendar.At(at)
		if !inForce.Shut() && slices.ContainsFunc(freezes, func(f freeze.Freeze) bool { return f.Holds(start.Add(at)) }) {
			return true
		}
	}
	return false
}

// explainFreezes adds to a closest miss what its freezes had to do with it, and the nearest that would do.
func (p *planner) explainFreezes(ctx context.Context, c *cell, miss *result.Miss) error {
	var advice []string
	for _, pool := range c.closings.pools() {
		closing := c.closings[pool]
		if closing.eased {
			advice = append(advice, p.explainNoTime(pool, closing))
		}
		heldByIt := func(t *trial) bool { return t.Pools[pool].NodesOutdated > 0 && t.frozenSeconds[pool] > 0 }
		if slices.ContainsFunc(c.searched(), heldByIt) {
			advice = append(advice, fmt.Sprintf("The freeze leaves NodePool %s %s a week for drift to start in; "+
				"a shorter one would take the rollout further.", pool, units.Short(closing.closed.Open())))
		}
	}
	if miss.Nearest != nil && c.closings.eased() {
		miss.Nearest.Freezes = c.closings.texts()
	}
	inTime, err := p.freezeWithinDeadline(ctx, c)
	if c.closings.eased() {
		miss.Advice = lo.Without(miss.Advice, nothingHelps)
	}
	miss.Advice = lo.Compact(slices.Concat(advice, []string{inTime}, miss.Advice))
	return err
}

func (p *planner) explainNoTime(pool string, c closing) string {
	text := fmt.Sprintf("The freeze leaves NodePool %s no time for drift.", pool)
	if opening := freeze.Cover(freezesOf(p.freezes, pool), p.today.Scenario.Start).LongestOpening(); opening > 0 {
		text = fmt.Sprintf("The freeze leaves NodePool %s at most %s on end, which is too little: its drains need a lead of %s.",
			pool, units.Short(opening), units.Short(c.lead))
	}
	if len(c.freezes) == 0 {
		return text + " No shorter one has room for them; free what holds the drains."
	}
	return fmt.Sprintf("%s The nearest that leaves it an hour is %s, and the closest miss was simulated with that.",
		text, asFlags(freezeTexts(c.freezes)))
}

func asFlags(freezes []string) string {
	return strings.Join(lo.Map(freezes, func(text string, _ int) string { return "--freeze '" + text + "'" }), " ")
}

// freezeWithinDeadline tells the nearest freezes with which a cell's setting meets the deadline that it missed.
// It is empty if there are none.
func (p *planner) freezeWithinDeadline(ctx context.Context, c *cell) (string, error) {
	deadline, trials, start := lo.FromPtr(p.goal.deadlineSeconds), c.searched(), c.Scenario.Start
	if deadline == 0 || len(c.closings) == 0 || c.closings.eased() || p95(trials, rolloutTime) <= deadline {
		return "", nil
	}
	leads, allowed := p.leadsFor(c), time.Duration(deadline)*time.Second
	// The waits for an opening fall otherwise under another freeze, so a second try leaves time to spare.
	for _, spare := range []float64{1, 1.25} {
		shorter := freeze.Nearest(p.freezes, func(shorter []freeze.Freeze) bool {
			return lo.EveryBy(lo.Keys(leads), func(pool string) bool {
				from := trials[0].drains[pool].FirstDrifted
				closed := freeze.Cover(freezesOf(shorter, pool), start).Early(leads[pool]).ClosedBetween(from, from.Add(allowed))
				return (allowed - closed).Seconds() >= spare*p95(trials, func(t *trial) float64 { return t.openSecondsOf(pool) })
			})
		})
		if len(shorter) == 0 {
			break
		}
		eased, err := p.runWithClosings(ctx, c.picks, p.closingsFor(shorter, leads), p.Seeds)
		if err != nil {
			return "", err
		}
		if takes := p95(eased.searched(), rolloutTime); takes <= deadline {
			return fmt.Sprintf("The rollout starts on %s, and waits for the freeze. The nearest that meets the deadline "+
				"from then is %s, with which the same setting takes %s (p95).",
				start.UTC().Format("Monday at 15:04 UTC"), asFlags(freezeTexts(shorter)), units.Rounded(takes)), nil
		}
	}
	return "", nil
}

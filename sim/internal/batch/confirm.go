package batch

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// What a sweep confirms unasked. The real controllers' time grows with the cube
// of the nodes, and with every node that they launch and hour that they watch.
const (
	confirmNodes    = 40
	confirmLaunches = 80
	confirmLength   = 6 * time.Hour
)

// confirmReads is the real controllers' share of a sweep or a tuning that did not ask for them, in the objects
// that they list. It comes to about 17 CPU seconds, on small clusters and on varied ones alike.
const confirmReads = 500_000

// slowToConfirm says what would make the real controllers take long over a run, if anything.
func slowToConfirm(s result.Summary) string {
	switch {
	case s.StartingNodes > confirmNodes:
		return fmt.Sprintf("start with more than %d nodes", confirmNodes)
	case s.NodesLaunched > confirmLaunches:
		return fmt.Sprintf("launch more than %d nodes", confirmLaunches)
	case s.SimulatedSeconds > confirmLength.Seconds():
		return "last more than " + units.Short(confirmLength)
	}
	return ""
}

// Conclude does what needs every run, whether they were made here or in shards.
func (b *Batch) Conclude(ctx context.Context, out *result.Sweep, hasKarpenter func(cell int) bool) {
	if len(b.Axes) == 0 {
		out.Warnings = append(out.Warnings, "Only the seeds were swept: nothing drifts, "+
			"so budgets and intervals would change nothing. Give an axis with sweep.vary or --vary.")
	} else if !out.Interrupted && out.Engine == world.Fast.Name {
		b.confirmSweep(ctx, out, hasKarpenter)
	}
}

// Confirms reports whether a setting that had this run is to be confirmed on the real controllers.
func (b *Batch) Confirms(run *result.Run) bool {
	return b.Engine.Name == world.Fast.Name && confirmable(run) &&
		*cmp.Or(b.Verify, new(slowToConfirm(run.Summary) == ""))
}

// confirmSweep verifies the cell that the sweep leads with or, if the real controllers cannot run that, the next best.
// Whatever comes of it, the sweep's results stand.
func (b *Batch) confirmSweep(ctx context.Context, out *result.Sweep, hasKarpenter func(cell int) bool) {
	best := out.Lead(func(i int) bool { return hasKarpenter(i) && confirmable(&out.Cells[i].Runs[0]) })
	if best < 0 && out.Unconfirmed != "" {
		return // the result already says that its versions cannot be confirmed
	}
	if best < 0 {
		addUnconfirmed(out, "No setting has a NodePool, so there is nothing to confirm on Karpenter's real controllers.")
		return
	}
	if b.Verify != nil && !*b.Verify {
		return
	}
	seeds := min(b.Seeds, VerifySeeds)
	for _, run := range out.Cells[best].Runs[:seeds] {
		if why := slowToConfirm(run.Summary); why != "" && b.Verify == nil {
			addUnconfirmed(out, "No setting was confirmed on the real controllers, which are slow on runs that "+why+
				"; `driftsim sweep --verify` asks for it.")
			return
		}
	}
	if b.Cells[best].Scenario == nil {
		addUnconfirmed(out, result.UnconfirmedWithoutInput)
		return
	}
	b.Confirm(ctx, out, b.Cells[best], seeds)
}

// Confirm hands a result to OnAnswer, and then adds to it what the real controllers make of a cell, or why they made
// nothing of it.
func (b *Batch) Confirm(ctx context.Context, out *result.Sweep, c *Cell, seeds int) {
	if b.OnAnswer != nil {
		answer := *out
		addUnconfirmed(&answer, "The check on the real controllers is still to come, and follows below.")
		b.OnAnswer(&answer)
	}
	var err error
	if b.Verify == nil {
		err = b.confirmWithinLimit(ctx, out, c, seeds)
	} else {
		out.Verification, err = b.VerifyCell(ctx, c, seeds)
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		addUnconfirmed(out, "The confirmation on the real controllers was interrupted. Every run of the sweep was made.")
	default:
		b.reportFailedConfirmation(out, c, err)
	}
}

// confirmWithinLimit runs the first seed until the reads that are left are spent. If it ends sooner, as many more
// follow as the rest should pay for.
func (b *Batch) confirmWithinLimit(ctx context.Context, out *result.Sweep, c *Cell, seeds int) (err error) {
	v := b.newVerifier(c)
	defer v.trial().Catch(&err)
	left := func() int64 { return cmp.Or(b.MaxReads, confirmReads) - b.reads }
	if err := v.addSeeds(ctx, 1, left()); err != nil {
		return err
	}
	first := v.seeds[0]
	cost := max(first.limit.reads.Load(), 1)
	b.reads += cost
	if first.real == nil {
		b.reportPartialConfirmation(out, v)
		return nil
	}
	if more := min(int64(seeds-1), left()/cost); more > 0 {
		if err := v.addSeeds(ctx, int(more), left()/more); err != nil {
			return err
		}
	}
	for _, seed := range v.seeds[1:] {
		b.reads += seed.limit.reads.Load()
	}
	out.Verification = v.verification()
	return nil
}

// reportPartialConfirmation says in a result how far the real controllers came in the first seed.
func (b *Batch) reportPartialConfirmation(out *result.Sweep, v *verifier) {
	var decisions result.Verification
	v.addDecisions(&decisions)
	first := v.seeds[0]
	part := &result.PartialVerification{
		Settings: v.cell.Values, Seed: first.fast.Seed,
		Seconds: first.limit.stoppedAt.Seconds(), OfSeconds: first.fast.Summary.SimulatedSeconds,
		Questions: decisions.Questions, Differences: decisions.Differences, FirstDifference: decisions.FirstDifference,
	}
	out.PartialVerification = part
	asked := lo.SumBy(part.Questions, func(q result.Question) int { return q.Asked })
	extent := fmt.Sprintf("in the first %s of a run of %s, with %s on seed %d",
		units.Rounded(part.Seconds), units.Rounded(part.OfSeconds), b.settingName(v.cell), part.Seed)
	if part.Differences > 0 {
		warning := fmt.Sprintf("%d of %d decisions of the real controllers differed %s.", part.Differences, asked, extent)
		out.Warnings = append(out.Warnings, warning)
		addUnconfirmed(out, "NOT CONFIRMED: "+warning+" Check these results with --engine karpenter before acting on them.")
		return
	}
	addUnconfirmed(out, fmt.Sprintf("Confirmed in part: %d of %[1]d decisions of the real controllers matched %s. "+
		"That used up their share of the work, so no time or cost is confirmed; --verify runs them to the end.",
		asked, extent))
}

func (b *Batch) settingName(c *Cell) string {
	return cmp.Or(b.describe([]*Cell{c}), "the only setting")
}

// reportFailedConfirmation says in a result that a cell could not be run on the real controllers.
func (b *Batch) reportFailedConfirmation(out *result.Sweep, c *Cell, err error) {
	with := b.settingName(c)
	out.ConfirmationError = err.Error()
	addUnconfirmed(out, fmt.Sprintf("NOT CONFIRMED: the run on the real controllers failed with %s, "+
		"so these results rest on the fast engine alone.", with))
	out.Warnings = append(out.Warnings, fmt.Sprintf("The confirmation on the real controllers failed with %s: %v. "+
		"`driftsim verify` with that setting repeats it.", with, err))
}

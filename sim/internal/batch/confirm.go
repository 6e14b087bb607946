package batch

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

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

// confirmSweep verifies the cell that a reader is likeliest to deploy: the fastest or, with
// no rollout time, the cheapest. Whatever comes of it, the sweep's results stand.
func (b *Batch) confirmSweep(ctx context.Context, out *result.Sweep, hasKarpenter func(cell int) bool) {
	compare := func(measure string, i, j int) int {
		never := new(math.Inf(1))
		return cmp.Compare(*cmp.Or(out.Cells[i].Stats[measure].P50, never), *cmp.Or(out.Cells[j].Stats[measure].P50, never))
	}
	best := -1
	for i := range b.Cells {
		if !hasKarpenter(i) || !confirmable(&out.Cells[i].Runs[0]) {
			continue
		}
		if best < 0 || compare("rolloutSeconds", i, best) < 0 ||
			!out.Cells[best].Runs[0].Summary.Triggered && compare("costUSD", i, best) < 0 {
			best = i
		}
	}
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
	verification, err := b.VerifyCell(ctx, b.Cells[best], seeds)
	switch {
	case err == nil:
		out.Verification = verification
	case ctx.Err() != nil:
		addUnconfirmed(out, "The confirmation on the real controllers was interrupted. Every run of the sweep was made.")
	default:
		b.ReportFailedConfirmation(out, b.Cells[best], err)
	}
}

// ReportFailedConfirmation says in a result that a cell could not be run on the real controllers.
func (b *Batch) ReportFailedConfirmation(out *result.Sweep, c *Cell, err error) {
	with := cmp.Or(b.describe([]*Cell{c}), "the only setting")
	out.ConfirmationError = err.Error()
	addUnconfirmed(out, fmt.Sprintf("NOT CONFIRMED: the run on the real controllers failed with %s, "+
		"so these results rest on the fast engine alone.", with))
	out.Warnings = append(out.Warnings, fmt.Sprintf("The confirmation on the real controllers failed with %s: %v. "+
		"`driftsim verify` with that setting repeats it.", with, err))
}

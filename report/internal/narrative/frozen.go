package narrative

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// frozen tells of the drains that ran into a freeze, in the run that had the most such evictions.
func frozen(runs []result.Run, worst string) string {
	run := lo.MaxBy(runs, func(a, b result.Run) bool { return a.Summary.FrozenEvictions > b.Summary.FrozenEvictions })
	if len(run.Frozen) == 0 {
		return ""
	}
	w := lo.MaxBy(run.Frozen, func(a, b result.FrozenWindow) bool { return a.LastAfterSeconds > b.LastAfterSeconds })
	elsewhere := ""
	if others := run.Summary.FrozenEvictions - w.Evictions; others > 0 {
		elsewhere = fmt.Sprintf(", and %d in other pools or windows", others)
	}
	return fmt.Sprintf("Freeze broken%s: NodePool %s had %s for drift in its window %q (%s, UTC), the last %s after "+
		"it began%s. A budget of 0 stops only new drains; `driftsim tune --freeze` closes it early enough.",
		worst, w.NodePool, words.Count(w.Evictions, "eviction"), w.Schedule, w.Duration,
		units.Rounded(w.LastAfterSeconds), elsewhere)
}

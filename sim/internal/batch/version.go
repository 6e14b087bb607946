package batch

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/models/karpenter/release"
	"github.com/driftsim/driftsim/sim/result"
)

// versions lists the cells' versions of Karpenter, each once.
func (b *Batch) versions() []string {
	return lo.Uniq(lo.Map(b.Cells, func(c *Cell, _ int) string { return c.Scenario.KarpenterVersion() }))
}

// confirmable reports whether a run is of the version whose real controllers driftsim has.
func confirmable(run *result.Run) bool { return run.KarpenterVersion == release.Linked.String() }

// unconfirmedVersions says which of some versions cannot be confirmed, or is empty.
func unconfirmedVersions(versions ...string) string {
	others := lo.Without(versions, release.Linked.String())
	if len(others) == 0 {
		return ""
	}
	return fmt.Sprintf("The figures for Karpenter %s come from a model of its source and are not confirmed: "+
		"driftsim has the real controllers of %s only.", english.WordSeries(others, "and"), release.Linked)
}

// addUnconfirmed puts a reason before those that a sweep has already.
func addUnconfirmed(out *result.Sweep, reason string) {
	out.Unconfirmed = strings.TrimSpace(reason + " " + out.Unconfirmed)
}

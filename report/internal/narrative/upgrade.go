package narrative

import (
	"fmt"
	"math"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	versionAxis = "karpenter.version"
	// upgradesTold is the most changes of version that are put into words. The table has the rest.
	upgradesTold = 6
)

// varied leaves out the axes that have one value.
func varied(axes []result.Axis) []result.Axis {
	return lo.Filter(axes, func(axis result.Axis, _ int) bool { return len(axis.Values) > 1 })
}

func onlyVersions(axes []result.Axis) bool {
	axes = varied(axes)
	return len(axes) == 1 && axes[0].Name == versionAxis
}

// upgrades sets each version of a sweep against the first one listed, with the other settings equal.
func (p *story) upgrades(axes []result.Axis, cells []digest.Cell) {
	axes = varied(axes)
	others := lo.Reject(axes, func(axis result.Axis, _ int) bool { return axis.Name == versionAxis })
	if len(others) == len(axes) {
		return
	}
	var sentences []string
	for _, alike := range lo.PartitionBy(digest.Ran(cells), func(c digest.Cell) string { return c.Name(others) }) {
		from := alike[0]
		for _, to := range alike[1:] {
			move := fmt.Sprintf("From Karpenter %s to %s", from.Runs[0].KarpenterVersion, to.Runs[0].KarpenterVersion)
			sentences = append(sentences, fmt.Sprintf("%s: %s.", words.Joined(" with ", move, from.Name(others)),
				words.Joined("; ", warmthChange(from, to), timeChange(from, to))))
		}
	}
	for _, sentence := range lo.Slice(sentences, 0, upgradesTold) {
		p.Line(sentence)
	}
}

func timeChange(from, to digest.Cell) string {
	switch {
	case from.Median() == to.Median():
		return "the rollout is unchanged (" + to.Median() + ")"
	case from.Rollout.P50 == nil || to.Rollout.P50 == nil || *from.Rollout.P50 == 0:
		return fmt.Sprintf("the rollout changes (before: %s; after: %s)", from.Median(), to.Median())
	}
	change := *to.Rollout.P50 / *from.Rollout.P50 - 1
	verdict := fmt.Sprintf("%.0f%% %s", 100*math.Abs(change), lo.Ternary(change < 0, "shorter", "longer"))
	if overlapping(from, []digest.Cell{from, to}, digest.RolloutTime) > 0 {
		verdict = "within the spread of the seeds"
	}
	return fmt.Sprintf("the rollout goes from %s to %s, %s", from.Median(), to.Median(), verdict)
}

// warmthChange is empty unless the hardest-hit workload fares differently.
func warmthChange(from, to digest.Cell) string {
	leastWarm := func(c digest.Cell) string {
		share := 1.0
		for _, w := range digest.WorstWorkloads(c.Runs...) {
			share = min(share, w.MinWarmShare)
		}
		return result.Percent(share)
	}
	if leastWarm(from) == leastWarm(to) {
		return ""
	}
	return fmt.Sprintf("the least warm share goes from %s to %s", leastWarm(from), leastWarm(to))
}

package figures

import (
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// tip is all that hovering over a cell tells.
func tip(sweep *result.Sweep, c digest.Cell) string {
	parts := []string{c.Median()}
	if c.Rollout.P50 != nil {
		parts[0] = "median " + c.Median()
	}
	if spread := c.Spread(); spread != "" {
		parts = append(parts, "p5 to p95 "+spread)
	}
	parts = append(parts, fmt.Sprintf("%d of %s finished", c.Fates[digest.Finished], words.Count(len(c.Runs), "seed")))
	if share, known := availability(sweep, c); known {
		parts = append(parts, result.Percent(share)+" warm")
	}
	return c.Label(sweep) + ": " + words.Joined("; ", append(parts, judgement(sweep, c), words.HeldBy(c.Runs...))...)
}

var judgements = map[result.Verdict]string{
	result.Meets: "meets the goal", result.Misses: "misses the goal", result.Slower: "dropped as slower",
	result.Dearer:           "dropped as no better",
	result.MissesFreshSeeds: "misses on fresh seeds", result.MissesOnKarpenter: "misses on real Karpenter",
}

// judgement is what a tuning made of a cell. It is empty in a plain sweep.
func judgement(sweep *result.Sweep, c digest.Cell) string {
	switch {
	case digest.IsRecommended(sweep, c):
		return "recommended"
	case c.Standing == nil:
		return ""
	}
	return judgements[c.Standing.Verdict]
}

// fewerSeeds is empty for a cell that has all its runs.
func fewerSeeds(sweep *result.Sweep, c digest.Cell) string {
	if len(c.Runs) >= sweep.Seeds {
		return ""
	}
	return words.Count(len(c.Runs), "seed")
}

// goalsOf has each workload's least warm share. It is empty for a plain sweep.
func goalsOf(sweep *result.Sweep) map[string]float64 {
	if sweep.Tuning == nil {
		return nil
	}
	return sweep.Tuning.Goal.MinAvailable
}

// availability is as availabilityIs says. It is unknown without a workload.
func availability(sweep *result.Sweep, c digest.Cell) (share float64, known bool) {
	byWorkload, goals := map[string][]float64{}, goalsOf(sweep)
	for _, run := range c.Runs {
		for name, w := range run.Workloads {
			if _, counts := goals[name]; counts || len(goals) == 0 {
				byWorkload[name] = append(byWorkload[name], w.MinWarmShare)
			}
		}
	}
	share = 1
	for _, shares := range byWorkload {
		slices.Sort(shares)
		share = min(share, shares[len(shares)/20])
	}
	return share, len(byWorkload) > 0
}

func availabilityIs(sweep *result.Sweep) string {
	which, seeds := "every workload", "95% of the seeds"
	if len(goalsOf(sweep)) > 0 {
		which += " with a goal"
	}
	if sweep.Seeds < 20 {
		seeds = "every seed"
	}
	return fmt.Sprintf("Availability is the share of its pods that %s keeps warm throughout, on %s.", which, seeds)
}

package tune

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/diagnose"
	"github.com/driftsim/driftsim/sim/internal/fix"
	"github.com/driftsim/driftsim/sim/result"
)

const nothingHelps = "No edit that was tried helps, and no easier goal holds."

// advise says what runs have shown to help a closest miss that finishes: edits to workloads, or an easier goal.
func (p *planner) advise(tuning *result.Tuning) (advice []string) {
	miss := tuning.ClosestMiss
	if plan := tuning.WithEdits; plan != nil {
		edits := lo.FlatMap(plan.Edits, func(e result.WorkloadEdit, _ int) []string { return e.Set })
		advice = append(advice, fmt.Sprintf("Edit %s, and the goal holds on %d of %d fresh seeds: %s",
			english.Plural(len(plan.Edits), "workload", ""), plan.Kept, plan.Seeds, tree.SetFlags(lo.Uniq(edits)...)))
	}
	for _, s := range p.subjects {
		if lack := s.lacksPods(); lack != "" && miss.Nearest.MinAvailable[s.Key()] < tuning.Goal.MinAvailable[s.Key()] {
			advice = append(advice, fmt.Sprintf("%s is short before the rollout begins: %s.", s.Key(), lack))
		}
	}
	if flags := easingFlags(tuning.Goal, *miss.Nearest); len(flags) > 0 {
		advice = append(advice, "Ask for what the closest miss kept on every seed: "+strings.Join(flags, " "))
	}
	if len(advice) == 0 {
		return []string{nothingHelps}
	}
	return advice
}

// easingFlags turn one goal into an easier one. There are none if that would leave no workload a goal.
func easingFlags(asked, nearest result.Goal) (flags []string) {
	if len(nearest.MinAvailable) > 0 && lo.Max(lo.Values(nearest.MinAvailable)) == 0 {
		return nil
	}
	if seconds := lo.FromPtr(nearest.DeadlineSeconds); seconds > lo.FromPtr(asked.DeadlineSeconds) {
		flags = append(flags, "--deadline "+units.Short(time.Duration(seconds)*time.Second))
	}
	if nodes := lo.FromPtr(nearest.MaxExtraNodes); nodes > lo.FromPtr(asked.MaxExtraNodes) {
		flags = append(flags, fmt.Sprintf("--max-extra-nodes %d", nodes))
	}
	for _, key := range slices.Sorted(maps.Keys(nearest.MinAvailable)) {
		if share := nearest.MinAvailable[key]; below(share, asked.MinAvailable[key]) {
			flags = append(flags, fmt.Sprintf("--min-available %s=%s", key, result.Percent(share)))
		}
	}
	return flags
}

// adviseOnStuck looks for the edits that let an unfinished run finish, as `driftsim run` does.
func (p *planner) adviseOnStuck(ctx context.Context, stuck *trial, miss *result.Miss) error {
	scenario, err := p.scenario.With(p.chosen.Set...)
	if err != nil {
		return err
	}
	var diagnosis batch.Diagnosis
	job := p.Job(p.chosen.Cell, stuck.nthSeed)
	job.OnDiagnosis = func(_ int64, d batch.Diagnosis) { diagnosis = d }
	run, err := job.Run(ctx)
	if err != nil {
		return err
	}
	run.Findings = lo.Filter(run.Findings, func(_ result.Finding, i int) bool { return diagnosis.Findings[i].Holds() })
	diagnosis.Findings = lo.Filter(diagnosis.Findings, func(f diagnose.Finding, _ int) bool { return f.Holds() })
	if err := fix.NewSearch(ctx, scenario, run, diagnosis).FindFixes(); err != nil {
		return err
	}
	for _, f := range run.Findings {
		if freed, found := lo.Find(f.Fixes, func(x result.Fix) bool { return x.RolloutSeconds != nil }); found {
			// One fix mends all that holds the rollout.
			miss.Advice = []string{fmt.Sprintf("%s The rollout then finished on the one seed tried, in %s. Tune again with: %s",
				strings.TrimSpace(freed.Text+" "+freed.Risk), units.Rounded(*freed.RolloutSeconds), tree.SetFlags(freed.Set...))}
			return nil
		}
	}
	miss.Advice = append([]string{"No edit that was tried lets the rollout finish."}, run.Remedies...)
	return nil
}

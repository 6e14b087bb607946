package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// Options adjust the simulations.
type Options struct {
	Seed       *int64 // the first; nil for the scenario's
	Seeds      int
	Settings   []string // as --set takes them; they win over those that line the scenario up with the rollout
	OnProgress func(result.Progress)
}

// Simulate adds the forecast, and returns the runs' warnings. The scenario is the cluster, if that is among the
// evidence, with the user's inputs over it.
func (r *Rollout) Simulate(ctx context.Context, scenario *scenarios.Scenario, opts Options) ([]string, error) {
	forecast := &result.Forecast{Seeds: opts.Seeds}
	settings, done := r.lineUp(scenario, forecast)
	scenario, err := scenario.With(slices.Concat(settings, opts.Settings)...)
	if err != nil {
		return nil, err
	}
	first, warnings := *cmp.Or(opts.Seed, &scenario.Spec().Seed), scenario.Warnings()
	lookAhead := r.readMidway() && r.Summary.RolloutSeconds == nil
	var ends []float64
	for i := range opts.Seeds {
		opts.OnProgress(result.Progress{Done: i, Total: opts.Seeds, Share: float64(i) / float64(opts.Seeds)})
		wantFindings := i == 0 && lookAhead
		run, err := sim.Run(ctx, scenario, sim.Options{Seed: new(first + int64(i)), Timeline: true, NoFixes: !wantFindings})
		if err != nil {
			return nil, err
		}
		if run.Summary.NodesReplaced+run.Summary.NodesOutdated == 0 {
			r.note("There is no forecast: no node is outdated in the simulation, which leaves out those that are being deleted.")
			return withoutNoEvents(warnings), nil
		}
		if i == 0 && run.Outcome == result.Timeout && run.Summary.NodesOutdated > 0 {
			r.note("The simulation stopped at the scenario's timeout; raise it with --set timeout=DURATION.")
		}
		if wantFindings {
			r.addSimulated(run.Findings)
		}
		replaced := replacedOver(run.Timeline.Outdated, forecast.StartSeconds, done)
		if run.Summary.NodesOutdated == 0 {
			ends = append(ends, toMillisecond(replaced[len(replaced)-1].Seconds))
		}
		forecast.Replaced, forecast.Assumptions = append(forecast.Replaced, replaced), run.Assumptions
		warnings = append(warnings, run.Warnings...)
	}
	forecast.Unfinished = opts.Seeds - len(ends)
	if len(ends) > 0 {
		forecast.EarliestSeconds, forecast.LatestSeconds = new(slices.Min(ends)), new(slices.Max(ends))
	}
	r.Forecast = forecast
	return withoutNoEvents(warnings), nil
}

// withoutNoEvents drops the advice to add a drift, since here the nodes have drifted already.
func withoutNoEvents(warnings []string) []string {
	return lo.Reject(warnings, func(w string, _ int) bool { return strings.HasPrefix(w, "The Scenario has no events") })
}

// readMidway reports whether the cluster was read while it had drifted nodes of this rollout.
func (r *Rollout) readMidway() bool {
	return lo.SomeBy(r.outdated, (*node).driftedInCluster)
}

// lineUp says where the simulations start. It returns the settings that make them the same rollout as the real
// one, and how many nodes count as replaced before they begin.
func (r *Rollout) lineUp(scenario *scenarios.Scenario, forecast *result.Forecast) (settings []string, done int) {
	cluster := r.evidence.Cluster
	if r.readMidway() {
		forecast.StartSeconds = r.seconds(r.readAt)
		forecast.Basis = fmt.Sprintf("The simulation starts from the cluster at %s, so it says nothing of the time before. "+
			"Nodes that were being deleted count as gone, and replacements that were booting are launched anew.",
			r.readAt.Format(time.RFC3339))
		held := lo.CountBy(r.outdated, func(n *node) bool {
			return !n.isGone() && reached(n.draining, r.readAt.Add(-shortestStall))
		})
		if held > 0 {
			forecast.Basis += fmt.Sprintf(" The real end may be much later: "+
				"nodes that had been draining for ten minutes or more are among those, %d in all.", held)
		}
		return []string{"events=[]", "start=" + r.readAt.Format(time.RFC3339)}, lo.CountBy(r.outdated, func(n *node) bool {
			return n.inCluster == nil && n.goneBy(r.readAt) || n.inCluster != nil && n.inCluster.DeletionTimestamp != nil
		})
	}
	settings = []string{"start=" + r.Start.Format(time.RFC3339)}
	if cluster == nil {
		forecast.Basis = "The simulation starts from the input as it is written, at the time that the rollout began."
		return settings, 0
	}
	var drifts []string
	for _, pool := range scenario.Spec().Objects.NodePools {
		if slices.Contains(r.poolNames(), pool.Name) {
			drifts = append(drifts, fmt.Sprintf("{at: 0s, drift: {nodePool: %q}}", pool.Name))
		}
	}
	forecast.Basis = fmt.Sprintf("The simulation drifts every node of the same NodePools when the rollout began, "+
		"in the cluster as it was at %s.", r.readAt.Format(time.RFC3339))
	if r.readAt.After(r.Start) {
		forecast.Basis += " That is later, so its nodes, pods and settings may not be those that the rollout found."
	}
	return append(settings, "events=["+strings.Join(drifts, ", ")+"]"), 0
}

// replacedOver turns a run's count of outdated nodes into a count of replaced ones, on the real rollout's clock.
func replacedOver(outdated result.Steps, start float64, done int) result.Steps {
	replaced := result.Steps{{Seconds: start, Value: float64(done)}}
	for i := 1; i < len(outdated); i++ {
		if went := outdated[i-1].Value - outdated[i].Value; went > 0 {
			replaced = append(replaced, result.Step{Seconds: start + outdated[i].Seconds, Value: replaced[len(replaced)-1].Value + went})
		}
	}
	return replaced
}

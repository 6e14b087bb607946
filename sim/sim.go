// Package sim runs scenarios: once with Run, over seeds with Repeat, and over a grid of settings with Sweep, whose
// shards Merge joins. Tune searches for settings, Verify sets the two engines side by side, and Compare two results.
// Package scenarios reads the input and package report renders the results.
package sim

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/driftsim/driftsim/models/karpenter/upstream"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/diagnose"
	"github.com/driftsim/driftsim/sim/internal/fix"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// KarpenterVersion is the release of Karpenter whose real controllers driftsim has, and the default one.
const KarpenterVersion = upstream.Version

// Engines names the implementations of Karpenter, the default first: "fast" is
// the same algorithms written for speed, "karpenter" the real controllers.
func Engines() []string { return []string{world.Fast.Name, world.Real.Name} }

// Options adjust one run. The zero value runs the scenario as written.
type Options struct {
	Engine   string             // one of Engines; "" for the default
	Seed     *int64             // nil for the scenario's
	OnEvent  func(result.Event) // called with each line of the event log
	Timeline bool               // fill the result's Timeline
	NoFixes  bool               // list the findings, but simulate no edits to mend them
	Guesses  bool               // fill the result's Guesses, where that takes little work
	// OnProgress is called now and then as the run advances.
	OnProgress func(result.Progress)
}

// Run simulates a scenario on one seed. A rollout that never finishes is a result,
// not an error. An error is the context's, a *result.InternalError, or else bad input.
// If the run has findings, the edits that may mend them are simulated too, on the fast engine.
func Run(ctx context.Context, scenario *scenarios.Scenario, opts Options) (*result.Run, error) {
	s := scenario.Spec()
	engine, err := world.FindEngine(opts.Engine, s)
	if err != nil {
		return nil, err
	}
	trial := world.Trial{Scenario: s, Engine: engine, Seed: *cmp.Or(opts.Seed, &s.Seed)}
	job := batch.Job{Trial: trial, OnEvent: opts.OnEvent, Timeline: opts.Timeline, OnAdvance: asOneRun(opts.OnProgress)}
	var diagnosis batch.Diagnosis
	job.OnDiagnosis = func(_ int64, d batch.Diagnosis) { diagnosis = d }
	run, err := job.Run(ctx)
	if err != nil {
		return nil, err
	}
	cell := batch.Cell{Scenario: s}
	run.Checks = cell.Result([]result.Run{*run}).Checks
	fix.Locate(scenario, run)
	search := fix.NewSearch(ctx, scenario, run, diagnosis)
	if !opts.NoFixes {
		if err := search.FindFixes(); err != nil {
			return nil, err
		}
	}
	// The ends of a range are simulated on the fast engine, so only its own result lies among them.
	if opts.Guesses && engine.Name == world.Fast.Name {
		if err := search.WeighGuesses(); err != nil {
			return nil, err
		}
	}
	return run, nil
}

// asOneRun reports the advance of a lone run as progress. It keeps nil.
func asOneRun(onProgress func(result.Progress)) func(share float64) {
	if onProgress == nil {
		return nil
	}
	return func(share float64) { onProgress(result.Progress{Total: 1, Share: share}) }
}

// Validate reports the bad input that only building the scenario's starting
// nodes and the cells of its sweep reveals.
func Validate(scenario *scenarios.Scenario) error {
	trial := world.Trial{Scenario: scenario.Spec(), Engine: world.Fast, Seed: scenario.Spec().Seed}
	if err := trial.CheckListedNodes(); err != nil {
		return err
	}
	return batch.CheckGrid(scenario, writtenAxes(scenario, SweepOptions{}))
}

// Preview validates a scenario and builds its starting cluster, but simulates no rollout.
func Preview(ctx context.Context, scenario *scenarios.Scenario) (*result.Preview, error) {
	if err := Validate(scenario); err != nil {
		return nil, err
	}
	s := scenario.Spec()
	trial := world.Trial{Scenario: s, Engine: world.Fast, Seed: s.Seed}
	start, err := trial.BuildStart(ctx)
	if err != nil {
		return nil, err
	}
	preview := &result.Preview{
		Scenario: s.Name, Contents: scenario.Describe(), Assumptions: scenario.Assumptions(),
		KarpenterVersion: s.KarpenterVersion(), Warnings: slices.Concat(s.Warnings),
	}
	err = trial.Inspect(start, func(w *world.World) {
		for _, finding := range diagnose.AtStart(w) {
			preview.Warnings = append(preview.Warnings, finding.Text)
		}
		for _, pool := range w.Fleet.Pools {
			preview.Weeks = append(preview.Weeks, measure.Week(s, pool))
		}
	})
	if err != nil {
		return nil, err
	}
	return preview, nil
}

// VerifyOptions adjust a verification.
type VerifyOptions struct {
	Seed       *int64 // the first seed; nil for the scenario's
	Seeds      int    // 0 for 3
	Workers    int    // runs at once; 0 for one on each core
	OnProgress func(result.Progress)
}

// Verify runs a scenario on both engines. While the real controllers drive, each
// of their decisions is also put to the fast planners. That the engines differ
// is a result, not an error.
func Verify(ctx context.Context, scenario *scenarios.Scenario, opts VerifyOptions) (*result.Verification, error) {
	if !scenario.Spec().HasKarpenter() {
		return nil, errors.New("there is no NodePool, so no Karpenter runs and the engines have nothing to differ " +
			"on; use run, or add a NodePool")
	}
	if err := world.CheckLinked(scenario.Spec()); err != nil {
		return nil, err
	}
	b, err := batch.New(scenario, nil, batch.Options{
		Seed: opts.Seed, Seeds: cmp.Or(opts.Seeds, batch.VerifySeeds), Workers: opts.Workers, OnProgress: opts.OnProgress,
	})
	if err != nil {
		return nil, err
	}
	return b.VerifyCell(ctx, b.Cells[0], b.Seeds)
}

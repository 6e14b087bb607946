package batch

import (
	"context"
	"errors"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/sim/internal/diagnose"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// Job is one run to be made.
type Job struct {
	world.Trial
	OnEvent  func(result.Event) // if set, it is called with each line of the event log
	Timeline bool               // fill the result's Timeline
	Done     func(*result.Run)  // Batch.Run calls it with the result, concurrently with other jobs'
	// OnDiagnosis, if set, is called with what a search for the run's fixes starts from.
	OnDiagnosis func(seed int64, d Diagnosis)
	// OnStart, if set, is called just before 0s, for a caller that follows more than a result holds.
	OnStart func(*world.World, *measure.Meter)
	// OnAdvance, if set, is called now and then with the estimated share of the run that is done.
	OnAdvance func(share float64)

	startsAs *spec.Scenario // as in its Cell
	label    func() string  // if set, it names the cell in an error
	// limit, if set, may stop the run early. Its result is then nil.
	limit     *readLimit
	uncounted bool // it plays no part in the batch's progress
}

func (j *Job) startKey() startKey { return startKey{j.startsAs, j.Seed} }

// Diagnosis is what a run's result leaves out, and a search for its fixes needs.
type Diagnosis struct {
	Findings []diagnose.Finding // in step with the run's
	Work     int                // as World.Work counts it
}

// Run makes the run by itself, from a starting cluster of its own.
func (j *Job) Run(ctx context.Context) (*result.Run, error) {
	start, err := j.BuildStart(ctx)
	if err != nil {
		return nil, err
	}
	return j.RunFrom(ctx, start)
}

func (j *Job) runFromShared(ctx context.Context, shared sharedStart) (*result.Run, error) {
	// An observer also sees the decisions that build a start. The run goes on from the shared
	// one all the same, so that a tie in building it does not set the engines apart.
	if j.Observer != nil {
		if _, err := j.BuildStart(ctx); err != nil {
			return nil, err
		}
	}
	start, err := shared()
	if err != nil {
		return nil, err
	}
	return j.RunFrom(ctx, start)
}

// RunFrom runs, measures and diagnoses the world that begins as start.
func (j *Job) RunFrom(ctx context.Context, start world.StartingCluster) (*result.Run, error) {
	s := j.Scenario
	run := &result.Run{
		APIVersion: result.APIVersion, Engine: j.Engine.Name, Scenario: s.Name, Seed: j.Seed,
		KarpenterVersion: s.KarpenterVersion(), Unconfirmed: unconfirmedVersions(s.KarpenterVersion()),
		Budgets: measure.Budgets(s), Unhealthy: diagnose.Unhealthy(s), WhatIf: s.Karpenter.WhatIfs(),
		Assumptions: append([]string{}, s.Assumptions...), Warnings: append([]string{}, s.Warnings...),
	}
	err := j.Begin(ctx, start, func(w *world.World) (err error) {
		diagnose.Record(run, diagnose.AtStart(w))
		meter, watch := measure.Attach(w), diagnose.StartWatch(w)
		if j.OnStart != nil {
			j.OnStart(w, meter)
		}
		if j.OnEvent != nil {
			measure.Log(w.Cluster, j.OnEvent)
		}
		var recorder *measure.Recorder
		if j.Timeline {
			recorder = meter.Record()
		}
		if j.OnAdvance != nil {
			j.reportAdvance(w, meter)
		}
		// The controllers keep the outer context, so that the limit spoils no decision that is under way.
		limited := ctx
		if j.limit != nil {
			var release context.CancelFunc
			limited, release = j.limit.watch(ctx)
			defer release()
		}
		run.Outcome, err = w.RunToEnd(limited, meter)
		if errors.Is(err, context.Canceled) && ctx.Err() == nil {
			run, j.limit.stoppedAt = nil, max(w.Now(), 0)
			return nil
		}
		if err != nil {
			return err
		}
		meter.Fill(run)
		if recorder != nil {
			run.Timeline = recorder.Timeline()
		}
		findings := diagnose.AtEnd(w, run, meter, watch)
		diagnose.Record(run, findings)
		if j.OnDiagnosis != nil {
			j.OnDiagnosis(j.Seed, Diagnosis{Findings: diagnose.Ranked(findings), Work: w.Work()})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return run, nil
}

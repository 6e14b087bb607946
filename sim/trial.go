package sim

import (
	"context"
	"fmt"
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/result"
)

// maxClaims ends a run in which Karpenter asks for nodes without end, before it fills the memory.
const maxClaims = 200_000

// hopelessLaunches is how many launches may fail in a row, with no event left, before a run counts as stuck.
// Karpenter would try for ever, and each try costs a scheduling simulation.
const hopelessLaunches = 5000

// trial is one scenario on one engine and seed.
type trial struct {
	scenario *spec.Scenario
	engine   engineKind
	seed     int64
	settings []string // of its cell in a sweep
	options  karpenter.Options
	onEvent  func(result.Event)
	timeline bool
	// observer, if set, makes the real controllers' observer for each world.
	observer func(*karpenter.Fleet) karpenter.DecisionObserver
}

func (t *trial) startEngine(ctx context.Context, w *world) autoscaler {
	opts := t.options
	if opts.ProvisionOnly, opts.Horizon = w.instant, t.scenario.Timeout; t.observer != nil {
		opts.Observer = t.observer(w.fleet)
	}
	return t.engine.start(ctx, w.fleet, opts)
}

func (t *trial) run(ctx context.Context) (*result.Run, error) {
	start, err := t.settle(ctx)
	if err != nil {
		return nil, err
	}
	return t.runFrom(ctx, start)
}

func (t *trial) runFrom(ctx context.Context, start layout) (_ *result.Run, err error) {
	defer t.catch(&err)
	s, w := t.scenario, t.newWorld(false)
	defer w.Loop.Close()
	nodes := w.populate(start)
	w.startKubernetes()
	w.failListedNodes(start, nodes)
	scaler := t.startEngine(ctx, w)
	defer scaler.Close()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	w.Loop.RunUntil(-1)

	run := &result.Run{
		APIVersion: result.APIVersion, Engine: t.engine.name, Scenario: s.Name, Seed: t.seed,
		Budgets: budgetsOf(s), Unhealthy: unhealthyOf(s), WhatIf: s.Karpenter.WhatIfs(),
		Assumptions: append([]string{}, s.Assumptions...), Warnings: slices.Concat(s.Warnings, t.startWarnings(w), w.taintLoopWarnings()),
	}
	meter := measure.Attach(w.Cluster, s.Karpenter)
	if t.onEvent != nil {
		measure.Log(w.Cluster, t.onEvent)
	}
	var recorder *measure.Recorder
	if t.timeline {
		recorder = meter.Record()
	}
	if run.Outcome, err = w.runToEnd(ctx, scaler, meter); err != nil {
		return nil, err
	}
	meter.Fill(run)
	w.diagnose(run, meter)
	w.reportDemand(run)
	w.reportAutoscaling(run)
	if recorder != nil {
		run.Timeline = recorder.Timeline()
	}
	run.Warnings = append(append([]string{}, run.Warnings...), endWarnings(w, run, meter)...)
	if run.Outcome != result.Settled {
		w.blameHomeless(run)
	}
	return run, nil
}

func (w *world) runToEnd(ctx context.Context, scaler autoscaler, meter *measure.Meter) (result.Outcome, error) {
	s, loop := w.scenario, w.Loop
	unplayed, stirred := len(s.Events), false
	for i := range s.Events {
		loop.At(s.Events[i].At, func() {
			w.play(&s.Events[i])
			unplayed--
		})
	}
	loop.At(0, func() { stirred = true })
	w.On(func(cluster.Event) { stirred = true })

	refused := 0
	w.On(func(cluster.Event) { refused++ }, cluster.LaunchFailed)
	w.On(func(cluster.Event) { refused = 0 }, cluster.Launched, cluster.Trigger, cluster.InstanceGone)

	nextStuckCheck := time.Duration(0)
	for steps := 0; loop.Step(s.Timeout); steps++ {
		if steps%64 == 0 && ctx.Err() != nil {
			return "", ctx.Err()
		}
		if meter.Claimed() > maxClaims {
			return "", fmt.Errorf("the run passed the limit of %d NodeClaims at %v; shorten its timeout or duration", maxClaims, loop.Now().Round(time.Second))
		}
		// Judge only between instants, when every consequence of a change has been drawn.
		if s.RunToEnd || unplayed > 0 || loop.Next() == loop.Now() {
			continue
		}
		if stirred && meter.Outdated() == 0 && w.atRest() {
			return result.Settled, nil
		}
		if stirred = false; refused >= hopelessLaunches {
			w.warnings = append(w.warnings, fmt.Sprintf("The run was ended as stuck after %d launches in a row had failed. Give it a duration to go on regardless.", hopelessLaunches))
			return result.Stuck, nil
		}
		if loop.Now() >= nextStuckCheck || loop.Next() == engine.Never {
			nextStuckCheck = loop.Now() + time.Minute
			if loop.NextWork() == engine.Never && scaler.Exhausted() {
				return result.Stuck, nil
			}
		}
	}
	loop.RunUntil(s.Timeout)
	if s.RunToEnd {
		return result.Duration, ctx.Err()
	}
	return result.Timeout, ctx.Err()
}

func budgetsOf(s *spec.Scenario) map[string][]result.Budget {
	byPool := map[string][]result.Budget{}
	for _, pool := range s.Objects.NodePools {
		byPool[pool.Name] = asResult(s.Karpenter.Budgets(pool.Spec.Disruption.Budgets))
	}
	return byPool
}

// asResult writes budgets in the form that the CRD accepts, which their own JSON is not.
func asResult(budgets []karpv1.Budget) []result.Budget {
	written := []result.Budget{}
	for _, b := range budgets {
		budget := result.Budget{Nodes: b.Nodes}
		for _, reason := range b.Reasons {
			budget.Reasons = append(budget.Reasons, string(reason))
		}
		if b.Schedule != nil {
			budget.Schedule, budget.Duration = *b.Schedule, hoursAndMinutes(b.Duration.Duration)
		}
		written = append(written, budget)
	}
	return written
}

// hoursAndMinutes writes a duration in the form that a NodePool's budget takes.
func hoursAndMinutes(d time.Duration) string {
	hours, minutes := d/time.Hour, d%time.Hour/time.Minute
	switch {
	case hours == 0:
		return fmt.Sprintf("%dm", minutes)
	case minutes == 0:
		return fmt.Sprintf("%dh", hours)
	}
	return fmt.Sprintf("%dh%dm", hours, minutes)
}

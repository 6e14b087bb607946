// Package sim runs scenarios: once with Run, over seeds with Repeat, and over a
// grid of settings with Sweep. Package scenarios reads them and package report
// renders the results.
package sim

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/driftsim/driftsim/models/karpenter/upstream"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// KarpenterVersion is the release of Karpenter that is simulated.
const KarpenterVersion = upstream.Version

// Options adjust one run. The zero value runs the scenario as written.
type Options struct {
	Engine   string             // one of Engines; "" for the default
	Seed     *int64             // nil for the scenario's
	OnEvent  func(result.Event) // called with each line of the event log
	Timeline bool               // fill the result's Timeline
}

// Run simulates a scenario on one seed. A rollout that never finishes is a
// result, not an error. An error is the context's, a *Fault, or else bad input.
func Run(ctx context.Context, scenario *scenarios.Scenario, opts Options) (*result.Run, error) {
	engine, err := findEngine(opts.Engine, scenario.Spec())
	if err != nil {
		return nil, err
	}
	t := trial{scenario: scenario.Spec(), engine: engine, seed: firstSeed(scenario, opts.Seed), onEvent: opts.OnEvent, timeline: opts.Timeline}
	run, err := t.run(ctx)
	if err == nil {
		run.Checks = check(t.scenario.Expect, summarise([]result.Run{*run}))
	}
	return run, err
}

// Validate reports the bad input that only building the scenario's starting
// nodes and the cells of its sweep reveals.
func Validate(scenario *scenarios.Scenario) (err error) {
	t := trial{scenario: scenario.Spec(), engine: fastKarpenter, seed: scenario.Spec().Seed}
	defer t.catch(&err)
	if _, err := t.newWorld(false).placeListedNodes(); err != nil {
		return err
	}
	if axes := writtenAxes(scenario, SweepOptions{}); len(axes) > 0 {
		_, err = expand(scenario, axes)
	}
	return err
}

func firstSeed(scenario *scenarios.Scenario, override *int64) int64 {
	if override != nil {
		return *override
	}
	return scenario.Spec().Seed
}

// Fault is an error of driftsim's own, such as a broken invariant, with what it takes to replay it.
type Fault struct {
	Engine   string
	Seed     int64
	Settings []string // of the sweep's cell, as Scenario.With takes them
	Cause    string
	Stack    string
}

func (f *Fault) Error() string {
	return fmt.Sprintf("internal fault on engine %s, seed %d: %s", f.Engine, f.Seed, f.Cause)
}

// catch, when deferred, turns a panic into a Fault.
func (t *trial) catch(err *error) {
	if r := recover(); r != nil {
		cause, stack, _ := strings.Cut(fmt.Sprint(r), "\n")
		*err = &Fault{Engine: t.engine.name, Seed: t.seed, Settings: t.settings, Cause: cause, Stack: stack + string(debug.Stack())}
	}
}

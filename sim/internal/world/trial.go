package world

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/result"
)

// maxClaims ends a run in which Karpenter asks for nodes without end, before it fills the memory.
const maxClaims = 200_000

// maxFailedLaunches is how many launches may fail in a row, with no event left, before a run counts as stuck.
// Karpenter would try for ever, and each try costs a scheduling simulation.
const maxFailedLaunches = 5000

// Trial is one scenario on one engine and seed. Its methods return a panic as a *result.InternalError.
type Trial struct {
	Scenario *spec.Scenario
	Engine   Engine
	Seed     int64
	Settings []string // of its cell in a sweep, for an error to name
	Options  karpenter.Options
	// Observer, if set, makes the real controllers' observer for each world.
	Observer func(*karpenter.Fleet) karpenter.DecisionObserver
}

// Catch, when deferred, turns a panic into an error.
func (t *Trial) Catch(err *error) {
	if r := recover(); r != nil {
		cause, stack, _ := strings.Cut(fmt.Sprint(r), "\n")
		*err = &result.InternalError{
			Engine: t.Engine.Name, Seed: t.Seed, Settings: t.Settings, Cause: cause, Stack: stack + string(debug.Stack()),
		}
	}
}

func (t *Trial) startEngine(ctx context.Context, w *World) {
	opts := t.Options
	opts.ProvisionOnly, opts.Horizon = w.instant, t.Scenario.Timeout
	if t.Observer != nil {
		opts.Observer = t.Observer(w.Fleet)
	}
	if !w.Fleet.Absent {
		w.karpenter = t.Engine.Start(ctx, w.Fleet, opts)
	}
}

// Begin calls use with the world just before 0s, all its controllers running, and then closes it.
func (t *Trial) Begin(ctx context.Context, start StartingCluster, use func(*World) error) (err error) {
	defer t.Catch(&err)
	w := t.newWorld(false)
	defer w.close()
	nodes := w.populate(start)
	w.startKubernetes()
	w.failListedNodes(start, nodes)
	t.startEngine(ctx, w)
	if err := ctx.Err(); err != nil {
		return err
	}
	w.Loop.RunUntil(-1)
	return use(w)
}

// Inspect is Begin for a world that will not be run: Karpenter does not start, and no node fails.
func (t *Trial) Inspect(start StartingCluster, read func(*World)) (err error) {
	defer t.Catch(&err)
	w := t.newWorld(false)
	defer w.close()
	w.populate(start)
	w.startKubernetes()
	w.Loop.RunUntil(-1)
	read(w)
	return nil
}

// NodeCounts are kept by whoever measures a run.
type NodeCounts interface {
	Claimed() int  // nodes asked for so far
	Outdated() int // nodes that are outdated now
}

// RunToEnd plays the scenario's events, and goes on until the world is at rest, stuck or out of time.
func (w *World) RunToEnd(ctx context.Context, nodes NodeCounts) (result.Outcome, error) {
	s, loop := w.Scenario, w.Loop
	unplayed, changed := len(s.Events), false
	for i := range s.Events {
		loop.At(s.Events[i].At, func() {
			w.play(&s.Events[i])
			unplayed--
		})
	}
	loop.At(0, func() { changed = true })
	w.On(func(cluster.Event) { changed = true })

	refused := 0
	w.On(func(cluster.Event) { refused++ }, cluster.LaunchFailed)
	w.On(func(cluster.Event) { refused = 0 }, cluster.Launched, cluster.Trigger, cluster.InstanceGone)

	end, nextStuckCheck := w.lastMoment(), time.Duration(0)
	// A step may skip polls up to its limit, and must not skip the one after which the next check is due.
	limit := func() time.Duration {
		if s.RunToEnd || unplayed > 0 {
			return end
		}
		return min(max(nextStuckCheck, loop.Next()), end)
	}
	for steps := 0; loop.Step(limit()); steps++ {
		if steps%64 == 0 && ctx.Err() != nil {
			return "", ctx.Err()
		}
		if nodes.Claimed() > maxClaims {
			return "", fmt.Errorf("the run passed the limit of %d NodeClaims at %v; shorten its timeout or duration",
				maxClaims, loop.Now().Round(time.Second))
		}
		// Judge only between instants, when every consequence of a change has been drawn.
		if s.RunToEnd || unplayed > 0 || loop.Next() == loop.Now() {
			continue
		}
		if changed && nodes.Outdated() == 0 && w.atRest() {
			return result.Settled, nil
		}
		changed = false
		if refused >= maxFailedLaunches {
			w.warn("The run was ended as stuck after %d launches in a row had failed. "+
				"Give it a duration to go on regardless.", maxFailedLaunches)
			return result.Stuck, nil
		}
		if loop.Now() >= nextStuckCheck || loop.Next() == engine.Never {
			nextStuckCheck = loop.Now() + time.Minute
			if loop.NextWork() == engine.Never && w.karpenter.Exhausted() {
				return result.Stuck, nil
			}
		}
	}
	loop.RunUntil(end)
	if s.RunToEnd {
		return result.Duration, ctx.Err()
	}
	return result.Timeout, ctx.Err()
}

// lastMoment is just short of the timeout, unless the scenario asks for something then. The default timeout equals
// the default expireAfter, and nodes that expire as the run ends would be blamed for a wait that they had no part in.
func (w *World) lastMoment() time.Duration {
	s := w.Scenario
	asked := s.DemandUntil == s.Timeout || len(s.Events) > 0 && s.Events[len(s.Events)-1].At == s.Timeout
	if s.RunToEnd || asked {
		return s.Timeout
	}
	return s.Timeout - 1
}

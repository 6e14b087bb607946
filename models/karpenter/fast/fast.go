package fast

import (
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
)

// Engine is a running Karpenter.
type Engine struct {
	karpenter.Options
	fleet   *karpenter.Fleet
	c       *cluster.Cluster
	loop    *engine.Loop
	planner *plan.Planner
	idle    *karpenter.IdleTracker
	state   clusterState

	claims     []*claim // by node ID
	unlaunched int
	draining   []*claim
	expiries   engine.Bucket

	provisioner
	disrupter
	evictions      map[*cluster.Pod]*evictionRetry
	parked         []*evictionRetry
	evictionsBegun int
}

// Start brings Karpenter up on the fleet's cluster as it stands, as if it had been running all along.
func Start(fleet *karpenter.Fleet, opts karpenter.Options) *Engine {
	c := fleet.Cluster
	e := &Engine{
		Options: opts, fleet: fleet, c: c, loop: c.Loop, planner: plan.New(fleet, opts.EveryPoll),
		// Every deadline here has a timer of its own.
		idle: karpenter.NewIdleTracker(fleet, opts, func(time.Duration) time.Duration { return engine.Never }),
		// The expiry controller has one worker, which rests a second after each node.
		expiries:  engine.Bucket{Every: time.Second, Burst: 1},
		evictions: map[*cluster.Pod]*evictionRetry{},
	}
	c.On(func(ev cluster.Event) {
		// Karpenter reads none of the three events that are left out.
		if ev.Type != cluster.PoolBlocked && ev.Type != cluster.DrainBlocked && ev.Type != cluster.PodRestarting {
			e.idle.Changed()
		}
	})
	fleet.OnChange(e.idle.Changed)
	e.startLifecycle()
	e.startClusterState()
	e.startConditions()
	e.startTermination()
	e.startRemovals()
	e.startProvisioner()
	e.startStaticPools()
	if !opts.ProvisionOnly {
		e.startDisrupter()
	}
	return e
}

// Exhausted reports whether Karpenter will do nothing more unless the world changes.
func (e *Engine) Exhausted() bool { return e.idle.Exhausted() }

// Close has nothing to release: the engine lives on its loop alone.
func (e *Engine) Close() {}

func (e *Engine) soon(t *engine.Timer) { t.SetBy(e.loop.Now() + e.c.APIDelay) }

// whenWorkerLooks is when a queue's worker takes up what is ready at time t.
func (e *Engine) whenWorkerLooks(queue string, t time.Duration) time.Duration {
	if !e.fleet.Behavior.QueuesSleepWhenIdle {
		return t
	}
	return engine.NextTick(t, e.c.Seed.For("queue", queue).Phase(time.Second), time.Second)
}

package kubelet

import (
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// leastGrace is what a container gets after SIGTERM even if preStop used up the grace period.
const leastGrace = 2 * time.Second

// exitNoticed is how often the kubelet looks at its containers, and so about how long a finished pod keeps its room.
const exitNoticed = time.Second

// exit is when a pod's application ends, and how. A Job's that finishes its work has the code 0.
type exit struct {
	at   time.Duration
	code int32
}

// stop follows a pod that has begun to terminate until it is gone.
func (k *kubelets) stop(p *cluster.Pod) {
	if p.Node == nil {
		return
	}
	goneAt := k.c.Now()
	if p.Succeeded {
		goneAt += exitNoticed
	} else if p.Running && !k.exited[p] && p.Unhealthy != cluster.CrashLoopBackOff {
		k.exits[p] = k.exitOf(p)
		// Sidecars run their hooks from the start, and get SIGTERM only after the application has exited.
		goneAt = max(k.exits[p].at, goneAt+min(p.Workload.Timing.SidecarPreStop, p.Grace))
	}
	delete(k.exited, p)
	k.dropDeadline(p)
	p.Work.Cancel()
	p.Timer.Cancel()
	p.Timer = k.c.Loop.At(goneAt, func() { k.remove(p) })
	// With no grace period, the API server does not wait for the kubelet.
	delete(k.held, p)
	if p.Node.Stalled() && p.Grace > 0 {
		k.hold(p)
	}
}

func (k *kubelets) exitOf(p *cluster.Pod) exit {
	draws := stream(p, stopDraws)
	takes, code := stopTime(&p.Workload.Timing, p.Grace, &draws)
	at := k.c.Now() + takes
	// A Job's pod works on until it exits.
	if done := p.Work.Due(); done <= at && done < deadlineOf(p) {
		return exit{at: done}
	}
	return exit{at, code}
}

// stopTime is how long an application takes to stop, preStop included, and the code that it exits with.
func stopTime(timing *cluster.Timing, grace time.Duration, draws *engine.Stream) (takes time.Duration, code int32) {
	hook := min(timing.PreStop, grace)
	needs, allowed := timing.Shutdown.Draw(draws), max(grace-hook, leastGrace)
	code = cluster.ExitOnSIGTERM
	if needs > allowed {
		code = cluster.ExitOnSIGKILL
	}
	if grace == 0 {
		return 0, code
	}
	return hook + min(needs, allowed), code
}

func (k *kubelets) shortenGrace(p *cluster.Pod) {
	killAt := max(p.DeleteBy, k.c.Now()+leastGrace)
	switch h := k.held[p]; {
	case p.Grace == 0:
		delete(k.held, p)
		p.Timer.Set(k.c.Now())
	case h != nil:
		h.left = min(h.left, max(p.Grace, leastGrace))
	default:
		p.Timer.SetBy(killAt)
	}
	if e, runs := k.exits[p]; runs && e.at > killAt {
		k.exits[p] = exit{killAt, cluster.ExitOnSIGKILL}
	}
}

// remove reports how a pod's application ended, unless the kubelet has stalled.
func (k *kubelets) remove(p *cluster.Pod) {
	e, ran := k.exits[p]
	if !ran || p.Node.Stalled() {
		k.c.RemovePod(p)
		return
	}
	p.ExitCode = e.code
	if e.code == 0 {
		k.c.SucceedInGrace(p)
	} else {
		k.c.RemovePod(p)
	}
}

package kubelet

import (
	"cmp"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// leastGrace is what a container gets after SIGTERM even if preStop used up the grace period.
const leastGrace = 2 * time.Second

// exitNoticed is how often the kubelet looks at its containers, and so about how long a finished pod keeps its room.
const exitNoticed = time.Second

// CrashLoopBackOff: no wait after the first kill, then doubling.
const (
	firstBackOff   = 10 * time.Second
	longestBackOff = 5 * time.Minute
	backOffMemory  = 10 * time.Minute // a container that runs this long starts afresh
)

// kubelets is the kubelet of every node.
type kubelets struct {
	c *cluster.Cluster
	// instant makes pods Ready and warm as soon as they are bound.
	instant bool
	// killers and readiness are by workload ID.
	killers   cluster.Memo[*Killer]
	readiness cluster.Memo[*readiness]
	// exited are the pods whose killed container waits for its restart.
	exited map[*cluster.Pod]bool
	// held are the pods of stalled nodes.
	held map[*cluster.Pod]*hold
	// attaching are the pods whose volumes a pod on another node still has.
	attaching map[*cluster.Pod]*start
}

// Start runs the pods that are still starting and those that are bound from now on, and stops any pod.
func Start(c *cluster.Cluster, instant bool) {
	k := &kubelets{c: c, instant: instant, exited: map[*cluster.Pod]bool{}, held: map[*cluster.Pod]*hold{}}
	k.attaching = map[*cluster.Pod]*start{}
	c.On(func(e cluster.Event) { k.run(e.Pod) }, cluster.PodBound)
	c.On(func(e cluster.Event) { k.stop(e.Pod) }, cluster.PodEvicted, cluster.PodDeleted)
	c.On(func(e cluster.Event) { k.shortenGrace(e.Pod) }, cluster.PodGraceCut)
	c.On(func(e cluster.Event) {
		e.Pod.Timer.Cancel()
		delete(k.held, e.Pod)
		k.passVolumes(e.Pod)
	}, cluster.PodGone)
	c.On(func(e cluster.Event) {
		if len(e.Node.Pods) > 0 && (e.Type == cluster.FailureChanged || e.Node.Down()) {
			c.Loop.After(0, func() { k.follow(e.Node) })
		}
	}, cluster.FailureChanged, cluster.InstanceTerminating, cluster.InstanceGone, cluster.Drained)
	for _, n := range c.Joined {
		for _, p := range n.Pods {
			if !p.Ready && p.Unhealthy == "" {
				k.run(p)
			}
		}
	}
}

// stream gives a pod the same draws in every cell of a sweep.
func stream(p *cluster.Pod, step int) engine.Stream { return engine.Seed(p.UID).Stream(step) }

// start is a bound pod's way to Ready and warm.
type start struct {
	*kubelets
	p       *cluster.Pod
	next    func(*start)
	draws   engine.Stream
	pull    time.Duration
	warmup  time.Duration
	backOff time.Duration // after the next kill
}

func (k *kubelets) run(p *cluster.Pod) {
	s := &start{kubelets: k, p: p, draws: stream(p, 0)}
	p.Timer = k.c.Loop.NewTimer(func() {
		if !p.Node.Reached(cluster.InstanceTerminating) {
			s.next(s)
		}
	})
	s.pull = s.draw(p.Workload.Timing.ImagePull)
	s.warmup = s.draw(p.Workload.Timing.Warmup)
	s.awaitVolumes()
	if p.Node.Stalled() {
		k.hold(p)
	}
}

func (s *start) draw(d engine.Dist) time.Duration {
	if s.instant {
		return 0
	}
	return d.Draw(&s.draws)
}

func (s *start) after(d time.Duration, next func(*start)) {
	s.next = next
	s.p.Timer.Set(s.c.Now() + d)
}

func (s *start) startContainers() {
	w := s.p.Workload
	delete(s.exited, s.p)
	if !s.p.Running && s.p.Unhealthy.Runs() {
		s.c.StartContainers(s.p)
	}
	if s.p.Unhealthy != "" {
		return
	}
	if s.instant {
		s.after(0, (*start).turnReady)
		return
	}
	startup, ticks := s.draw(w.Timing.Startup), phase(s.draws.Float64())
	ready := s.readinessOf(w).after(startup, ticks)
	if killer := s.killer(w); killer != nil && startup > killer.killsAt(ticks) {
		s.awaitKill(killer.killsAt(ticks), ready)
		return
	}
	ready += s.draw(w.Timing.Gates)
	if ready >= startup {
		s.after(ready, (*start).turnReady)
		return
	}
	s.turnReadyEarly(ready, startup, (*start).answer)
}

// awaitKill follows a start that a probe will end. If no probe holds it back, the pod is Ready meanwhile.
func (s *start) awaitKill(kill, ready time.Duration) {
	if ready < kill {
		ready += s.draw(s.p.Workload.Timing.Gates)
	}
	if ready >= kill {
		s.after(kill, (*start).kill)
		return
	}
	s.turnReadyEarly(ready, kill, (*start).kill)
}

// turnReadyEarly has the pod turn Ready while its application is still starting, which it is until end.
func (s *start) turnReadyEarly(ready, end time.Duration, next func(*start)) {
	s.after(ready, func(s *start) {
		s.c.MarkReadyEarly(s.p)
		s.after(end-ready, next)
	})
}

func (k *kubelets) readinessOf(w *cluster.Workload) *readiness {
	if r, known := k.readiness.Get(w.ID); known {
		return r
	}
	return k.readiness.Put(w.ID, readinessOf(&w.Admitted.Spec))
}

func (k *kubelets) killer(w *cluster.Workload) *Killer {
	if killer, known := k.killers.Get(w.ID); known {
		return killer
	}
	return k.killers.Put(w.ID, KillerOf(&w.Template.Spec))
}

func (s *start) kill() {
	w := s.p.Workload
	s.c.KillContainers(s.p)
	grace := w.Grace
	if own := s.killer(w).probe.TerminationGracePeriodSeconds; own != nil {
		grace = time.Duration(*own) * time.Second
	}
	s.after(stopTime(&w.Timing, grace, &s.draws), (*start).exit)
}

func (s *start) exit() {
	s.exited[s.p] = true
	w := s.p.Workload
	killer, wait := s.killer(w), s.backOff
	if killer.From >= backOffMemory {
		wait = 0
	}
	// A pod that can never start is left in its back-off once that has stopped
	// growing, so that the run can be seen to be stuck.
	if quickest := w.Timing.Startup.Quantile(1e-9); s.backOff == longestBackOff && quickest >= killer.To {
		return
	}
	s.backOff = min(cmp.Or(2*s.backOff, firstBackOff), longestBackOff)
	s.after(wait, (*start).startContainers)
}

func (s *start) turnReady() {
	s.c.MarkReady(s.p, s.c.Now())
	s.answer()
}

// answer begins the warm-up of a Ready pod whose application has started.
func (s *start) answer() {
	if s.p.Starting {
		s.c.MarkStarted(s.p)
	}
	if s.warmup == 0 {
		s.turnWarm()
	} else {
		s.after(s.warmup, (*start).turnWarm)
	}
}

func (s *start) turnWarm() { s.c.MarkWarm(s.p) }

func (k *kubelets) stop(p *cluster.Pod) {
	if p.Node == nil {
		return
	}
	var takes time.Duration
	if draws := stream(p, 1); p.Succeeded {
		takes = exitNoticed
	} else if p.Running && !k.exited[p] && p.Unhealthy != cluster.CrashLoopBackOff {
		takes = stopTime(&p.Workload.Timing, p.Grace, &draws)
	}
	delete(k.exited, p)
	p.Timer.Cancel()
	p.Timer = k.c.Loop.After(takes, func() { k.c.RemovePod(p) })
	// With no grace period, the API server does not wait for the kubelet.
	delete(k.held, p)
	if p.Node.Stalled() && p.Grace > 0 {
		k.hold(p)
	}
}

func (k *kubelets) shortenGrace(p *cluster.Pod) {
	switch h := k.held[p]; {
	case p.Grace == 0:
		delete(k.held, p)
		p.Timer.Set(k.c.Now())
	case h != nil:
		h.left = min(h.left, max(p.Grace, leastGrace))
	default:
		p.Timer.SetBy(max(p.DeleteBy, k.c.Now()+leastGrace))
	}
}

func stopTime(timing *cluster.Timing, grace time.Duration, draws *engine.Stream) time.Duration {
	if grace == 0 {
		return 0
	}
	hook := min(timing.PreStop, grace)
	return hook + min(timing.Shutdown.Draw(draws), max(grace-hook, leastGrace))
}

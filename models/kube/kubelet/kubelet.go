package kubelet

import (
	"cmp"
	"time"
	"unique"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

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
	// killers, readiness and images are by workload ID.
	killers   cluster.Memo[*Killer]
	readiness cluster.Memo[*readiness]
	images    cluster.Memo[[]unique.Handle[string]]
	caches    map[*cluster.Node][]pulledImage
	// deadlines run out with the activeDeadlineSeconds of the pods that have them.
	deadlines map[*cluster.Pod]*engine.Timer
	// exits are those of the terminating pods whose application was running.
	exits map[*cluster.Pod]exit
	// exited are the pods whose killed container waits for its restart.
	exited map[*cluster.Pod]bool
	// held are the pods of stalled nodes.
	held map[*cluster.Pod]*hold
	// attaching are the pods whose volumes a pod on another node still has, or that wait for an address.
	attaching map[*cluster.Pod]*start
}

// Start runs the pods that are still starting and those that are bound from now on, and stops any pod.
func Start(c *cluster.Cluster, instant bool) {
	k := &kubelets{
		c: c, instant: instant, caches: map[*cluster.Node][]pulledImage{}, deadlines: map[*cluster.Pod]*engine.Timer{},
		exits: map[*cluster.Pod]exit{}, exited: map[*cluster.Pod]bool{}, held: map[*cluster.Pod]*hold{},
		attaching: map[*cluster.Pod]*start{},
	}
	c.On(func(e cluster.Event) { delete(k.caches, e.Node) }, cluster.ClaimGone)
	c.On(func(e cluster.Event) { k.run(e.Pod) }, cluster.PodBound)
	c.On(func(e cluster.Event) { k.stop(e.Pod) }, cluster.PodEvicted, cluster.PodDeleted)
	c.On(func(e cluster.Event) { k.shortenGrace(e.Pod) }, cluster.PodGraceCut)
	c.On(func(e cluster.Event) {
		e.Pod.Timer.Cancel()
		delete(k.held, e.Pod)
		delete(k.exits, e.Pod)
		k.passOn(e.Pod)
	}, cluster.PodGone)
	c.On(func(e cluster.Event) {
		if len(e.Node.Pods) > 0 && (e.Type == cluster.FailureChanged || e.Node.Down()) {
			c.Loop.After(0, func() { k.follow(e.Node) })
		}
	}, cluster.FailureChanged, cluster.InstanceTerminating, cluster.InstanceGone, cluster.Drained)
	for _, n := range c.Joined {
		for _, p := range n.Pods {
			k.adopt(p)
		}
	}
}

// adopt takes over a pod of the starting cluster, whose node has its images.
func (k *kubelets) adopt(p *cluster.Pod) {
	if !k.instant && p.Unhealthy != cluster.ImagePullBackOff {
		k.fetch(p.Node, p.Workload, k.c.Now())
	}
	if !p.Ready && p.Unhealthy == "" {
		k.run(p)
	} else {
		k.watchDeadline(p)
	}
}

// The streams of a pod's draws.
const (
	startDraws = iota
	stopDraws
	firstPullDraws
	sidecarDraws
)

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
	// sidecarsReady is when the sidecars are, which a restart of the application leaves as they are.
	sidecarsReady time.Duration
}

func (k *kubelets) run(p *cluster.Pod) {
	s := &start{kubelets: k, p: p, draws: stream(p, startDraws)}
	p.Timer = k.c.Loop.NewTimer(func() {
		if !p.Node.Reached(cluster.InstanceTerminating) {
			s.next(s)
		}
	})
	s.pull = s.draw(p.Workload.Timing.ImagePull)
	s.warmup = s.draw(p.Workload.Timing.Warmup)
	s.awaitVolumes()
	k.watchDeadline(p)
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

// initialize is how long the pod takes from having its volumes, at the given time, until its containers start.
func (s *start) initialize(at time.Duration) time.Duration {
	if s.instant {
		return 0
	}
	p, w := s.p, s.p.Workload
	pulls, ticks := stream(p, firstPullDraws), stream(p, sidecarDraws)
	takes := s.pull
	if p.Unhealthy != cluster.ImagePullBackOff {
		takes += max(s.fetch(p.Node, w, at+w.Timing.FirstPull.Draw(&pulls))-at, 0)
	}
	started, ready := startSidecars(&w.Admitted.Spec, phase(ticks.Float64()))
	s.sidecarsReady = at + takes + ready
	return takes + started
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
	ready := max(s.readinessOf(w).after(startup, ticks), s.sidecarsReady-s.c.Now())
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
	takes, _ := stopTime(&w.Timing, grace, &s.draws)
	s.after(takes, (*start).exit)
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

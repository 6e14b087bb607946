// Package kubelet takes bound pods through their life: image pull, start-up,
// probes, warm-up, and the stop sequence.
//
// Every pod pays its whole image pull, although a real node caches images and
// concurrent pulls share its bandwidth. Containers never crash and probes never
// kill them.
//
// It is not part of driftsim's public API.
package kubelet

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

const (
	defaultProbePeriodSeconds = 10
	// leastGrace is what a container gets after SIGTERM even if preStop used up the grace period.
	leastGrace = 2 * time.Second
)

// kubelets is the kubelet of every node.
type kubelets struct {
	c *cluster.Cluster
	// instant makes pods Ready and warm as soon as they are bound.
	instant bool
}

// Start runs the pods that are bound from now on, and stops any pod.
func Start(c *cluster.Cluster, instant bool) {
	k := &kubelets{c, instant}
	c.On(func(e cluster.Event) { k.run(e.Pod) }, cluster.PodBound)
	c.On(func(e cluster.Event) { k.stop(e.Pod) }, cluster.PodEvicted, cluster.PodDeleted)
	c.On(func(e cluster.Event) { e.Pod.Timer.SetBy(max(e.Pod.DeleteBy, c.Now()+leastGrace)) }, cluster.PodGraceCut)
	c.On(func(e cluster.Event) { e.Pod.Timer.Cancel() }, cluster.PodGone)
	c.On(func(e cluster.Event) { c.Loop.After(0, func() { k.powerOff(e.Node) }) }, cluster.InstanceTerminating)
}

// stream gives a pod the same draws in every cell of a sweep.
func stream(p *cluster.Pod, step int) engine.Stream { return engine.Seed(p.UID).Stream(step) }

func (k *kubelets) run(p *cluster.Pod) {
	var pull, ready, warm time.Duration
	if !k.instant {
		timing, draws := &p.Workload.Timing, stream(p, 0)
		pull, warm = timing.ImagePull.Draw(&draws), timing.Warmup.Draw(&draws)
		ready = readyAfter(p.Workload, timing.Startup.Draw(&draws), &draws)
	}
	c := k.c
	p.Timer = c.Loop.NewTimer(func() {
		switch {
		case p.Node.Reached(cluster.InstanceTerminating):
		case !p.Running:
			c.StartContainers(p)
			p.Timer.Set(c.Now() + ready)
		case warm == 0:
			c.MarkReady(p, c.Now())
			c.MarkWarm(p)
		case !p.Ready:
			c.MarkReady(p, c.Now())
			p.Timer.Set(c.Now() + warm)
		default:
			c.MarkWarm(p)
		}
	})
	p.Timer.Set(c.Now() + pull)
}

// readyAfter is the time from the containers' start until the pod is Ready,
// when the application answers after startup. A pod without probes is taken
// to be Ready at that moment; a real one would be Ready at once, and failing.
func readyAfter(w *cluster.Workload, startup time.Duration, draws *engine.Stream) (ready time.Duration) {
	probed := false
	for _, c := range w.Containers() {
		passed := time.Duration(0)
		if probe := c.StartupProbe; probe != nil {
			passed = engine.NextTick(max(startup, delay(probe)), draws.Within(period(probe)), period(probe))
		}
		if probe := c.ReadinessProbe; probe != nil {
			// The kubelet probes readiness as soon as it sees the container
			// started, and its ticker restarts from there.
			passed = engine.NextTick(max(passed, startup, delay(probe)), passed, period(probe))
			passed += time.Duration(max(probe.SuccessThreshold, 1)-1) * period(probe)
		}
		probed = probed || c.StartupProbe != nil || c.ReadinessProbe != nil
		ready = max(ready, passed)
	}
	if !probed {
		return startup
	}
	return ready
}

func delay(p *corev1.Probe) time.Duration { return time.Duration(p.InitialDelaySeconds) * time.Second }

func period(p *corev1.Probe) time.Duration {
	return time.Duration(cmp.Or(p.PeriodSeconds, defaultProbePeriodSeconds)) * time.Second
}

func (k *kubelets) stop(p *cluster.Pod) {
	if p.Node == nil {
		return
	}
	var takes time.Duration
	if p.Running && p.Grace > 0 {
		timing, draws := &p.Workload.Timing, stream(p, 1)
		hook := min(timing.PreStop, p.Grace)
		takes = hook + min(timing.Shutdown.Draw(&draws), max(p.Grace-hook, leastGrace))
	}
	p.Timer.Cancel()
	p.Timer = k.c.Loop.After(takes, func() { k.c.RemovePod(p) })
}

// powerOff ends the service of pods that tolerate the drain and so were left on the node.
func (k *kubelets) powerOff(n *cluster.Node) {
	for _, p := range n.Pods {
		k.c.MarkNotReady(p)
	}
}

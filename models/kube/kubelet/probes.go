package kubelet

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
)

const (
	defaultProbePeriodSeconds = 10
	defaultFailureThreshold   = 3
)

// Killer is the probe that ends a start which takes too long.
type Killer struct {
	Container string
	Name      string // "startup" or "liveness"
	// It kills between these times from the container's start, by the phase of its ticker.
	From, To time.Duration

	probe *corev1.Probe
}

// KillerOf returns the probe, or nil if the application may take as long as it
// likes. A start-up time is the pod's, so the slow application is taken to be
// the container that asks for the most memory. The probe is refused at once
// rather than left to hang, so timeoutSeconds adds nothing.
func KillerOf(pod *corev1.PodSpec) *Killer {
	memory := func(c corev1.Container) int64 {
		return cmp.Or(c.Resources.Requests.Memory().Value(), c.Resources.Limits.Memory().Value())
	}
	if len(pod.Containers) == 0 {
		return nil
	}
	app := slices.MaxFunc(pod.Containers, func(a, b corev1.Container) int { return cmp.Compare(memory(a), memory(b)) })
	// Liveness waits for the startup probe, and by then the application answers.
	k := &Killer{Container: app.Name, Name: "startup", probe: app.StartupProbe}
	if k.probe == nil {
		k.Name, k.probe = "liveness", app.LivenessProbe
	}
	if k.probe == nil {
		return nil
	}
	k.To = delay(k.probe) + time.Duration(cmp.Or(k.probe.FailureThreshold, defaultFailureThreshold))*period(k.probe)
	k.From = k.To - period(k.probe)
	return k
}

// phase places a probe's ticker, which is not aligned to the container's start.
// It is the same for all of one start's probes, as a share of their periods.
type phase float64

func (f phase) of(p *corev1.Probe) time.Duration {
	return time.Duration(float64(f) * float64(period(p)))
}

// killsAt is the time of the last failure that the probe allows.
func (k *Killer) killsAt(f phase) time.Duration {
	return engine.NextTick(k.From, f.of(k.probe), period(k.probe))
}

// readyAfter is the time from the containers' start until they are ready,
// when the application answers after startup. A pod without probes is taken
// to be ready at that moment; a real one would be at once, and failing.
func readyAfter(containers []*corev1.Container, startup time.Duration, f phase) (ready time.Duration) {
	if !slices.ContainsFunc(containers, holdsReadiness) {
		return startup
	}
	for _, c := range containers {
		passed := time.Duration(0)
		if probe := c.StartupProbe; probe != nil {
			passed = engine.NextTick(max(startup, delay(probe)), f.of(probe), period(probe))
		}
		if probe := c.ReadinessProbe; probe != nil {
			// The kubelet probes readiness as soon as it sees the container
			// started, and its ticker restarts from there.
			passed = engine.NextTick(max(passed, startup, delay(probe)), passed, period(probe))
			passed += time.Duration(max(probe.SuccessThreshold, 1)-1) * period(probe)
		}
		ready = max(ready, passed)
	}
	return ready
}

func holdsReadiness(c *corev1.Container) bool {
	return c.StartupProbe != nil || c.ReadinessProbe != nil
}

// Probed reports whether any probe keeps a starting pod from being Ready.
func Probed(pod *corev1.PodSpec) bool { return slices.ContainsFunc(containersOf(pod), holdsReadiness) }

// Floor is the soonest that a pod's probes let it be Ready, from its containers' start.
func Floor(pod *corev1.PodSpec) time.Duration { return readyAfter(containersOf(pod), 0, 0) }

func containersOf(pod *corev1.PodSpec) (containers []*corev1.Container) {
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		containers = append(containers, &c)
	}
	return containers
}

func delay(p *corev1.Probe) time.Duration { return time.Duration(p.InitialDelaySeconds) * time.Second }

func period(p *corev1.Probe) time.Duration {
	return time.Duration(cmp.Or(p.PeriodSeconds, defaultProbePeriodSeconds)) * time.Second
}

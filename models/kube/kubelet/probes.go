package kubelet

import (
	"cmp"
	"slices"
	"strings"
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

// meshProxies are the containers that Istio and Linkerd add to a pod.
var meshProxies = []string{"istio-proxy", "linkerd-proxy"}

// Application returns the container that a pod's start-up time is taken to be about: the first
// of those that ask for the most memory, a mesh's proxy aside. The others answer as soon as they run.
func Application(pod *corev1.PodSpec) *corev1.Container {
	if len(pod.Containers) == 0 {
		return &corev1.Container{}
	}
	app, most := &pod.Containers[0], int64(-2)
	for i := range pod.Containers {
		c := &pod.Containers[i]
		memory := cmp.Or(c.Resources.Requests.Memory().Value(), c.Resources.Limits.Memory().Value())
		if slices.Contains(meshProxies, c.Name) {
			memory = -1
		}
		if memory > most {
			app, most = c, memory
		}
	}
	return app
}

// KillerOf returns the probe, or nil if the application may take as long as it likes.
// The probe is refused at once rather than left to hang, so timeoutSeconds adds nothing.
func KillerOf(pod *corev1.PodSpec) *Killer {
	app := Application(pod)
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

// readiness is what decides when the containers of one template's pods are ready, sidecars aside.
type readiness struct {
	app    *corev1.Container
	others []*corev1.Container
	// healthChecked says that a readiness gate waits for a load balancer to get an answer from the application.
	healthChecked bool
}

func readinessOf(pod *corev1.PodSpec) *readiness {
	r := &readiness{app: Application(pod), healthChecked: slices.ContainsFunc(pod.ReadinessGates, checksHealth)}
	for i := range pod.Containers {
		if &pod.Containers[i] != r.app {
			r.others = append(r.others, &pod.Containers[i])
		}
	}
	return r
}

// checksHealth reports whether a gate is the AWS Load Balancer Controller's.
func checksHealth(gate corev1.PodReadinessGate) bool {
	return strings.HasPrefix(string(gate.ConditionType), "target-health.")
}

// after is the time from the containers' start until nothing but the delay of its
// gates keeps the pod from being Ready, when the application answers after startup.
func (r *readiness) after(startup time.Duration, f phase) time.Duration {
	ready := probesPass(r.app, startup, f)
	for _, c := range r.others {
		ready = max(ready, probesPass(c, 0, f))
	}
	if r.healthChecked {
		return max(ready, startup)
	}
	return ready
}

// probesPass is when a container that answers after startup is ready. With no probe, it is as soon as it runs.
func probesPass(c *corev1.Container, startup time.Duration, f phase) time.Duration {
	passed := startupPasses(c, startup, f)
	if probe := c.ReadinessProbe; probe != nil {
		// The kubelet probes readiness as soon as it sees the container
		// started, and its ticker restarts from there.
		passed = engine.NextTick(max(passed, startup, delay(probe)), passed, period(probe))
		passed += time.Duration(max(probe.SuccessThreshold, 1)-1) * period(probe)
	}
	return passed
}

// startupPasses is when the kubelet takes such a container to have started.
func startupPasses(c *corev1.Container, startup time.Duration, f phase) time.Duration {
	probe := c.StartupProbe
	if probe == nil {
		return 0
	}
	return engine.NextTick(max(startup, delay(probe)), f.of(probe), period(probe))
}

// Probed reports whether the application has a readiness or startup probe.
func Probed(pod *corev1.PodSpec) bool {
	app := Application(pod)
	return app.StartupProbe != nil || app.ReadinessProbe != nil
}

// ReadyOnceStarted reports whether a probe or a load balancer keeps a pod from being Ready until its application
// answers.
func ReadyOnceStarted(pod *corev1.PodSpec) bool {
	return Probed(pod) || slices.ContainsFunc(pod.ReadinessGates, checksHealth)
}

// Floor is the soonest that a pod's probes let it be Ready, from its containers' start.
func Floor(pod *corev1.PodSpec) time.Duration {
	started, ready := startSidecars(pod, 0)
	return max(readinessOf(pod).after(0, 0), ready-started)
}

func delay(p *corev1.Probe) time.Duration { return time.Duration(p.InitialDelaySeconds) * time.Second }

func period(p *corev1.Probe) time.Duration {
	return time.Duration(cmp.Or(p.PeriodSeconds, defaultProbePeriodSeconds)) * time.Second
}

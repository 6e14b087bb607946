package calibrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// newNode is how soon after its node a pod came if it is taken to have found no image there.
	newNode = 10 * time.Minute
	// longestStart is the most that a start is believed to take. A later Ready is a pod's second.
	longestStart = 30 * time.Minute
)

// start is one pod's way from being bound to Ready.
type start struct {
	pod                           *corev1.Pod
	bound, running, probed, ready moment
	onNewNode                     bool
}

// startOf is not ok for a pod whose status no longer shows its first start.
func startOf(pod *corev1.Pod, node *corev1.Node) (s start, ok bool) {
	s.pod = pod
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if c.RestartCount > 0 {
			return s, false
		}
	}
	for _, c := range pod.Status.ContainerStatuses {
		if c.State.Running == nil {
			return s, false
		}
		if at := stamped(c.State.Running.StartedAt.Time); at.After(s.running.Time) {
			s.running = at
		}
	}
	since := map[corev1.PodConditionType]moment{}
	for _, c := range pod.Status.Conditions {
		if c.Status == corev1.ConditionTrue {
			since[c.Type] = stamped(c.LastTransitionTime.Time)
		}
	}
	s.bound = since[corev1.PodScheduled]
	s.onNewNode = node != nil && s.bound.Sub(node.CreationTimestamp.Time) < newNode
	// A node that turned Ready again may have taken its pods' conditions along.
	nodeReady := readySince(node)
	readyDuringStart := nodeReady.After(s.running.Time) && !nodeReady.After(since[corev1.PodReady].Time)
	if !readyDuringStart || nodeReady.Sub(node.CreationTimestamp.Time) < time.Minute {
		s.probed, s.ready = since[corev1.ContainersReady], since[corev1.PodReady]
	}
	return s, s.running.known()
}

// fitWorkloads takes the scenario's workloads, or with nil all those that a scenario can name.
func fitWorkloads(c *dump.Cluster, nodes map[string]*corev1.Node, targets map[string]bool, notes *notes) []result.FitGroup {
	starts, skipped, foreign := map[string][]start{}, 0, map[string]bool{}
	for _, pod := range c.Pods {
		kind, name := c.OwnerOf(pod)
		if slices.Contains([]string{"", "Node", "Job"}, kind) || len(validation.IsDNS1123Subdomain(pod.Namespace+"."+name)) > 0 {
			continue
		}
		builtIn := slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, kind)
		if !builtIn {
			kind = "Deployment" // as import writes it
		}
		target := kinds.Ref(kind, pod.Namespace, name)
		if !targets[target] && (targets != nil || !builtIn) {
			foreign[target] = true
		} else if s, ok := startOf(pod, nodes[pod.Spec.NodeName]); ok {
			starts[target] = append(starts[target], s)
		} else {
			skipped++
		}
	}
	if skipped > 0 {
		notes.add("Pods that have restarted or are not running are left out: %d.", skipped)
	}
	if len(foreign) > 0 {
		notes.add("Workloads of the dump are left out if the INPUT lacks them or, with no INPUT, "+
			"if they are of another kind than Deployment, StatefulSet and DaemonSet: %d.", len(foreign))
	}
	groups, unprobed := []result.FitGroup{}, 0
	for _, target := range slices.Sorted(maps.Keys(starts)) {
		all := starts[target]
		if fits := slices.Concat(imagePull(all), startup(all), readinessGates(all)); len(fits) > 0 {
			groups = append(groups, result.FitGroup{Key: "target", Name: target, Fits: fits})
		}
		if !kubelet.Probed(&all[0].pod.Spec) {
			unprobed++
		}
	}
	if unprobed > 0 {
		notes.add("Workloads with no readiness or startup probe get no startup, since their pods are Ready at once: %d.", unprobed)
	}
	return groups
}

func imagePull(starts []start) []result.Fit {
	var all, cold []sample
	for _, s := range starts {
		if pull, ok := between(s.bound, s.running); ok {
			pull = pull.less(kubelet.SidecarDelay(&s.pod.Spec).Seconds()) // the simulator adds that again
			all = append(all, pull)
			if s.onNewNode {
				cold = append(cold, pull)
			}
		}
	}
	switch {
	case len(all) == 0:
		return nil
	case len(cold) == 0:
		return []result.Fit{fit("imagePull", all, "none on a new node, so the image may have been cached")}
	case len(cold) < len(all):
		return []result.Fit{fit("imagePull", cold, fmt.Sprintf("%d on older nodes left out", len(all)-len(cold)))}
	}
	return []result.Fit{fit("imagePull", all)}
}

// firstTimes measures a step that ends in a condition, and keeps the pods for which
// that seems to have turned true only once. Kubernetes records just the last time.
func firstTimes(starts []start, measure func(start) (sample, bool)) (kept []start, samples []sample, caveats []string) {
	var late int
	for _, s := range starts {
		if took, ok := measure(s); ok && took.seconds <= longestStart.Seconds() {
			kept, samples = append(kept, s), append(samples, took)
		} else if s.probed.known() && took.seconds > 0 {
			late++
		}
	}
	limit := 3*median(samples) + time.Minute.Seconds()
	for i := len(samples) - 1; i >= 0; i-- {
		if samples[i].seconds > limit {
			kept, samples = slices.Delete(kept, i, i+1), slices.Delete(samples, i, i+1)
			late++
		}
	}
	if late > 0 {
		caveats = append(caveats, fmt.Sprintf("%d left out as Ready for a second time", late))
	}
	return kept, samples, caveats
}

func startup(starts []start) []result.Fit {
	probed := slices.DeleteFunc(slices.Clone(starts), func(s start) bool { return !kubelet.Probed(&s.pod.Spec) })
	kept, samples, caveats := firstTimes(probed, func(s start) (sample, bool) { return between(s.running, s.probed) })
	if len(kept) == 0 {
		return nil
	}
	hidden, longest := true, slices.Max(sorted(samples))
	for i, s := range kept {
		var atOnce bool
		samples[i], atOnce = beforeProbes(&s.pod.Spec, samples[i])
		hidden = hidden && atOnce
	}
	if hidden {
		return []result.Fit{fit("startup", make([]sample, len(samples)),
			append(caveats, "every pod passed its first probe, so anything under "+duration(longest)+" fits")...)}
	}
	return []result.Fit{fit("startup", samples, append(caveats, "less the wait for a probe")...)}
}

// beforeProbes takes from a pod's time to readiness the wait for its probes, which the
// simulator adds again. It also says whether the first probes passed.
func beforeProbes(pod *corev1.PodSpec, took sample) (startup sample, atOnce bool) {
	period := func(p *corev1.Probe) float64 { return float64(cmp.Or(p.PeriodSeconds, 10)) }
	var tick, repeats, unaligned float64
	app := kubelet.Application(pod)
	if p := app.ReadinessProbe; p != nil {
		tick, repeats = period(p), float64(max(p.SuccessThreshold, 1)-1)*period(p)
	}
	// A readiness probe runs as soon as the startup probe has passed, whose ticks are not aligned to the start.
	if p := app.StartupProbe; p != nil {
		tick, unaligned = period(p), period(p)
	}
	startup = took.less(tick/2 + repeats).blurred(unaligned)
	// This pod was not killed, so it answered before a probe could have done that.
	if killer := kubelet.KillerOf(pod); killer != nil && unaligned == 0 {
		startup.seconds = min(startup.seconds, max(killer.From.Seconds(), startup.seconds-tick/2+1))
	}
	return startup, took.seconds <= kubelet.Floor(pod).Seconds()+unaligned+took.blur/2
}

func readinessGates(starts []start) []result.Fit {
	gated := slices.DeleteFunc(slices.Clone(starts), func(s start) bool { return len(s.pod.Spec.ReadinessGates) == 0 })
	_, samples, caveats := firstTimes(gated, func(s start) (sample, bool) { return between(s.probed, s.ready) })
	if len(samples) == 0 {
		return nil
	}
	return []result.Fit{fit("readinessGates", samples, caveats...)}
}

package hpa

import (
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// Spec is an HPA with its defaults filled in. Runs share it and never change it.
type Spec struct {
	Namespace, Name string
	Target          string // cluster.Manifest.Ref
	Min, Max        int
	// ScaledObject names the one for which KEDA made this HPA, if it did.
	ScaledObject string
	// Metrics for which the target has no load play no part.
	Metrics []Metric
	// Behavior says that the manifest has one. Without, Up and Down have no policies, and older rules apply.
	Behavior bool
	Up, Down Rules
}

// Metric is one thing that an HPA keeps near a target.
type Metric struct {
	Load   string // a key of cluster.Manifest.Loads
	Kind   TargetKind
	Target int64 // a percentage for Utilization, and otherwise thousandths
}

// TargetKind is what a metric's target is compared with.
type TargetKind int

// The kinds of target.
const (
	Utilization TargetKind = iota // of a resource: use over requests
	PodAverage                    // of a resource or a Pods metric: the mean of the pods' samples
	PerReplica                    // of an Object or External metric: its value over the replicas
	Value                         // of an Object or External metric: its value
)

// Rules are the behavior in one direction.
type Rules struct {
	Tolerance float64
	Window    time.Duration // of stabilization
	Policies  []Policy
	Least     bool // selectPolicy: Min
	Disabled  bool
}

// Policy bounds the change in any one period.
type Policy struct {
	Percent bool // or else pods
	Value   int
	Period  time.Duration
}

// SizeFor is the replicas that the HPA would choose for the load at 0s, with every pod Ready.
func (s *Spec) SizeFor(m *cluster.Manifest) int {
	if m.Replicas == 0 { // which turns an HPA off
		return 0
	}
	size, pod := -1, cluster.Admit(m)
	for _, metric := range s.Metrics {
		load := m.Loads[metric.Load]
		if load == nil {
			continue
		}
		each := float64(metric.Target)
		if metric.Kind == Utilization {
			each = each * amountsOf(pod, metric.Load).request / 100
		}
		if value, _ := load.At(0); metric.Kind == Value || each == 0 {
			size = max(size, m.Replicas)
		} else {
			size = max(size, roundUp(milli(value)/each))
		}
	}
	if size < 0 {
		size = m.Replicas
	}
	return min(max(size, s.Min), s.Max)
}

// Measurable reports whether the controller can work out the metric for these pods.
func (m Metric) Measurable(of *cluster.Manifest) bool {
	return m.Kind != Utilization || amountsOf(cluster.Admit(of), m.Load).request > 0
}

// amounts are a pod's, of one resource, in thousandths.
type amounts struct {
	request float64 // 0 if a container makes none
	limit   float64 // infinite if a container has none
}

func amountsOf(pod *corev1.Pod, load string) (a amounts) {
	name, unrequested := corev1.ResourceName(load), false
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool {
		return c.RestartPolicy == nil || *c.RestartPolicy != corev1.ContainerRestartPolicyAlways
	})
	for _, c := range append(sidecars, pod.Spec.Containers...) {
		request, requested := c.Resources.Requests[name]
		a.request, unrequested = a.request+float64(request.MilliValue()), unrequested || !requested
		if limit := c.Resources.Limits[name]; limit.IsZero() {
			a.limit = math.Inf(1)
		} else {
			a.limit += float64(limit.MilliValue())
		}
	}
	if unrequested {
		a.request = 0
	}
	if whole := pod.Spec.Resources; whole != nil {
		if request, requested := whole.Requests[name]; requested {
			a.request = float64(request.MilliValue())
		}
		if limit := whole.Limits[name]; !limit.IsZero() {
			a.limit = min(a.limit, float64(limit.MilliValue()))
		}
	}
	return a
}

func milli(value float64) float64 { return math.Round(value * 1000) }

func roundUp(replicas float64) int { return int(min(math.Ceil(replicas), math.MaxInt32)) }

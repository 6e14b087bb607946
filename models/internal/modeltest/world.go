// Package modeltest builds small clusters for the tests of the models. No
// controller runs in one until the test starts it.
package modeltest

import (
	"cmp"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// Units of memory.
const (
	Mi = 1 << 20
	Gi = 1 << 30
)

// Monday is the calendar time of 0s.
var Monday = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

// World is a cluster with shorthands for setting it up.
type World struct{ *cluster.Cluster }

// New returns an empty world at 0s.
func New(seed engine.Seed) World {
	namespaces := map[string]map[string]string{"default": {}, "shop": {"team": "shop"}}
	return World{cluster.New(engine.NewLoop(Monday, 0), seed, namespaces)}
}

// Run lets d pass. Run(0) runs what is due now.
func (w World) Run(d time.Duration) { w.Loop.RunUntil(w.Now() + d) }

// Times collects the time of each event of a type from now on.
func (w World) Times(t cluster.EventType) *[]time.Duration {
	var times []time.Duration
	w.On(func(e cluster.Event) { times = append(times, e.At) }, t)
	return &times
}

// Node describes a node. The zero value has 4 cores, 16Gi and 110 pods, in zone a.
type Node struct {
	Zone                   string
	MilliCPU, Memory, Pods int64
	Labels                 map[string]string
	Taints                 []corev1.Taint
}

// Boot adds a Node that is not Ready yet.
func (w World) Boot(spec Node) *cluster.Node {
	zone := cmp.Or(spec.Zone, "a")
	labels := map[string]string{corev1.LabelTopologyZone: zone}
	maps.Copy(labels, spec.Labels)
	size := cluster.Resources{
		cluster.CPU:    cmp.Or(spec.MilliCPU, 4000),
		cluster.Memory: cmp.Or(spec.Memory, 16*Gi), cluster.Pods: cmp.Or(spec.Pods, 110),
	}
	n := w.NewNode("default")
	w.CreateClaim(n, "", w.Now(), nil)
	w.Launch(n, &cluster.Machine{Shape: w.InternShape(labels), Capacity: size, Allocatable: size, Zone: zone})
	w.Join(n, spec.Taints)
	return n
}

// AddNode adds a Ready node.
func (w World) AddNode(spec Node) *cluster.Node {
	n := w.Boot(spec)
	w.Reach(n, cluster.NodeReady)
	return n
}

// Bound puts a new pod on a node, past the scheduler.
func (w World) Bound(workload *cluster.Workload, n *cluster.Node) *cluster.Pod {
	p := w.CreatePod(workload, nil, w.Now())
	w.Bind(p, n, w.Now())
	return p
}

// Serving puts new Ready pods on a node, past the scheduler and the kubelet.
func (w World) Serving(workload *cluster.Workload, n *cluster.Node, count int) []*cluster.Pod {
	pods := make([]*cluster.Pod, count)
	for i := range pods {
		pods[i] = w.Bound(workload, n)
		w.StartContainers(pods[i])
		w.MarkReady(pods[i], w.Now())
	}
	return pods
}

// Seconds makes a list of times.
func Seconds(seconds ...float64) (times []time.Duration) {
	for _, s := range seconds {
		times = append(times, time.Duration(s*float64(time.Second)).Round(time.Microsecond))
	}
	return times
}

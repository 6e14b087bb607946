package scheduler_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/scheduler"
)

type node = modeltest.Node

var maintenance = corev1.Taint{Key: "maintenance", Effect: corev1.TaintEffectNoSchedule}

func start(seed engine.Seed, nodes ...node) modeltest.World {
	w := modeltest.New(seed)
	for _, n := range nodes {
		w.AddNode(n)
	}
	scheduler.Start(w.Cluster, false)
	return w
}

// schedule creates pods and lets the scheduler try them.
func schedule(w modeltest.World, workload *cluster.Workload, count int) (last *cluster.Pod) {
	for range count {
		last = w.CreatePod(workload, nil, w.Now())
	}
	w.Run(time.Minute)
	return last
}

// deploy starts the scheduler beside pods that were placed by hand, and gives it the pods of web.
func deploy(w modeltest.World, spec string, count int) *cluster.Workload {
	scheduler.Start(w.Cluster, false)
	web := w.AddWorkload(modeltest.Deployment("web", 0, spec))
	schedule(w, web, count)
	return web
}

// perNode counts a workload's pods on each node.
func perNode(w modeltest.World, workload *cluster.Workload) []int {
	counts := make([]int, len(w.Nodes))
	for _, p := range workload.Pods {
		if p.Node != nil {
			counts[p.Node.ID]++
		}
	}
	return counts
}

func TestHigherPriorityGoesFirstThenArrival(t *testing.T) {
	w := start(1, node{Pods: 3})
	low, high := w.AddWorkload(modeltest.Deployment("low", 0, "")),
		w.AddWorkload(modeltest.Deployment("high", 0, "priority: 10"))
	var bound []string
	w.On(func(e cluster.Event) { bound = append(bound, e.Pod.Name()) }, cluster.PodBound)
	var pods []*cluster.Pod
	for _, workload := range []*cluster.Workload{low, high, low, high} {
		pods = append(pods, w.CreatePod(workload, nil, 0))
	}
	w.Run(0)
	assert.Equal(t, []string{pods[1].Name(), pods[3].Name(), pods[0].Name()}, bound)
	assert.True(t, pods[2].Unschedulable)
}

func TestPodsAreBoundAt50ASecondAfterABurstOf100(t *testing.T) {
	w := start(1, node{Pods: 200})
	bound, refused := w.Times(cluster.PodBound), w.Times(cluster.PodUnschedulable)
	schedule(w, w.AddWorkload(modeltest.Deployment("web", 0, "")), 150)
	require.Len(t, *bound, 150)
	assert.Equal(t, modeltest.Seconds(0, 0.02, 1), []time.Duration{(*bound)[99], (*bound)[100], (*bound)[149]})
	assert.Empty(t, *refused, "a pod that only waits its turn must not make Karpenter launch a node")
}

func TestAFailedPodIsRetriedWhenRoomAppears(t *testing.T) {
	for name, makeRoom := range map[string]func(w modeltest.World, occupant *cluster.Pod){
		"a node joins":  func(w modeltest.World, _ *cluster.Pod) { w.AddNode(node{}) },
		"a taint goes":  func(w modeltest.World, _ *cluster.Pod) { w.Untaint(w.Nodes[1], maintenance) },
		"a pod is gone": func(w modeltest.World, occupant *cluster.Pod) { w.RemovePod(occupant) },
	} {
		w := start(1, node{Pods: 1}, node{Taints: []corev1.Taint{maintenance}})
		web := w.AddWorkload(modeltest.Deployment("web", 0, ""))
		occupant := schedule(w, web, 1)
		w.Evict(occupant)
		p := schedule(w, web, 1)
		require.True(t, p.Unschedulable, name)
		makeRoom(w, occupant)
		w.Run(0)
		assert.NotNil(t, p.Node, name)
		assert.False(t, p.Unschedulable, name)
	}
}

func TestADaemonGoesOnlyToItsOwnNode(t *testing.T) {
	w := start(1, node{MilliCPU: 500}, node{MilliCPU: 1000}, node{})
	logs := w.AddWorkload(modeltest.DaemonSet("logs", modeltest.Requesting("cpu: 1")))
	w.CreatePod(logs, w.Nodes[0], 0)
	w.CreatePod(logs, w.Nodes[1], 0)
	w.Run(0)
	assert.Equal(t, []int{0, 1, 0}, perNode(w, logs))
}

// One node is far better than the rest, and the first pod finds it only if the search gets that far.
func TestNodesScored(t *testing.T) {
	for nodes, scored := range map[int]int{99: 99, 150: 100, 1000: 420, 5000: 500} {
		for _, best := range []int{scored - 1, scored} {
			if best == nodes {
				continue
			}
			specs := slices.Repeat([]node{{MilliCPU: 1000}}, nodes)
			specs[best].MilliCPU = 64_000
			w := start(1, specs...)
			web := w.AddWorkload(modeltest.Deployment("web", 0, modeltest.Requesting("cpu: 1")))
			assert.Equal(t, best < scored, schedule(w, web, 1).Node.ID == best, "node %d of %d", best, nodes)
			schedule(w, web, 1)
			assert.NotEmpty(t, w.Nodes[best].Pods, "the next search resumes where the last one stopped")
		}
	}
}

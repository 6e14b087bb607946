package workloads_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/workloads"
)

func noSchedule(key string) corev1.Taint {
	return corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}
}

func TestDaemonSetPlacement(t *testing.T) {
	tainted := func(key string) modeltest.Node { return modeltest.Node{Taints: []corev1.Taint{noSchedule(key)}} }
	for name, c := range map[string]struct {
		spec string
		node modeltest.Node
		pods int
	}{
		"a plain node":        {"", modeltest.Node{}, 1},
		"a node without room": {modeltest.Requesting("cpu: 64"), modeltest.Node{}, 1},
		"other labels":        {"nodeSelector: {disk: ssd}", modeltest.Node{}, 0},
		"a cordon":            {"", tainted("node.kubernetes.io/unschedulable"), 1},
		"not ready":           {"", tainted("node.kubernetes.io/not-ready"), 0},
		"disrupted":           {"", tainted("karpenter.sh/disrupted"), 0},
		"a tolerated taint":   {"tolerations: [{operator: Exists}]", tainted("karpenter.sh/disrupted"), 1},
	} {
		w := modeltest.New(1)
		workloads.Start(w.Cluster, false)
		logs := w.AddWorkload(modeltest.DaemonSet("logs", c.spec))
		w.AddNode(c.node)
		w.Run(time.Minute)
		assert.Len(t, logs.Pods, c.pods, name)
	}
}

func TestANoScheduleTaintKeepsADaemonButStopsItsReturn(t *testing.T) {
	w := modeltest.New(1)
	n, logs := w.AddNode(modeltest.Node{}), w.AddWorkload(modeltest.DaemonSet("logs", ""))
	workloads.Start(w.Cluster, false)
	w.Run(0)
	require.Len(t, logs.Pods, 1)
	p, created := logs.Pods[0], w.Times(cluster.PodCreated)
	w.Bind(p, p.Target, 0)
	w.Taint(n, noSchedule("karpenter.sh/disrupted"))
	w.Run(time.Minute)
	assert.False(t, p.Terminating)

	w.Evict(p)
	w.RemovePod(p)
	w.Run(time.Minute)
	w.Untaint(n, noSchedule("karpenter.sh/disrupted"))
	w.Run(time.Minute)
	assert.Equal(t, modeltest.Seconds(120), *created)
}

func TestADaemonIsReplacedOnlyOnceGone(t *testing.T) {
	w := modeltest.New(1)
	n := w.AddNode(modeltest.Node{})
	p := w.CreatePod(w.AddWorkload(modeltest.DaemonSet("logs", "")), n, 0)
	w.Bind(p, n, 0)
	created := w.Times(cluster.PodCreated)
	workloads.Start(w.Cluster, false)
	w.Evict(p)
	w.Run(30 * time.Second)
	w.RemovePod(p)
	w.Run(time.Minute)
	assert.Equal(t, modeltest.Seconds(30), *created)
}

func TestAnUnboundDaemonGoesWithItsNode(t *testing.T) {
	w := modeltest.New(1)
	n, logs := w.AddNode(modeltest.Node{}), w.AddWorkload(modeltest.DaemonSet("logs", ""))
	workloads.Start(w.Cluster, false)
	w.Run(0)
	require.Len(t, logs.Pods, 1)
	w.Reach(n, cluster.NodeGone)
	w.Run(0)
	assert.Empty(t, logs.Pods)
}

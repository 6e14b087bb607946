package podgc_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/podgc"
)

func twoPods() (modeltest.World, *cluster.Node, []*cluster.Pod) {
	w := modeltest.New(1)
	n := w.AddNode(modeltest.Node{})
	podgc.Start(w.Cluster)
	pods := w.Serving(w.AddWorkload(modeltest.Deployment("web", 2, "")), n, 2)
	w.Evict(pods[0])
	return w, n, pods
}

func TestOrphansGoAfterTheQuarantine(t *testing.T) {
	w, n, pods := twoPods()
	w.Reach(n, cluster.NodeGone)
	w.Run(39 * time.Second)
	assert.Len(t, n.Pods, 2)
	w.Run(21 * time.Second)
	assert.Empty(t, n.Pods)
	assert.Equal(t, []cluster.Deleter{"", cluster.PodGC}, []cluster.Deleter{pods[0].DeletedBy, pods[1].DeletedBy})
}

func TestOutOfServiceTakesTerminatingPodsOffANodeThatIsNotReady(t *testing.T) {
	taints := []corev1.Taint{{Key: corev1.TaintNodeOutOfService, Effect: corev1.TaintEffectNoExecute}}
	for name, c := range map[string]struct {
		status corev1.ConditionStatus
		taints []corev1.Taint
		gone   bool
	}{
		"both":        {corev1.ConditionUnknown, taints, true},
		"Ready":       {"", taints, false},
		"not tainted": {corev1.ConditionUnknown, nil, false},
	} {
		w, n, pods := twoPods()
		w.SetTaints(n, c.taints)
		w.SetUnhealthy(n, c.status)
		w.Run(20 * time.Second)
		assert.Equal(t, []bool{c.gone, false}, []bool{pods[0].Gone, pods[1].Terminating}, name)
	}
}

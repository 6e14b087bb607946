package tainteviction_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/tainteviction"
)

const s = time.Second

func noExecute(keys ...string) (taints []corev1.Taint) {
	for _, key := range keys {
		taints = append(taints, corev1.Taint{Key: key, Value: "x", Effect: corev1.TaintEffectNoExecute})
	}
	return taints
}

// script gives a node's taints from each time on.
type script map[time.Duration][]corev1.Taint

// deletions runs one pod, whose PDB allows nothing, through a script.
func deletions(m *cluster.Manifest, changes script) []time.Duration {
	w := modeltest.New(1)
	w.ApplyPDB(modeltest.PDB("all", "maxUnavailable: 0, selector: {}"))
	n := w.AddNode(modeltest.Node{})
	w.Serving(w.AddWorkload(m), n, 1)
	tainteviction.Start(w.Cluster)
	deleted := w.Times(cluster.PodDeleted)
	for at, taints := range changes {
		w.Loop.At(at, func() { w.SetTaints(n, taints) })
	}
	w.Run(24 * time.Hour)
	return *deleted
}

func TestWhenAPodIsDeleted(t *testing.T) {
	const (
		a30, a90, aEver = "{key: a, operator: Exists, tolerationSeconds: 30}, ",
			"{key: a, operator: Exists, tolerationSeconds: 90}, ", "{key: a, operator: Exists}, "
		b10, b90, bEver = "{key: b, operator: Exists, tolerationSeconds: 10}, ",
			"{key: b, operator: Exists, tolerationSeconds: 90}, ", "{key: b, operator: Exists}, "
	)
	a, b, both := noExecute("a"), noExecute("b"), noExecute("a", "b")
	notReady, unreachable := noExecute(corev1.TaintNodeNotReady), noExecute(corev1.TaintNodeUnreachable)
	for name, c := range map[string]struct {
		tolerations string
		changes     script
		want        []float64
	}{
		"untolerated":                    {"", script{5 * s: a}, []float64{5}},
		"NoSchedule deletes nothing":     {"", script{0: {{Key: "a", Effect: corev1.TaintEffectNoSchedule}}}, nil},
		"one of two untolerated":         {aEver, script{0: both}, []float64{0}},
		"another value":                  {"{key: a, value: z}", script{0: a}, []float64{0}},
		"another effect":                 {"{key: a, operator: Exists, effect: NoSchedule}", script{0: a}, []float64{0}},
		"no limit":                       {aEver, script{0: a}, nil},
		"a limit past the clock's range": {"{operator: Exists, tolerationSeconds: 9000000000000000000}", script{0: a}, nil},
		"a limit counts from the taint":  {a30, script{5 * s: a}, []float64{35}},
		"a negative limit is now": {
			"{key: a, operator: Exists, tolerationSeconds: -1}", script{5 * s: a}, []float64{5},
		},
		"the first match, not the least":     {a90 + a30, script{0: a}, []float64{90}},
		"the first match, even for ever":     {aEver + a30, script{0: a}, nil},
		"the least of several taints":        {a30 + b10, script{0: both}, []float64{10}},
		"a limit beside none":                {a30 + bEver, script{0: both}, []float64{30}},
		"a timer is not shortened":           {a30 + b10, script{0: a, 5 * s: both}, []float64{30}},
		"nor extended":                       {a30 + b90, script{0: both, 5 * s: b}, []float64{30}},
		"an untolerated taint overtakes it":  {a30, script{0: a, 5 * s: both}, []float64{5}},
		"no limit left cancels it":           {a30 + bEver, script{0: both, 5 * s: b}, nil},
		"no taint left cancels it":           {a30, script{0: a, 29 * s: nil}, nil},
		"a later taint starts from zero":     {a30, script{0: a, 20 * s: nil, 25 * s: a}, []float64{55}},
		"the default of 300s survives swaps": {"", script{0: notReady, 100 * s: unreachable}, []float64{300}},
		"a former key tolerates nothing": {
			"{key: node.alpha.kubernetes.io/unreachable, operator: Exists}", script{0: unreachable}, []float64{300},
		},
	} {
		assert.Equal(t, modeltest.Seconds(c.want...),
			deletions(modeltest.Deployment("web", 1, "tolerations: ["+c.tolerations+"]"), c.changes), name)
	}
}

func TestDaemonSetsStayThroughNodeFailuresOnly(t *testing.T) {
	agent := modeltest.DaemonSet("agent", "priority: 2000001000")
	assert.Empty(t, deletions(agent, script{0: noExecute(corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)}))
	assert.Len(t, deletions(agent, script{0: noExecute("a")}), 1)
}

func TestEachPodCountsFromWhenItIsSeenOnTheNode(t *testing.T) {
	w := modeltest.New(1)
	n := w.AddNode(modeltest.Node{Taints: noExecute("a")})
	web := w.AddWorkload(modeltest.Deployment("web", 3, "tolerations: [{operator: Exists, tolerationSeconds: 30}]"))
	first := w.Bound(web, n)
	controller, deleted := tainteviction.Start(w.Cluster), w.Times(cluster.PodDeleted)
	w.Run(20 * s)
	w.Bound(web, n)
	w.Evict(w.Bound(web, n))
	assert.True(t, controller.Counting())
	w.Run(time.Hour)
	assert.Equal(t, modeltest.Seconds(30, 50), *deleted)
	assert.Equal(t, cluster.TaintManager, first.DeletedBy)
	assert.Equal(t, 30*s, first.Grace)
	assert.False(t, controller.Counting())
}

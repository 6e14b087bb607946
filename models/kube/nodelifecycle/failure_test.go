package nodelifecycle_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/nodelifecycle"
)

const s = time.Second

var (
	notReady    = []corev1.Taint{nodelifecycle.NotReadyNoSchedule, nodelifecycle.NotReadyNoExecute}
	unreachable = []corev1.Taint{nodelifecycle.UnreachableNoSchedule, nodelifecycle.UnreachableNoExecute}
)

// pair is a node with a Ready pod, and a sound node in another zone.
func pair(seed engine.Seed) (modeltest.World, *cluster.Node, *cluster.Pod) {
	w := modeltest.New(seed)
	w.AddNode(modeltest.Node{Zone: "b"})
	n := w.AddNode(modeltest.Node{})
	w.Reach(n, cluster.Registered)
	nodelifecycle.Start(w.Cluster)
	return w, n, w.Serving(w.AddWorkload(modeltest.Deployment("web", 1, "")), n, 1)[0]
}

// The last heartbeat was up to 10s before the fault, and a pass saw it up to 5s later.
func TestASilentNodeTurnsUnknownAfterTheGracePeriod(t *testing.T) {
	soonest, latest := engine.Never, time.Duration(0)
	for seed := range engine.Seed(200) {
		w, n, p := pair(seed)
		changed, tainted, unready := w.Times(cluster.ConditionChanged),
			w.Times(cluster.TaintAdded), w.Times(cluster.PodNotReady)
		w.SetFailure(n, cluster.Unreachable)
		w.Run(time.Hour)
		require.Len(t, *changed, 1)
		at := (*changed)[0]
		soonest, latest = min(soonest, at), max(latest, at)
		assert.Equal(t, []time.Duration{at, at, at}, append(*tainted, *unready...))
		assert.Equal(t, unreachable, n.Taints.List)
		assert.True(t, n.Unhealthy == corev1.ConditionUnknown && p.Running)
		assert.Equal(t, engine.Never, w.Loop.Next())
	}
	assert.InDelta(t, 41, soonest.Seconds(), 1)
	assert.InDelta(t, 54, latest.Seconds(), 1)
}

func TestConditionsAndTheirTaints(t *testing.T) {
	type step struct {
		fault cluster.NodeFailure
		lasts time.Duration
	}
	for name, c := range map[string]struct {
		steps    []step
		status   corev1.ConditionStatus
		taints   []corev1.Taint
		podReady bool
	}{
		"False is posted at once":         {[]step{{cluster.NotReady, 0}}, corev1.ConditionFalse, notReady[:1], true},
		"and NoExecute follows on a pass": {[]step{{cluster.NotReady, 5 * s}}, corev1.ConditionFalse, notReady, true},
		"short silences do not add up": {
			[]step{{cluster.Unreachable, 39 * s}, {"", 10 * s}, {cluster.Unreachable, 39 * s}}, "", nil, true,
		},
		"False to Unknown leaves pods be": {
			[]step{{cluster.NotReady, 5 * s}, {cluster.Unreachable, 55 * s}}, corev1.ConditionUnknown, unreachable, true,
		},
		"Unknown to False": {
			[]step{{cluster.Unreachable, 55 * s}, {cluster.NotReady, 5 * s}}, corev1.ConditionFalse, notReady, false,
		},
		"recovery lifts NoSchedule at once": {[]step{{cluster.Unreachable, 56 * s}, {"", 0}}, "", unreachable[1:], false},
		"and NoExecute on a pass":           {[]step{{cluster.Unreachable, 56 * s}, {"", 5 * s}}, "", nil, false},
	} {
		w, n, p := pair(1)
		for _, step := range c.steps {
			w.SetFailure(n, step.fault)
			w.Run(step.lasts)
		}
		assert.Equal(t, c.status, n.Unhealthy, name)
		assert.ElementsMatch(t, c.taints, n.Taints.List, name)
		assert.Equal(t, c.podReady, p.Ready, name) // no kubelet runs here to make it Ready again
	}
}

// Zone b has one Ready node, and the counts are those of zone a.
func TestZoneRatesForFailedNodes(t *testing.T) {
	for name, c := range map[string]struct {
		sound, failed, excluded int
		apart                   time.Duration // 0 if none is tainted
	}{
		"normal":                          {3, 3, 0, 10 * s},
		"a whole zone":                    {0, 5, 0, 10 * s},
		"partial disruption, small":       {2, 3, 0, 0},
		"partial disruption, large":       {21, 30, 0, 100 * s},
		"excluded failures do not count":  {2, 2, 4, 10 * s},
		"nor do they make the zone large": {20, 30, 1, 0},
	} {
		w := modeltest.New(1)
		w.AddNode(modeltest.Node{Zone: "b"})
		var failing []*cluster.Node
		for i := range c.sound + c.failed {
			if n := w.AddNode(modeltest.Node{}); i < c.failed {
				failing = append(failing, n)
			}
		}
		for range c.excluded {
			failing = append(failing,
				w.AddNode(modeltest.Node{Labels: map[string]string{"node.kubernetes.io/exclude-disruption": ""}}))
		}
		nodelifecycle.Start(w.Cluster)
		for _, n := range failing {
			w.SetFailure(n, cluster.NotReady)
		}
		added := w.Times(cluster.TaintAdded)
		w.Run(2 * time.Hour)
		noExecute := (*added)[len(failing):] // NoSchedule is not rationed
		if c.apart == 0 {
			assert.Empty(t, noExecute, name)
			continue
		}
		require.Len(t, noExecute, len(failing), name)
		assert.Equal(t, time.Duration(len(failing)-1)*c.apart, noExecute[len(failing)-1]-noExecute[0], name)
	}
}

func TestWhileEveryZoneIsDownNoNodeHasANoExecuteTaint(t *testing.T) {
	w, n, _ := pair(1)
	other := w.Joined[0]
	w.SetFailure(n, cluster.Unreachable)
	w.Run(time.Minute)
	require.Equal(t, unreachable, n.Taints.List)
	w.SetFailure(other, cluster.Unreachable)
	w.Run(time.Hour)
	assert.Equal(t, unreachable[:1], n.Taints.List)
	assert.Equal(t, unreachable[:1], other.Taints.List)
	w.SetFailure(other, "")
	w.Run(5 * s)
	assert.Equal(t, unreachable, n.Taints.List)
}

func TestHeartbeatClocksRestartWhenAZoneComesBack(t *testing.T) {
	w, n, _ := pair(1)
	other := w.Joined[0]
	w.SetFailure(n, cluster.NotReady)
	w.SetFailure(other, cluster.NotReady)
	w.Run(time.Minute)
	w.SetFailure(n, cluster.Unreachable)
	w.Run(30 * s)
	w.SetFailure(other, "")
	w.Run(49 * s)
	assert.Equal(t, corev1.ConditionFalse, n.Unhealthy)
	w.Run(6 * s)
	assert.Equal(t, corev1.ConditionUnknown, n.Unhealthy)
}

func TestAFaultHoldsABoot(t *testing.T) {
	for fault, taints := range map[cluster.NodeFailure][]corev1.Taint{
		cluster.NotReady: notReady, cluster.Unreachable: unreachable,
	} {
		w, _, _ := pair(1)
		n := w.Boot(modeltest.Node{Taints: notReady[:1]})
		mend := w.Fail(n, fault)
		w.Reach(n, cluster.NodeReady)
		w.Run(time.Minute)
		assert.False(t, n.Reached(cluster.NodeReady), fault)
		assert.ElementsMatch(t, taints, n.Taints.List, fault)
		mend()
		w.Run(5 * s)
		assert.True(t, n.Ready(), fault)
		assert.Empty(t, n.Taints.List, fault)
	}
}

func TestOverlappingFaultsLeaveTheWorst(t *testing.T) {
	w, n, _ := pair(1)
	var seen []cluster.NodeFailure
	for _, mend := range []func(){w.Fail(n, cluster.Unreachable), w.Fail(n, cluster.Unreachable), w.Fail(n, cluster.NotReady)} {
		mend()
		seen = append(seen, n.Failure)
	}
	assert.Equal(t, []cluster.NodeFailure{cluster.Unreachable, cluster.NotReady, ""}, seen)
}

func TestTheNodeOfALostInstanceIsRemovedOnceItIsNotReady(t *testing.T) {
	for name, c := range map[string]struct {
		milestones []cluster.EventType
		unknown    bool
		requests   int
	}{
		"gone":                     {[]cluster.EventType{cluster.InstanceTerminating, cluster.InstanceGone}, true, 1},
		"still shutting down":      {[]cluster.EventType{cluster.InstanceTerminating}, true, 0},
		"gone while being drained": {[]cluster.EventType{cluster.NodeDeleting, cluster.InstanceGone}, true, 0},
		"retired": {
			[]cluster.EventType{
				cluster.NodeDeleting, cluster.InstanceTerminating, cluster.Drained, cluster.InstanceGone,
			}, false, 0,
		},
	} {
		w, n, _ := pair(1)
		requests := w.Times(cluster.RemovalRequested)
		for _, milestone := range c.milestones {
			w.Reach(n, milestone)
		}
		w.Run(39 * s)
		assert.Empty(t, *requests, name)
		w.Run(16 * s)
		w.Boot(modeltest.Node{}) // for more passes
		w.Run(time.Hour)
		assert.Equal(t, c.unknown, n.Unhealthy == corev1.ConditionUnknown, name)
		assert.Len(t, *requests, c.requests, name)
	}
}

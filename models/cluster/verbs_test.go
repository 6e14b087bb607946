package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
)

func TestATerminatingPodKeepsItsRoomButStopsServing(t *testing.T) {
	w := modeltest.New(1)
	n, web := w.AddNode(modeltest.Node{}), w.AddWorkload(modeltest.Deployment("web", 1, modeltest.Requesting("cpu: 1")))
	p := w.Serving(web, n, 1)[0]
	w.MarkWarm(p)
	w.Evict(p)
	assert.Equal(t, []int{0, 0, 0}, []int{web.Active, web.Ready, web.Warm})
	assert.EqualValues(t, 3000, n.Free[cluster.CPU])
	w.RemovePod(p)
	assert.Equal(t, n.Allocatable, n.Free)
}

func TestASecondDeleteCanOnlyShortenTheGrace(t *testing.T) {
	w := modeltest.New(1)
	p := w.Bound(w.AddWorkload(modeltest.Deployment("web", 1, "")), w.AddNode(modeltest.Node{}))
	w.Run(10500 * time.Millisecond)
	w.Delete(p, time.Minute)
	w.Run(5 * time.Second)
	w.Delete(p, time.Hour)
	assert.Equal(t, 70*time.Second, p.DeleteBy)
	w.Delete(p, 20*time.Second)
	assert.Equal(t, 30*time.Second, p.DeleteBy)
}

func TestAnUnboundPodGoesAtOnce(t *testing.T) {
	w := modeltest.New(1)
	p := w.CreatePod(w.AddWorkload(modeltest.Deployment("web", 1, "")), nil, 0)
	w.Delete(p, time.Minute)
	assert.True(t, p.Gone)
}

func TestImpossibleStatesStopTheRun(t *testing.T) {
	w := modeltest.New(1)
	n, web := w.AddNode(modeltest.Node{Pods: 1}), w.AddWorkload(modeltest.Deployment("web", 1, ""))
	p := w.Serving(web, n, 1)[0]
	w.ApplyPDB(modeltest.PDB("web", "selector: {}, minAvailable: 1"))
	assert.PanicsWithValue(t, "at 0s: "+n.String()+" is given a pod that it has no room for", func() { w.Bound(web, n) })
	assert.PanicsWithValue(t, "at 0s: "+p.String()+" is evicted against its PDB", func() { w.Evict(p) })
}

func TestOnlyChangesAreEvents(t *testing.T) {
	w := modeltest.New(1)
	n, taint := w.AddNode(modeltest.Node{}), corev1.Taint{Key: "maintenance", Effect: corev1.TaintEffectNoSchedule}
	var events []cluster.EventType
	w.On(func(e cluster.Event) { events = append(events, e.Type) })
	for range 2 {
		w.Taint(n, taint)
		w.SetDrifted(n, "AMIDrift")
		w.Reach(n, cluster.Initialized)
	}
	w.Untaint(n, taint)
	w.Untaint(n, taint)
	assert.Equal(t, []cluster.EventType{
		cluster.TaintAdded, cluster.DriftedChanged, cluster.Initialized, cluster.TaintRemoved,
	}, events)
}

func TestStoredTimesAreCutDownToSeconds(t *testing.T) {
	var got []time.Duration
	for _, at := range modeltest.Seconds(0, 0.999, 1, -0.001, -1) {
		got = append(got, cluster.Second(at))
	}
	assert.Equal(t, modeltest.Seconds(0, 0, 1, -1, -1), got)
}

func TestNamesDoNotRepeat(t *testing.T) {
	// Enough for random five-letter suffixes to collide about fourteen times.
	const each = 20_000
	w, names := modeltest.New(1), map[string]bool{}
	web := w.AddWorkload(modeltest.Deployment("web", 1, ""))
	for range each {
		names[w.NewNode("default").Name], names[w.CreatePod(web, nil, 0).Name()] = true, true
	}
	assert.Equal(t, 2*each, len(names))
}

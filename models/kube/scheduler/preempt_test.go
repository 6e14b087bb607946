package scheduler_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/models/kube/scheduler"
)

// ranked is the spec of a pod with a priority that asks for some cores.
func ranked(priority, cores int) string {
	return fmt.Sprintf("priority: %d, %s", priority, modeltest.Requesting(fmt.Sprint("cpu: ", cores)))
}

// tenant is the one pod of a workload. Tenants start a second apart, in order.
type tenant struct {
	name                  string
	node, priority, cores int
}

// occupied is two nodes of four cores in zones a and b. A PDB allows no disruption of the tenant "guarded".
func occupied(seed engine.Seed, tenants ...tenant) modeltest.World {
	w := start(seed, node{}, node{Zone: "b"})
	w.ApplyPDB(modeltest.PDB("guard", "maxUnavailable: 0, selector: {matchLabels: {app: guarded}}"))
	for _, t := range tenants {
		w.Serving(w.AddWorkload(modeltest.Deployment(t.name, 1, ranked(t.priority, t.cores))), w.Nodes[t.node], 1)
		w.Run(time.Second)
	}
	return w
}

func arrive(w modeltest.World, name, spec string) *cluster.Pod {
	return schedule(w, w.AddWorkload(modeltest.Deployment(name, 0, spec)), 1)
}

func preempted(w modeltest.World) (names []string) {
	for _, workload := range w.Workloads {
		for _, p := range workload.Pods {
			if p.DeletedBy == cluster.Preemption {
				names = append(names, workload.Name)
			}
		}
	}
	return names
}

func TestVictims(t *testing.T) {
	wall := tenant{"wall", 1, 10, 4}
	for name, c := range map[string]struct {
		spec    string
		tenants []tenant
		want    []string
	}{
		"none while there is room":    {ranked(10, 4), []tenant{{"a", 0, 1, 4}}, nil},
		"none of equal priority":      {ranked(10, 4), []tenant{{"a", 0, 10, 4}, wall, {"b", 0, 1, 0}}, nil},
		"none if it would not help":   {ranked(10, 4), []tenant{{"a", 0, 1, 3}, {"b", 0, 10, 1}, wall}, nil},
		"none under the policy Never": {ranked(10, 4) + ", preemptionPolicy: Never", []tenant{{"a", 0, 1, 4}, wall}, nil},
		"none on a node it cannot use": {
			ranked(10, 4) + ", nodeSelector: {" + zone + ": b}", []tenant{{"a", 0, 1, 4}, wall}, nil,
		},
		"the lower priority":         {ranked(10, 2), []tenant{{"a", 0, 1, 2}, {"b", 0, 2, 2}, wall}, []string{"a"}},
		"the later start":            {ranked(10, 2), []tenant{{"a", 0, 1, 2}, {"b", 0, 1, 2}, wall}, []string{"b"}},
		"a small one is put back":    {ranked(10, 3), []tenant{{"a", 0, 1, 1}, {"b", 0, 2, 3}, wall}, []string{"b"}},
		"a PDB outweighs priority":   {ranked(10, 2), []tenant{{"guarded", 0, 1, 2}, {"b", 0, 2, 2}, wall}, []string{"b"}},
		"a PDB is only a preference": {ranked(10, 4), []tenant{{"guarded", 0, 1, 4}, wall}, []string{"guarded"}},
		"one that it shuns": {
			ranked(10, 1) + ", " + required("podAntiAffinity", about("a", host)),
			[]tenant{{"a", 0, 1, 1}, {"b", 0, 1, 1}, wall}, []string{"a"},
		},
		"never one that it needs": {
			ranked(10, 4) + ", " + required("podAffinity", about("a", host)), []tenant{{"a", 0, 1, 4}, wall}, nil,
		},
		"node: fewest PDB violations": {ranked(10, 4), []tenant{{"guarded", 0, 1, 4}, {"b", 1, 2, 4}}, []string{"b"}},
		"node: lowest top priority": {
			ranked(10, 4), []tenant{{"a", 0, 1, 2}, {"b", 0, 1, 2}, {"c", 1, 2, 4}}, []string{"a", "b"},
		},
		"node: lowest sum": {
			ranked(10, 4), []tenant{{"a", 0, 3, 2}, {"b", 0, 1, 2}, {"c", 1, 3, 2}, {"d", 1, 2, 2}}, []string{"a", "b"},
		},
		"node: fewer negative victims": {
			ranked(10, 4), []tenant{{"a", 0, -5, 4}, {"b", 1, -5, 2}, {"c", 1, -5, 2}}, []string{"a"},
		},
		"node: latest start of the tops": {
			ranked(10, 4), []tenant{{"a", 0, 2, 2}, {"b", 1, 2, 2}, {"c", 1, 1, 2}, {"d", 0, 1, 2}}, []string{"b", "c"},
		},
	} {
		for seed := range engine.Seed(4) { // which sets the node that the search starts from
			w := occupied(seed, c.tenants...)
			p := arrive(w, "new", c.spec)
			assert.Equal(t, c.want, preempted(w), name)
			assert.Equal(t, c.want != nil, p.Nominated != nil, name)
		}
	}
}

// waiting is a pod of priority 10 that has preempted a and b on node 0, which are still terminating.
func waiting(t *testing.T, others ...tenant) (modeltest.World, *cluster.Pod) {
	t.Helper()
	w := occupied(1, append([]tenant{{"a", 0, 1, 2}, {"b", 0, 1, 2}}, others...)...)
	w.On(func(e cluster.Event) {
		assert.True(t, e.Workload.Name != "new" || e.Pod.Nominated != nil, "an autoscaler would launch a node for it")
	}, cluster.PodUnschedulable)
	p := arrive(w, "new", ranked(10, 4))
	require.Same(t, w.Nodes[0], p.Nominated)
	return w, p
}

func leave(w modeltest.World, name string) {
	w.RemovePod(w.Workload("deployment/default/" + name).Pods[0])
	w.Run(0)
}

func TestANomineeHoldsItsRoomAgainstAllButHigherPriorities(t *testing.T) {
	for priority, takesIt := range map[int]bool{9: false, 10: false, 11: true} {
		w, p := waiting(t, tenant{"wall", 1, 20, 4})
		leave(w, "a")
		assert.Equal(t, takesIt, arrive(w, "rival", ranked(priority, 2)).Node != nil, priority)
		leave(w, "b")
		assert.Equal(t, takesIt, p.Node == nil, priority)
		assert.Nil(t, p.Nominated, "it is bound, or has nobody left to preempt")
	}
}

func TestANomineeWaitsForItsVictimsUnlessItsNodeIsRuledOut(t *testing.T) {
	for name, ruleOut := range map[string]func(modeltest.World){
		"tainted": func(w modeltest.World) { w.Taint(w.Nodes[0], maintenance) },
		"gone":    func(w modeltest.World) { w.Reach(w.Nodes[0], cluster.NodeGone) },
	} {
		w, p := waiting(t, tenant{"c", 1, 20, 4})
		w.Delete(w.Nodes[1].Pods[0], 0)
		w.RemovePod(w.Nodes[1].Pods[0])
		w.Serving(w.AddWorkload(modeltest.Deployment("cheaper", 1, ranked(0, 4))), w.Nodes[1], 1)
		w.Run(time.Minute)
		assert.Equal(t, []string{"a", "b"}, preempted(w), name)
		ruleOut(w)
		w.Run(0)
		assert.Same(t, w.Nodes[1], p.Nominated, name)
	}
}

func TestANomineeTakesAnyRoomThatComesFirst(t *testing.T) {
	w, p := waiting(t, tenant{"wall", 1, 20, 4})
	n := w.AddNode(node{})
	w.Run(0)
	assert.Same(t, n, p.Node)
	leave(w, "a")
	assert.NotNil(t, arrive(w, "low", ranked(0, 2)).Node, "the room is no longer held")
}

func TestAHigherPreemptorTakesOverANomination(t *testing.T) {
	w, p := waiting(t, tenant{"wall", 1, 20, 4})
	assert.Same(t, w.Nodes[0], arrive(w, "higher", ranked(11, 4)).Nominated)
	assert.Nil(t, p.Nominated)
}

func TestADeletedNomineeHoldsNothing(t *testing.T) {
	w, p := waiting(t, tenant{"wall", 1, 20, 4})
	leave(w, "a")
	low := arrive(w, "low", ranked(0, 2))
	w.Delete(p, 0)
	w.Run(0)
	assert.NotNil(t, low.Node)
}

func TestNomineesCountTowardsSpreadOnTheirNode(t *testing.T) {
	w := occupied(1, tenant{"a", 0, 1, 4}, tenant{"wall", 1, 20, 3})
	web := w.AddWorkload(modeltest.Deployment("web", 0, ranked(10, 1)+", "+spread(zone, "maxSkew: 1")))
	w.Serving(web, w.Nodes[1], 1)
	// Zone a may have two pods to the one in zone b.
	for i, want := range []*cluster.Node{w.Nodes[0], w.Nodes[0], nil} {
		assert.Equal(t, want, schedule(w, web, 1).Nominated, i)
	}
}

func TestADaemonPreemptsOnItsOwnNode(t *testing.T) {
	w := occupied(1, tenant{"a", 0, 1, 4}, tenant{"b", 1, 2, 4})
	p := w.CreatePod(w.AddWorkload(modeltest.DaemonSet("logs", ranked(10, 1))), w.Nodes[1], w.Now())
	w.Run(0)
	assert.Equal(t, []string{"b"}, preempted(w))
	leave(w, "b")
	assert.Same(t, w.Nodes[1], p.Node)
}

// Of 3,000 pods that arrive at 1,000 full nodes, two thirds find victims and the rest keep looking.
func BenchmarkPreemption(b *testing.B) {
	for b.Loop() {
		w := modeltest.New(1)
		spare := modeltest.Deployment("spare", 0, ranked(-1, 1))
		spare.Timing.Shutdown = engine.Uniform(0, 30*time.Second)
		low, high := w.AddWorkload(spare), w.AddWorkload(modeltest.Deployment("web", 0, ranked(0, 1)))
		for range 1000 {
			n := w.AddNode(node{MilliCPU: 30_000})
			w.Serving(low, n, 2)
			w.Serving(high, n, 28)
		}
		kubelet.Start(w.Cluster, false)
		scheduler.Start(w.Cluster, false)
		schedule(w, high, 3000)
		require.Empty(b, low.Pods)
	}
}

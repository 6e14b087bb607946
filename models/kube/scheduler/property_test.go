package scheduler_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/models/kube/podgc"
	"github.com/driftsim/driftsim/models/kube/workloads"
)

func TestTheBooksBalanceThroughAnyHistory(t *testing.T) {
	manifests := []*cluster.Manifest{
		modeltest.Deployment("plain", 3, modeltest.Requesting("cpu: 700m, memory: 3Gi")),
		modeltest.Deployment("web", 3, modeltest.Requesting("cpu: 1")+", "+spread(zone, "maxSkew: 1")),
		modeltest.Deployment("db", 2, required("podAntiAffinity", about("db", host))),
		modeltest.DaemonSet("logs", modeltest.Requesting("cpu: 100m")),
	}
	for _, m := range manifests {
		m.Timing = cluster.Timing{Startup: engine.Uniform(0, 20*time.Second), Shutdown: engine.Uniform(0, 20*time.Second)}
	}
	modeltest.Check(t, func(t *rapid.T) {
		w := start(engine.Seed(rapid.Uint64().Draw(t, "seed")), node{}, node{Zone: "b"})
		kubelet.Start(w.Cluster, false)
		workloads.Start(w.Cluster, false)
		podgc.Start(w.Cluster)
		for _, m := range manifests {
			w.AddWorkload(m)
		}
		plain, db := w.Workloads[0], w.Workloads[2]
		anyNode := func(t *rapid.T) *cluster.Node {
			if len(w.Joined) == 0 {
				t.Skip("no node")
			}
			return w.Joined[rapid.IntRange(0, len(w.Joined)-1).Draw(t, "node")]
		}
		anyDeployment := func(t *rapid.T) *cluster.Workload { return w.Workloads[rapid.IntRange(0, 2).Draw(t, "workload")] }
		counted := []*cluster.Workload{plain}
		t.Repeat(map[string]func(*rapid.T){
			"add a node": func(t *rapid.T) {
				w.AddNode(node{
					Zone: rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "zone"),
					Pods: rapid.Int64Range(1, 8).Draw(t, "pods"),
				})
			},
			"lose a node": func(t *rapid.T) { w.Reach(anyNode(t), cluster.NodeGone) },
			"taint":       func(t *rapid.T) { w.Taint(anyNode(t), maintenance) },
			"untaint":     func(t *rapid.T) { w.Untaint(anyNode(t), maintenance) },
			"drain": func(t *rapid.T) {
				for _, p := range anyNode(t).Pods {
					w.Delete(p, p.Workload.Grace)
				}
			},
			"scale":      func(t *rapid.T) { w.Scale(anyDeployment(t), rapid.IntRange(0, 8).Draw(t, "replicas")) },
			"count more": func(t *rapid.T) { counted = append(counted, anyDeployment(t)) },
			"": func(t *rapid.T) {
				w.Run(time.Duration(rapid.IntRange(1, 30).Draw(t, "seconds")) * time.Second)
				checkRoom(t, w)
				checkTallies(t, w, counted)
				for _, n := range w.Joined {
					require.LessOrEqual(t, perNode(w, db)[n.ID], 1, "anti-affinity on %v", n)
					if n.Admits(plain) && plain.Requests.Fits(&n.Free) {
						require.False(t, slices.ContainsFunc(plain.Pods, func(p *cluster.Pod) bool {
							return p.Unschedulable
						}), "%v has room", n)
					}
				}
			},
		})
	})
}

func TestPreemptionComesToRestWithNoPodBehindLowerOnes(t *testing.T) {
	modeltest.Check(t, func(t *rapid.T) {
		w := start(engine.Seed(rapid.Uint64().Draw(t, "seed")), node{}, node{Zone: "b"}, node{MilliCPU: 7000})
		kubelet.Start(w.Cluster, false)
		workloads.Start(w.Cluster, false)
		for _, name := range []string{"a", "b", "c", "d"} {
			m := modeltest.Deployment(name, 0,
				ranked(rapid.IntRange(-1, 2).Draw(t, "priority"), rapid.IntRange(1, 4).Draw(t, "cores")))
			m.Timing.Shutdown = engine.Uniform(0, 20*time.Second)
			w.AddWorkload(m)
		}
		for range 12 {
			w.Scale(w.Workloads[rapid.IntRange(0, 3).Draw(t, "workload")], rapid.IntRange(0, 6).Draw(t, "replicas"))
			w.Run(time.Duration(rapid.IntRange(0, 15).Draw(t, "seconds")) * time.Second)
			checkRoom(t, w)
		}
		w.Run(time.Hour)
		require.Equal(t, engine.Never, w.Loop.Next())
		for _, workload := range w.Workloads {
			for _, p := range workload.Pods {
				require.Nil(t, p.Nominated)
				for i := 0; p.Node == nil && i < len(w.Joined); i++ {
					room := w.Joined[i].Allocatable
					for _, other := range w.Joined[i].Pods {
						if other.Workload.Priority >= workload.Priority {
							room.Sub(&other.Workload.Requests)
						}
					}
					require.False(t, workload.Requests.Fits(&room), "%v could preempt on %v", p, w.Joined[i])
				}
			}
		}
	})
}

func checkRoom(t *rapid.T, w modeltest.World) {
	used, scored := make([]cluster.Resources, len(w.Nodes)), make([]int64, len(w.Nodes))
	for _, workload := range w.Workloads {
		active, ready := 0, 0
		for _, p := range workload.Pods {
			if p.Node != nil {
				used[p.Node.ID].Add(&workload.Requests)
				scored[p.Node.ID] += workload.ScoredCPU
			}
			if !p.Terminating {
				active++
			}
			if p.Ready {
				ready++
			}
		}
		require.Equal(t, [2]int{active, ready}, [2]int{workload.Active, workload.Ready}, workload.Name)
	}
	for _, n := range w.Nodes {
		free := n.Allocatable
		free.Sub(&used[n.ID])
		require.GreaterOrEqual(t, slices.Min(free[:]), int64(0), "%v is over-committed", n)
		require.Equal(t, free, n.Free)
		require.Equal(t, scored[n.ID], n.ScoredCPU)
	}
}

// checkTallies makes a tally the first time that it is asked for, so some begin in mid-history.
func checkTallies(t *rapid.T, w modeltest.World, counted []*cluster.Workload) {
	match := func(workload *cluster.Workload) bool { return slices.Contains(counted, workload) }
	for _, withTerminating := range []bool{false, true} {
		tally, total, byShape := w.Tally(withTerminating, match), 0, map[*cluster.Shape]int{}
		for _, n := range w.Nodes {
			count := 0
			for _, p := range n.Pods {
				if n.Present() && match(p.Workload) && (withTerminating || !p.Terminating) {
					count++
				}
			}
			require.Equal(t, count, tally.OnNode(n))
			total += count
			byShape[n.Shape] += count
		}
		require.Equal(t, total, tally.Total)
		for _, shape := range w.Shapes {
			require.Equal(t, byShape[shape], tally.OnShape(shape))
			require.Equal(t, byShape[shape] > 0, slices.Contains(tally.Shapes, shape))
		}
	}
}

package scheduler_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/models/kube/podgc"
	"github.com/driftsim/driftsim/models/kube/scheduler"
	"github.com/driftsim/driftsim/models/kube/workloads"
)

func TestASnapshotThatWasChangedJudgesAsAFreshOneAndTheSchedulerDo(t *testing.T) {
	manifests := []*cluster.Manifest{
		modeltest.Deployment("web", 3, modeltest.Requesting("cpu: 1")+", "+spread(zone, "maxSkew: 1")),
		modeltest.Deployment("db", 2, required("podAntiAffinity", about("db", host))),
		modeltest.Deployment("cache", 2, required("podAffinity", about("web", host))),
	}
	refresh := func(s *scheduler.Snapshot) *scheduler.Snapshot {
		s.Refresh(func(*cluster.Node) bool { return true }, func(*cluster.Pod) bool { return true })
		return s
	}
	modeltest.Check(t, func(t *rapid.T) {
		w := start(1, node{}, node{Zone: "b"})
		kubelet.Start(w.Cluster, false)
		workloads.Start(w.Cluster, false)
		podgc.Start(w.Cluster)
		for _, m := range manifests {
			w.AddWorkload(m)
		}
		used := scheduler.NewSnapshot(w.Cluster)
		for range 8 {
			workload := rapid.SampledFrom(w.Workloads).Draw(t, "workload")
			w.Scale(workload, rapid.IntRange(0, 10).Draw(t, "replicas"))
			w.AddNode(node{Zone: rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "zone")})
			if rapid.Bool().Draw(t, "lose a node") {
				w.Reach(rapid.SampledFrom(w.Joined).Draw(t, "node"), cluster.NodeGone)
			}
			w.Run(10 * time.Second)

			fresh := refresh(scheduler.NewSnapshot(w.Cluster))
			refresh(used)
			for _, other := range w.Workloads {
				for _, n := range w.Joined {
					g := scheduler.PodInfo{Workload: other}
					fits := used.Fits(g, used.NodeInfo(n))
					require.Equal(t, fresh.Fits(g, fresh.NodeInfo(n)), fits)
					require.Equal(t, n.Free, used.NodeInfo(n).Free)
					for _, p := range other.Pods {
						require.False(t, fits && p.Unschedulable, "%v fits on %v", p, n)
					}
				}
			}
			used.Drain(used.NodeInfos[0], maintenance)
			used.Add(w.Joined[0].Machine, nil, nil)
			for range 3 {
				used.Place(scheduler.PodInfo{Workload: workload}, used.NodeInfos)
			}
		}
	})
}

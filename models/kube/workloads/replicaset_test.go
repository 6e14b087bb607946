package workloads_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/podgc"
	"github.com/driftsim/driftsim/models/kube/workloads"
)

func TestAPodIsReplacedWhenDeletedButNotWhenUnready(t *testing.T) {
	w := modeltest.New(1)
	pods := w.Serving(w.AddWorkload(modeltest.Deployment("web", 2, "")), w.AddNode(modeltest.Node{}), 2)
	created := w.Times(cluster.PodCreated)
	workloads.Start(w.Cluster, false)
	w.MarkNotReady(pods[1])
	w.Run(10 * time.Second)
	w.Evict(pods[0])
	w.Run(30 * time.Second)
	w.RemovePod(pods[0])
	w.Run(time.Hour)
	assert.Equal(t, []time.Duration{10*time.Second + w.APIDelay}, *created)
}

func TestPodsAreCreatedAt20ASecondAfterABurstOf30(t *testing.T) {
	lag := modeltest.New(1).APIDelay
	for instant, want := range map[bool][]time.Duration{
		false: {lag, lag + 50*time.Millisecond, lag + 5*time.Second}, true: modeltest.Seconds(0, 0, 0),
	} {
		w := modeltest.New(1)
		created := w.Times(cluster.PodCreated)
		workloads.Start(w.Cluster, instant)
		w.AddWorkload(modeltest.Deployment("web", 100, ""))
		w.AddWorkload(modeltest.Deployment("api", 30, ""))
		w.Run(time.Hour)
		require.Len(t, *created, 130)
		assert.Equal(t, want, []time.Duration{(*created)[29], (*created)[30], (*created)[129]})
	}
}

// scaleToZero returns the pods in the order of their deletion.
func scaleToZero(w modeltest.World, web *cluster.Workload) (names []string) {
	w.On(func(e cluster.Event) { names = append(names, e.Pod.Name()) }, cluster.PodDeleted)
	workloads.Start(w.Cluster, false)
	w.Scale(web, 0)
	w.Run(time.Minute)
	return names
}

func TestScaleDownOrder(t *testing.T) {
	// The seed sets the UIDs, which must not be what decides here.
	for seed := range engine.Seed(10) {
		w := modeltest.New(seed)
		web, crowded := w.AddWorkload(modeltest.Deployment("web", 8, "")), w.AddNode(modeltest.Node{})
		alone := func() *cluster.Pod { return w.Bound(web, w.AddNode(modeltest.Node{})) }
		readySince := func(p *cluster.Pod, ago time.Duration) string {
			w.StartContainers(p)
			w.MarkReady(p, w.Now()-ago)
			return p.Name()
		}
		unbound, pending, unready := w.CreatePod(web, nil, 0), alone(), alone()
		w.StartContainers(unready)
		a, b, c, older := w.Bound(web, crowded), w.Bound(web, crowded), alone(), alone()
		w.Run(100 * time.Hour)
		newer := alone()
		w.Run(10 * time.Hour)
		want := []string{
			unbound.Name(), pending.Name(), unready.Name(),
			// Ranks are computed once, so the second of these still counts as crowded.
			readySince(a, time.Hour), readySince(b, 9*time.Hour),
			readySince(c, time.Minute),
			readySince(newer, time.Hour), readySince(older, time.Hour),
		}
		assert.Equal(t, want, scaleToZero(w, web), "seed %d", seed)
	}
}

func TestScaleDownTakesTheLowerUIDAmongSimilarAges(t *testing.T) {
	for seed := range engine.Seed(10) {
		w := modeltest.New(seed)
		web, n := w.AddWorkload(modeltest.Deployment("web", 2, "")), w.AddNode(modeltest.Node{})
		// 70s and 130s both lie between 2^36 and 2^37 ns.
		low := w.Serving(web, n, 1)[0]
		w.Run(time.Minute)
		high := w.Serving(web, n, 1)[0]
		w.Run(70 * time.Second)
		if low.UID > high.UID {
			low, high = high, low
		}
		assert.Equal(t, []string{low.Name(), high.Name()}, scaleToZero(w, web), "seed %d", seed)
	}
}

func TestScaleDownIgnoresPDBs(t *testing.T) {
	w := modeltest.New(1)
	web := w.AddWorkload(modeltest.Deployment("web", 3, ""))
	w.Serving(web, w.AddNode(modeltest.Node{}), 3)
	w.ApplyPDB(modeltest.PDB("web", "selector: {}, minAvailable: 3"))
	workloads.Start(w.Cluster, false)
	w.Scale(web, 1)
	w.Run(w.APIDelay)
	assert.Equal(t, 1, web.Ready)
}

func TestOrphansCountAsReplicasUntilCollected(t *testing.T) {
	seen := map[time.Duration]bool{}
	for seed := range engine.Seed(20) {
		w := modeltest.New(seed)
		n := w.AddNode(modeltest.Node{})
		w.Serving(w.AddWorkload(modeltest.Deployment("web", 2, "")), n, 2)
		gone, created := w.Times(cluster.PodGone), w.Times(cluster.PodCreated)
		podgc.Start(w.Cluster)
		workloads.Start(w.Cluster, false)
		w.Reach(n, cluster.NodeGone)
		w.Run(time.Hour)
		require.Len(t, *gone, 2)
		assert.Equal(t, []time.Duration{(*gone)[0] + w.APIDelay, (*gone)[1] + w.APIDelay}, *created)
		seen[(*gone)[0].Truncate(10*time.Second)] = true
	}
	assert.Equal(t, map[time.Duration]bool{40 * time.Second: true, 50 * time.Second: true},
		seen, "the next 20s pass, then 40s of quarantine")
}

package scheduler_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/scheduler"
)

func TestTheRoomIndexFindsWhatTryingEveryNodeFinds(t *testing.T) {
	w, random := start(1), rand.New(rand.NewPCG(1, 2))
	w.AddWorkload(modeltest.Deployment("small", 0, modeltest.Requesting("cpu: 300m, memory: 1Gi")))
	w.AddWorkload(modeltest.Deployment("large", 0, modeltest.Requesting("cpu: 3")))
	w.AddWorkload(modeltest.Deployment("zonal", 0, modeltest.Requesting("cpu: 3")+", nodeSelector: {"+zone+": b}"))
	w.AddWorkload(modeltest.Deployment("web", 0, modeltest.Requesting("cpu: 1")+", "+spread(zone, "maxSkew: 1")))
	search := scheduler.Searches(w.Cluster)
	addNode := func() { w.AddNode(node{Zone: []string{"a", "b"}[random.IntN(2)]}) }
	for range 200 {
		addNode()
	}
	for range 4000 {
		switch n := w.Joined[random.IntN(len(w.Joined))]; random.IntN(40) {
		case 0:
			addNode()
		case 1:
			w.Reach(n, cluster.NodeGone)
		case 2:
			w.Taint(n, maintenance)
		case 3:
			w.Untaint(n, maintenance)
		case 4, 5, 6, 7:
			for _, p := range slices.Clone(n.Pods) {
				w.Delete(p, 0)
				w.RemovePod(p)
			}
		}
		p := w.CreatePod(w.Workloads[random.IntN(len(w.Workloads))], nil, 0)
		indexed, plain := search(p)
		require.Equal(t, plain, indexed)
		if len(plain.Nodes) > 0 {
			w.Bind(p, w.Nodes[plain.Nodes[0]], 0)
		}
	}
}

package kubelet_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/kubelet"
)

// pulling takes 90s to get its images, and 5s more each time.
func pulling(w modeltest.World, name, containers string) *cluster.Workload {
	m := modeltest.Deployment(name, 1, "containers: "+containers)
	m.Timing = cluster.Timing{FirstPull: engine.Fixed(90 * s), ImagePull: engine.Fixed(5 * s)}
	return w.AddWorkload(m)
}

func TestANodePullsAnImageOnce(t *testing.T) {
	w := modeltest.New(1)
	kubelet.Start(w.Cluster, false)
	web, n, running := pulling(w, "web", "[{image: web}]"), w.AddNode(modeltest.Node{}), w.Times(cluster.PodRunning)
	w.Bound(web, n)
	w.Run(60 * s)
	w.Bound(web, n) // it joins the pull that is under way
	w.Run(40 * s)
	w.Bound(web, n)
	w.Bound(web, w.AddNode(modeltest.Node{}))
	w.Run(time.Hour)
	assert.Equal(t, modeltest.Seconds(95, 95, 105, 195), *running)
}

func TestWorkloadsShareTheImagesOfAStartingNode(t *testing.T) {
	for containers, want := range map[string]float64{
		"[{image: web}]":                 5,
		"[{image: 'web:2'}]":             95,
		"[{image: web}, {image: other}]": 95,
		"[{name: unnamed}]":              95,
	} {
		w := modeltest.New(1)
		n := w.AddNode(modeltest.Node{})
		w.Serving(pulling(w, "web", "[{image: web}, {name: unnamed}]"), n, 1)
		kubelet.Start(w.Cluster, false)
		running := w.Times(cluster.PodRunning)
		w.Bound(pulling(w, "worker", containers), n)
		w.Run(time.Hour)
		assert.Equal(t, modeltest.Seconds(want), *running, containers)
	}
}

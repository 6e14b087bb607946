package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
)

func TestPDBArithmetic(t *testing.T) {
	for _, c := range []struct {
		spec                              string
		replicas, ready, desired, allowed int
	}{
		{"minAvailable: 2", 3, 3, 2, 1},
		{"minAvailable: 5", 3, 3, 5, 0},
		{"minAvailable: 90%", 3, 3, 3, 0},
		{"minAvailable: 50%", 7, 7, 4, 3},
		{"minAvailable: 50%", 7, 5, 4, 1},
		{"maxUnavailable: 10%", 3, 3, 2, 1},
		{"maxUnavailable: 0", 3, 3, 3, 0},
		{"maxUnavailable: 2", 5, 4, 3, 1},
		{"maxUnavailable: 9", 3, 3, 0, 3},
		{"maxUnavailable: 1", 3, 4, 2, 2}, // a surplus pod does not raise the scale
		{"maxUnavailable: 1", 0, 2, 0, 0}, // no pods are expected
		{"", 3, 3, 0, 0},
	} {
		w := modeltest.New(1)
		w.ApplyPDB(modeltest.PDB("web", "selector: {}, "+c.spec))
		w.Serving(w.AddWorkload(modeltest.Deployment("web", c.replicas, "")), w.AddNode(modeltest.Node{}), c.ready)
		assert.Equal(t, cluster.PDBStatus{Healthy: c.ready, Desired: c.desired, Allowed: c.allowed},
			w.PDBs[0].PDBStatus, "%+v", c)
	}
}

func TestPDBSumsTheOwnersThatItSelects(t *testing.T) {
	for selector, want := range map[string]cluster.PDBStatus{
		"null":                      {},
		"{}":                        {Healthy: 6, Desired: 3, Allowed: 3},
		"{matchLabels: {app: web}}": {Healthy: 4, Desired: 2, Allowed: 2},
	} {
		w := modeltest.New(1)
		n, foreign := w.AddNode(modeltest.Node{}), modeltest.Deployment("web", 9, "")
		foreign.Namespace = "shop"
		for _, m := range []*cluster.Manifest{modeltest.Deployment("web", 4, ""), modeltest.Deployment("api", 2, ""), foreign} {
			w.Serving(w.AddWorkload(m), n, m.Replicas)
		}
		w.AddWorkload(modeltest.Deployment("podless", 50, ""))
		w.ApplyPDB(modeltest.PDB("half", "minAvailable: 50%, selector: "+selector))
		assert.Equal(t, want, w.PDBs[0].PDBStatus, selector)
	}
}

func TestADaemonSetHasNoScale(t *testing.T) {
	for spec, allowed := range map[string]int{"minAvailable: 1": 2, "minAvailable: 10%": 0, "maxUnavailable: 1": 0} {
		w := modeltest.New(1)
		w.Serving(w.AddWorkload(modeltest.DaemonSet("logs", "")), w.AddNode(modeltest.Node{}), 3)
		w.ApplyPDB(modeltest.PDB("logs", "selector: {}, "+spec))
		assert.Equal(t, allowed, w.PDBs[0].Allowed, spec)
	}
}

func TestPDBFollowsScalingAndEdits(t *testing.T) {
	w := modeltest.New(1)
	web := w.AddWorkload(modeltest.Deployment("web", 4, ""))
	w.Serving(web, w.AddNode(modeltest.Node{}), 4)
	w.ApplyPDB(modeltest.PDB("web", "selector: {}, maxUnavailable: 1"))
	w.Scale(web, 6)
	assert.Equal(t, cluster.PDBStatus{Healthy: 4, Desired: 5}, w.PDBs[0].PDBStatus)

	w.ApplyPDB(modeltest.PDB("web", "selector: {}, maxUnavailable: 3"))
	assert.Len(t, web.PDBs, 1)
	assert.Equal(t, cluster.PDBStatus{Healthy: 4, Desired: 3, Allowed: 1}, web.PDBs[0].PDBStatus)
}

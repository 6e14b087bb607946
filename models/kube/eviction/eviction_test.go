package eviction_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/eviction"
)

// Each case asks about one pod of three. The other two are Ready.
func TestVerdicts(t *testing.T) {
	pending := func(modeltest.World, *cluster.Pod) {}
	unready := func(w modeltest.World, p *cluster.Pod) { w.StartContainers(p) }
	ready := func(w modeltest.World, p *cluster.Pod) { unready(w, p); w.MarkReady(p, 0) }
	terminating := func(w modeltest.World, p *cluster.Pod) { ready(w, p); w.Delete(p, time.Minute) }
	const (
		strict   = "minAvailable: 3"
		generous = "minAvailable: 0"
		lenient  = strict + ", unhealthyPodEvictionPolicy: AlwaysAllow"
	)
	for name, c := range map[string]struct {
		state func(modeltest.World, *cluster.Pod)
		pdbs  []string
		want  eviction.Verdict
	}{
		"Pending skips the PDBs":             {pending, []string{strict, strict}, eviction.Granted},
		"terminating skips the PDBs":         {terminating, []string{strict, strict}, eviction.Granted},
		"two PDBs, whatever they allow":      {ready, []string{generous, generous}, eviction.SeveralPDBs},
		"two PDBs, even if unready":          {unready, []string{lenient, lenient}, eviction.SeveralPDBs},
		"no PDB":                             {ready, nil, eviction.Granted},
		"AlwaysAllow frees an unready pod":   {unready, []string{lenient}, eviction.Granted},
		"AlwaysAllow still guards the Ready": {ready, []string{lenient}, eviction.NoBudget},
		"unready, and the rest are enough":   {unready, []string{"minAvailable: 2"}, eviction.Granted},
		"unready, and the rest are too few":  {unready, []string{strict}, eviction.NoBudget},
		"unready, and nothing is desired":    {unready, []string{""}, eviction.NoBudget},
		"no budget":                          {ready, []string{strict}, eviction.NoBudget},
		"budget":                             {ready, []string{"minAvailable: 2"}, eviction.Granted},
	} {
		w := modeltest.New(1)
		n, web := w.AddNode(modeltest.Node{}), w.AddWorkload(modeltest.Deployment("web", 3, ""))
		w.Serving(web, n, 2)
		p := w.Bound(web, n)
		c.state(w, p)
		for i, spec := range c.pdbs {
			w.ApplyPDB(modeltest.PDB(fmt.Sprint(i), "selector: {}, "+spec))
		}
		assert.Equal(t, c.want, eviction.Evict(w.Cluster, p), name)
		assert.Equal(t, c.want == eviction.Granted, p.Terminating, name)
	}
}

func TestBudgetIsSpentAtOnceAndReturnsWithTheReplacement(t *testing.T) {
	w := modeltest.New(1)
	n, web := w.AddNode(modeltest.Node{}), w.AddWorkload(modeltest.Deployment("web", 3, ""))
	pods, evictions := w.Serving(web, n, 3), w.Times(cluster.PodEvicted)
	w.ApplyPDB(modeltest.PDB("web", "selector: {}, maxUnavailable: 1"))

	assert.Equal(t, eviction.Granted, eviction.Evict(w.Cluster, pods[0]))
	assert.Equal(t, eviction.NoBudget, eviction.Evict(w.Cluster, pods[1]))
	assert.Equal(t, eviction.Granted, eviction.Evict(w.Cluster, pods[0]))
	assert.Len(t, *evictions, 1, "asking again is not a second eviction")

	w.RemovePod(pods[0])
	replacement := w.Bound(web, n)
	w.StartContainers(replacement)
	assert.Equal(t, eviction.NoBudget, eviction.Judge(pods[1]))
	w.MarkReady(replacement, 0)
	assert.Equal(t, eviction.Granted, eviction.Judge(pods[1]))
}

package sim_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim"
)

// The test is not parallel, because GOMAXPROCS belongs to the whole process.
func TestSameSeedGivesTheSameRun(t *testing.T) {
	base := threeNodes().jittered().set(budgets + `[{nodes: "100%"}]`)
	// Each story but the first has Karpenter write from several goroutines, or choose in map order.
	stories := map[string]struct {
		story
		shows func(played) bool
	}{
		"drift under a PDB": {
			base.sized(4, 2).add(pdb("web", "web", "maxUnavailable: 2")),
			func(p played) bool { return p.Summary.NodesReplaced == 4 },
		},
		"several replacements for one node": {
			base.sized(2, 4).allowing("c8").set("nodes[0].instanceType=c8").events(patch("0s", "nodepool/default", `{spec: {template: {spec: {requirements: [
				{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]},
				{key: node.kubernetes.io/instance-type, operator: In, values: [c2]}]}}}}`)),
			func(p played) bool { return together(p.log.of("nodeclaim-created").times()) >= 4 },
		},
		"multi-node consolidation": {
			base.sized(6, 1).allowing("c4, c8").consolidating("WhenEmptyOrUnderutilized", "0s"),
			func(p played) bool { return together(p.starts("Underutilized")) > 1 },
		},
		"emptiness": {
			base.consolidating("WhenEmpty", "0s").events("{at: 0s, scale: {target: deployment/web, replicas: 0}}"),
			func(p played) bool { return together(p.starts("Empty")) == 3 },
		},
		"static pool": {
			base.set("karpenter.featureGates={StaticCapacity: true}", pool+"replicas=3").events(
				"{at: 0s, drift: {}}", "{at: 5m, scale: {target: nodepool/default, replicas: 6}}"),
			func(p played) bool { return together(p.starts("Drifted")) == 3 && p.Summary.FinalNodes == 6 },
		},
		"multi-valued custom label": {
			base.set(template+"requirements[2]={key: rack, operator: In, values: [r1, r2, r3]}",
				webPod+"spec.affinity={nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 50, preference: {matchExpressions: [{key: rack, operator: In, values: [r1, r2]}]}}]}}"),
			func(p played) bool { return p.Summary.NodesReplaced == 3 },
		},
		"provisioned start and surge": {
			base.allowing("c2, c4").set("nodes=null").events("{at: 0s, scale: {target: deployment/web, replicas: 11}}"),
			func(p played) bool { return together(p.log.of("nodeclaim-created").times()) == 3 },
		},
		"two pools": {
			base.withBatchPool(),
			func(p played) bool { return p.Summary.NodesReplaced == 5 },
		},
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, engine := range sim.Engines() {
		t.Run(engine, func(t *testing.T) {
			for name, s := range stories {
				t.Run(name, func(t *testing.T) {
					runtime.GOMAXPROCS(1)
					first := s.run(t, engine)
					require.True(t, s.shows(first), "the story does not show what it is named for")
					for _, cores := range []int{1, 2, 2} {
						runtime.GOMAXPROCS(cores)
						again := s.run(t, engine)
						assertSameLog(t, first.log, again.log)
						assert.Equal(t, asJSON(t, first.Run), asJSON(t, again.Run))
					}
				})
			}
		})
	}
}

// together is the largest number of equal times.
func together(times []float64) (most int) {
	count := map[float64]int{}
	for _, at := range times {
		count[at]++
		most = max(most, count[at])
	}
	return most
}

func TestStaticScaleDownWarnsThatItMayNotReplay(t *testing.T) {
	t.Run("karpenter", func(t *testing.T) {
		run := threeNodes().set("karpenter.featureGates={StaticCapacity: true}", pool+"replicas=5").
			events("{at: 0s, scale: {target: nodepool/default, replicas: 4}}").run(t, "karpenter")
		assertWarns(t, run.Warnings, "may not replay")
	})
}

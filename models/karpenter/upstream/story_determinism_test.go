package upstream_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
)

// The test is not parallel, because GOMAXPROCS belongs to the whole process.
func TestSameSeedGivesTheSameRun(t *testing.T) {
	base := ThreeNodes().Jittered().Set(Budgets + `[{nodes: "100%"}]`)
	// Each story but the first has Karpenter write from several goroutines, or choose in map order.
	stories := map[string]struct {
		Story
		shows func(Played) bool
	}{
		"drift under a PDB": {
			base.Sized(4, 2).Add(PDB("web", "web", "maxUnavailable: 2")),
			func(p Played) bool { return p.Summary.NodesReplaced == 4 },
		},
		"several replacements for one node": {
			base.Sized(2, 4).Allowing("c8").Set("nodes[0].instanceType=c8").Events(Patch("0s", "nodepool/default", `{spec: {template: {spec: {requirements: [
				{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]},
				{key: node.kubernetes.io/instance-type, operator: In, values: [c2]}]}}}}`)),
			func(p Played) bool { return together(p.Log.Of("nodeclaim-created").Times()) >= 4 },
		},
		"multi-node consolidation": {
			base.Sized(6, 1).Allowing("c4, c8").Consolidating("WhenEmptyOrUnderutilized", "0s"),
			func(p Played) bool { return together(p.Starts("Underutilized")) > 1 },
		},
		"emptiness": {
			base.Consolidating("WhenEmpty", "0s").Events("{at: 0s, scale: {target: deployment/web, replicas: 0}}"),
			func(p Played) bool { return together(p.Starts("Empty")) == 3 },
		},
		"static pool": {
			base.Set("karpenter.featureGates={StaticCapacity: true}", Pool+"replicas=3").Events(
				"{at: 0s, drift: {}}", "{at: 5m, scale: {target: nodepool/default, replicas: 6}}"),
			func(p Played) bool { return together(p.Starts("Drifted")) == 3 && p.Summary.FinalNodes == 6 },
		},
		"multi-valued custom label": {
			base.Set(Template+"requirements[2]={key: rack, operator: In, values: [r1, r2, r3]}",
				WebPod+"spec.affinity={nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 50, preference: {matchExpressions: [{key: rack, operator: In, values: [r1, r2]}]}}]}}"),
			func(p Played) bool { return p.Summary.NodesReplaced == 3 },
		},
		"provisioned start and surge": {
			base.Allowing("c2, c4").Set("nodes=null").Events("{at: 0s, scale: {target: deployment/web, replicas: 11}}"),
			func(p Played) bool { return together(p.Log.Of("nodeclaim-created").Times()) == 3 },
		},
		"two pools": {
			base.WithBatchPool(),
			func(p Played) bool { return p.Summary.NodesReplaced == 5 },
		},
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, engine := range sim.Engines() {
		t.Run(engine, func(t *testing.T) {
			for name, s := range stories {
				t.Run(name, func(t *testing.T) {
					runtime.GOMAXPROCS(1)
					first := s.Run(t, engine)
					require.True(t, s.shows(first), "the story does not show what it is named for")
					for _, cores := range []int{1, 2, 2} {
						runtime.GOMAXPROCS(cores)
						again := s.Run(t, engine)
						AssertSameLog(t, first.Log, again.Log)
						assert.Equal(t, AsJSON(t, first.Run), AsJSON(t, again.Run))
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
		run := ThreeNodes().Set("karpenter.featureGates={StaticCapacity: true}", Pool+"replicas=5").
			Events("{at: 0s, scale: {target: nodepool/default, replicas: 4}}").Run(t, "karpenter")
		AssertWarns(t, run.Warnings, "may not replay")
	})
}

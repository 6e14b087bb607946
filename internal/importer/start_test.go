package importer_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

// Karpenter fills a booting replacement with the oldest pods first, and passes over a node
// if one of its own pods lands there. So when each node's pods are of an age, it can go on to the next.
func TestPodAgesDecideHowManyNodesGoTogether(t *testing.T) {
	const nodes, podsEach = 6, 4
	rollout := func(t *testing.T, engine string, minutesOld func(node, pod int) int) float64 {
		objects := []any{pool}
		for n := range nodes {
			objects = append(objects, machine{name: fmt.Sprint("n", n)})
			for p := range podsEach {
				objects = append(objects, pod{name: fmt.Sprint("w", n, "-", p), node: fmt.Sprint("n", n), cpu: "900m", age: time.Duration(1+minutesOld(n, p)) * time.Minute})
			}
		}
		run, _ := importOf(t, objects...).run(t, engine, "karpenter.budget=3")
		return *run.Summary.RolloutSeconds
	}
	onEachEngine(t, func(t *testing.T, engine string) {
		assert.Less(t, rollout(t, engine, func(node, _ int) int { return node }), rollout(t, engine, func(node, pod int) int { return pod*nodes + node }))
	})
}

func TestANodeThatStartsDriftedGoesWithoutAnEventAndNotBeforeTheStart(t *testing.T) {
	got := importOf(t, pool, machine{name: "a", claimStatus: "conditions: [{type: Drifted, status: 'True'}]"}, machine{name: "b"},
		pod{name: "w1", node: "a", cpu: "3"}, pod{name: "w2", node: "b", cpu: "3"})
	onEachEngine(t, func(t *testing.T, engine string) {
		run, events := got.run(t, engine, "events=null")
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, []int{2, 1, 1, 0}, []int{run.Summary.StartingNodes, run.Summary.NodesReplaced, run.Summary.NodesLaunched, run.Summary.NodesOutdated})
		assert.GreaterOrEqual(t, events[0].Seconds, 0.0)
	})
}

func TestACordonOrTaintKeepsNewPodsOffAndOldOnesOn(t *testing.T) {
	for _, barrier := range []string{"unschedulable: true", "taints: [{key: keep-off, effect: NoSchedule}]"} {
		got := importOf(t, pool, machine{name: "a", spec: barrier}, pod{name: "w", node: "a"})
		onEachEngine(t, func(t *testing.T, engine string) {
			run, _ := got.run(t, engine, "events=[{at: 0s, scale: {target: deployment/web, replicas: 2}}]")
			assert.Equal(t, []int{1, 1, 0}, []int{run.Summary.StartingNodes, run.Summary.NodesLaunched, run.Summary.Evictions})
		})
	}
}

func TestANodesOwnDoNotDisruptHoldsOnlyIt(t *testing.T) {
	got := importOf(t, pool, machine{name: "a", meta: "annotations: {karpenter.sh/do-not-disrupt: 'true'}"}, machine{name: "b"}, pod{name: "w", node: "b"})
	onEachEngine(t, func(t *testing.T, engine string) {
		run, _ := got.run(t, engine)
		assert.Equal(t, result.Stuck, run.Outcome)
		assert.Equal(t, 1, run.Summary.NodesReplaced)
		require.NotEmpty(t, run.Blockers)
		assert.Equal(t, "doNotDisrupt", run.Blockers[0].Cause)
	})
}

func TestAProtectionRunsOutByThePodsAge(t *testing.T) {
	got := importOf(t, pool, machine{name: "a"}, pod{name: "w", node: "a", age: 50 * time.Minute, meta: "annotations: {karpenter.sh/do-not-disrupt: 1h}"})
	onEachEngine(t, func(t *testing.T, engine string) {
		run, _ := got.run(t, engine)
		assert.InDelta(t, 600+120, *run.Summary.RolloutSeconds, 30, "ten minutes, and then a launch and a termination")
	})
}

func TestListedPodsAreChecked(t *testing.T) {
	got := importOf(t, pool, machine{name: "a"}, pod{name: "w", node: "a"}, controller("StatefulSet", "db", "replicas: 2"))
	for setting, want := range map[string]string{
		"pods={sts/db: [{ordinal: 1}, {ordinal: 1}]}": "more than once",
		"pods={sts/db: [{ordinal: 2}]}":               "has no ordinal 2",
		"pods={sts/db: [{ordinal: 1}, 1h]}":           "give one to all",
		"pods={deploy/web: [{ordinal: 0}]}":           "only a StatefulSet's",
		"pods={deploy/web: [1h, 2h]}":                 "above its 1 replicas",
		"pods={deploy/web: [3]}":                      "has no unit",
		"allocatable={cpus: 3}":                       "cpu",
		"labels={topology.kubernetes.io/zone: z}":     "sets this label itself",
	} {
		_, err := got.loaded.With("nodes[0]." + setting)
		require.Error(t, err, setting)
		assert.Contains(t, strings.ReplaceAll(err.Error(), setting, ""), want)
	}
}

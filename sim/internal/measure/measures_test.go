package measure_test

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestWaitsOfOnePoolSumToItsRollout(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		base := ThreeNodes().Jittered()
		for name, s := range map[string]Story{
			"plain":          base,
			"pdb":            base.Add(PDB("web", "web", "maxUnavailable: 1")).Set("karpenter.budget=3"),
			"window":         base.Set("karpenter.driftInterval=5m"),
			"late detection": base.Events("{at: 3m, releaseAMI: {detectAfter: 4m}}"),
			"second drift":   base.Events("{at: 0s, drift: {}}", "{at: 70s, drift: {}}"),
			"startup taint":  base.Set(StartupTaint("default", "30s")...),
			"expiry":         base.Set(Template+"expireAfter=1h", "nodes[0].age=59m"),
			"consolidation":  base.Sized(4, 1).Consolidating("WhenEmptyOrUnderutilized", "0s").Events("{at: 20s, drift: {}}"),
		} {
			t.Run(name, func(t *testing.T) {
				run := s.Run(t, engine)
				sum := 0.0
				for _, w := range run.Waits {
					sum += w.Seconds
				}
				assert.InDelta(t, run.Rollout(t), sum, 0.001*float64(len(run.Waits)))
				assert.True(t, slices.IsSortedFunc(run.Waits, func(a, b result.Wait) int { return cmp.Compare(b.Seconds, a.Seconds) }), "longest first")
				assert.Empty(t, run.Blockers)
			})
		}
	})
}

func TestWaitsNameThePDBThatBlocks(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().WithBatchPool().Add(PDB("job", "job", "maxUnavailable: 0"), PDB("web", "web", "maxUnavailable: 100%")).Run(t, engine)
		assert.Equal(t, []result.Blocker{{Cause: "pdb", Object: "pdb/default/job"}}, run.Blockers)
		assert.Equal(t, []int{3, 2}, []int{run.Summary.NodesReplaced, run.Summary.NodesOutdated})
		assert.InDelta(t, run.Summary.SimulatedSeconds, run.Waited("pdb", "pdb/default/job"), Poll+Slack)
		assert.Zero(t, run.Waited("pdb", "pdb/default/web"))
	})
}

func TestOnePoolsStartupTaintIsNotBlamedForAnothersWait(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().WithBatchPool().Set(StartupTaint("batch", "never")...).
			Events("{at: 0s, scale: {target: deployment/job, replicas: 3}}", "{at: 2m, drift: {nodePool: default}}").Run(t, engine)
		require.Equal(t, 3, run.Summary.NodesReplaced)
		assert.Zero(t, run.Waited("startupTaint", "taint/cni"))
		assert.Contains(t, run.Blockers, result.Blocker{Cause: "startupTaint", Object: "taint/cni"}, "it is why the job's pod has no node")
		AssertBetween(t, 3*Boot, 3*(Boot+TaintPass+2*Slack), run.Waited("replacement", "nodepool/default"), "the wait for replacements")
	})
}

func TestCostAndCountsAgreeWithTheLog(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// The drift moves to other types and the surge adds nodes, so that prices and counts vary.
		run := ThreeNodes().Jittered().Allowing("c2, c4, c8").Set("karpenter.budget=2").
			Events("{at: 30s, drift: {}}", "{at: 1m, scale: {target: deployment/web, replicas: 11}}").Run(t, engine)
		s, end := run.Summary, run.Summary.SimulatedSeconds
		prices := map[string]float64{"c2": 0.11, "c4": 0.2, "c8": 0.36}

		price := map[string]float64{} // of launched nodes; the starting ones are all c4
		cost, pending := 3*prices["c4"]*end/3600, 0.0
		nodes, peak := 3, 3
		for _, e := range run.Log {
			switch e.Event {
			case "launched":
				price[e.Name] = prices[Detail(e, "type")]
				cost += price[e.Name] * (end - e.Seconds) / 3600
			case "instance-gone":
				cost -= cmp.Or(price[e.Name], prices["c4"]) * (end - e.Seconds) / 3600
			case "nodeclaim-created":
				nodes++
				peak = max(peak, nodes)
			case "gone":
				nodes--
			case "pod-created":
				pending += run.Log.About(e.Name).Of("pod-bound").First(t).Seconds - e.Seconds
			}
		}
		require.Greater(t, len(slices.Compact(slices.Sorted(maps.Values(price)))), 1, "the story should launch several types")
		require.Positive(t, pending)
		assert.InDelta(t, cost, s.CostUSD, 2e-6)
		assert.InDelta(t, cost-0.6*end/3600, s.ExtraCostUSD, 2e-6)
		assert.InDelta(t, pending, s.PendingPodSeconds, 0.02)
		assert.Equal(t, []int{len(price), peak, nodes, len(run.Log.Of("pod-evicted"))}, []int{s.NodesLaunched, s.PeakNodes, s.FinalNodes, s.Evictions})
	})
}

func TestIdleClusterCostsItsListPrice(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Events().Set("duration=7h").Run(t, engine)
		assert.Equal(t, 4.2, run.Summary.CostUSD)
		assert.Contains(t, AsJSON(t, run.Run), `"extraCostUSD":0,`)
	})
}

// kubernetes-sigs/karpenter#1076: nothing starts the new pod before the old one goes.
func TestSingleReplicaIsDownWhileItRestarts(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		single := ThreeNodes().Sized(1, 1).Set("workloads[0].imagePull=12s")
		run := single.Run(t, engine)
		assert.InDelta(t, 12+Startup, run.Web().OutageSeconds, Slack)
		assert.Zero(t, run.Web().MinReady)

		run = single.Add(PDB("web", "web", "minAvailable: 1")).Run(t, engine)
		AssertStuck(t, run, "pdb", "pdb/default/web")
		assert.Zero(t, run.Web().OutageSeconds)
	})
}

const agent = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
	template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: main, image: agent, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}}]}}}}`

func TestDaemonSetPodsAreNotCountedAsEvictions(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Add(agent).Run(t, engine)
		assert.Len(t, run.Log.Of("pod-evicted").With("workload=agent"), 3)
		assert.Equal(t, 6, run.Summary.Evictions)
		assert.NotContains(t, run.Workloads, "default/agent")
	})
}

func TestSettledSecondsWaitsForDaemonSetPods(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Add(agent).Set("workloads[1]={target: daemonset/agent, startup: 5m}").Run(t, engine)
		lastReady := slices.Max(run.Log.Of("pod-ready").With("workload=agent").Times())
		require.Greater(t, lastReady, run.Rollout(t))
		assert.Equal(t, &lastReady, run.Summary.SettledSeconds)
	})
}

package sim_test

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

// jittered gives every delay a spread, so that seeds differ and steps interleave.
func (s story) jittered() story {
	return s.set(
		"cloud.latency={launch: {min: 1s, max: 4s}, register: {p50: 15s, p95: 40s}, ready: {min: 2s, max: 9s}, terminate: {min: 5s, max: 70s}}",
		"workloads[0].startup={p50: 20s, p95: 50s}")
}

func TestWaitsOfOnePoolSumToItsRollout(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		base := threeNodes().jittered()
		for name, s := range map[string]story{
			"plain":          base,
			"pdb":            base.add(pdb("web", "web", "maxUnavailable: 1")).set("karpenter.budget=3"),
			"window":         base.set("karpenter.driftInterval=5m"),
			"late detection": base.events("{at: 3m, releaseAMI: {detectAfter: 4m}}"),
			"second drift":   base.events("{at: 0s, drift: {}}", "{at: 70s, drift: {}}"),
			"startup taint":  base.set(startupTaint("default", "30s")...),
			"expiry":         base.set(template+"expireAfter=1h", "nodes[0].age=59m"),
			"consolidation":  base.sized(4, 1).consolidating("WhenEmptyOrUnderutilized", "0s").events("{at: 20s, drift: {}}"),
		} {
			t.Run(name, func(t *testing.T) {
				run := s.run(t, engine)
				sum := 0.0
				for _, w := range run.Waits {
					sum += w.Seconds
				}
				assert.InDelta(t, run.rollout(t), sum, 0.001*float64(len(run.Waits)))
				assert.True(t, slices.IsSortedFunc(run.Waits, func(a, b result.Wait) int { return cmp.Compare(b.Seconds, a.Seconds) }), "longest first")
				assert.Empty(t, run.Blockers)
			})
		}
	})
}

func TestWaitsNameThePDBThatBlocks(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().withBatchPool().add(pdb("job", "job", "maxUnavailable: 0"), pdb("web", "web", "maxUnavailable: 100%")).run(t, engine)
		assert.Equal(t, []result.Blocker{{Cause: "pdb", Object: "pdb/default/job"}}, run.Blockers)
		assert.Equal(t, []int{3, 2}, []int{run.Summary.NodesReplaced, run.Summary.NodesOutdated})
		assert.InDelta(t, run.Summary.SimulatedSeconds, run.waited("pdb", "pdb/default/job"), poll+slack)
		assert.Zero(t, run.waited("pdb", "pdb/default/web"))
	})
}

func TestOnePoolsStartupTaintIsNotBlamedForAnothersWait(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().withBatchPool().set(startupTaint("batch", "never")...).
			events("{at: 0s, scale: {target: deployment/job, replicas: 3}}", "{at: 2m, drift: {nodePool: default}}").run(t, engine)
		require.Equal(t, 3, run.Summary.NodesReplaced)
		assert.Zero(t, run.waited("startupTaint", "taint/cni"))
		assert.Contains(t, run.Blockers, result.Blocker{Cause: "startupTaint", Object: "taint/cni"}, "it is why the job's pod has no node")
		assertBetween(t, 3*boot, 3*(boot+taintPass+2*slack), run.waited("replacement", "nodepool/default"), "the wait for replacements")
	})
}

func TestCostAndCountsAgreeWithTheLog(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		// The drift moves to other types and the surge adds nodes, so that prices and counts vary.
		run := threeNodes().jittered().allowing("c2, c4, c8").set("karpenter.budget=2").
			events("{at: 30s, drift: {}}", "{at: 1m, scale: {target: deployment/web, replicas: 11}}").run(t, engine)
		s, end := run.Summary, run.Summary.SimulatedSeconds
		prices := map[string]float64{"c2": 0.11, "c4": 0.2, "c8": 0.36}

		price := map[string]float64{} // of launched nodes; the starting ones are all c4
		cost, pending := 3*prices["c4"]*end/3600, 0.0
		nodes, peak := 3, 3
		for _, e := range run.log {
			switch e.Event {
			case "launched":
				price[e.Name] = prices[detail(e, "type")]
				cost += price[e.Name] * (end - e.Seconds) / 3600
			case "instance-gone":
				cost -= cmp.Or(price[e.Name], prices["c4"]) * (end - e.Seconds) / 3600
			case "nodeclaim-created":
				nodes++
				peak = max(peak, nodes)
			case "gone":
				nodes--
			case "pod-created":
				pending += run.log.about(e.Name).of("pod-bound").first(t).Seconds - e.Seconds
			}
		}
		require.Greater(t, len(slices.Compact(slices.Sorted(maps.Values(price)))), 1, "the story should launch several types")
		require.Positive(t, pending)
		assert.InDelta(t, cost, s.CostUSD, 2e-6)
		assert.InDelta(t, cost-0.6*end/3600, s.ExtraCostUSD, 2e-6)
		assert.InDelta(t, pending, s.PendingPodSeconds, 0.02)
		assert.Equal(t, []int{len(price), peak, nodes, len(run.log.of("pod-evicted"))}, []int{s.NodesLaunched, s.PeakNodes, s.FinalNodes, s.Evictions})
	})
}

func TestIdleClusterCostsItsListPrice(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().events().set("duration=7h").run(t, engine)
		assert.Equal(t, 4.2, run.Summary.CostUSD)
		assert.Contains(t, asJSON(t, run.Run), `"extraCostUSD":0,`)
	})
}

// kubernetes-sigs/karpenter#1076: nothing starts the new pod before the old one goes.
func TestSingleReplicaIsDownWhileItRestarts(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		single := threeNodes().sized(1, 1).set("workloads[0].imagePull=12s")
		run := single.run(t, engine)
		assert.InDelta(t, 12+startup, run.web().OutageSeconds, slack)
		assert.Zero(t, run.web().MinReady)

		run = single.add(pdb("web", "web", "minAvailable: 1")).run(t, engine)
		assertStuck(t, run, "pdb", "pdb/default/web")
		assert.Zero(t, run.web().OutageSeconds)
	})
}

const agent = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
	template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: main, image: agent, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}}]}}}}`

func TestDaemonSetPodsAreNotCountedAsEvictions(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().add(agent).run(t, engine)
		assert.Len(t, run.log.of("pod-evicted").with("workload=agent"), 3)
		assert.Equal(t, 6, run.Summary.Evictions)
		assert.NotContains(t, run.Workloads, "default/agent")
	})
}

func TestSettledSecondsWaitsForDaemonSetPods(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().add(agent).set("workloads[1]={target: daemonset/agent, startup: 5m}").run(t, engine)
		lastReady := slices.Max(run.log.of("pod-ready").with("workload=agent").times())
		require.Greater(t, lastReady, run.rollout(t))
		assert.Equal(t, &lastReady, run.Summary.SettledSeconds)
	})
}

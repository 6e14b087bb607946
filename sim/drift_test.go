package sim_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func patch(at, target, merge string) string {
	return fmt.Sprintf("{at: %s, patch: {target: %s, merge: %s}}", at, target, merge)
}

func TestOneNodeAtATime(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().run(t, engine)
		s := run.Summary
		assert.Equal(t, engine, run.Engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, []int{3, 3, 3, 0, 3}, []int{s.StartingNodes, s.NodesReplaced, s.NodesLaunched, s.NodesOutdated, s.FinalNodes})
		assert.Equal(t, 1, s.MaxConcurrentDisruptions)
		assert.Equal(t, 6, s.Evictions)
		web := run.web()
		assert.InDelta(t, 3*startup, web.BelowTargetSeconds, slack)
		web.BelowTargetSeconds = 0
		assert.Equal(t, result.Workload{Replicas: 6, MinReady: 4, MinWarm: 4, MinWarmShare: 4.0 / 6, Evictions: 6, EvictionsPerReplica: 1}, web)
		assert.Nil(t, s.MaxStartsPerInterval)
		assert.Equal(t, slices.Max(run.log.of("gone").times()), run.rollout(t))
		require.NotNil(t, s.SettledSeconds)
		assert.Equal(t, max(run.rollout(t), slices.Max(run.log.of("pod-ready").times())), *s.SettledSeconds)

		initialized, deleting := run.log.of("initialized").times(), run.log.of("deleting").times()
		for i, start := range run.starts("Drifted") {
			assertBetween(t, boot, boot+taintPass+slack, initialized[i]-start, "the wait for a replacement")
			assert.GreaterOrEqual(t, deleting[i], initialized[i], "the old node outlives the boot of its replacement")
		}
		require.NotNil(t, run.Pace)
		assertBetween(t, boot, boot+taintPass+2*slack, run.Pace.ReplacementSeconds, "the typical replacement")
		assertBetween(t, shutdown, shutdown+2*slack, run.Pace.DrainSeconds, "the typical drain")
		assertBetween(t, 0, poll+slack, run.Pace.GapSeconds-run.Pace.ReplacementSeconds-run.Pace.DrainSeconds, "the rest of the gap")
	})
}

func TestEachDriftReasonReachesTheLog(t *testing.T) {
	const class = "ec2nodeclass/default"
	onEachEngine(t, func(t *testing.T, engine string) {
		for _, c := range []struct {
			name, event, reason string
			delay               float64
		}{
			{"scripted", "{at: 1m, drift: {}}", "NodePoolDrifted", 0},
			{"template label", patch("1m", "nodepool/default", "{spec: {template: {metadata: {labels: {team: a}}}}}"), "NodePoolDrifted", 0},
			{"requirements", patch("1m", "nodepool/default", `{spec: {template: {spec: {requirements: [
				{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]},
				{key: node.kubernetes.io/instance-type, operator: In, values: [c8]}]}}}}`), "RequirementsDrifted", 0},
			{"hashed class field", patch("1m", class, "{spec: {userData: new}}"), "NodeClassDrift", 0},
			{"AMI selector", patch("1m", class, "{spec: {amiSelectorTerms: [{alias: al2023@v20260201}]}}"), "AMIDrift", 0},
			{"AMI", "{at: 1m, releaseAMI: {detectAfter: 7m}}", "AMIDrift", 420},
			{"subnet", "{at: 1m, replaceSubnets: {detectAfter: 90s}}", "SubnetDrift", 90},
			{"security group", "{at: 1m, changeSecurityGroups: {detectAfter: 45s}}", "SecurityGroupDrift", 45},
		} {
			t.Run(c.name, func(t *testing.T) {
				run := threeNodes().sized(2, 2).events(c.event).run(t, engine)
				assert.Equal(t, []float64{60, 60}, run.log.of("outdated").times())
				drifted := run.log.of("drifted")
				assert.Equal(t, []string{c.reason, c.reason}, drifted.values("reason"))
				assert.InDelta(t, 60+c.delay, drifted.first(t).Seconds, slack)
				assert.InDelta(t, c.delay, run.waited("detection", "nodepool/default"), slack)
				assert.Equal(t, 2, run.Summary.NodesReplaced)
				assert.InDelta(t, slices.Max(run.log.of("gone").times())-60, run.rollout(t), 0.001, "the rollout counts from the edit")
			})
		}
	})
}

func TestEditsThatDriftNothing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for name, event := range map[string]string{
			"weight and limits": patch("0s", "nodepool/default", "{spec: {weight: 5, limits: {cpu: 100}}}"),
			"wider requirements": patch("0s", "nodepool/default",
				"{spec: {template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}}}"),
			"a further subnet selector, which is not hashed": patch("0s", "ec2nodeclass/default",
				"{spec: {subnetSelectorTerms: [{tags: {cluster: test}}, {tags: {cluster: more}}]}}"),
		} {
			t.Run(name, func(t *testing.T) {
				run := threeNodes().events(event).set("duration=12m").run(t, engine)
				assert.Len(t, run.log.of("patch"), 1)
				assert.Empty(t, run.log.of("drifted"))
				assert.False(t, run.Summary.Triggered)
				assert.Nil(t, run.Summary.RolloutSeconds)
				assert.Zero(t, run.Summary.NodesLaunched)
			})
		}
	})
}

func TestRevertClearsDrift(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		edit := func(at, labels string) string {
			return patch(at, "nodepool/default", "{spec: {template: {metadata: {labels: "+labels+"}}}}")
		}
		run := threeNodes().set("nodepool/default:spec.template.metadata={labels: {team: a}}", budgets+`[{nodes: "0"}]`, "duration=5m").
			events(edit("0s", "{team: b}"), edit("2m", "{team: a}")).run(t, engine)
		assert.Len(t, run.log.of("drifted"), 3)
		assert.InDeltaSlice(t, []float64{120, 120, 120}, run.log.of("drifted-cleared").times(), slack)
		assert.Zero(t, run.Summary.NodesOutdated)
		assert.Zero(t, run.Summary.NodesLaunched)
		assert.Empty(t, run.Blockers)
		assertWarns(t, run.Warnings, "replaced nothing")
	})
}

// A node launched between a release and its detection gets the old AMI, and must go too.
func TestNodeLaunchedBeforeDetectionIsOutdated(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().sized(2, 2).
			events("{at: 0s, releaseAMI: {detectAfter: 5m}}", "{at: 1m, scale: {target: deployment/web, replicas: 6}}").run(t, engine)
		assert.Equal(t, 3, run.Summary.NodesReplaced)
		assert.Equal(t, 4, run.Summary.NodesLaunched)
	})
}

func TestExpiryIgnoresBudgets(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set(budgets+`[{nodes: "0"}]`, template+"expireAfter=2h", "nodes[0].age=110m").run(t, engine)
		assert.InDeltaSlice(t, []float64{600, 601, 602}, run.log.of("deleting").times(), 0.1, "the controller sleeps a second after each")
		assert.Empty(t, run.starts("Drifted"))
		assert.Equal(t, 3, run.Summary.MaxConcurrentDisruptions)
		assert.Zero(t, run.web().MinReady)
		assert.Greater(t, run.web().OutageSeconds, float64(boot+startup), "no replacement is launched first")
		assertWarns(t, run.Warnings, "expireAfter")
	})
}

func TestStaticPool(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		_, err := threeNodes().scenario(t).With(pool + "replicas=3")
		require.ErrorContains(t, err, "StaticCapacity")

		static := threeNodes().set("karpenter.featureGates={StaticCapacity: true}", pool+"replicas=3", budgets+`[{nodes: "3"}]`)
		run := static.run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, 3, run.Summary.NodesReplaced)
		assert.Equal(t, 3, run.Summary.FinalNodes)
		starts := run.starts("Drifted")
		assert.InDelta(t, starts[0], starts[2], slack, "a static pool starts all that its budget allows in one pass")

		run = static.events("{at: 0s, scale: {target: nodepool/default, replicas: 5}}").run(t, engine)
		assert.Equal(t, 2, run.Summary.NodesLaunched, "no pod needs them")
		assert.Equal(t, 5, run.Summary.FinalNodes)
	})
}

// The example answers kubernetes-sigs/karpenter#1052, which took the gap for the drift recheck.
func TestFiveMinuteGapIsStartUpTimeAndNotTheRecheck(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		example, err := scenarios.Load("five-minute-gap")
		require.NoError(t, err)
		run := func(settings ...string) played {
			scenario, err := example.With(settings...)
			require.NoError(t, err)
			run := play(t, scenario, sim.Options{Engine: engine})
			require.NotNil(t, run.Pace)
			return run
		}
		stock := run()
		starts := stock.starts("Drifted")
		require.Len(t, starts, 9)
		// The first node's first pod finds the PDB unspent, so its gap is a start-up shorter.
		for i := 2; i < len(starts); i++ {
			assertBetween(t, 240, 360, starts[i]-starts[i-1], fmt.Sprint("gap ", i))
		}
		assertBetween(t, 240, 360, stock.Pace.GapSeconds, "the typical gap")
		assert.Equal(t, starts, run("karpenter.recheckInterval=30m").starts("Drifted"))
		// Each of a node's two pods waits for the one before it, which starts 80 s sooner.
		assert.InDelta(t, stock.Pace.GapSeconds-2*80, run("workloads[0].startup=20s").Pace.GapSeconds, 40)
	})
}

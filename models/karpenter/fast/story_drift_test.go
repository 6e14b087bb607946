package fast_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func TestOneNodeAtATime(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Run(t, engine)
		s := run.Summary
		assert.Equal(t, engine, run.Engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, []int{3, 3, 3, 0, 3}, []int{s.StartingNodes, s.NodesReplaced, s.NodesLaunched, s.NodesOutdated, s.FinalNodes})
		assert.Equal(t, 1, s.MaxConcurrentDisruptions)
		assert.Equal(t, 6, s.Evictions)
		web := run.Web()
		assert.InDelta(t, 3*Startup, web.BelowTargetSeconds, Slack)
		web.BelowTargetSeconds = 0
		assert.Equal(t, result.Workload{Replicas: 6, MinReady: 4, MinWarm: 4, MinWarmShare: 4.0 / 6, Evictions: 6, EvictionsPerReplica: 1}, web)
		assert.Nil(t, s.MaxStartsPerInterval)
		assert.Equal(t, slices.Max(run.Log.Of("gone").Times()), run.Rollout(t))
		require.NotNil(t, s.SettledSeconds)
		assert.Equal(t, max(run.Rollout(t), slices.Max(run.Log.Of("pod-ready").Times())), *s.SettledSeconds)

		initialized, deleting := run.Log.Of("initialized").Times(), run.Log.Of("deleting").Times()
		for i, start := range run.Starts("Drifted") {
			AssertBetween(t, Boot, Boot+TaintPass+Slack, initialized[i]-start, "the wait for a replacement")
			assert.GreaterOrEqual(t, deleting[i], initialized[i], "the old node outlives the boot of its replacement")
		}
		require.NotNil(t, run.Pace)
		AssertBetween(t, Boot, Boot+TaintPass+2*Slack, run.Pace.ReplacementSeconds, "the typical replacement")
		AssertBetween(t, Shutdown, Shutdown+2*Slack, run.Pace.DrainSeconds, "the typical drain")
		AssertBetween(t, 0, Poll+Slack, run.Pace.GapSeconds-run.Pace.ReplacementSeconds-run.Pace.DrainSeconds, "the rest of the gap")
	})
}

func TestEachDriftReasonReachesTheLog(t *testing.T) {
	const class = "ec2nodeclass/default"
	OnEachEngine(t, func(t *testing.T, engine string) {
		for _, c := range []struct {
			name, event, reason string
			delay               float64
		}{
			{"scripted", "{at: 1m, drift: {}}", "NodePoolDrifted", 0},
			{"template label", Patch("1m", "nodepool/default", "{spec: {template: {metadata: {labels: {team: a}}}}}"), "NodePoolDrifted", 0},
			{"requirements", Patch("1m", "nodepool/default", `{spec: {template: {spec: {requirements: [
				{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]},
				{key: node.kubernetes.io/instance-type, operator: In, values: [c8]}]}}}}`), "RequirementsDrifted", 0},
			{"hashed class field", Patch("1m", class, "{spec: {userData: new}}"), "NodeClassDrift", 0},
			{"AMI selector", Patch("1m", class, "{spec: {amiSelectorTerms: [{alias: al2023@v20260201}]}}"), "AMIDrift", 0},
			{"AMI", "{at: 1m, releaseAMI: {detectAfter: 7m}}", "AMIDrift", 420},
			{"subnet", "{at: 1m, replaceSubnets: {detectAfter: 90s}}", "SubnetDrift", 90},
			{"security group", "{at: 1m, changeSecurityGroups: {detectAfter: 45s}}", "SecurityGroupDrift", 45},
		} {
			t.Run(c.name, func(t *testing.T) {
				run := ThreeNodes().Sized(2, 2).Events(c.event).Run(t, engine)
				assert.Equal(t, []float64{60, 60}, run.Log.Of("outdated").Times())
				drifted := run.Log.Of("drifted")
				assert.Equal(t, []string{c.reason, c.reason}, drifted.Values("reason"))
				assert.InDelta(t, 60+c.delay, drifted.First(t).Seconds, Slack)
				assert.InDelta(t, c.delay, run.Waited("detection", "nodepool/default"), Slack)
				assert.Equal(t, 2, run.Summary.NodesReplaced)
				assert.InDelta(t, slices.Max(run.Log.Of("gone").Times())-60, run.Rollout(t), 0.001, "the rollout counts from the edit")
			})
		}
	})
}

func TestEditsThatDriftNothing(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for name, event := range map[string]string{
			"weight and limits": Patch("0s", "nodepool/default", "{spec: {weight: 5, limits: {cpu: 100}}}"),
			"wider requirements": Patch("0s", "nodepool/default",
				"{spec: {template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}}}"),
			"a further subnet selector, which is not hashed": Patch("0s", "ec2nodeclass/default",
				"{spec: {subnetSelectorTerms: [{tags: {cluster: test}}, {tags: {cluster: more}}]}}"),
		} {
			t.Run(name, func(t *testing.T) {
				run := ThreeNodes().Events(event).Set("duration=12m").Run(t, engine)
				assert.Len(t, run.Log.Of("patch"), 1)
				assert.Empty(t, run.Log.Of("drifted"))
				assert.False(t, run.Summary.Triggered)
				assert.Nil(t, run.Summary.RolloutSeconds)
				assert.Zero(t, run.Summary.NodesLaunched)
			})
		}
	})
}

func TestRevertClearsDrift(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		edit := func(at, labels string) string {
			return Patch(at, "nodepool/default", "{spec: {template: {metadata: {labels: "+labels+"}}}}")
		}
		run := ThreeNodes().Set("nodepool/default:spec.template.metadata={labels: {team: a}}", Budgets+`[{nodes: "0"}]`, "duration=5m").
			Events(edit("0s", "{team: b}"), edit("2m", "{team: a}")).Run(t, engine)
		assert.Len(t, run.Log.Of("drifted"), 3)
		assert.InDeltaSlice(t, []float64{120, 120, 120}, run.Log.Of("drifted-cleared").Times(), Slack)
		assert.Zero(t, run.Summary.NodesOutdated)
		assert.Zero(t, run.Summary.NodesLaunched)
		assert.Empty(t, run.Blockers)
		AssertWarns(t, run.Warnings, "replaced nothing")
	})
}

// A node launched between a release and its detection gets the old AMI, and must go too.
func TestNodeLaunchedBeforeDetectionIsOutdated(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Sized(2, 2).
			Events("{at: 0s, releaseAMI: {detectAfter: 5m}}", "{at: 1m, scale: {target: deployment/web, replicas: 6}}").Run(t, engine)
		assert.Equal(t, 3, run.Summary.NodesReplaced)
		assert.Equal(t, 4, run.Summary.NodesLaunched)
	})
}

func TestExpiryIgnoresBudgets(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set(Budgets+`[{nodes: "0"}]`, Template+"expireAfter=2h", "nodes[0].age=110m").Run(t, engine)
		assert.InDeltaSlice(t, []float64{600, 601, 602}, run.Log.Of("deleting").Times(), 0.1, "the controller sleeps a second after each")
		assert.Empty(t, run.Starts("Drifted"))
		assert.Equal(t, 3, run.Summary.MaxConcurrentDisruptions)
		assert.Zero(t, run.Web().MinReady)
		assert.Greater(t, run.Web().OutageSeconds, float64(Boot+Startup), "no replacement is launched first")
		AssertWarns(t, run.Warnings, "expireAfter")
	})
}

func TestStaticPool(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		_, err := ThreeNodes().Scenario(t).With(Pool + "replicas=3")
		require.ErrorContains(t, err, "StaticCapacity")

		static := ThreeNodes().Set("karpenter.featureGates={StaticCapacity: true}", Pool+"replicas=3", Budgets+`[{nodes: "3"}]`)
		run := static.Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, 3, run.Summary.NodesReplaced)
		assert.Equal(t, 3, run.Summary.FinalNodes)
		starts := run.Starts("Drifted")
		assert.InDelta(t, starts[0], starts[2], Slack, "a static pool starts all that its budget allows in one pass")

		run = static.Events("{at: 0s, scale: {target: nodepool/default, replicas: 5}}").Run(t, engine)
		assert.Equal(t, 2, run.Summary.NodesLaunched, "no pod needs them")
		assert.Equal(t, 5, run.Summary.FinalNodes)
	})
}

// The example answers kubernetes-sigs/karpenter#1052, which took the gap for the drift recheck.
func TestFiveMinuteGapIsStartUpTimeAndNotTheRecheck(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		example, err := scenarios.Load("five-minute-gap")
		require.NoError(t, err)
		run := func(settings ...string) Played {
			scenario, err := example.With(settings...)
			require.NoError(t, err)
			run := Play(t, scenario, sim.Options{Engine: engine})
			require.NotNil(t, run.Pace)
			return run
		}
		stock := run()
		starts := stock.Starts("Drifted")
		require.Len(t, starts, 9)
		// The first node's first pod finds the PDB unspent, so its gap is a start-up shorter.
		for i := 2; i < len(starts); i++ {
			AssertBetween(t, 240, 360, starts[i]-starts[i-1], fmt.Sprint("gap ", i))
		}
		AssertBetween(t, 240, 360, stock.Pace.GapSeconds, "the typical gap")
		assert.Equal(t, starts, run("karpenter.recheckInterval=30m").Starts("Drifted"))
		// Each of a node's two pods waits for the one before it, which starts 80 s sooner.
		assert.InDelta(t, stock.Pace.GapSeconds-2*80, run("workloads[0].startup=20s").Pace.GapSeconds, 40)
	})
}

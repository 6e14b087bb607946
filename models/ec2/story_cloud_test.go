package ec2_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestAShortageSendsLaunchesElsewhere(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for shortage, want := range map[string]struct {
			story    Story
			key, got string
			failed   int
		}{
			"zone: a":            {ThreeNodes(), "zone", "b", 0},
			"instanceType: c4":   {ThreeNodes().Allowing("c4, c8"), "type", "c8", 0},
			"capacityType: spot": {OnSpot().Sized(1, 2), "capacity_type", "on-demand", 1}, // a call is for one capacity type
		} {
			run := want.story.Events("{at: 0s, shortage: {"+shortage+"}}", DriftNow).Run(t, engine)
			assert.Equal(t, result.Settled, run.Outcome, shortage)
			assert.Equal(t, []string{want.got}, slices.Compact(run.Log.Of("launched").Values(want.key)), shortage)
			assert.Equal(t, want.failed, run.Summary.FailedLaunches, shortage)
		}
	})
}

func TestAStormWithNoSpotNodeWarns(t *testing.T) {
	const storm = "{at: 0s, spotStorm: {share: 1%, for: 1m}}"
	assert.Contains(t, strings.Join(ThreeNodes().Events(storm).Run(t, "fast").Warnings, ""), "found no spot node")
	assert.Empty(t, OnSpot().Events(storm).Run(t, "fast").Warnings)
}

// #3080: one pool's replacements keep failing for capacity.
func TestAPoolWithoutCapacityAndItsNeighbour(t *testing.T) {
	const lasts = 600
	zone := func(name string) string {
		return "spec.template.spec.requirements[2]={key: topology.kubernetes.io/zone, operator: In, values: [" + name + "]}"
	}
	twoPools := ThreeNodes().WithBatchPool().Set("nodepool/default:"+zone("a"), "nodepool/batch:"+zone("b")).Events(
		"{at: 0s, shortage: {zone: a, for: 10m}}", "{at: 0s, drift: {nodePool: default}}", "{at: 20s, drift: {nodePool: batch}}")
	finished := func(t *testing.T, run Played, pool string) float64 {
		require.NotNil(t, run.Pools[pool].RolloutSeconds, pool)
		return *run.Pools[pool].RolloutSeconds
	}
	OnEachEngine(t, func(t *testing.T, engine string) {
		// One call hides all that a narrow pool can ask for, and the other pool has its turn.
		run := twoPools.Run(t, engine)
		assert.Equal(t, 1+lasts/(HiddenFor+CacheSweep), run.Summary.FailedLaunches)
		for _, gap := range Gaps(run.Refusals().Times()) {
			AssertBetween(t, HiddenFor, HiddenFor+CacheSweep+2*Poll, gap, "the time between tries")
		}
		assert.Less(t, finished(t, run, "batch"), float64(HiddenFor))
		assert.Greater(t, finished(t, run, "default"), float64(lasts))
		assert.Greater(t, run.Waited("capacity", "nodepool/default"), lasts-2.0*Poll)

		// A wide pool never runs out of types to try if five slow calls outlast the cache.
		var types []string
		for i := range 5 * 60 {
			types = append(types, fmt.Sprintf("{name: c%d, cpu: 4, memory: 16Gi, price: 0.2}", i))
		}
		run = twoPools.Set("cloud.instanceTypes=["+strings.Join(types, ",")+"]", "cloud.latency.launch=50s", Budgets+`[{nodes: "100%"}]`,
			Template+"requirements[1]={key: kubernetes.io/arch, operator: Exists}").Run(t, engine)
		assert.InDelta(t, lasts/50, len(slices.Compact(run.Refusals().Times())), 1, "calls")
		assert.Greater(t, finished(t, run, "batch"), float64(lasts), "the older drift is always first in line")
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

// #3072: nodes of a new AMI never register.
func TestABrokenAMILaunchesWithoutEnd(t *testing.T) {
	const broken = "{at: 0s, releaseAMI: {broken: true}}"
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Events(broken).Set("timeout=1h").Run(t, engine)
		assert.Equal(t, result.Timeout, run.Outcome)
		assert.Nil(t, run.Summary.RolloutSeconds)
		assert.Equal(t, []int{6, 0}, []int{run.Web().MinReady, run.Summary.Evictions}, "the old nodes keep serving")
		// One at a time: the next node's pods would fit on the claim that is still waited for.
		assert.Equal(t, []int{4, 3}, []int{run.Summary.NodesLaunched, run.Summary.WastedLaunches}, "the last is still booting")
		assert.InEpsilon(t, 3*0.2*(RegistrationTimeout+Terminate)/Hour, run.Summary.WastedCostUSD, 0.01)

		for _, remedy := range []string{
			"{at: 5m, releaseAMI: {}}",
			"{at: 5m, patch: {target: ec2nodeclass/default, merge: {spec: {amiSelectorTerms: [{alias: al2023@v20251201}]}}}}",
		} {
			run = ThreeNodes().Events(broken, remedy).Run(t, engine)
			assert.Equal(t, result.Settled, run.Outcome, remedy)
			assert.Equal(t, []int{4, 1}, []int{run.Summary.NodesLaunched, run.Summary.WastedLaunches}, remedy)
		}
	})
}

func TestAnAMIWhoseStartupTaintStays(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set(Template+"startupTaints=[{key: cni, effect: NoSchedule}]", "timeout=9m").
			Events("{at: 0s, releaseAMI: {stuckTaint: cni}}").Run(t, engine)
		assert.Len(t, run.Log.Of("registered"), 1)
		assert.Empty(t, run.Log.Of("initialized"))
	})
}

func TestAQuotaMustLeaveRoomForAReplacement(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set("cloud.quotas={on-demand: {standard: 15}}", "timeout=10m").Run(t, engine)
		assert.Equal(t, []string{"VcpuLimitExceeded"}, slices.Compact(run.Refusals().Values("reason")))
		assert.Zero(t, run.Summary.NodesLaunched)
		assert.Equal(t, result.Settled, ThreeNodes().Set("cloud.quotas={on-demand: {standard: 16}}").Run(t, engine).Outcome)
	})
}

func TestConsolidationPricesWhatIsNotHidden(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// One pod on a c4 would do on a c2. The call for it fails, and nothing else is cheaper.
		run := ThreeNodes().Sized(1, 1).Allowing("c2, c4").Consolidating("WhenEmptyOrUnderutilized", "0s").
			Events("{at: 0s, shortage: {instanceType: c2, for: 2m}}").Run(t, engine)
		require.Len(t, run.Refusals(), 1)
		launch := run.Log.Of("launched").First(t)
		assert.Equal(t, "c2", Detail(launch, "type"))
		assert.Greater(t, launch.Seconds, run.Refusals()[0].Seconds+HiddenFor)
	})
}

func TestThrottledLaunchesBackOffAndTimeOut(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		starved := ThreeNodes().Set("cloud.createFleetLimit={burst: 1, perSecond: 0.0025}") // a call every 400 s
		run := starved.Events("{at: 0s, scale: {target: deployment/web, replicas: 16}}").Run(t, engine)
		assert.Equal(t, []int{5, 0}, []int{run.Summary.NodesLaunched, run.Summary.FailedLaunches}, "five claims alike are one call")

		run = starved.Sized(2, 2).Run(t, engine)
		tries := run.Refusals().About(run.Refusals().First(t).Name).Times()
		const sdkRetries = 2 + 4 // at most
		for i, gap := range Gaps(tries) {
			backoff := float64(min(1<<i, 60))
			AssertBetween(t, backoff, backoff+sdkRetries+Slack, gap, "the time between tries")
		}
		age := tries[len(tries)-1] - run.Log.Of("nodeclaim-created")[1].Seconds
		AssertBetween(t, 300-Slack, 300+60+sdkRetries, age, "the claim's age at its last try")
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

func TestASpotInterruption(t *testing.T) {
	one := OnSpot().Events("{at: 0s, interruptSpot: {nodes: {count: 1, zone: a}}}")
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := one.Set(Budgets+`[{nodes: "0"}]`).Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, []int{4, 2, 1}, []int{run.Web().MinReady, run.Summary.Evictions, run.Summary.Interruptions}, "no budget, and no replacement first")
		assert.Equal(t, []string{"b"}, run.Log.Of("launched").Values("zone"), "the offering is hidden")
		assert.Empty(t, run.Log.Of("node-fault"), "it is gone before its time")

		for name, held := range map[string]Story{
			"a PDB":    one.Add(PDB("web", "web", "maxUnavailable: 0")),
			"no queue": one.Set("karpenter.interruptionQueue=false"),
		} {
			run = held.Run(t, engine)
			assert.Equal(t, result.Settled, run.Outcome, name)
			assert.Equal(t, []float64{SpotNotice}, run.Log.Of("node-fault").Times(), name)
			assert.Equal(t, []float64{SpotNotice + Terminate}, run.Log.Of("instance-gone").Times(), name)
			assert.Equal(t, []int{4, 0, 3}, []int{run.Web().MinWarm, run.Summary.Evictions, run.Summary.FinalNodes}, name)
		}
	})
}

func TestChanceNeitherProlongsNorRescuesARun(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		risky := OnSpot().Set("cloud.spotInterruptions={share: 50%, per: 10d}")
		assert.Equal(t, result.Settled, risky.Run(t, engine).Outcome)
		assert.Equal(t, result.Stuck, risky.Set(Budgets+`[{nodes: "0"}]`).Run(t, engine).Outcome)

		run := OnSpot().Events("{at: 1m, spotStorm: {share: 99.9%, for: 5m}}").Run(t, engine)
		notices := run.Log.Of("interrupted").Times()
		require.GreaterOrEqual(t, len(notices), 3)
		AssertBetween(t, 60, 360, notices[len(notices)-1], "the last notice")
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

func TestAZoneOutageMovesPodsToTheOtherZone(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set("nodes[0].count=4", "deployment/web:spec.replicas=8").Events("{at: 0s, zoneOutage: {zone: a, for: 20m}}").Run(t, engine)
		assert.Equal(t, []float64{0, 0}, run.Log.Of("node-fault").Times())
		assert.Equal(t, []string{"b", "b"}, run.Log.Of("launched").Values("zone"))
		assert.Equal(t, []int{4, 4}, []int{run.Web().MinWarm, run.Summary.TaintDeletions})
		assert.Equal(t, []float64{1200, 1200}, run.Log.Of("node-fault-cleared").Times())
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

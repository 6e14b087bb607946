package sim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// In seconds: how long a refused offering is hidden and the most that the sweep adds, the
// wait for a node to register, and a spot instance's notice.
const hiddenFor, cacheSweep, registrationTimeout, spotNotice = 180, 10, 900, 120

const driftNow = "{at: 0s, drift: {}}"

// onSpot is threeNodes on spot m5.2xlarge, which two pods of web fill. The pool may fall back to on-demand.
func onSpot() story {
	return threeNodes().allowing("m5.2xlarge").set("cloud.instanceTypes=null", "nodes[0].instanceType=m5.2xlarge",
		template+"requirements[0].values=[spot, on-demand]", webPod+"spec.containers[0].resources.requests.cpu=3")
}

func (p played) refusals() eventLog { return p.log.of("launch-failed") }

func TestAShortageSendsLaunchesElsewhere(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for shortage, want := range map[string]struct {
			story    story
			key, got string
			failed   int
		}{
			"zone: a":            {threeNodes(), "zone", "b", 0},
			"instanceType: c4":   {threeNodes().allowing("c4, c8"), "type", "c8", 0},
			"capacityType: spot": {onSpot().sized(1, 2), "capacity_type", "on-demand", 1}, // a call is for one capacity type
		} {
			run := want.story.events("{at: 0s, shortage: {"+shortage+"}}", driftNow).run(t, engine)
			assert.Equal(t, result.Settled, run.Outcome, shortage)
			assert.Equal(t, []string{want.got}, slices.Compact(run.log.of("launched").values(want.key)), shortage)
			assert.Equal(t, want.failed, run.Summary.FailedLaunches, shortage)
		}
	})
}

func TestAStormWithNoSpotNodeWarns(t *testing.T) {
	const storm = "{at: 0s, spotStorm: {share: 1%, for: 1m}}"
	assert.Contains(t, strings.Join(threeNodes().events(storm).run(t, "fast").Warnings, ""), "found no spot node")
	assert.Empty(t, onSpot().events(storm).run(t, "fast").Warnings)
}

// #3080: one pool's replacements keep failing for capacity.
func TestAPoolWithoutCapacityAndItsNeighbour(t *testing.T) {
	const lasts = 600
	zone := func(name string) string {
		return "spec.template.spec.requirements[2]={key: topology.kubernetes.io/zone, operator: In, values: [" + name + "]}"
	}
	twoPools := threeNodes().withBatchPool().set("nodepool/default:"+zone("a"), "nodepool/batch:"+zone("b")).events(
		"{at: 0s, shortage: {zone: a, for: 10m}}", "{at: 0s, drift: {nodePool: default}}", "{at: 20s, drift: {nodePool: batch}}")
	finished := func(t *testing.T, run played, pool string) float64 {
		require.NotNil(t, run.Pools[pool].RolloutSeconds, pool)
		return *run.Pools[pool].RolloutSeconds
	}
	onEachEngine(t, func(t *testing.T, engine string) {
		// One call hides all that a narrow pool can ask for, and the other pool has its turn.
		run := twoPools.run(t, engine)
		assert.Equal(t, 1+lasts/(hiddenFor+cacheSweep), run.Summary.FailedLaunches)
		for _, gap := range gaps(run.refusals().times()) {
			assertBetween(t, hiddenFor, hiddenFor+cacheSweep+2*poll, gap, "the time between tries")
		}
		assert.Less(t, finished(t, run, "batch"), float64(hiddenFor))
		assert.Greater(t, finished(t, run, "default"), float64(lasts))
		assert.Greater(t, run.waited("capacity", "nodepool/default"), lasts-2.0*poll)

		// A wide pool never runs out of types to try if five slow calls outlast the cache.
		var types []string
		for i := range 5 * 60 {
			types = append(types, fmt.Sprintf("{name: c%d, cpu: 4, memory: 16Gi, price: 0.2}", i))
		}
		run = twoPools.set("cloud.instanceTypes=["+strings.Join(types, ",")+"]", "cloud.latency.launch=50s", budgets+`[{nodes: "100%"}]`,
			template+"requirements[1]={key: kubernetes.io/arch, operator: Exists}").run(t, engine)
		assert.InDelta(t, lasts/50, len(slices.Compact(run.refusals().times())), 1, "calls")
		assert.Greater(t, finished(t, run, "batch"), float64(lasts), "the older drift is always first in line")
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

// #3072: nodes of a new AMI never register.
func TestABrokenAMILaunchesWithoutEnd(t *testing.T) {
	const broken = "{at: 0s, releaseAMI: {broken: true}}"
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().events(broken).set("timeout=1h").run(t, engine)
		assert.Equal(t, result.Timeout, run.Outcome)
		assert.Nil(t, run.Summary.RolloutSeconds)
		assert.Equal(t, []int{6, 0}, []int{run.web().MinReady, run.Summary.Evictions}, "the old nodes keep serving")
		// One at a time: the next node's pods would fit on the claim that is still waited for.
		assert.Equal(t, []int{4, 3}, []int{run.Summary.NodesLaunched, run.Summary.WastedLaunches}, "the last is still booting")
		assert.InEpsilon(t, 3*0.2*(registrationTimeout+terminate)/hour, run.Summary.WastedCostUSD, 0.01)

		for _, remedy := range []string{
			"{at: 5m, releaseAMI: {}}",
			"{at: 5m, patch: {target: ec2nodeclass/default, merge: {spec: {amiSelectorTerms: [{alias: al2023@v20251201}]}}}}",
		} {
			run = threeNodes().events(broken, remedy).run(t, engine)
			assert.Equal(t, result.Settled, run.Outcome, remedy)
			assert.Equal(t, []int{4, 1}, []int{run.Summary.NodesLaunched, run.Summary.WastedLaunches}, remedy)
		}
	})
}

func TestAnAMIWhoseStartupTaintStays(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set(template+"startupTaints=[{key: cni, effect: NoSchedule}]", "timeout=9m").
			events("{at: 0s, releaseAMI: {stuckTaint: cni}}").run(t, engine)
		assert.Len(t, run.log.of("registered"), 1)
		assert.Empty(t, run.log.of("initialized"))
	})
}

func TestAQuotaMustLeaveRoomForAReplacement(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set("cloud.quotas={on-demand: {standard: 15}}", "timeout=10m").run(t, engine)
		assert.Equal(t, []string{"VcpuLimitExceeded"}, slices.Compact(run.refusals().values("reason")))
		assert.Zero(t, run.Summary.NodesLaunched)
		assert.Equal(t, result.Settled, threeNodes().set("cloud.quotas={on-demand: {standard: 16}}").run(t, engine).Outcome)
	})
}

func TestConsolidationPricesWhatIsNotHidden(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		// One pod on a c4 would do on a c2. The call for it fails, and nothing else is cheaper.
		run := threeNodes().sized(1, 1).allowing("c2, c4").consolidating("WhenEmptyOrUnderutilized", "0s").
			events("{at: 0s, shortage: {instanceType: c2, for: 2m}}").run(t, engine)
		require.Len(t, run.refusals(), 1)
		launch := run.log.of("launched").first(t)
		assert.Equal(t, "c2", detail(launch, "type"))
		assert.Greater(t, launch.Seconds, run.refusals()[0].Seconds+hiddenFor)
	})
}

func TestThrottledLaunchesBackOffAndTimeOut(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		starved := threeNodes().set("cloud.createFleetLimit={burst: 1, perSecond: 0.0025}") // a call every 400 s
		run := starved.events("{at: 0s, scale: {target: deployment/web, replicas: 16}}").run(t, engine)
		assert.Equal(t, []int{5, 0}, []int{run.Summary.NodesLaunched, run.Summary.FailedLaunches}, "five claims alike are one call")

		run = starved.sized(2, 2).run(t, engine)
		tries := run.refusals().about(run.refusals().first(t).Name).times()
		const sdkRetries = 2 + 4 // at most
		for i, gap := range gaps(tries) {
			backoff := float64(min(1<<i, 60))
			assertBetween(t, backoff, backoff+sdkRetries+slack, gap, "the time between tries")
		}
		age := tries[len(tries)-1] - run.log.of("nodeclaim-created")[1].Seconds
		assertBetween(t, 300-slack, 300+60+sdkRetries, age, "the claim's age at its last try")
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

func TestASpotInterruption(t *testing.T) {
	one := onSpot().events("{at: 0s, interruptSpot: {nodes: {count: 1, zone: a}}}")
	onEachEngine(t, func(t *testing.T, engine string) {
		run := one.set(budgets+`[{nodes: "0"}]`).run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, []int{4, 2, 1}, []int{run.web().MinReady, run.Summary.Evictions, run.Summary.Interruptions}, "no budget, and no replacement first")
		assert.Equal(t, []string{"b"}, run.log.of("launched").values("zone"), "the offering is hidden")
		assert.Empty(t, run.log.of("node-fault"), "it is gone before its time")

		for name, held := range map[string]story{
			"a PDB":    one.add(pdb("web", "web", "maxUnavailable: 0")),
			"no queue": one.set("karpenter.interruptionQueue=false"),
		} {
			run = held.run(t, engine)
			assert.Equal(t, result.Settled, run.Outcome, name)
			assert.Equal(t, []float64{spotNotice}, run.log.of("node-fault").times(), name)
			assert.Equal(t, []float64{spotNotice + terminate}, run.log.of("instance-gone").times(), name)
			assert.Equal(t, []int{4, 0, 3}, []int{run.web().MinWarm, run.Summary.Evictions, run.Summary.FinalNodes}, name)
		}
	})
}

func TestChanceNeitherProlongsNorRescuesARun(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		risky := onSpot().set("cloud.spotInterruptions={share: 50%, per: 10d}")
		assert.Equal(t, result.Settled, risky.run(t, engine).Outcome)
		assert.Equal(t, result.Stuck, risky.set(budgets+`[{nodes: "0"}]`).run(t, engine).Outcome)

		run := onSpot().events("{at: 1m, spotStorm: {share: 99.9%, for: 5m}}").run(t, engine)
		notices := run.log.of("interrupted").times()
		require.GreaterOrEqual(t, len(notices), 3)
		assertBetween(t, 60, 360, notices[len(notices)-1], "the last notice")
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

func TestAZoneOutageMovesPodsToTheOtherZone(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		run := threeNodes().set("nodes[0].count=4", "deployment/web:spec.replicas=8").events("{at: 0s, zoneOutage: {zone: a, for: 20m}}").run(t, engine)
		assert.Equal(t, []float64{0, 0}, run.log.of("node-fault").times())
		assert.Equal(t, []string{"b", "b"}, run.log.of("launched").values("zone"))
		assert.Equal(t, []int{4, 4}, []int{run.web().MinWarm, run.Summary.TaintDeletions})
		assert.Equal(t, []float64{1200, 1200}, run.log.of("node-fault-cleared").times())
		assert.Equal(t, result.Settled, run.Outcome)
	})
}

// BenchmarkEndlessFailure runs loops that never end, for the default 30 days unless they say otherwise.
func BenchmarkEndlessFailure(b *testing.B) {
	wide := onSpot().set(template + "requirements[1]={key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}")
	for name, s := range map[string]story{
		"ami":       threeNodes().events("{at: 0s, releaseAMI: {broken: true}}"),
		"shortage":  threeNodes().events("{at: 0s, shortage: {}}", driftNow),
		"catalogue": wide.events("{at: 0s, shortage: {}}", driftNow).set("timeout=1d"),
	} {
		b.Run(name, func(b *testing.B) {
			scenario := s.scenario(b)
			for b.Loop() {
				_, err := sim.Run(b.Context(), scenario, sim.Options{})
				require.NoError(b, err)
			}
		})
	}
}

package measure_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// billFromLog sums each instance's hours and dollars from the log's lines alone, by one key of their detail.
func billFromLog(t *testing.T, p Played, by string) (hours, dollars map[string]float64) {
	hours, dollars = map[string]float64{}, map[string]float64{}
	gone := map[string]float64{}
	for _, e := range p.Log.Of("instance-gone") {
		gone[e.Name] = e.Seconds
	}
	for _, e := range append(p.Log.Of("present"), p.Log.Of("launched")...) {
		end, ended := gone[e.Name]
		if !ended {
			end = p.Summary.SimulatedSeconds
		}
		price, err := strconv.ParseFloat(Detail(e, "price"), 64)
		require.NoError(t, err)
		hours[Detail(e, by)] += (end - e.Seconds) / 3600
		dollars[Detail(e, by)] += (end - e.Seconds) / 3600 * price
	}
	return hours, dollars
}

func assertBillMatchesLog(t *testing.T, p Played) {
	t.Helper()
	const tolerance = 1e-4 // the log has milliseconds, and six digits of a price
	total := map[string]result.Use{"": {NodeHours: p.Summary.NodeHours, CostUSD: p.Summary.CostUSD}}
	for by, uses := range map[string]map[string]result.Use{"": total, "pool": p.Usage.ByPool, "type": p.Usage.ByInstanceType, "capacity_type": p.Usage.ByCapacityType} {
		hours, dollars := billFromLog(t, p, by)
		assert.GreaterOrEqual(t, len(uses), len(hours))
		for name, use := range uses {
			assert.InDelta(t, hours[name], use.NodeHours, tolerance*(1+use.NodeHours), "node-hours of %s %s", by, name)
			assert.InDelta(t, dollars[name], use.CostUSD, tolerance*(1+use.CostUSD), "cost of %s %s", by, name)
		}
	}
}

func TestCostEqualsASumOverTheEventLog(t *testing.T) {
	t.Parallel()
	for seed := range 40 {
		assertBillMatchesLog(t, Generate(seed, true).Run(t, "fast"))
		assertBillMatchesLog(t, NewChaos(seed).Run(t, "fast"))
	}
	assertBillMatchesLog(t, ThreeNodes().WithBatchPool().Run(t, "karpenter"))
}

func TestAnIdleHourIsSizedExactly(t *testing.T) {
	p := ThreeNodes().WithBatchPool().Events().Set("duration=1h", "deployment/job:spec.template.spec.containers[0].resources.requests={cpu: 3, memory: 8Gi}").Run(t, "fast")
	assert.Equal(t, result.Capacity{NodeHours: 5, PeakVCPUs: 20, CPUUtilization: (6*2 + 2*3) / 20.0, MemoryUtilization: 16 / 80.0}, p.Summary.Capacity)
	assert.Equal(t, result.Use{NodeHours: 2, CostUSD: 0.4, PeakNodes: 2, PeakVCPUs: 8}, p.Usage.ByPool["batch"])
}

func TestPendingTimeIsOverEveryNewPod(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// Of three new pods, two take the room that was freed and one needs a node.
		p := ThreeNodes().Events("{at: 0s, scale: {target: deployment/web, replicas: 4}}", "{at: 1m, scale: {target: deployment/web, replicas: 7}}").Run(t, engine)
		assert.Less(t, p.Summary.PendingP50Seconds, 1.0)
		AssertBetween(t, Boot, Boot+TaintPass+2*Slack, p.Summary.PendingMaxSeconds, "the longest wait")
		assert.Equal(t, p.Summary.PendingMaxSeconds, p.Summary.PendingP95Seconds)

		p = ThreeNodes().Set("duration=10m", Pool+"limits={cpu: 12}").Events("{at: 1m, scale: {target: deployment/web, replicas: 7}}").Run(t, engine)
		assert.InDelta(t, 540, p.Summary.PendingMaxSeconds, Slack, "a pod that never gets a node counts too")
	})
}

func TestRemovalsAreCountedByReason(t *testing.T) {
	p := ThreeNodes().Events("{at: 0s, drift: {}}", "{at: 10m, delete: {nodes: {count: 1}}}").Run(t, "fast")
	assert.Equal(t, map[string]int{"Drifted": 3, "Deleted": 1}, p.Usage.Removals)
	assert.Equal(t, 4, p.Summary.NodesRemoved)
}

func TestOwnPricesDecideTheLaunchAndTheBill(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		s := ThreeNodes().Set("cloud.instanceTypes=null", "nodes=null", "duration=1h", Template+"requirements[0].values=[spot, on-demand]").
			Allowing("m5.4xlarge, r5.4xlarge").Events()
		assert.Contains(t, s.Run(t, engine).Usage.ByInstanceType, "m5.4xlarge")

		p := s.Set("cloud.prices={r5.4xlarge: {onDemand: 1.2, spot: 0.1}}").Run(t, engine)
		assert.Equal(t, map[string]result.Use{"r5.4xlarge": {NodeHours: 1, CostUSD: 0.1, PeakNodes: 1, PeakVCPUs: 16}}, p.Usage.ByInstanceType)

		AssertWarns(t, s.Set("cloud.prices={r5.4xlarge: 1.2}").Run(t, engine).Warnings, "no price in cloud.prices, so they keep their default: m5.4xlarge")
	})
}

func TestANodeThatEC2NeverDeliveredIsNotCounted(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := ThreeNodes().Set("duration=2m").Events("{at: 0s, shortage: {}}", "{at: 0s, scale: {target: deployment/web, replicas: 10}}").Run(t, engine)
		assert.NotEmpty(t, p.Log.Of("nodeclaim-created"))
		assert.Equal(t, []int{3, 3, 12}, []int{p.Summary.PeakNodes, p.Summary.FinalNodes, p.Summary.PeakVCPUs})
	})
}

func TestAJobThatWaitsForItsRequestIsSuspended(t *testing.T) {
	scenario, err := scenarios.Load("gang-jobs")
	require.NoError(t, err)
	scenario, err = scenario.With("duration=10m")
	require.NoError(t, err)
	jobs := Play(t, scenario, sim.Options{}).Workloads
	assert.Equal(t, []string{"Running", "Suspended"}, []string{jobs["job/default/pretrain"].Job.State, jobs["job/default/finetune"].Job.State})
}

package workloads_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	dbSpec      = "statefulset/db:spec."
	withVolumes = dbSpec + "volumeClaimTemplates=[{metadata: {name: data}, spec: {resources: {requests: {storage: 10Gi}}}}]"
)

func TestAStatefulPodComesBackUnderItsNameOnceItIsGone(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := Database(3, 1).Add(PDB("db", "db", "maxUnavailable: 1")).Set(Budgets+`[{nodes: "100%"}]`).Run(t, engine)
		require.Equal(t, result.Settled, p.Outcome)
		assert.ElementsMatch(t, []string{"db-0", "db-1", "db-2"}, p.Log.Of("pod-created").Names())
		db0 := p.Log.About("db-0")
		AssertBetween(t, Shutdown, Shutdown+Slack, db0.Of("pod-created").First(t).Seconds-db0.Of("pod-evicted").First(t).Seconds, "the gap")
		assert.Equal(t, 2, p.Workloads["default/db"].MinReady)
		assert.Equal(t, 3, p.Workloads["default/db"].Evictions)
	})
}

func TestOrderedReadyBringsPodsBackOneAtATime(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		outage := func(policy string) (toFirst, toLast float64) {
			p := Database(1, 4).Set(dbSpec+"podManagementPolicy="+policy).Run(t, engine)
			assert.Equal(t, []string{"db-0", "db-1", "db-2", "db-3"}, p.Log.Of("pod-ready").Names())
			ready, evicted := p.Log.Of("pod-ready").Times(), p.Log.Of("pod-evicted").First(t).Seconds
			return ready[0] - evicted, ready[3] - evicted
		}
		first, last := outage("OrderedReady")
		assert.InDelta(t, Shutdown+Startup, first, Slack)
		assert.InDelta(t, Shutdown+4*Startup, last, Slack)
		_, last = outage("Parallel")
		assert.InDelta(t, Shutdown+Startup, last, Slack)
	})
}

func TestAStatefulSetScalesDownFromItsHighestOrdinal(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		deleted := Database(1, 4).Events("{at: 0s, scale: {target: sts/db, replicas: 1}}").Run(t, engine).Log.Of("pod-deleted")
		require.Equal(t, []string{"db-3", "db-2", "db-1"}, deleted.Names())
		assert.InDeltaSlice(t, []float64{0, Shutdown, 2 * Shutdown}, deleted.Times(), Slack)
	})
}

func TestAVolumeKeepsItsPodInItsZone(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for _, zone := range []string{"a", "b"} {
			p := Database(3, 1).Set(withVolumes, "nodes[0].zone="+zone).Run(t, engine)
			assert.Equal(t, []string{zone, zone, zone}, p.Log.Of("launched").Values("zone"))
		}
	})
}

func TestAPoolThatLeavesAVolumesZoneCannotFinish(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		s := Database(1, 1).Set("nodes[0].zone=a").Events(`{at: 0s, patch: {target: nodepool/default, merge: {spec: {template: {spec: {requirements: [
			{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}, {key: topology.kubernetes.io/zone, operator: In, values: [b]}]}}}}}}`)
		assert.Equal(t, result.Settled, s.Run(t, engine).Outcome)
		p := s.Set(withVolumes).Run(t, engine)
		assert.Equal(t, result.Stuck, p.Outcome)
		assert.Zero(t, p.Summary.Evictions)
	})
}

func TestDetachingHoldsBothThePodAndItsOldNode(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		const detach = 40
		s := Database(1, 1).Set(withVolumes, "cloud.latency.detach=40s")
		p := s.Run(t, engine)
		gone := p.Log.Of("pod-gone").First(t).Seconds
		assert.InDelta(t, gone+detach, p.Log.Of("pod-running").First(t).Seconds, 0.002)
		AssertBetween(t, gone+detach, gone+detach+Slack, p.Log.Of("instance-terminating").First(t).Seconds, "the termination")
		assert.InDelta(t, Shutdown+detach+Startup, p.Workloads["default/db"].OutageSeconds, 0.002)

		p = s.Set(Template+"terminationGracePeriod=35s").Run(t, engine)
		assert.InDelta(t, p.Log.Of("deleting").First(t).Seconds+35, p.Log.Of("instance-terminating").First(t).Seconds, Slack)
	})
}

func TestAVolumeThatWasNeverUnmountedDetachesSixMinutesLate(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := Database(1, 1).Set(withVolumes, "cloud.latency.detach=0s", dbSpec+"template.spec.tolerations=[{key: karpenter.sh/disrupted, operator: Exists}]").Run(t, engine)
		assert.InDelta(t, p.Log.Of("pod-gone").First(t).Seconds+6*60, p.Log.Of("pod-running").First(t).Seconds, 0.002)
	})
}

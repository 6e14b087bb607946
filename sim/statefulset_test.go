package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	dbSpec      = "statefulset/db:spec."
	withVolumes = dbSpec + "volumeClaimTemplates=[{metadata: {name: data}, spec: {resources: {requests: {storage: 10Gi}}}}]"
)

// database is threeNodes with a StatefulSet db in place of web.
func database(nodes, podsEach int) story {
	db := strings.Replace(deployment("db", nodes*podsEach, fmt.Sprint(4/podsEach)), "Deployment", "StatefulSet", 1)
	return threeNodes().add(db).set(fmt.Sprintf("nodes[0].count=%d", nodes),
		fmt.Sprintf("nodes[0].pods={statefulset/db: %d}", podsEach), "deployment/web:spec.replicas=0")
}

func (l eventLog) names() (names []string) {
	for _, e := range l {
		names = append(names, e.Name)
	}
	return names
}

func TestAStatefulPodComesBackUnderItsNameOnceItIsGone(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := database(3, 1).add(pdb("db", "db", "maxUnavailable: 1")).set(budgets+`[{nodes: "100%"}]`).run(t, engine)
		require.Equal(t, result.Settled, p.Outcome)
		assert.ElementsMatch(t, []string{"db-0", "db-1", "db-2"}, p.log.of("pod-created").names())
		db0 := p.log.about("db-0")
		assertBetween(t, shutdown, shutdown+slack, db0.of("pod-created").first(t).Seconds-db0.of("pod-evicted").first(t).Seconds, "the gap")
		assert.Equal(t, 2, p.Workloads["default/db"].MinReady)
		assert.Equal(t, 3, p.Workloads["default/db"].Evictions)
	})
}

func TestOrderedReadyBringsPodsBackOneAtATime(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		outage := func(policy string) (toFirst, toLast float64) {
			p := database(1, 4).set(dbSpec+"podManagementPolicy="+policy).run(t, engine)
			assert.Equal(t, []string{"db-0", "db-1", "db-2", "db-3"}, p.log.of("pod-ready").names())
			ready, evicted := p.log.of("pod-ready").times(), p.log.of("pod-evicted").first(t).Seconds
			return ready[0] - evicted, ready[3] - evicted
		}
		first, last := outage("OrderedReady")
		assert.InDelta(t, shutdown+startup, first, slack)
		assert.InDelta(t, shutdown+4*startup, last, slack)
		_, last = outage("Parallel")
		assert.InDelta(t, shutdown+startup, last, slack)
	})
}

func TestAStatefulSetScalesDownFromItsHighestOrdinal(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		deleted := database(1, 4).events("{at: 0s, scale: {target: sts/db, replicas: 1}}").run(t, engine).log.of("pod-deleted")
		require.Equal(t, []string{"db-3", "db-2", "db-1"}, deleted.names())
		assert.InDeltaSlice(t, []float64{0, shutdown, 2 * shutdown}, deleted.times(), slack)
	})
}

func TestAVolumeKeepsItsPodInItsZone(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for _, zone := range []string{"a", "b"} {
			p := database(3, 1).set(withVolumes, "nodes[0].zone="+zone).run(t, engine)
			assert.Equal(t, []string{zone, zone, zone}, p.log.of("launched").values("zone"))
		}
	})
}

func TestAPoolThatLeavesAVolumesZoneCannotFinish(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		s := database(1, 1).set("nodes[0].zone=a").events(`{at: 0s, patch: {target: nodepool/default, merge: {spec: {template: {spec: {requirements: [
			{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}, {key: topology.kubernetes.io/zone, operator: In, values: [b]}]}}}}}}`)
		assert.Equal(t, result.Settled, s.run(t, engine).Outcome)
		p := s.set(withVolumes).run(t, engine)
		assert.Equal(t, result.Stuck, p.Outcome)
		assert.Zero(t, p.Summary.Evictions)
	})
}

func TestDetachingHoldsBothThePodAndItsOldNode(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		const detach = 40
		s := database(1, 1).set(withVolumes, "cloud.latency.detach=40s")
		p := s.run(t, engine)
		gone := p.log.of("pod-gone").first(t).Seconds
		assert.InDelta(t, gone+detach, p.log.of("pod-running").first(t).Seconds, 0.002)
		assertBetween(t, gone+detach, gone+detach+slack, p.log.of("instance-terminating").first(t).Seconds, "the termination")
		assert.InDelta(t, shutdown+detach+startup, p.Workloads["default/db"].OutageSeconds, 0.002)

		p = s.set(template+"terminationGracePeriod=35s").run(t, engine)
		assert.InDelta(t, p.log.of("deleting").first(t).Seconds+35, p.log.of("instance-terminating").first(t).Seconds, slack)
	})
}

func TestAVolumeThatWasNeverUnmountedDetachesSixMinutesLate(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := database(1, 1).set(withVolumes, "cloud.latency.detach=0s", dbSpec+"template.spec.tolerations=[{key: karpenter.sh/disrupted, operator: Exists}]").run(t, engine)
		assert.InDelta(t, p.log.of("pod-gone").first(t).Seconds+6*60, p.log.of("pod-running").first(t).Seconds, 0.002)
	})
}

package sim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	zoneID  = "topology.k8s.aws/zone-id"
	ebsZone = "topology.ebs.csi.aws.com/zone"
	tenancy = "karpenter.k8s.aws/instance-tenancy"
	// In this account the order of the IDs is not that of the names.
	pairedZones = "cloud.zones=[{name: a, id: use1-az6}, {name: b, id: use1-az1}, {name: c, id: use1-az4}]"
)

func assertDecisionsAgree(t *testing.T, s story) {
	t.Helper()
	v, err := sim.Verify(t.Context(), s.scenario(t), sim.VerifyOptions{Seeds: 2})
	require.NoError(t, err)
	assert.Nil(t, v.FirstDifference)
	assert.NotEmpty(t, v.Questions)
}

func TestEveryZoneLabelLeadsToItsZone(t *testing.T) {
	t.Parallel()
	for key, value := range map[string]string{zoneID: "use1-az1", ebsZone: "b", "failure-domain.beta.kubernetes.io/zone": "b"} {
		rule := requirement(key, "In", value)
		for where, setting := range map[string]string{
			"pool":     template + "requirements[2]=" + rule,
			"selector": webPod + fmt.Sprintf("spec.nodeSelector={%s: %s}", key, value),
			"affinity": webPod + "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution=" +
				"{nodeSelectorTerms: [{matchExpressions: [" + rule + "]}]}",
		} {
			t.Run(key+" in "+where, func(t *testing.T) {
				s := threeNodes().sized(2, 2).set(pairedZones, "nodes[0].zone=use1-az1", setting)
				for _, engine := range sim.Engines() {
					p := s.run(t, engine)
					assert.Equal(t, result.Settled, p.Outcome, engine)
					assert.Equal(t, []string{"b", "b"}, p.log.of("launched").values("zone"), engine)
				}
				assertDecisionsAgree(t, s)
			})
		}
	}
}

func spreadOver(key, when string) string {
	return webPod + fmt.Sprintf("spec.topologySpreadConstraints=[{maxSkew: 1, topologyKey: %s, whenUnsatisfiable: %s, "+
		"labelSelector: {matchLabels: {app: web}}}]", key, when)
}

func TestASpreadOverZoneIDsReachesEveryZone(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := threeNodes().set(pairedZones, "nodes=[]", "deployment/web:spec.replicas=3", spreadOver(zoneID, "DoNotSchedule")).run(t, engine)
		assert.ElementsMatch(t, []string{"a", "b", "c"}, p.log.of("launched").values("zone"))
	})
}

func TestTheEnginesAgreeOnEveryZoneLabelAsATopologyKey(t *testing.T) {
	t.Parallel()
	for _, key := range []string{zoneID, ebsZone} {
		apart := webPod + "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution=" +
			"[{topologyKey: " + key + ", labelSelector: {matchLabels: {app: web}}}]"
		for name, s := range map[string]story{
			"hard":  threeNodes().set(spreadOver(key, "DoNotSchedule")),
			"soft":  threeNodes().set(spreadOver(key, "ScheduleAnyway")),
			"apart": threeNodes().sized(3, 1).set(apart),
		} {
			t.Run(key+" "+name, func(t *testing.T) { assertDecisionsAgree(t, s.set(pairedZones, "timeout=20m")) })
		}
	}
}

func TestAnEventNamesAZoneByItsID(t *testing.T) {
	s := threeNodes().set(pairedZones, "duration=10m")
	for _, event := range []string{"{at: 0s, zoneOutage: {zone: %s, for: 5m}}", "{at: 0s, drain: {nodes: {zone: %s}}}"} {
		byName, byID := s.events(fmt.Sprintf(event, "c")).run(t, ""), s.events(fmt.Sprintf(event, "use1-az4")).run(t, "")
		assert.Equal(t, 4, byID.Workloads["default/web"].MinReady)
		assert.Equal(t, byName.Summary, byID.Summary)
	}
}

func TestANodeGroupsNodesHaveEveryZoneLabel(t *testing.T) {
	s := scalingGroup().set(pairedZones, "nodes=[]", "clusterAutoscaler.nodeGroups[0].zones=[use1-az1]")
	for _, selector := range []string{zoneID + ": use1-az1", ebsZone + ": b"} {
		assert.Equal(t, 6, s.set(webPod+"spec.nodeSelector={"+selector+"}").run(t, "").Workloads["default/web"].MinReady, selector)
	}
}

func TestALaunchIsDedicatedOnlyIfItMustBe(t *testing.T) {
	t.Parallel()
	selecting := func(value string) string { return webPod + "spec.nodeSelector={" + tenancy + ": " + value + "}" }
	onlyOnDedicated := `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
  template: {metadata: {labels: {app: agent}}, spec: {nodeSelector: {` + tenancy + `: dedicated}, containers: [{name: main}]}}}}`
	for setting, agents := range map[string]int{
		template + "requirements[2]=" + requirement(tenancy, "In", "dedicated"):            3,
		template + "requirements[2]=" + requirement(tenancy, "NotIn", "default"):           3,
		template + "requirements[2]=" + requirement(tenancy, "In", "dedicated", "default"): 0,
		selecting("dedicated"): 3,
		selecting("default"):   0,
	} {
		s := threeNodes().add(onlyOnDedicated).set("nodes=[]", setting)
		for _, engine := range sim.Engines() {
			p := s.run(t, engine)
			assert.Equal(t, 3, p.Summary.NodesReplaced, "%s on %s", setting, engine)
			assert.Len(t, p.log.of("pod-bound"), 6+agents, "%s on %s", setting, engine)
		}
		assertDecisionsAgree(t, s)
	}
}

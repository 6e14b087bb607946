package fast_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	tenancy = "karpenter.k8s.aws/instance-tenancy"
)

func TestEveryZoneLabelLeadsToItsZone(t *testing.T) {
	t.Parallel()
	for key, value := range map[string]string{ZoneID: "use1-az1", EBSZone: "b", "failure-domain.beta.kubernetes.io/zone": "b"} {
		rule := Requirement(key, "In", value)
		for where, setting := range map[string]string{
			"pool":     Template + "requirements[2]=" + rule,
			"selector": WebPod + fmt.Sprintf("spec.nodeSelector={%s: %s}", key, value),
			"affinity": WebPod + "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution=" +
				"{nodeSelectorTerms: [{matchExpressions: [" + rule + "]}]}",
		} {
			t.Run(key+" in "+where, func(t *testing.T) {
				s := ThreeNodes().Sized(2, 2).Set(PairedZones, "nodes[0].zone=use1-az1", setting)
				for _, engine := range sim.Engines() {
					p := s.Run(t, engine)
					assert.Equal(t, result.Settled, p.Outcome, engine)
					assert.Equal(t, []string{"b", "b"}, p.Log.Of("launched").Values("zone"), engine)
				}
				AssertDecisionsAgree(t, s)
			})
		}
	}
}

func spreadOver(key, when string) string {
	return WebPod + fmt.Sprintf("spec.topologySpreadConstraints=[{maxSkew: 1, topologyKey: %s, whenUnsatisfiable: %s, "+
		"labelSelector: {matchLabels: {app: web}}}]", key, when)
}

func TestASpreadOverZoneIDsReachesEveryZone(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := ThreeNodes().Set(PairedZones, "nodes=[]", "deployment/web:spec.replicas=3", spreadOver(ZoneID, "DoNotSchedule")).Run(t, engine)
		assert.ElementsMatch(t, []string{"a", "b", "c"}, p.Log.Of("launched").Values("zone"))
	})
}

func TestTheEnginesAgreeOnEveryZoneLabelAsATopologyKey(t *testing.T) {
	t.Parallel()
	for _, key := range []string{ZoneID, EBSZone} {
		apart := WebPod + "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution=" +
			"[{topologyKey: " + key + ", labelSelector: {matchLabels: {app: web}}}]"
		for name, s := range map[string]Story{
			"hard":  ThreeNodes().Set(spreadOver(key, "DoNotSchedule")),
			"soft":  ThreeNodes().Set(spreadOver(key, "ScheduleAnyway")),
			"apart": ThreeNodes().Sized(3, 1).Set(apart),
		} {
			t.Run(key+" "+name, func(t *testing.T) { AssertDecisionsAgree(t, s.Set(PairedZones, "timeout=20m")) })
		}
	}
}

func TestAnEventNamesAZoneByItsID(t *testing.T) {
	s := ThreeNodes().Set(PairedZones, "duration=10m")
	for _, event := range []string{"{at: 0s, zoneOutage: {zone: %s, for: 5m}}", "{at: 0s, drain: {nodes: {zone: %s}}}"} {
		byName, byID := s.Events(fmt.Sprintf(event, "c")).Run(t, ""), s.Events(fmt.Sprintf(event, "use1-az4")).Run(t, "")
		assert.Equal(t, 4, byID.Workloads["default/web"].MinReady)
		assert.Equal(t, byName.Summary, byID.Summary)
	}
}

func TestANodeGroupsNodesHaveEveryZoneLabel(t *testing.T) {
	s := ScalingGroup().Set(PairedZones, "nodes=[]", "clusterAutoscaler.nodeGroups[0].zones=[use1-az1]")
	for _, selector := range []string{ZoneID + ": use1-az1", EBSZone + ": b"} {
		assert.Equal(t, 6, s.Set(WebPod+"spec.nodeSelector={"+selector+"}").Run(t, "").Workloads["default/web"].MinReady, selector)
	}
}

func TestALaunchIsDedicatedOnlyIfItMustBe(t *testing.T) {
	t.Parallel()
	selecting := func(value string) string { return WebPod + "spec.nodeSelector={" + tenancy + ": " + value + "}" }
	onlyOnDedicated := `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
  template: {metadata: {labels: {app: agent}}, spec: {nodeSelector: {` + tenancy + `: dedicated}, containers: [{name: main}]}}}}`
	for setting, agents := range map[string]int{
		Template + "requirements[2]=" + Requirement(tenancy, "In", "dedicated"):            3,
		Template + "requirements[2]=" + Requirement(tenancy, "NotIn", "default"):           3,
		Template + "requirements[2]=" + Requirement(tenancy, "In", "dedicated", "default"): 0,
		selecting("dedicated"): 3,
		selecting("default"):   0,
	} {
		s := ThreeNodes().Add(onlyOnDedicated).Set("nodes=[]", setting)
		for _, engine := range sim.Engines() {
			p := s.Run(t, engine)
			assert.Equal(t, 3, p.Summary.NodesReplaced, "%s on %s", setting, engine)
			assert.Len(t, p.Log.Of("pod-bound"), 6+agents, "%s on %s", setting, engine)
		}
		AssertDecisionsAgree(t, s)
	}
}

package workloads_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	ebs       = "ebs.csi.aws.com"
	efs       = "efs.csi.aws.com"
	withClaim = WebPod + "spec.volumes=[{name: data, persistentVolumeClaim: {claimName: data}}]"
	ephemeral = WebPod + "spec.volumes=[{name: scratch, ephemeral: {volumeClaimTemplate: {spec: {}}}}]"
	dataClaim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}"
	leavingA  = `{at: 0s, patch: {target: nodepool/default, merge: {spec: {template: {spec: {requirements: [
		{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}, {key: topology.kubernetes.io/zone, operator: In, values: [b]}]}}}}}}`
)

// defaultClass has one of its allowedTopologies for each rule.
func defaultClass(driver string, rules ...string) string {
	var terms []string
	for _, rule := range rules {
		terms = append(terms, "{matchLabelExpressions: ["+rule+"]}")
	}
	return fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: %s, volumeBindingMode: WaitForFirstConsumer,
  metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, allowedTopologies: [%s]}`,
		driver, strings.Join(terms, ", "))
}

func volumeIn(zone, claim string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv-%[2]s}, spec: {csi: {driver: %[3]s},
  claimRef: {namespace: default, name: %[2]s}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [%[1]s]}]}}}}`,
		Requirement(EBSZone, "In", zone), claim, ebs)
}

// oneWithClaim is a Deployment of one pod with a volume, on a node in zone a.
func oneWithClaim(driver string) Story {
	return ThreeNodes().Sized(1, 1).Add(defaultClass(driver), dataClaim).Set(withClaim, "nodes[0].zone=a", "cloud.latency.detach=40s")
}

func TestOnlyAZonalVolumeHoldsItsPod(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for driver, want := range map[string]result.Outcome{efs: result.Settled, ebs: result.Stuck} {
			stateful := Database(1, 1).Add(defaultClass(driver)).Set(withVolumes, "nodes[0].zone=a")
			assert.Equal(t, want, stateful.Events(leavingA).Run(t, engine).Outcome, driver)
			assert.Equal(t, want, oneWithClaim(driver).Events(leavingA).Run(t, engine).Outcome, driver)
		}
	})
}

func TestADeploymentsNextPodWaitsForTheLastOnesVolume(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		const detach = 40
		p := oneWithClaim(ebs).Run(t, engine)
		assert.Equal(t, result.Settled, p.Outcome)
		assert.Equal(t, []string{"a"}, p.Log.Of("launched").Values("zone"))
		assert.InDelta(t, Shutdown+detach+Startup, p.Workloads["default/web"].OutageSeconds, 0.002)
		assert.InDelta(t, Startup, oneWithClaim(efs).Run(t, engine).Workloads["default/web"].OutageSeconds, Slack)
	})
}

func TestASurgePodOnAnotherNodeNeverGetsTheVolume(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		s := oneWithClaim(ebs).Set(WebPod + `spec.containers[0].resources.requests.cpu=4`).Events("{at: 0s, restart: {target: deployment/web}}")
		p := s.Run(t, engine)
		assert.Equal(t, result.Stuck, p.Outcome)
		AssertWarns(t, p.Warnings, "Recreate")
		assert.Equal(t, result.Settled, s.Set("deployment/web:spec.strategy.type=Recreate").Run(t, engine).Outcome)
	})
}

func TestAnEphemeralVolumeHoldsOnlyItsOldNode(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := oneWithClaim(ebs).Set(ephemeral).Events(leavingA).Run(t, engine)
		assert.Equal(t, result.Settled, p.Outcome)
		assert.InDelta(t, Startup, p.Workloads["default/web"].OutageSeconds, Slack)
		assert.InDelta(t, p.Log.Of("pod-gone").First(t).Seconds+40, p.Log.Of("instance-terminating").First(t).Seconds, Slack)
	})
}

func TestAllowedTopologiesDecideWhereAPodFirstRuns(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string][]string{
		"by name":            {"{key: topology.kubernetes.io/zone, values: [c]}"},
		"by the EBS label":   {"{key: " + EBSZone + ", values: [c]}"},
		"by ID":              {"{key: " + ZoneID + ", values: [use1-az4]}"},
		"the first that can": {"{key: " + EBSZone + ", values: [z]}", "{key: " + EBSZone + ", values: [c]}", "{key: " + EBSZone + ", values: [b]}"},
	} {
		// The node in a has room, which the scheduler must not use.
		start := []string{PairedZones, "nodes=[{nodePool: default, instanceType: c4, zone: a}]"}
		class := defaultClass(ebs, rules...)
		for kind, s := range map[string]Story{
			"sts/db":         Database(1, 1).Add(class).Set(withVolumes, dbSpec+"replicas=0"),
			"deploy/web":     ThreeNodes().Add(class).Set(ephemeral, "deployment/web:spec.replicas=0"),
			"deployment/web": ThreeNodes().Add(class, dataClaim).Set(withClaim, "deployment/web:spec.replicas=0"),
		} {
			s = s.Set(start...).Events("{at: 0s, scale: {target: " + kind + ", replicas: 1}}")
			t.Run(name+" "+kind, func(t *testing.T) {
				for _, engine := range []string{"fast", "karpenter"} {
					p := s.Run(t, engine)
					assert.Equal(t, result.Settled, p.Outcome, engine)
					assert.Equal(t, []string{"c"}, p.Log.Of("launched").Values("zone"), engine)
				}
				AssertDecisionsAgree(t, s)
			})
		}
	}
}

func TestTheClusterAutoscalerKeepsToAllowedTopologies(t *testing.T) {
	s := ScalingGroup().Add(defaultClass(ebs, "{key: "+EBSZone+", values: [b]}")).Set(ephemeral, "nodes=[]", "duration=10m")
	for zone, want := range map[string]int{"a": 0, "b": 6} {
		p := s.Set("clusterAutoscaler.nodeGroups[0].zones=["+zone+"]").Run(t, "")
		assert.Equal(t, want, p.Workloads["default/web"].MinReady, zone)
	}
}

func TestVolumesThatExistHaveTheirZones(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := oneWithClaim(ebs).Add(volumeIn("b", "data")).Set("nodes[0].zone=null").Run(t, engine)
		assert.Equal(t, []string{"b"}, p.Log.Of("launched").Values("zone"))

		s := Database(2, 1).Set(withVolumes, PairedZones, "nodes=[]")
		for claim, zone := range map[string]string{"data-db-0": "c", "data-db-1": "b"} {
			s = s.Add(strings.Replace(dataClaim, "name: data", "name: "+claim, 1), volumeIn(zone, claim))
		}
		assert.ElementsMatch(t, []string{"b", "c"}, s.Run(t, engine).Log.Of("launched").Values("zone"))
	})
}

func TestTheEnginesAgreeOnSharedVolumes(t *testing.T) {
	t.Parallel()
	several := ThreeNodes().Add(defaultClass(ebs), dataClaim).Set(withClaim)
	for _, s := range []Story{
		oneWithClaim(ebs),
		oneWithClaim(ebs).Allowing("c2, c4").Consolidating("WhenEmptyOrUnderutilized", "0s"),
		several,
		several.Set("nodes=[]"),
	} {
		AssertDecisionsAgree(t, s)
	}
}

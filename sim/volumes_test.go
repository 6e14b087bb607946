package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	ebs       = "ebs.csi.aws.com"
	efs       = "efs.csi.aws.com"
	withClaim = webPod + "spec.volumes=[{name: data, persistentVolumeClaim: {claimName: data}}]"
	ephemeral = webPod + "spec.volumes=[{name: scratch, ephemeral: {volumeClaimTemplate: {spec: {}}}}]"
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
		requirement(ebsZone, "In", zone), claim, ebs)
}

// oneWithClaim is a Deployment of one pod with a volume, on a node in zone a.
func oneWithClaim(driver string) story {
	return threeNodes().sized(1, 1).add(defaultClass(driver), dataClaim).set(withClaim, "nodes[0].zone=a", "cloud.latency.detach=40s")
}

func TestOnlyAZonalVolumeHoldsItsPod(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for driver, want := range map[string]result.Outcome{efs: result.Settled, ebs: result.Stuck} {
			stateful := database(1, 1).add(defaultClass(driver)).set(withVolumes, "nodes[0].zone=a")
			assert.Equal(t, want, stateful.events(leavingA).run(t, engine).Outcome, driver)
			assert.Equal(t, want, oneWithClaim(driver).events(leavingA).run(t, engine).Outcome, driver)
		}
	})
}

func TestADeploymentsNextPodWaitsForTheLastOnesVolume(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		const detach = 40
		p := oneWithClaim(ebs).run(t, engine)
		assert.Equal(t, result.Settled, p.Outcome)
		assert.Equal(t, []string{"a"}, p.log.of("launched").values("zone"))
		assert.InDelta(t, shutdown+detach+startup, p.Workloads["default/web"].OutageSeconds, 0.002)
		assert.InDelta(t, startup, oneWithClaim(efs).run(t, engine).Workloads["default/web"].OutageSeconds, slack)
	})
}

func TestASurgePodOnAnotherNodeNeverGetsTheVolume(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		s := oneWithClaim(ebs).set(webPod + `spec.containers[0].resources.requests.cpu=4`).events("{at: 0s, restart: {target: deployment/web}}")
		p := s.run(t, engine)
		assert.Equal(t, result.Stuck, p.Outcome)
		assertWarns(t, p.Warnings, "Recreate")
		assert.Equal(t, result.Settled, s.set("deployment/web:spec.strategy.type=Recreate").run(t, engine).Outcome)
	})
}

func TestAnEphemeralVolumeHoldsOnlyItsOldNode(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := oneWithClaim(ebs).set(ephemeral).events(leavingA).run(t, engine)
		assert.Equal(t, result.Settled, p.Outcome)
		assert.InDelta(t, startup, p.Workloads["default/web"].OutageSeconds, slack)
		assert.InDelta(t, p.log.of("pod-gone").first(t).Seconds+40, p.log.of("instance-terminating").first(t).Seconds, slack)
	})
}

func TestAllowedTopologiesDecideWhereAPodFirstRuns(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string][]string{
		"by name":            {"{key: topology.kubernetes.io/zone, values: [c]}"},
		"by the EBS label":   {"{key: " + ebsZone + ", values: [c]}"},
		"by ID":              {"{key: " + zoneID + ", values: [use1-az4]}"},
		"the first that can": {"{key: " + ebsZone + ", values: [z]}", "{key: " + ebsZone + ", values: [c]}", "{key: " + ebsZone + ", values: [b]}"},
	} {
		// The node in a has room, which the scheduler must not use.
		start := []string{pairedZones, "nodes=[{nodePool: default, instanceType: c4, zone: a}]"}
		class := defaultClass(ebs, rules...)
		for kind, s := range map[string]story{
			"sts/db":         database(1, 1).add(class).set(withVolumes, dbSpec+"replicas=0"),
			"deploy/web":     threeNodes().add(class).set(ephemeral, "deployment/web:spec.replicas=0"),
			"deployment/web": threeNodes().add(class, dataClaim).set(withClaim, "deployment/web:spec.replicas=0"),
		} {
			s = s.set(start...).events("{at: 0s, scale: {target: " + kind + ", replicas: 1}}")
			t.Run(name+" "+kind, func(t *testing.T) {
				for _, engine := range []string{"fast", "karpenter"} {
					p := s.run(t, engine)
					assert.Equal(t, result.Settled, p.Outcome, engine)
					assert.Equal(t, []string{"c"}, p.log.of("launched").values("zone"), engine)
				}
				assertDecisionsAgree(t, s)
			})
		}
	}
}

func TestTheClusterAutoscalerKeepsToAllowedTopologies(t *testing.T) {
	s := scalingGroup().add(defaultClass(ebs, "{key: "+ebsZone+", values: [b]}")).set(ephemeral, "nodes=[]", "duration=10m")
	for zone, want := range map[string]int{"a": 0, "b": 6} {
		p := s.set("clusterAutoscaler.nodeGroups[0].zones=["+zone+"]").run(t, "")
		assert.Equal(t, want, p.Workloads["default/web"].MinReady, zone)
	}
}

func TestVolumesThatExistHaveTheirZones(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := oneWithClaim(ebs).add(volumeIn("b", "data")).set("nodes[0].zone=null").run(t, engine)
		assert.Equal(t, []string{"b"}, p.log.of("launched").values("zone"))

		s := database(2, 1).set(withVolumes, pairedZones, "nodes=[]")
		for claim, zone := range map[string]string{"data-db-0": "c", "data-db-1": "b"} {
			s = s.add(strings.Replace(dataClaim, "name: data", "name: "+claim, 1), volumeIn(zone, claim))
		}
		assert.ElementsMatch(t, []string{"b", "c"}, s.run(t, engine).log.of("launched").values("zone"))
	})
}

func TestTheEnginesAgreeOnSharedVolumes(t *testing.T) {
	t.Parallel()
	several := threeNodes().add(defaultClass(ebs), dataClaim).set(withClaim)
	for _, s := range []story{
		oneWithClaim(ebs),
		oneWithClaim(ebs).allowing("c2, c4").consolidating("WhenEmptyOrUnderutilized", "0s"),
		several,
		several.set("nodes=[]"),
	} {
		assertDecisionsAgree(t, s)
	}
}

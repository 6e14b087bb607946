package ec2_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

const classSpec = "ec2nodeclass/default:spec."

// podsOn is so many pods of web with the given requests, in a pool of one of EC2's types. No nodes are listed.
func podsOn(instanceType string, pods int, requests string) Story {
	return ThreeNodes().Allowing(instanceType).Set("cloud.instanceTypes=null", "nodes=null",
		fmt.Sprintf("deployment/web:spec.replicas=%d", pods), WebPod+"spec.containers[0].resources.requests={"+requests+"}")
}

// largerThanEstimated has two nodes that hold four pods each, where Karpenter's estimate holds three.
func largerThanEstimated(size string) Story {
	return podsOn("r5.xlarge", 8, "cpu: 500m, memory: 7400Mi").Set(
		"nodes=[{nodePool: default, instanceType: r5.xlarge, count: 2, pods: {deployment/web: 4}, " + size + "}]")
}

const realMemory = "memoryCapacity: 31628Mi"

func TestKarpenterPlansWithTheMemoryOfRunningNodes(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for _, size := range []string{realMemory, "allocatable: {memory: 30635Mi}"} {
			run := largerThanEstimated(size).Run(t, engine)
			assert.Equal(t, result.Settled, run.Outcome)
			assert.Equal(t, 2, run.Summary.NodesLaunched, size)
		}
	})
}

func TestKarpenterLearnsNoMemoryBeforeVersion1_1(t *testing.T) {
	launched := func(version string) int {
		return largerThanEstimated(realMemory).Sized(1, 4).Set("karpenter.version="+version).Run(t, "fast").Summary.NodesLaunched
	}
	assert.Equal(t, 2, launched("1.0.8"))
	assert.Equal(t, 1, launched("1.1.0"))
}

func TestANewAMIPutsKarpenterBackOnItsEstimate(t *testing.T) {
	newAMI := Patch("0s", "ec2nodeclass/default", "{spec: {amiSelectorTerms: [{alias: al2023@v20260202}]}}")
	story := largerThanEstimated(realMemory).Sized(1, 4).Events(newAMI)
	AssertDecisionsAgree(t, story.Sized(8, 4))
	OnEachEngine(t, func(t *testing.T, engine string) {
		assert.Equal(t, 2, story.Run(t, engine).Summary.NodesLaunched)

		// Once a new node has registered and the list of types has expired, one node does for four pods again.
		later := story.Events(newAMI, "{at: 10m, scale: {target: deployment/web, replicas: 12}}").Run(t, engine)
		assert.Equal(t, 3, later.Summary.NodesLaunched)
		assert.Equal(t, 3, later.Summary.FinalNodes)
	})
}

func TestASettingOnTheClassChangesWhatNewNodesReserve(t *testing.T) {
	story := largerThanEstimated(realMemory + ", allocatable: {memory: 30635Mi}").Set(classSpec + "kubelet.kubeReserved.memory=4Gi")
	assert.Equal(t, 3, story.Run(t, "fast").Summary.FinalNodes)
}

func TestTheProvidersOptionsChangeItsEstimate(t *testing.T) {
	nodes := func(s Story) int { return s.Events().Run(t, "fast").Summary.StartingNodes }
	large, small := podsOn("r5.xlarge", 4, "memory: 7400Mi"), podsOn("m5.large", 29, "cpu: 10m")
	assert.Equal(t, 2, nodes(large))
	assert.Equal(t, 1, nodes(large.Set("karpenter.vmMemoryOverheadPercent=0.03")))
	assert.Equal(t, 1, nodes(small))
	assert.Equal(t, 2, nodes(small.Set("karpenter.reservedENIs=1")))
	assert.Equal(t, 2, nodes(small.Set(WebPod+`spec.containers[0].env=[{name: RESERVED_ENIS, value: "1"}]`)))
}

func TestKarpenterLaunchesForPhysicalGPUsAndThenConsolidates(t *testing.T) {
	story := podsOn("g5.2xlarge", 4, "cpu: 1, nvidia.com/gpu: 1").Set("duration=1h", Pool+"disruption.consolidateAfter=1m",
		"nodes=[{nodePool: default, instanceType: g5.2xlarge, allocatable: {nvidia.com/gpu: 4}, pods: {deployment/web: 4}}]")
	AssertDecisionsAgree(t, story)
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := story.Run(t, engine)
		assert.Equal(t, 4, run.Summary.NodesLaunched)
		assert.Equal(t, 1, run.Summary.FinalNodes)
	})
}

func TestANodeTakesItsLimitOnPodsFromUserData(t *testing.T) {
	story := podsOn("m5.large", 25, "cpu: 10m").Set(classSpec + `userData="flags: [--max-pods=20]"`)
	AssertDecisionsAgree(t, story)
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := story.Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, 2, run.Summary.FinalNodes)
		AssertWarns(t, run.Warnings, "user data")
	})
}

func TestPodsBeyondANodesAddressesWaitForOne(t *testing.T) {
	story := podsOn("t3.medium", 10, "cpu: 10m").Set(classSpec+"kubelet.maxPods=110", "duration=10m").
		Events("{at: 0s, scale: {target: deployment/web, replicas: 30}}")
	OnEachEngine(t, func(t *testing.T, engine string) {
		started := func(s Story) int { return len(s.Run(t, engine).Log.Of("pod-ready")) }
		assert.Equal(t, 20, started(story))
		assert.Equal(t, 20, started(story.Set("cloud.prefixDelegation=true")))
		off := story.Set("cloud.prefixDelegation=false")
		assert.Equal(t, 5, started(off), "a t3.medium has 15 addresses")
		freed := off.Add(Deployment("other", 5, "10m")).Set("events[1]={at: 2m, scale: {target: deployment/other, replicas: 0}}")
		ready := freed.Run(t, engine).Log.Of("pod-ready").Times()
		assert.Len(t, ready, 5)
		assert.Greater(t, slices.Min(ready), 120.0)
	})
}

func TestKarpenterLaunchesAgainForVolumesThatANodeCannotAttach(t *testing.T) {
	db := strings.Replace(Deployment("db", 0, "10m"), "Deployment", "StatefulSet", 1)
	story := podsOn("m5.xlarge", 0, "cpu: 10m").Add(db).Set("statefulset/db:spec.podManagementPolicy=Parallel",
		"statefulset/db:spec.volumeClaimTemplates=[{metadata: {name: data}}, {metadata: {name: log}}]").
		Events("{at: 0s, scale: {target: statefulset/db, replicas: 20}}", "{at: 10m, drift: {}}")
	AssertDecisionsAgree(t, story)
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := story.Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, 2, run.Summary.FinalNodes)
		launches := run.Log.Of("launched").Times()
		assert.Greater(t, launches[1], launches[0]+15, "the limit is not known until the first Node exists")
	})
}

func TestASecurityGroupPolicyLimitsPodsToBranchInterfaces(t *testing.T) {
	policy := func(selectors string) string {
		return "{apiVersion: vpcresources.k8s.aws/v1beta1, kind: SecurityGroupPolicy, metadata: {name: own}, " +
			"spec: {securityGroups: {groupIds: ['${GROUP}']}, " + selectors + "}}"
	}
	const account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, labels: {role: db}}}"
	story := podsOn("m5.large", 20, "cpu: 10m").Add(account).Set(WebPod + "spec.serviceAccountName=web").Events()
	for selectors, nodes := range map[string]int{
		"podSelector: {}":                                                   3,
		"podSelector: {matchLabels: {app: web}}":                            3,
		"podSelector: {matchLabels: {app: other}}":                          1,
		"serviceAccountSelector: {matchLabels: {role: db}}":                 3,
		"podSelector: {}, serviceAccountSelector: {matchLabels: {role: x}}": 1,
	} {
		assert.Equal(t, nodes, story.Add(policy(selectors)).Run(t, "fast").Summary.StartingNodes, selectors)
	}
	onHost := story.Add(policy("podSelector: {}")).Set(WebPod + "spec.hostNetwork=true")
	assert.Equal(t, 1, onHost.Run(t, "fast").Summary.StartingNodes)
}

func TestWindowsPodsEachTakeAnAddress(t *testing.T) {
	story := podsOn("m5.large", 20, "cpu: 10m").Set(classSpec+"amiSelectorTerms=[{alias: windows2022@latest}]",
		WebPod+"spec.nodeSelector={kubernetes.io/os: windows}")
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := story.Run(t, engine)
		assert.Equal(t, 3, run.Summary.StartingNodes)
		assert.Equal(t, 3, run.Summary.FinalNodes)
	})
}

// Consolidation and limits meet nodes that are booting, whose real size Karpenter does not know yet.
func TestTheEnginesAgreeWhileConsolidatingNodesOfUnexpectedSize(t *testing.T) {
	t.Parallel()
	db := strings.Replace(Deployment("db", 30, "20m"), "Deployment", "StatefulSet", 1)
	newAMI := Patch("1m", "ec2nodeclass/default", "{spec: {amiSelectorTerms: [{alias: al2023@v20260202}]}}")
	AssertDecisionsAgree(t, largerThanEstimated(realMemory).Sized(4, 4).Allowing("r5.large, r5.xlarge").Add(db).
		Consolidating("WhenEmptyOrUnderutilized", "30s").
		Events(newAMI, "{at: 3m, scale: {target: deployment/web, replicas: 23}}").
		Set(Pool+"limits={memory: 280Gi}", "statefulset/db:spec.podManagementPolicy=Parallel",
			"statefulset/db:spec.volumeClaimTemplates=[{metadata: {name: data}}]"))
}

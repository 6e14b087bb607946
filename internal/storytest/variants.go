package storytest

import (
	"fmt"
	"strings"
)

func (s Story) WithGang(pods int) Story {
	return s.Add(gang(pods)).Set("workloads[1]={target: job/gang, runTime: 1h}")
}

// ScalingGroup is ThreeNodes with a node group "main" of 0 to 10 c4 nodes in the place of the NodePool, and no events.
func ScalingGroup() Story {
	return ThreeNodes().Events().Set("nodepool/default=null", NodeGroups+"[{name: main, instanceType: c4, max: 10}]",
		"nodes=[{nodeGroup: main, count: 3, pods: {deployment/web: 2}}]")
}

// Roomy is a rollout that only the budget holds back. With pods ordered by node, no
// candidate's pods are planned onto the booting replacement of an earlier one.
func Roomy(nodes int) Story {
	return ThreeNodes().Sized(nodes, 1).Set(WebPod+"spec.containers[0].resources.requests.cpu=4", "podAges=byNode")
}

// OnSpot is ThreeNodes on spot m5.2xlarge, which two pods of web fill. The pool may fall back to on-demand.
func OnSpot() Story {
	return ThreeNodes().Allowing("m5.2xlarge").Set("cloud.instanceTypes=null", "nodes[0].instanceType=m5.2xlarge",
		Template+"requirements[0].values=[spot, on-demand]", WebPod+"spec.containers[0].resources.requests.cpu=3")
}

// Autoscaled is web, with pods of 2 cores, under an HPA that aims at half of that: a replica for each core of load.
func Autoscaled(load string) Story {
	return ThreeNodes().Events().Add(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 30
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]`,
	).Set("nodes=null", "demand=[{target: deployment/web, "+load+"}]")
}

// Batch is one drifted node that holds the two pods of a Job, each with five minutes of work.
func Batch() Story {
	return ThreeNodes().Add(`{apiVersion: batch/v1, kind: Job, metadata: {name: report}, spec: {parallelism: 2, completions: 2,
		template: {spec: {restartPolicy: Never, containers: [{name: main, image: app, resources: {requests: {cpu: 2}}}]}}}}`).
		Set("deployment/web:spec.replicas=0", "nodes[0].count=1", "nodes[0].pods={job/report: 2}", "duration=20m",
			fmt.Sprintf("workloads[1]={target: job/report, runTime: %ds}", RunTime))
}

// Jittered gives every delay a spread, so that seeds differ and steps interleave.
func (s Story) Jittered() Story {
	return s.Set(
		"cloud.latency={launch: {min: 1s, max: 4s}, register: {p50: 15s, p95: 40s}, ready: {min: 2s, max: 9s}, terminate: {min: 5s, max: 70s}}",
		"workloads[0].startup={p50: 20s, p95: 50s}")
}

// BesideGroup adds to a story a fixed node group "system" of c4 nodes.
func (s Story) BesideGroup(nodes string) Story {
	return s.Set("clusterAutoscaler.nodeGroups=[{name: system, instanceType: c4, min: " + nodes + ", max: " + nodes + "}]")
}

// Database is ThreeNodes with a StatefulSet db in place of web.
func Database(nodes, podsEach int) Story {
	db := strings.Replace(Deployment("db", nodes*podsEach, fmt.Sprint(4/podsEach)), "Deployment", "StatefulSet", 1)
	return ThreeNodes().Add(db).Set(fmt.Sprintf("nodes[0].count=%d", nodes),
		fmt.Sprintf("nodes[0].pods={statefulset/db: %d}", podsEach), "deployment/web:spec.replicas=0")
}

func Repairing(nodes int) Story {
	return ThreeNodes().Sized(nodes, 2).Set("karpenter.featureGates={NodeRepair: true}")
}

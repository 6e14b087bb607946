package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

func mounting(claim string) string {
	return "volumes: [{name: data, persistentVolumeClaim: {claimName: " + claim + "}}]"
}

func TestStrimzisBrokersMoveOneAtATime(t *testing.T) {
	objects := []any{pool, machine{name: "a"}, pdb("strimzi.io/name: log-kafka", "minAvailable: 2")}
	for i := range 3 {
		name := fmt.Sprint("log-brokers-", i)
		objects = append(objects, pod{
			name: name, node: "a", owner: "StrimziPodSet/log-brokers", spec: mounting("data-" + name),
			labels: "strimzi.io/name: log-kafka, statefulset.kubernetes.io/pod-name: " + name,
		})
	}
	run, _ := importOf(t, objects...).run(t, "fast")
	assert.Equal(t, result.Settled, run.Outcome)
	assert.Equal(t, 2, run.Workloads["shop/log-brokers"].MinReady)
}

func TestAPDBCountsTheReplicasThatAnOperatorWants(t *testing.T) {
	outcome := func(status string) result.Outcome {
		guard := strings.TrimSuffix(pdb("app: db", "maxUnavailable: 30%"), "}") + ", status: {" + status + "}}"
		run, _ := importOf(t, pool, machine{name: "a"}, guard, pod{name: "db-1", node: "a", owner: "Cluster/db", labels: "app: db"},
			pod{name: "db-2", node: "a", owner: "Cluster/db", labels: "app: db"}).run(t, "fast")
		return run.Outcome
	}
	assert.Equal(t, result.Settled, outcome("expectedPods: 2, desiredHealthy: 1"))
	assert.Equal(t, result.Stuck, outcome("expectedPods: 3, desiredHealthy: 2"))
}

func TestPodsThatRunToAnEndHoldTheirNodeOnlyUntilThen(t *testing.T) {
	for _, owner := range []string{"Workflow/etl", "SparkApplication/etl", "Pod/etl-driver"} {
		run, _ := importOf(t, pool, machine{name: "a"}, pod{
			name: "step", node: "a", owner: owner, spec: "restartPolicy: Never", meta: "annotations: {karpenter.sh/do-not-disrupt: 'true'}",
		}).run(t, "fast")
		require.NotNil(t, run.Summary.RolloutSeconds, owner)
		assert.InDelta(t, 3600, *run.Summary.RolloutSeconds, 200, owner)
	}
}

func TestARolloutKeepsItsKindAndKEDAsHPA(t *testing.T) {
	const (
		rollout = `{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: cart, namespace: shop}, spec: {replicas: 2,
 workloadRef: {apiVersion: apps/v1, kind: Deployment, name: cart}, strategy: {canary: {steps: [{analysis: {args: [{value: hunter2}]}}]}}}}`
		hpa = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: keda-hpa-cart, namespace: shop},
 spec: {minReplicas: 1, maxReplicas: 9, scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: cart}, metrics: [{type: External,
 external: {metric: {name: s0-prometheus, selector: {matchLabels: {query: hunter2}}}, target: {type: AverageValue, averageValue: "5"}}}]}}`
	)
	cart := func(name string) pod {
		return pod{name: name, node: "a", owner: "ReplicaSet/cart-f00", labels: "app: cart, rollouts-pod-template-hash: f00"}
	}
	source := controller("Deployment", "cart", "replicas: 0")
	for name, objects := range map[string][]any{
		"whole":              {rollout, source, cart("c1"), cart("c2")},
		"without its object": {cart("c1"), cart("c2")},
		"without pods":       {rollout, source},
	} {
		got := importOf(t, append(objects, pool, machine{name: "a"}, hpa, pdb("app: cart", "maxUnavailable: 50%"))...)
		require.Len(t, got.Objects.Workloads, 1, name)
		assert.Equal(t, "rollout/shop/cart", got.Objects.Workloads[0].Ref(), name)
		assert.NotContains(t, got.text, "hunter2", name)
		assert.Contains(t, got.text, "s0-prometheus", name)
		run, _ := got.run(t, "fast")
		assert.Equal(t, []int{2, 1}, []int{run.Workloads["shop/cart"].Replicas, run.Workloads["shop/cart"].MinReady}, name)
	}
}

func TestOnlyATemplateWithoutPodsGoesThroughAdmission(t *testing.T) {
	const (
		namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {istio-injection: enabled, note: hunter2}}}"
		limits    = "{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: shop}, spec: {limits: [{type: Container, defaultRequest: {memory: 1Gi}}]}}"
	)
	objects := []any{pool, machine{name: "a"}, namespace, limits, pod{name: "w", node: "a"}}
	got := importOf(t, objects...)
	assert.Equal(t, "true", got.Objects.Workloads[0].Template.Annotations[kinds.AdmittedAnnotation])
	assert.NotRegexp(t, "LimitRange|istio", got.text)

	got = importOf(t, append(objects, controller("Deployment", "new", "replicas: 1"))...)
	assert.Regexp(t, "(?s)istio-injection: enabled.*kind: LimitRange", got.text)
	assert.Equal(t, 1, strings.Count(got.text, kinds.AdmittedAnnotation))
	assert.NotContains(t, got.text, "hunter2")
}

func TestOnlyAZonalVolumeHoldsItsPod(t *testing.T) {
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c, namespace: shop}, spec: {volumeName: v, storageClassName: s}}"
	volume := func(key string) string {
		return `{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, spec: {nodeAffinity: {required:
 {nodeSelectorTerms: [{matchExpressions: [{key: ` + key + `, operator: In, values: [eu-west-1a]}]}]}}}}`
	}
	class := func(driver string) string {
		return "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: s}, provisioner: " + driver + "}"
	}
	for object, zonal := range map[string]bool{
		volume("topology.ebs.csi.aws.com/zone"): true, volume("topology.kubernetes.io/region"): false,
		class("ebs.csi.aws.com"): true, class("efs.csi.aws.com"): false,
	} {
		got := importOf(t, pool, machine{name: "a"}, claim, object, pod{name: "db-0", node: "a", owner: "StatefulSet/db", spec: mounting("c")})
		require.Equal(t, cluster.StatefulSet, got.Objects.Workloads[0].Kind)
		assert.Equal(t, zonal, got.Objects.Workloads[0].Stateful.Volumes, object)
	}
}

func TestNotesComeWorstFirstAndHarmlessOnesStayInTheFile(t *testing.T) {
	const cron = "{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, namespace: shop}, spec: {schedule: '@daily'}}"
	got := importOf(t, pool, machine{name: "a"}, cron, pod{name: "j", node: "a", owner: "Job/j", phase: "Succeeded"})
	assert.Regexp(t, "(?s)^No PDBs.*CronJobs are missing from the run: cronjob/shop/nightly", got.notes)
	assert.NotContains(t, got.notes, "Finished")
	assert.Contains(t, got.comments, "Finished")
}

func TestASinglePodsVolumeKeepsItsZoneAndMustDetach(t *testing.T) {
	got := importOf(t, pool, machine{name: "a"}, pod{name: "wiki-1", node: "a", owner: "Deployment/wiki", spec: mounting("c")})
	volumes := got.Objects.Workloads[0].Volumes
	assert.True(t, volumes.Shared)
	assert.Equal(t, map[int]string{0: got.Nodes[0].Zone}, volumes.Zones)
	assert.NotContains(t, strings.Join(got.Assumptions, "\n"), "StorageClass")
}

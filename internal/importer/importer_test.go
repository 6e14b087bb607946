package importer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/importer"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

func TestPlacementAndAgesAreTheRealOnesAndLikeNodesAreGrouped(t *testing.T) {
	objects := []any{
		pool, machine{name: "a"}, machine{name: "b"}, machine{name: "c", labels: "karpenter.sh/capacity-type: spot"}, controller("Deployment", "web", "replicas: 5"),
		pod{name: "w1", node: "a"}, pod{name: "w2", node: "b"},
		pod{name: "w3", node: "c", age: 25*time.Hour + time.Second}, pod{name: "w4", node: "c"}, pod{name: "w5", node: "c"},
	}
	got := importOf(t, objects...)
	const web = "deployment/shop/web"
	require.Len(t, got.Nodes, 2)
	assert.Equal(t, now, got.Start)
	assert.Equal(t, 2, got.Nodes[0].Count)
	assert.Equal(t, 49*time.Hour, *got.Nodes[0].Age, "the claim's age, not the Node's")
	assert.Equal(t, int64(15000<<20), got.Nodes[0].Allocatable[cluster.Memory])
	assert.Equal(t, "spot", got.Nodes[1].CapacityType)
	assert.Equal(t, []spec.Pods{{Workload: web, Count: 1, Age: new(25*time.Hour + time.Second)}, {Workload: web, Count: 2, Age: new(time.Hour)}}, got.Nodes[1].Pods)
	assert.Contains(t, got.text, "cpu: 500m", "the pod's request, not the template's")
	run, _ := got.run(t, "fast")
	assert.Equal(t, 3, run.Summary.NodesReplaced)

	slices.Reverse(objects)
	assert.Equal(t, got.text, importOf(t, objects...).text)

	later, err := tryImport(t, importer.Options{Now: now.Add(time.Hour)}, objects...)
	require.NoError(t, err)
	assert.Contains(t, string(later.Text), "age: 2d2h\n")
}

func TestWhatRealDumpsHold(t *testing.T) {
	const (
		db      = "StatefulSet/db"
		claimOf = "volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]"
		system  = "eks.amazonaws.com/nodegroup: system, role: system"
		rollout = `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: cart-1, namespace: shop,
 ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: cart, controller: true}]}}`
		hpa = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h, namespace: shop},
 spec: {maxReplicas: 1, scaleTargetRef: {kind: Rollout, name: cart}}}`
	)
	mounts := func(claim string) string { return fmt.Sprintf(claimOf, claim) }
	cart := func(name string) pod {
		return pod{name: name, node: "a", owner: "ReplicaSet/cart-1", labels: "app: cart"}
	}
	for name, c := range map[string]struct {
		objects    []any
		note, text string // patterns
		replaced   int
		stuck      bool
	}{
		"managed groups": {
			objects: []any{
				machine{name: "m", group: system, spec: "taints: [{key: only, effect: NoSchedule}]"}, machine{name: "m2", group: system, kind: "c5.xlarge"},
				pod{name: "w", node: "m", spec: "nodeSelector: {role: system, eks.amazonaws.com/nodegroup: system}"},
			},
			note: "fixed size.*: system, system-2", text: `labels: {eks.amazonaws.com/nodegroup: system}`, replaced: 1,
		},
		"fargate":          {[]any{machine{name: "f", group: "eks.amazonaws.com/compute-type: fargate"}, pod{name: "w", node: "f"}}, "Fargate.*deployment/shop/web", "", 1, false},
		"unknown type":     {[]any{machine{name: "b", kind: "m99.xlarge"}}, `m99.xlarge \(as m5.xlarge\)`, "count: 2", 2, false},
		"type ruled out":   {[]any{machine{name: "b", kind: "c5.xlarge"}}, "start drifted.*node/b", "drifted: true", 2, false},
		"not ready":        {[]any{machine{name: "b", ready: "Unknown", spec: "taints: [{key: node.kubernetes.io/unreachable, effect: NoExecute}]"}}, "not Ready.*node/b", "failed: unreachable", 0, true},
		"cordoned":         {[]any{machine{name: "b", spec: "unschedulable: true"}, pod{name: "w", node: "b"}}, "", "cordoned: true", 2, false},
		"booting":          {[]any{machine{name: "b", group: "karpenter.sh/nodepool: default"}}, "booting.*node/b", "", 1, false},
		"being deleted":    {[]any{machine{name: "b", meta: "deletionTimestamp: '" + ago(0) + "'"}, pod{name: "w", node: "b"}}, "being deleted.*node/b", "replicas: 1", 1, false},
		"label by hand":    {[]any{machine{name: "b", labels: "disk: fast"}, pod{name: "w", node: "b", spec: "nodeSelector: {disk: fast}"}}, `will lack them.*\(disk\)`, "labels: {disk: fast}", 1, true},
		"finished pod":     {[]any{pod{name: "j", node: "a", owner: "Job/j", phase: "Succeeded"}}, "Finished.*job/shop/j", "", 1, false},
		"running job":      {[]any{pod{name: "j", node: "a", owner: "Job/j"}}, "as long again.*job/shop/j", "runTime: 1h}", 1, false},
		"static pod":       {[]any{pod{name: "proxy-a", node: "a", owner: "Node/a"}}, "Static.*pod/shop/proxy", "cpu: 3420m", 1, false},
		"bare pod":         {[]any{pod{name: "debug", node: "a", owner: "none"}}, "without an owner.*pod/shop/debug", "backoffLimit: 0", 1, false},
		"protected pod":    {[]any{pod{name: "w", node: "a", meta: "annotations: {karpenter.sh/do-not-disrupt: 'true'}"}}, "", "do-not-disrupt", 0, true},
		"pending pod":      {[]any{pod{name: "w", phase: "Pending", status: notReady, age: time.Minute}}, "on their way.*deployment/shop/web", "replicas: 1", 1, false},
		"priority":         {[]any{pod{name: "w", node: "a", spec: "priorityClassName: high, priority: 900"}}, "", "kind: PriorityClass\nmetadata: {name: high}\nvalue: 900", 1, false},
		"other resource":   {[]any{pod{name: "w", node: "a", cpu: "1, example.com/fpga: 1"}}, "fpga", "", 1, false},
		"no replicas":      {[]any{controller("Deployment", "idle", "replicas: 0")}, "no replicas.*idle", "", 1, false},
		"rollout and PDB":  {[]any{rollout, cart("c1"), cart("c2"), pdb("app: cart", "maxUnavailable: 0")}, "rebuilt.*rollout/shop/cart", "kind: Rollout", 0, true},
		"rollout and HPA":  {[]any{rollout, cart("c1"), cart("c2"), hpa}, "beyond the replicas", "kind: Rollout, name: cart", 1, false},
		"deployment's PVC": {[]any{pod{name: "w", node: "a", spec: mounts("x")}}, "", "key: topology.kubernetes.io/zone, operator: In, values: .eu-west-1a", 1, false},
		"zone ID": {
			[]any{machine{name: "b", labels: "topology.k8s.aws/zone-id: euw1-az3"}, pod{name: "w", node: "b", spec: "nodeSelector: {topology.k8s.aws/zone-id: euw1-az3}"}},
			"", "(?s){name: eu-west-1a, id: euw1-az3}.*zone-id: euw1-az3", 2, false,
		},
		"surge of a larger revision": {
			[]any{
				controller("Deployment", "web", "replicas: 2"), pod{name: "w1", node: "a", age: 2 * time.Hour},
				pod{name: "w2", node: "a", owner: "ReplicaSet/web-new", labels: "app: web, pod-template-hash: new", cpu: "1"},
				pod{name: "w3", node: "a", owner: "ReplicaSet/web-new", labels: "app: web, pod-template-hash: new", cpu: "1"},
			}, "middle of an update.*web", `web: \[2h, 1h\]`, 1, false,
		},
		"ordinals": {
			[]any{
				controller("StatefulSet", "db", "replicas: 3, ordinals: {start: 5}"), machine{name: "b", zone: "eu-west-1b"},
				pod{name: "db-7", node: "a", owner: db, labels: "app: db", spec: mounts("d7")}, pod{name: "db-5", node: "b", owner: db, labels: "app: db", spec: mounts("d5")},
			}, `statefulset/shop/db \(1 Missing`, `(?s)ordinal: 2, age.*ordinal: 0, age.*volumeClaimTemplates`, 2, true,
		},
		"an operator's primary": {
			[]any{
				pod{name: "pg-1", node: "a", owner: "Cluster/pg", labels: "role: primary", spec: mounts("p1")},
				pod{name: "pg-2", node: "a", owner: "Cluster/pg", labels: "role: replica", spec: mounts("p2")}, pdb("role: primary", "minAvailable: 1"),
			}, "operators.*cluster/shop/pg", "StatefulSet\nmetadata: {name: pg-2", 0, true,
		},
		"daemon without its DaemonSet": {
			[]any{pod{name: "d", node: "a", owner: "DaemonSet/logs", spec: `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
 {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}}}`}}, "rebuilt.*daemonset/shop/logs", "kind: DaemonSet", 1, false,
		},
		"daemon without room": {[]any{controller("DaemonSet", "logs", ""), pod{name: "w", node: "a", cpu: "3900m"}}, "", `web: \[1h\]`, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			got := importOf(t, append(c.objects, pool, machine{name: "a"})...)
			assert.Regexp(t, c.note, got.comments)
			assert.Regexp(t, c.text, got.text)
			run, _ := got.run(t, "fast", "timeout=30m")
			assert.Equal(t, c.replaced, run.Summary.NodesReplaced, got.text)
			assert.Equal(t, c.stuck, run.Outcome != result.Settled, got.text)
		})
	}
}

func TestAutoModePoolsKeepTheirNodes(t *testing.T) {
	auto := strings.NewReplacer("karpenter.k8s.aws, kind: EC2NodeClass", "eks.amazonaws.com, kind: NodeClass",
		"node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]", "eks.amazonaws.com/instance-category, operator: In, values: [m]").Replace(pool)
	class := "{apiVersion: eks.amazonaws.com/v1, kind: NodeClass, metadata: {name: default}, spec: {role: hunter2, ephemeralStorage: {size: 200Gi}}}"
	got := importOf(t, auto, class, machine{name: "a", labels: "eks.amazonaws.com/instance-category: m"}, pod{name: "w", node: "a"})
	assert.Contains(t, got.text, "spec: {ephemeralStorage: {size: 200Gi}}")
	assert.False(t, got.Nodes[0].Drifted)
	run, _ := got.run(t, "fast")
	assert.Equal(t, 1, run.Summary.NodesReplaced)
}

func TestSecretsNeverReachTheOutput(t *testing.T) {
	const (
		annotations = "annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2, karpenter.sh/note: hunter2}"
		container   = `image: "u:hunter2@registry/app", env: [{name: hunter2, value: hunter2}], envFrom: [{secretRef: {name: hunter2}}], args: [hunter2], command: [hunter2],
 readinessProbe: {periodSeconds: 7, httpGet: {port: 80, path: /hunter2, httpHeaders: [{name: A, value: hunter2}]}}, livenessProbe: {exec: {command: [hunter2]}},
 lifecycle: {preStop: {exec: {command: [sh, -c, "sleep 5; curl hunter2"]}}, postStart: {httpGet: {port: 80, path: /hunter2}}}`
		spec  = "imagePullSecrets: [{name: hunter2}], volumes: [{name: v, csi: {driver: d, volumeAttributes: {key: hunter2}}}], initContainers: [{name: i, args: [hunter2]}]"
		class = `{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: default, ` + annotations + `}, spec: {userData: hunter2, role: hunter2, tags: {a: hunter2},
 amiSelectorTerms: [{alias: al2023@latest}], kubelet: {maxPods: 58}, blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 90Gi, kmsKeyID: hunter2}}]}}`
		podless = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: d, namespace: shop, ` + annotations + `}, spec: {template: {metadata: {` + annotations + `},
 spec: {containers: [{name: c, ` + container + `}], ` + spec + `}}}}`
	)
	got := importOf(t, strings.Replace(pool, "template: {", "template: {metadata: {"+annotations+"}, ", 1), class, podless,
		"{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: hunter2}}", machine{name: "a", meta: annotations, labels: "note: hunter2"},
		pod{name: "w", node: "a", meta: annotations, container: container, spec: spec, labels: "app: web, pod-template-hash: abc, note: hunter2"})
	assert.NotContains(t, got.text+got.notes, "hunter2")
	for _, kept := range []string{"periodSeconds: 7", "maxPods: 58", "volumeSize: 90Gi", "al2023@latest"} {
		assert.Contains(t, got.text, kept)
	}
}

func TestRefusals(t *testing.T) {
	for want, objects := range map[string][]any{
		"holds no Nodes": {pool},
		"node/a belongs to the NodePool default, which is not in the dump": {machine{name: "a"}},
		"dump.yaml:2: nodepool/default or its class: spec.disruption":      {strings.Replace(pool, "Never", "Never, consolidationPolicy: Soon", 1), machine{name: "a"}},
		"deployment/shop/web: replicas cannot be a string":                 {pool, machine{name: "a"}, controller("Deployment", "web", "replicas: many")},
	} {
		_, err := tryImport(t, importer.Options{}, objects...)
		assert.ErrorContains(t, err, want)
	}
	_, err := tryImport(t, importer.Options{Now: now.Add(-time.Second)}, pool, machine{name: "a"})
	assert.ErrorContains(t, err, "--now is before 2026-03-04T12:00:00Z")
}

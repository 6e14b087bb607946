package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func assertFault(t *testing.T, err error, line int, field, message string) {
	t.Helper()
	fault := firstError(t, err)
	assert.Equal(t, fmt.Sprintf("in.yaml:%d: %s", line, field), fmt.Sprintf("%s:%d: %s", fault.File, fault.Line, fault.Field))
	assert.Contains(t, fault.Message, message)
	assert.Contains(t, fault.Message, "; ", "a remedy follows the cause")
}

func TestBadScenario(t *testing.T) {
	const c4 = "{name: c4, cpu: 4, memory: 8Gi, price: 1}"
	for _, c := range []struct{ line, field, message string }{
		{"evnets: []", "evnets", "did you mean events?"},
		{"timeout: 300", "timeout", "write 300s for seconds"},
		{"timeout: -5m", "timeout", "negative"},
		{"timeout: 4000d", "timeout", "ten years"},
		{"duration: 0s", "duration", "more than 0s"},
		{"start: 01/02/2026", "start", "2026-01-05T09:00:00Z"},
		{"seed: 1.5", "seed", "whole number"},
		{"podAges: bynode", "podAges", "did you mean byNode?"},
		{"manifests: [absent/]", "manifests[0]", "relative to this file"},
		{"cloud: {prices: {m5.larg: 0.1}}", `cloud.prices["m5.larg"]`, "did you mean m5.large?"},
		{"cloud: {prices: {m5.large: {onDemand: 0.1, spot: 0.2}}}", `cloud.prices["m5.large"].spot`, "above the on-demand price"},
		{"karpenter: {budget: 150%}", "karpenter.budget", "up to 100%"},
		{"karpenter: {budget:3}", "karpenter.budget:3", "a space after the colon"},
		{"karpenter: {driftInterval: 7m}", "karpenter.driftInterval", "use 6m or 10m, or `pacing: cooldown`"},
		{"karpenter: {driftInterval: 30s}", "karpenter.driftInterval", "use 2m, or"},
		{"karpenter: {pollInterval: 10ms}", "karpenter.pollInterval", "1s to 1h"},
		{"karpenter: {featureGates: {NodeOverlay: true}}", "karpenter.featureGates.NodeOverlay", "not modelled"},
		{"cloud: {zones: []}", "cloud.zones", "at least one"},
		{"cloud: {zones: [a, a]}", "cloud.zones[1]", "twice"},
		{"cloud: {spotDiscount: 0.6}", "cloud.spotDiscount", "60%"},
		{"cloud: {spotDiscount: NaN%}", "cloud.spotDiscount", "60%"},
		{"cloud: {latency: {ready: {p50: 9s, p95: 3s}}}", "cloud.latency.ready.p95", "swap"},
		{"cloud: {latency: {ready: {p50: 0s, p95: 3s}}}", "cloud.latency.ready.p50", "{min, max}"},
		{"cloud: {latency: {ready: {p50: 9s}}}", "cloud.latency.ready", "{p50: 25s, p95: 40s}"},
		{"cloud: {latency: {ready: {samples: []}}}", "cloud.latency.ready.samples", "at least one"},
		{"cloud: {instanceTypes: [{name: c4, cpu: 4, memory: 16, price: 1}]}", "cloud.instanceTypes[0].memory", "add a unit"},
		{"cloud: {instanceTypes: [{name: c4, cpu: 4, memory: 8Gi}]}", "cloud.instanceTypes[0].price", "price: 0.2"},
		{"cloud: {instanceTypes: [" + c4 + ", " + c4 + "]}", "cloud.instanceTypes[1].name", "twice"},
		{"cloud: {startupTaints: [{key: cni, removeAfter: 5s}]}", "cloud.startupTaints[0].key", "no NodePool has"},
		{"nodes: {count: 3}", "nodes", "a list belongs"},
		{"nodes: [{nodePool: defualt, instanceType: m5.large}]", "nodes[0].nodePool", "did you mean default?"},
		{"nodes: [{nodePool: default, instanceType: m5.larg}]", "nodes[0].instanceType", "did you mean m5.large?"},
		{"nodes: [{nodePool: default, instanceType: m5.large, zone: mars}]", "nodes[0].zone", "us-east-1a"},
		{"nodes: [{nodePool: default, instanceType: m5.large, capacityType: spot}]", "nodes[0].capacityType", "ruled out"},
		{"nodes: [{nodePool: default, instanceType: m5.large, count: 10001}]", "nodes[0].count", "0 to 10000"},
		{"nodes: [{nodePool: default, instanceType: m5.large, count: 3, pods: {deployment/web: 2}}]", "nodes[0].pods.deployment/web", "6, above its 4 replicas"},
		{"workloads: [{startup: 1m}]", "workloads[0].target", "target: deployment/web"},
		{"workloads: [{target: web, startup: 1m}]", "workloads[0].target", "did you mean deployment/default/web?"},
		{"workloads: [{target: deployment/wbe}]", "workloads[0].target", "did you mean deployment/web?"},
		{"events: [{drift: {}}]", "events[0].at", "at: 0s"},
		{"events: [{at: 0s}]", "events[0]", "does nothing"},
		{"events: [{at: 31d, drift: {}}]", "events[0].at", "raise timeout"},
		{"events: [{at: 0s, drift: {}, releaseAMI: {}}]", "events[0]", "its own"},
		{"events: [{at: 0s, drift: default}]", "events[0].drift", "a mapping belongs"},
		{"events: [{at: 0s, delete: {}}]", "events[0].delete", "names nothing"},
		{"events: [{at: 0s, delete: {target: deployment/web, nodes: {}}}]", "events[0].delete", "has both"},
		{"events: [{at: 0s, delete: {target: ec2nodeclass/default}}]", "events[0].delete.target", "did you mean nodepool/default"},
		{"events: [{at: 0s, delete: {pods: {count: 1}}}]", "events[0].delete.pods.of", "missing"},
		{"events: [{at: 0s, delete: {pods: {of: deployment/web, count: 0}}}]", "events[0].delete.pods.count", "from 1"},
		{"events: [{at: 1s, restart: {target: deployment/web}}, {at: 0s, delete: {target: deployment/web}}]", "events[0].restart.target", "deleted by an earlier event"},
		{"events: [{at: 0s, apply: {apiVersion: v1, kind: Pod}}]", "events[0].apply.kind", "not modelled"},
		{"events: [{at: 0s, patch: {target: deployment/web, merge: {spec: {paused: true, template: {metadata: {labels: {v: b}}}}}}}]", "events[0].patch.merge", "paused"},
		{"events: [{at: 0s, patch: {target: deployment/web, merge: {spec: {replicas: null}}}}]", "events[0].patch.merge", "give spec.replicas"},
		{"events: [{at: 0s, patch: {target: deployment/web, merge: {metadata: {name: b}}}}]", "events[0].patch.merge.metadata.name", "cannot change"},
		{"events: [{at: 0s, patch: {target: nodepool/default, merge: {spec: {weight: 0}}}}]", "events[0].patch.merge.spec.weight", "greater than or equal to 1"},
		{"sweep: {seeds: 1001}", "sweep.seeds", "1 to 1000"},
		{"sweep: {interval: [60m, 1h]}", "sweep.interval[1]", "twice"},
		{"sweep: {vary: {podAge: [mixed]}}", "podAge", "did you mean podAges?"},
		{"sweep: {vary: {timeout: [1h, 5]}}", "timeout", "no unit"},
		{"expect: [{measure: rolloutSecond, max: 1}]", "expect[0].measure", "did you mean rolloutSeconds?"},
		{"expect: [{measure: peakNodes}]", "expect[0]", "add min or max"},
		{"expect: [{measure: minReady, min: 1}]", "expect[0].workload", "missing"},
		{"expect: [{measure: peakNodes, workload: default/web, max: 1}]", "expect[0].workload", "whole run"},
	} {
		t.Run(c.line, func(t *testing.T) {
			_, err := parse(header+c.line, pool, web)
			assertFault(t, err, 3, c.field, c.message)
		})
	}
}

func TestBadManifest(t *testing.T) {
	const (
		pod       = "spec.template.spec."
		container = pod + "containers[0]."
		required  = "requiredDuringSchedulingIgnoredDuringExecution"
	)
	disruption := func(text string) string { return pool + "  disruption: " + text }
	requirement := func(text string) string { return pool + "        - " + text }
	for _, c := range []struct {
		text           string
		line           int
		field, message string
	}{
		{disruption("{consolidateAfter: 0s, budgets: [{nodes: 1}]}"), 10, "spec.disruption.budgets[0].nodes", `quotes: "1"`},
		{disruption("{consolidateAfter: 0s, budgets: [{nodes: 101%}]}"), 10, "spec.disruption.budgets[0].nodes", "up to 100"},
		{disruption("{consolidateAfter: 0s, budgets: [{nodes: '0', schedule: '@daily'}]}"), 10, "spec.disruption.budgets", "must be set with 'duration'"},
		{disruption("{consolidateAfter: 0s, budgets: [{reasons: [Drift]}]}"), 10, "spec.disruption.budgets[0].reasons[0]", "did you mean Drifted?"},
		{disruption("{consolidationPolicy: WhenEmpty}"), 10, "spec.disruption.consolidateAfter", "consolidateAfter: 0s"},
		{disruption("{consolidateAfter: 0s, budget: []}"), 10, "spec.disruption.budget", "did you mean budgets?"},
		{pool + "      expireAfter: 30d", 10, pod + "expireAfter", "write 720h"},
		{pool + "  replicas: 3", 10, "spec.replicas", "StaticCapacity"},
		{pool + "      taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoSchedule}]", 5, "spec.template", "duplicate taint"},
		{requirement("{key: karpenter.sh/capacity-type, operator: In, values: [ondemand]}"), 10, pod + "requirements[1].values[0]", "did you mean on-demand?"},
		{requirement("{key: karpenter.k8s.aws/instance-ebs-bandwidth, operator: Exists}"), 10, pod + "requirements[1].key", "not modelled"},
		{requirement("{key: eks.amazonaws.com/instance-cpu, operator: Exists}"), 10, pod + "requirements[1].key", "Auto Mode"},
		{requirement(""), 10, pod + "requirements[1]", "empty"},
		{swap(pool, "/v1", "/v1alpha5"), 1, "apiVersion", "migrate"},
		{swap(pool, "NodePool", "Nodepool"), 2, "kind", "did you mean NodePool?"},
		{swap(pool, "karpenter.k8s.aws", "eks.amazonaws.com"), 7, pod + "nodeClassRef", "only AWS"},
		{swap(pool, "EC2NodeClass", "AKSNodeClass"), 7, pod + "nodeClassRef", "only AWS"},
		{swap(class, "al2023@latest", "al2023@a@b"), 6, "spec.amiSelectorTerms[0].alias", "family@version"},
		{swap(class, "al2023@latest", "ubuntu@latest"), 6, "spec.amiSelectorTerms[0].alias", "family is not supported"},
		{class + "  kubelet: {kubeReserved: {memory: lots}}", 9, "spec.kubelet.kubeReserved.memory", "500Mi"},
		{class + "  blockDeviceMappings: [null]", 9, "spec.blockDeviceMappings[0]", "empty"},
		{swap(web, "replicas: 4", "replica: 4"), 5, "spec.replica", "did you mean replicas?"},
		{swap(web, "replicas: 4", "replicas: -1"), 5, "spec.replicas", "0 to 250000"},
		{swap(web, "replicas: 4", `replicas: "4"`), 5, "spec.replicas", "without quotes"},
		{swap(web, "replicas: 4", "replicas: ${COUNT}"), 5, "spec.replicas", "--var COUNT=VALUE"},
		{swap(web, "replicas: 4", "replicas: {{ .Values.count }}"), 5, "spec.replicas", "unrendered template"},
		{swap(web, "apps/v1", "extensions/v1beta1"), 1, "apiVersion", "apiVersion: apps/v1"},
		{swap(web, "kind: Deployment\n", ""), 1, "kind", "missing"},
		{swap(web, "{labels: {app: web}}", "{labels: {app: api}}"), 6, "spec.selector", "does not match"},
		{swap(web, "{matchLabels: {app: web}}", "{matchExpressions: [{key: app, operator: Is}]}"), 6, "spec.selector.matchExpressions[0].operator", "not a valid selector operator"},
		{swap(web, "cpu: 500m", "cpu: -1"), 12, container + "resources.requests.cpu", "negative"},
		{swap(web, "cpu: 500m", "cpu: 1e999999999"), 12, container + "resources.requests.cpu", "not a quantity"},
		{swap(web, "cpu: 500m", "cpu: 5G"), 12, container + "resources.requests.cpu", "check its unit"},
		{swap(web, "cpu: 500m", "memory: 1GB"), 12, container + "resources.requests.memory", "4Gi"},
		{swap(web, "cpu: 500m", "hugepages-2Mi: 1Gi"), 12, container + "resources.requests.hugepages-2Mi", "not modelled"},
		{swap(web, "500m}", "500m}, limits: {cpu: 100m}"), 12, container + "resources.requests.cpu", "above the limit"},
		{inContainer("readinessProbe: {periodSeconds: -1}"), 13, container + "readinessProbe.periodSeconds", "from 0"},
		{inContainer("name: again"), 13, container + "name", "first on line 11"},
		{inPod("priority: 5"), 13, pod + "priority", "name a class in priorityClassName"},
		{inPod("preemptionPolicy: Never"), 13, pod + "preemptionPolicy", "set it in a PriorityClass"},
		{"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: gold}, value: 1000000001}", 1, "value", "reserved"},
		{"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: system-gold}, value: 1}", 1, "metadata.name", "reserved"},
		{"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: system-node-critical}, value: 1}", 1, "value", "built in"},
		{"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: gold}, preemptionPolicy: never}", 1, "preemptionPolicy", "Never"},
		{inPod("nodeName: a"), 13, pod + "nodeName", "not modelled"},
		{inPod("schedulingGates: [{name: a}]"), 13, pod + "schedulingGates", "not modelled"},
		{inPod("resourceClaims: [{name: a}]"), 13, pod + "resourceClaims", "not modelled"},
		{inPod("tolerations: [{key: a, operator: Exist}]"), 13, pod + "tolerations[0].operator", "did you mean Exists?"},
		{inPod("topologySpreadConstraints: [{topologyKey: a, maxSkew: 0}]"), 13, pod + "topologySpreadConstraints[0].maxSkew", "from 1"},
		{inPod("affinity: {podAntiAffinity: {" + required + ": [{}]}}"), 13, pod + "affinity.podAntiAffinity." + required + "[0].topologyKey", "missing"},
		{
			inPod("affinity: {nodeAffinity: {" + required + ": {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In}]}]}}}"),
			13, pod + "affinity.nodeAffinity." + required + ".nodeSelectorTerms[0].matchExpressions[0].values", "at least one value",
		},
		{pdb + "  minAvailable: 1", 6, "spec.maxUnavailable", "remove one"},
		{swap(pdb, "Unavailable: 1", `Unavailable: "1"`), 6, "spec.maxUnavailable", "without quotes"},
		{web + pdb, 13, "apiVersion", "---"},
		{web + "---\n" + web, 16, "metadata.name", "also defined at in.yaml:1"},
		{web + "---\n" + swap(web, "name: web", "name: zoo", "replicas: 4", "replicas: 250000"), 18, "spec.replicas", "250004 pods"},
		{"events: [{at: 0s, drift: {}}]", 1, "kind", "kind: Scenario"},
		{"a: 1\nb:\n\t- c", 3, "", "not tabs"},
		{"```yaml\n" + web, 1, "", "Markdown fence on line 1"},
		{swap(web, "apiVersion: ", "apiVersion:\u00a0"), 2, "", "line 1 has a no-break space"},
		{swap(header, "Scenario", "Experiment"), 2, "kind", "use Scenario"},
		{swap(pdb, "PodDisruptionBudget", "PDB"), 2, "kind", "use PodDisruptionBudget"},
		{"a: &a [*a]", 1, "", "refers to itself"},
	} {
		t.Run(c.field+" "+c.message, func(t *testing.T) {
			_, err := parse(c.text, swap(pool, "{name: default}", "{name: other}"))
			assertFault(t, err, c.line, c.field, c.message)
		})
	}
}

func TestStartingNodesMustSuitTheirPool(t *testing.T) {
	narrow := pool + "        - {key: kubernetes.io/arch, operator: In, values: [arm64]}\n" +
		"        - {key: topology.kubernetes.io/zone, operator: In, values: [us-east-1b]}"
	_, err := parse(header+"nodes: [{nodePool: default, instanceType: m5.large}]", narrow)
	assertFault(t, err, 3, "nodes[0].instanceType", "kubernetes.io/arch In [arm64]")
	_, err = parse(header+"nodes: [{nodePool: default, instanceType: m6g.large, zone: us-east-1a}]", narrow)
	assertFault(t, err, 3, "nodes[0].zone", "In [us-east-1b]")
}

func TestAmbiguousTarget(t *testing.T) {
	_, err := parse(header+"workloads: [{target: deployment/web}]", pool, web, swap(web, "{name: web}", "{name: web, namespace: shop}"))
	assertFault(t, err, 3, "workloads[0].target", "deployment/default/web, deployment/shop/web")
}

func TestNoNodePool(t *testing.T) {
	_, err := parse(web)
	require.ErrorContains(t, err, "in.yaml: no NodePool was found")
}

func TestSeveralErrorsAtOnce(t *testing.T) {
	_, err := parse(header+"karpenter: {pacing: slow}\nevents: [{at: 5, drift: {}}]", pool)
	require.EqualError(t, err, `in.yaml:3: karpenter.pacing: "slow" is not known; use one of window, cooldown
in.yaml:4: events[0].at: 5 has no unit; write 5s for seconds or 5m for minutes`)

	_, err = parse(header+"events:"+strings.Repeat("\n- {at: 5, drift: {}}", 25), pool)
	lines := strings.Split(err.Error(), "\n")
	require.Len(t, lines, 11)
	assert.Contains(t, lines[10], "and 15 more")
}

func TestAliasesCannotExhaustMemory(t *testing.T) {
	var text strings.Builder
	text.WriteString("a0: &a0 [x, x]\n")
	for i := 1; i < 40; i++ {
		fmt.Fprintf(&text, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	_, err := parse(text.String())
	require.ErrorContains(t, err, "expands to more than")
}

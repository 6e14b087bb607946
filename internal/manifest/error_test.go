package manifest_test

import (
	"testing"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func TestBadManifest(t *testing.T) {
	const (
		pod       = "spec.template.spec."
		container = pod + "containers[0]."
		required  = "requiredDuringSchedulingIgnoredDuringExecution"
	)
	disruption := func(text string) string { return Pool + "  disruption: " + text }
	requirement := func(text string) string { return Pool + "        - " + text }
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
		{Pool + "      expireAfter: 30d", 10, pod + "expireAfter", "write 720h"},
		{Pool + "  replicas: 3", 10, "spec.replicas", "StaticCapacity"},
		{Pool + "      taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoSchedule}]", 5, "spec.template", "duplicate taint"},
		{requirement("{key: karpenter.sh/capacity-type, operator: In, values: [ondemand]}"), 10, pod + "requirements[1].values[0]", "did you mean on-demand?"},
		{requirement("{key: karpenter.k8s.aws/placement-group-id, operator: Exists}"), 10, pod + "requirements[1].key", "not modelled"},
		{requirement("{key: eks.amazonaws.com/instance-cpu, operator: Exists}"), 10, pod + "requirements[1].key", "Auto Mode"},
		{requirement(""), 10, pod + "requirements[1]", "empty"},
		{Swap(Pool, "/v1", "/v1alpha5"), 1, "apiVersion", "migrate"},
		{Swap(Pool, "NodePool", "Nodepool"), 2, "kind", "did you mean NodePool?"},
		{Swap(Pool, "karpenter.k8s.aws", "eks.amazonaws.com"), 7, pod + "nodeClassRef", "only AWS"},
		{Swap(Pool, "EC2NodeClass", "AKSNodeClass"), 7, pod + "nodeClassRef", "only AWS"},
		{Swap(Class, "al2023@latest", "al2023@a@b"), 6, "spec.amiSelectorTerms[0].alias", "family@version"},
		{Swap(Class, "al2023@latest", "ubuntu@latest"), 6, "spec.amiSelectorTerms[0].alias", "family is not supported"},
		{Class + "  kubelet: {kubeReserved: {memory: lots}}", 9, "spec.kubelet.kubeReserved.memory", "500Mi"},
		{Class + "  blockDeviceMappings: [null]", 9, "spec.blockDeviceMappings[0]", "empty"},
		{Swap(Web, "replicas: 4", "replica: 4"), 5, "spec.replica", "did you mean replicas?"},
		{Swap(Web, "replicas: 4", "replicas: -1"), 5, "spec.replicas", "0 to 250000"},
		{Swap(Web, "replicas: 4", `replicas: "4"`), 5, "spec.replicas", "without quotes"},
		{Swap(Web, "replicas: 4", "replicas: ${COUNT}"), 5, "spec.replicas", "--var COUNT=VALUE"},
		{Swap(Web, "replicas: 4", "replicas: {{ .Values.count }}"), 5, "spec.replicas", "unrendered template"},
		{Swap(Web, "apps/v1", "extensions/v1beta1"), 1, "apiVersion", "apiVersion: apps/v1"},
		{Swap(Web, "kind: Deployment\n", ""), 1, "kind", "missing"},
		{Swap(Web, "{labels: {app: web}}", "{labels: {app: api}}"), 6, "spec.selector", "does not match"},
		{Swap(Web, "{matchLabels: {app: web}}", "{matchExpressions: [{key: app, operator: Is}]}"), 6, "spec.selector.matchExpressions[0].operator", "not a valid selector operator"},
		{Swap(Web, "cpu: 500m", "cpu: -1"), 12, container + "resources.requests.cpu", "negative"},
		{Swap(Web, "cpu: 500m", "cpu: 1e999999999"), 12, container + "resources.requests.cpu", "not a quantity"},
		{Swap(Web, "cpu: 500m", "cpu: 5G"), 12, container + "resources.requests.cpu", "check its unit"},
		{Swap(Web, "cpu: 500m", "memory: 1GB"), 12, container + "resources.requests.memory", "4Gi"},
		{Swap(Web, "cpu: 500m", "hugepages-2Mi: 1Gi"), 12, container + "resources.requests.hugepages-2Mi", "not modelled"},
		{Swap(Web, "500m}", "500m}, limits: {cpu: 100m}"), 12, container + "resources.requests.cpu", "above the limit"},
		{InContainer("readinessProbe: {periodSeconds: -1}"), 13, container + "readinessProbe.periodSeconds", "from 0"},
		{InContainer("name: again"), 13, container + "name", "first on line 11"},
		{InPod("priority: 5"), 13, pod + "priority", "name a class in priorityClassName"},
		{InPod("preemptionPolicy: Never"), 13, pod + "preemptionPolicy", "set it in a PriorityClass"},
		{"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: gold}, value: 1000000001}", 1, "value", "reserved"},
		{"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: system-gold}, value: 1}", 1, "metadata.name", "reserved"},
		{"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: system-node-critical}, value: 1}", 1, "value", "built in"},
		{"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: gold}, preemptionPolicy: never}", 1, "preemptionPolicy", "Never"},
		{InPod("nodeName: a"), 13, pod + "nodeName", "not modelled"},
		{InPod("schedulingGates: [{name: a}]"), 13, pod + "schedulingGates", "not modelled"},
		{InPod("resourceClaims: [{name: a}]"), 13, pod + "resourceClaims", "not modelled"},
		{InPod("tolerations: [{key: a, operator: Exist}]"), 13, pod + "tolerations[0].operator", "did you mean Exists?"},
		{InPod("topologySpreadConstraints: [{topologyKey: a, maxSkew: 0}]"), 13, pod + "topologySpreadConstraints[0].maxSkew", "from 1"},
		{InPod("affinity: {podAntiAffinity: {" + required + ": [{}]}}"), 13, pod + "affinity.podAntiAffinity." + required + "[0].topologyKey", "missing"},
		{
			InPod("affinity: {nodeAffinity: {" + required + ": {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In}]}]}}}"),
			13, pod + "affinity.nodeAffinity." + required + ".nodeSelectorTerms[0].matchExpressions[0].values", "at least one value",
		},
		{PDB + "  minAvailable: 1", 6, "spec.maxUnavailable", "remove one"},
		{Swap(PDB, "Unavailable: 1", `Unavailable: "1"`), 6, "spec.maxUnavailable", "without quotes"},
		{Web + PDB, 13, "apiVersion", "---"},
		{Web + "---\n" + Web, 16, "metadata.name", "also defined at in.yaml:1"},
		{Web + "---\n" + Swap(Web, "name: web", "name: zoo", "replicas: 4", "replicas: 250000"), 18, "spec.replicas", "250004 pods"},
		{"events: [{at: 0s, drift: {}}]", 1, "kind", "kind: Scenario"},
		{"a: 1\nb:\n\t- c", 3, "", "not tabs"},
		{"```yaml\n" + Web, 1, "", "Markdown fence on line 1"},
		{Swap(Web, "apiVersion: ", "apiVersion:\u00a0"), 2, "", "line 1 has a no-break space"},
		{Swap(Header, "Scenario", "Experiment"), 2, "kind", "use Scenario"},
		{Swap(PDB, "PodDisruptionBudget", "PDB"), 2, "kind", "use PodDisruptionBudget"},
		{"a: &a [*a]", 1, "", "refers to itself"},
	} {
		t.Run(c.field+" "+c.message, func(t *testing.T) {
			_, err := Parse(c.text, Swap(Pool, "{name: default}", "{name: other}"))
			AssertFault(t, err, c.line, c.field, c.message)
		})
	}
}

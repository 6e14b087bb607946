package manifest

import (
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
)

// MissingPods is the format of the note on what makes pods that the run lacks. It is the first thing to tell.
const MissingPods = "The pods of these are missing from the run, so nodes, times and cost may be too low; " +
	"add their rendered workloads, or read the cluster with --context: %s."

// makePods are kinds that are not read and that lead to pods, though nothing in their spec may show it.
var makePods = []string{
	"Pod", "ReplicaSet", "ReplicationController", "Job", "ScaledJob",
	"HelmRelease", "HelmChart", "Kustomization", "Application", "ApplicationSet", "Workflow", "CronWorkflow",
}

// changeResults are kinds that are not read, and that change pods or nodes.
var changeResults = []string{
	"VerticalPodAutoscaler", "ResourceQuota", "Node", "NodeClaim", "CapacityBuffer",
	"MutatingWebhookConfiguration", "MutatingAdmissionPolicy",
}

// podlessGroups are API groups in which no kind makes or changes pods.
var podlessGroups = []string{
	"rbac.authorization.k8s.io", "networking.k8s.io", "discovery.k8s.io", "coordination.k8s.io", "certificates.k8s.io",
	"apiextensions.k8s.io", "apiregistration.k8s.io", "flowcontrol.apiserver.k8s.io", "events.k8s.io",
	"storage.k8s.io", "snapshot.storage.k8s.io", "secrets-store.csi.x-k8s.io", "kustomize.config.k8s.io",
	"cert-manager.io", "external-secrets.io", "bitnami.com", "externaldns.k8s.io", "elbv2.k8s.aws", "traefik.io",
	"networking.istio.io", "security.istio.io", "telemetry.istio.io", "policy.linkerd.io", "linkerd.io",
	"notification.toolkit.fluxcd.io", "image.toolkit.fluxcd.io", "source.toolkit.fluxcd.io",
}

// podlessKinds are, by API group, the kinds that neither make nor change pods where others of the group do.
var podlessKinds = map[string][]string{
	"": {
		"Service", "Secret", "ConfigMap", "ServiceAccount", "Endpoints", "Event",
	},
	"apps":                         {"ControllerRevision"},
	"policy":                       {"Eviction", "PodSecurityPolicy"},
	"extensions":                   {"Ingress"},
	"admissionregistration.k8s.io": {"ValidatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"},
	"gateway.networking.k8s.io":    {"GatewayClass", "HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "ReferenceGrant"},
	"monitoring.coreos.com":        {"ServiceMonitor", "PodMonitor", "PrometheusRule", "Probe", "ScrapeConfig", "AlertmanagerConfig"},
	"keda.sh":                      {"TriggerAuthentication", "ClusterTriggerAuthentication"},
	"argoproj.io":                  {"AppProject"},
	"kafka.strimzi.io":             {"KafkaTopic", "KafkaUser", "KafkaConnector", "KafkaRebalance"},
	"postgresql.cnpg.io":           {"Backup", "ScheduledBackup", "Database", "Publication", "Subscription", "ImageCatalog"},
}

// playsNoPartInCluster reports whether a kind is known to leave pods and nodes alone. No unknown kind is.
func playsNoPartInCluster(v tree.Value) bool {
	kind, group := v.Get("kind").Text, kinds.GroupOf(v.Get("apiVersion").Text)
	isEmptyList := strings.HasSuffix(kind, "List") && !v.Get("spec").Given()
	return isEmptyList || slices.Contains(podlessGroups, group) || slices.Contains(podlessKinds[group], kind)
}

// podFields are the keys by which the spec of an operator's kind shows that it runs pods.
var podFields = []string{"replicas", "instances", "containers", "podTemplate", "jobTemplate", "image", "requests"}

func describesPods(n *tree.Node) bool {
	return slices.ContainsFunc(n.Keys, func(key string) bool { return slices.Contains(podFields, key) }) ||
		slices.ContainsFunc(n.Items, describesPods)
}

// Unused is the note for a document that is LeftOut or Skipped.
func Unused(v tree.Value, role Role) Note {
	kind := v.Get("kind").Text
	subject := strings.TrimSuffix(kind+"/"+v.Get("metadata", "name").Text, "/")
	if ours, named := kinds.Named(kind); named && ours.Group != kinds.GroupOf(v.Get("apiVersion").Text) {
		subject += " (" + v.Get("apiVersion").Text + ")"
	}
	switch {
	case role == Skipped && (kind == "" || !v.Get("metadata").Given()):
		return Note{"Skipped because they play no part: %s.", "documents that are no manifests"}
	case role == Skipped:
		return Note{"Skipped because they play no part: %s.", kind}
	case kind == "Node" || kind == "NodeClaim":
		return Note{"These are left out, and the run starts from made-up nodes; for the real ones, " +
			"give a whole dump or --context: %s.", subject}
	case slices.Contains(changeResults, kind):
		return Note{"Left out because they are not modelled, though they would change the result: %s.", subject}
	case slices.Contains(makePods, kind) || describesPods(v.Get("spec").Node):
		return Note{MissingPods, subject}
	}
	return Note{"Left out because their kinds are not known, so any pods that they make or change are missing: %s.", subject}
}

// Package kinds is the one table of the Kubernetes kinds that driftsim knows. The manifest
// readers, the targets of a Scenario, the importer and the reading of a live cluster all consult it.
package kinds

import (
	"slices"
	"strings"

	"github.com/samber/lo"
)

// Kind describes one kind of object.
type Kind struct {
	// Group is "" for the core API. Resource is the plural that URLs and RBAC rules use.
	Group, Name, Resource string
	// Versions are those that are read. The first is the current one.
	Versions []string
	// ShortNames are kubectl's abbreviations.
	ShortNames []string
	Namespaced bool
	// Template and Replicas are the paths of those fields. They are nil for a kind that has none.
	Template, Replicas []string
	// Dumped tells that an import reads the kind, so that a live cluster is asked for it.
	Dumped bool
}

var (
	v1       = []string{"v1"}
	template = []string{"spec", "template"}
	replicas = []string{"spec", "replicas"}
)

// All is the table. Karpenter's kinds come first, then nodes and pods, workloads, and what bears on those.
var All = []Kind{
	{Group: "karpenter.sh", Name: "NodePool", Resource: "nodepools", Versions: []string{"v1", "v1beta1"}, Dumped: true},
	{Group: "karpenter.sh", Name: "NodeClaim", Resource: "nodeclaims", Versions: []string{"v1", "v1beta1"}, Dumped: true},
	{
		Group: "karpenter.k8s.aws", Name: "EC2NodeClass", Resource: "ec2nodeclasses", Versions: []string{"v1", "v1beta1"},
		ShortNames: []string{"ec2nc"}, Dumped: true,
	},
	{Group: "karpenter.sh", Name: "NodeOverlay", Resource: "nodeoverlays", Versions: []string{"v1alpha1"}, Dumped: true},
	{Group: "eks.amazonaws.com", Name: "NodeClass", Resource: "nodeclasses", Versions: v1, Dumped: true},

	{Name: "Node", Resource: "nodes", Versions: v1, Dumped: true},
	{Name: "Pod", Resource: "pods", Versions: v1, Namespaced: true, Dumped: true},
	{Group: "apps", Name: "ReplicaSet", Resource: "replicasets", Versions: v1, Namespaced: true, Dumped: true},

	{
		Group: "apps", Name: "Deployment", Resource: "deployments", Versions: v1, ShortNames: []string{"deploy"},
		Namespaced: true, Template: template, Replicas: replicas, Dumped: true,
	},
	{
		Group: "apps", Name: "StatefulSet", Resource: "statefulsets", Versions: v1, ShortNames: []string{"sts"},
		Namespaced: true, Template: template, Replicas: replicas, Dumped: true,
	},
	{
		Group: "argoproj.io", Name: "Rollout", Resource: "rollouts", Versions: []string{"v1alpha1"}, ShortNames: []string{"ro"},
		Namespaced: true, Template: template, Replicas: replicas, Dumped: true,
	},
	{
		Group: "apps", Name: "DaemonSet", Resource: "daemonsets", Versions: v1, ShortNames: []string{"ds"},
		Namespaced: true, Template: template, Dumped: true,
	},
	{Group: "batch", Name: "Job", Resource: "jobs", Versions: v1, Namespaced: true, Template: template, Dumped: true},
	{
		Group: "batch", Name: "CronJob", Resource: "cronjobs", Versions: v1, ShortNames: []string{"cj"},
		Namespaced: true, Template: []string{"spec", "jobTemplate", "spec", "template"}, Dumped: true,
	},

	{
		Group: "policy", Name: "PodDisruptionBudget", Resource: "poddisruptionbudgets", Versions: v1,
		ShortNames: []string{"pdb"}, Namespaced: true, Dumped: true,
	},
	{
		Group: "autoscaling", Name: "HorizontalPodAutoscaler", Resource: "horizontalpodautoscalers",
		Versions: []string{"v2", "v1"}, ShortNames: []string{"hpa"}, Namespaced: true, Dumped: true,
	},
	{
		Group: "autoscaling.x-k8s.io", Name: "ProvisioningRequest", Resource: "provisioningrequests",
		Versions: []string{"v1", "v1beta1"}, ShortNames: []string{"provreq"}, Namespaced: true,
	},
	{Name: "PodTemplate", Resource: "podtemplates", Versions: v1, Namespaced: true},

	{Name: "Namespace", Resource: "namespaces", Versions: v1, ShortNames: []string{"ns"}, Dumped: true},
	{
		Group: "scheduling.k8s.io", Name: "PriorityClass", Resource: "priorityclasses", Versions: v1,
		ShortNames: []string{"pc"}, Dumped: true,
	},
	{Name: "LimitRange", Resource: "limitranges", Versions: v1, ShortNames: []string{"limits"}, Namespaced: true, Dumped: true},
	{Group: "node.k8s.io", Name: "RuntimeClass", Resource: "runtimeclasses", Versions: v1, Dumped: true},
	{Name: "ServiceAccount", Resource: "serviceaccounts", Versions: v1, ShortNames: []string{"sa"}, Namespaced: true},
	{
		Group: "vpcresources.k8s.aws", Name: "SecurityGroupPolicy", Resource: "securitygrouppolicies",
		Versions: []string{"v1beta1"}, ShortNames: []string{"sgp"}, Namespaced: true,
	},

	{Group: "storage.k8s.io", Name: "StorageClass", Resource: "storageclasses",
		Versions: v1, ShortNames: []string{"sc"}, Dumped: true},
	{Name: "PersistentVolume", Resource: "persistentvolumes", Versions: v1, ShortNames: []string{"pv"}, Dumped: true},
	{
		Name: "PersistentVolumeClaim", Resource: "persistentvolumeclaims", Versions: v1, ShortNames: []string{"pvc"},
		Namespaced: true, Dumped: true,
	},

	// A cluster holds the workloads, PDBs and HPAs that these operators have made, so an import needs none of them.
	{
		Group: "keda.sh", Name: "ScaledObject", Resource: "scaledobjects", Versions: []string{"v1alpha1"},
		ShortNames: []string{"so"}, Namespaced: true,
	},
	{
		Group: "monitoring.coreos.com", Name: "Prometheus", Resource: "prometheuses", Versions: v1,
		ShortNames: []string{"prom"}, Namespaced: true,
	},
	{
		Group: "monitoring.coreos.com", Name: "Alertmanager", Resource: "alertmanagers", Versions: v1,
		ShortNames: []string{"am"}, Namespaced: true,
	},
	{
		Group: "monitoring.coreos.com", Name: "ThanosRuler", Resource: "thanosrulers", Versions: v1,
		ShortNames: []string{"ruler"}, Namespaced: true,
	},
	{Group: "postgresql.cnpg.io", Name: "Cluster", Resource: "clusters", Versions: v1, Namespaced: true},
	{Group: "kafka.strimzi.io", Name: "Kafka", Resource: "kafkas", Versions: []string{"v1", "v1beta2"}, Namespaced: true},
	{
		Group: "kafka.strimzi.io", Name: "KafkaNodePool", Resource: "kafkanodepools", Versions: []string{"v1", "v1beta2"},
		ShortNames: []string{"knp"}, Namespaced: true,
	},
}

// Named returns the kind of that name, such as "Deployment". No two kinds in the table share a name.
func Named(name string) (Kind, bool) {
	return lo.Find(All, func(k Kind) bool { return k.Name == name })
}

// Of returns the kind of an object, in whichever version of its API it is written.
func Of(apiVersion, name string) (Kind, bool) {
	return lo.Find(All, func(k Kind) bool { return k.Name == name && k.Group == GroupOf(apiVersion) })
}

// Typed returns the kind that a word stands for in a target, such as "deploy", "deployment" or "Deployments".
func Typed(word string) (Kind, bool) {
	word = strings.ToLower(word)
	return lo.Find(All, func(k Kind) bool {
		return strings.ToLower(k.Name) == word || k.Resource == word || slices.Contains(k.ShortNames, word)
	})
}

// Names lists the kinds that pass a test, such as [Kind.HasPods].
func Names(passes func(Kind) bool) []string {
	return lo.FilterMap(All, func(k Kind, _ int) (string, bool) { return k.Name, passes(k) })
}

// HasPods reports whether objects of the kind are workloads.
func (k Kind) HasPods() bool { return k.Template != nil }

// Scalable reports whether the kind is a workload with a number of replicas.
func (k Kind) Scalable() bool { return k.Replicas != nil }

// APIVersion is that of the current version, such as "apps/v1".
func (k Kind) APIVersion() string { return strings.TrimPrefix(k.Group+"/"+k.Versions[0], "/") }

// Reads reports whether an apiVersion is one in which the kind is read.
func (k Kind) Reads(apiVersion string) bool {
	return slices.ContainsFunc(k.Versions, func(version string) bool {
		return apiVersion == strings.TrimPrefix(k.Group+"/"+version, "/")
	})
}

// GroupOf returns the group of an apiVersion, which is "" for the core API.
func GroupOf(apiVersion string) string {
	group, _, versioned := strings.Cut(apiVersion, "/")
	if !versioned {
		return ""
	}
	return group
}

// Ref names an object as scenarios do: "kind/name" or "kind/namespace/name", with the kind in lower case.
func Ref(kind, namespace, name string) string {
	if namespace != "" {
		name = namespace + "/" + name
	}
	return strings.ToLower(kind) + "/" + name
}

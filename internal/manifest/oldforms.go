package manifest

import (
	corev1 "k8s.io/api/core/v1"
)

// The forms of Kubernetes 1.5 are accepted by a cluster of today, and mean nothing to it.
// The sources are the release note of kubernetes/kubernetes#38957 for tolerations, the removed feature gate
// AffinityInAnnotations (which could bring affinity back until 1.8), the API server's own warning for critical-pod,
// and the taint keys that the node controller sets.

var oldAnnotations = []struct{ key, warning string }{
	{"scheduler.alpha.kubernetes.io/tolerations",
		"has been ignored since Kubernetes 1.6, and is here; move its list to the pod's spec.tolerations"},
	{"scheduler.alpha.kubernetes.io/affinity", "has been ignored since Kubernetes 1.6, and is here; " +
		"move its rules to the pod's spec.affinity"},
	{"scheduler.alpha.kubernetes.io/critical-pod",
		"has been ignored since Kubernetes 1.16, and is here; " +
			"set the pod's spec.priorityClassName to system-cluster-critical or system-node-critical"},
}

// OldTaintKeys gives today's key for each of those that Kubernetes has dropped.
var OldTaintKeys = map[string]string{
	"node.alpha.kubernetes.io/notReady":    corev1.TaintNodeNotReady,
	"node.alpha.kubernetes.io/unreachable": corev1.TaintNodeUnreachable,
}

func (o *Object) warnOfOldPod(template *corev1.PodTemplateSpec) {
	for _, old := range oldAnnotations {
		if _, ok := template.Annotations[old.key]; ok {
			o.warn("The annotation " + old.key + " " + old.warning + ": %s.")
		}
	}
	for _, t := range template.Spec.Tolerations {
		if modern := OldTaintKeys[t.Key]; modern != "" {
			o.warn("Kubernetes no longer sets the taint " + t.Key + ", so tolerating it does not change when pods leave a " +
				"failed node; tolerate " + modern + ": %s.")
		}
	}
}

func (o *Object) warnOfOldTaints(taints []corev1.Taint) {
	for _, t := range taints {
		if modern := OldTaintKeys[t.Key]; modern != "" {
			o.warn("The taint " + t.Key + " is now an ordinary one, which Kubernetes neither removes nor tolerates for any " +
				"pod; its successor is " + modern + ": %s.")
		}
	}
}

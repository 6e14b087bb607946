package manifest

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

// injectReadinessGate follows the AWS Load Balancer Controller, which holds a pod's readiness until its target
// group calls it healthy. Target groups are often made outside the manifests, so every service may be behind one.
func injectReadinessGate(in Set, written tree.Value, w *cluster.Manifest, notes *Notes) {
	if !w.Serves() || namespaceOf(in, written, w).Get("labels", kinds.LoadBalancerReadinessGate).Text != "enabled" {
		return
	}
	pod := &w.Template.Spec
	pod.ReadinessGates = append(pod.ReadinessGates, corev1.PodReadinessGate{ConditionType: "target-health.elbv2.k8s.aws/target-group"})
	notes.AssumeOf(w.Namespace,
		"The load balancer controller adds a readiness gate in these namespaces, and any service in them may be behind one: %s.")
}

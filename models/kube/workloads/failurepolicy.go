package workloads

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/kubelet"
)

// actionFor is that of the first rule of the podFailurePolicy to match a pod that has failed.
func actionFor(p *cluster.Pod, disrupted bool) batchv1.PodFailurePolicyAction {
	orphan := p.Node != nil && !p.Node.Present() // garbage collection sets the condition, whoever deleted the pod first
	for _, rule := range p.Workload.Batch.FailureRules {
		byCondition := (disrupted || orphan) && slices.ContainsFunc(rule.OnPodConditions, isDisruptionTarget)
		if byCondition || rule.OnExitCodes != nil && exitMatches(p, rule.OnExitCodes) {
			return rule.Action
		}
	}
	return batchv1.PodFailurePolicyActionCount
}

func isDisruptionTarget(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
	return c.Type == corev1.DisruptionTarget && (c.Status == "" || c.Status == corev1.ConditionTrue)
}

func exitMatches(p *cluster.Pod, rule *batchv1.PodFailurePolicyOnExitCodesRequirement) bool {
	code := p.ExitCode
	if code == 0 {
		return false
	}
	for _, c := range p.Workload.Template.Spec.InitContainers {
		if rule.ContainerName == nil || *rule.ContainerName != c.Name {
			continue
		}
		if !kubelet.IsSidecar(&c) { // it succeeded before the others started
			return false
		}
		code = cluster.ExitOnSIGTERM
	}
	return slices.Contains(rule.Values, code) == (rule.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
}

package cluster

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftsim/driftsim/engine"
)

// Admit returns a workload's pod as the API server would store it, but for its
// name: with the labels and tolerations that its controller adds, and the
// defaults of admission.
func Admit(m *Manifest) *corev1.Pod {
	template := &m.Template
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: m.Namespace, Labels: map[string]string{}, Annotations: maps.Clone(template.Annotations),
		},
	}
	template.Spec.DeepCopyInto(&pod.Spec)
	maps.Copy(pod.Labels, template.Labels)
	spec := &pod.Spec

	owner := metav1.OwnerReference{
		APIVersion: "apps/v1", Kind: string(m.Kind), Name: m.Name, UID: types.UID(m.Ref()), Controller: new(true),
	}
	sum := uint64(m.seed(engine.Seed(0).For(m.Key())))
	switch hash := suffix(sum) + suffix(sum>>32); m.Kind {
	case Deployment:
		pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
		owner.Kind, owner.Name = "ReplicaSet", m.Name+"-"+hash
	case StatefulSet:
		pod.Labels[appsv1.StatefulSetRevisionLabel] = m.Name + "-" + hash
	case Job:
		owner.APIVersion = "batch/v1"
		pod.Labels[batchv1.JobNameLabel], pod.Labels["job-name"] = m.Name, m.Name
	case DaemonSet:
		tolerateAsDaemon(spec)
	}
	pod.OwnerReferences = []metav1.OwnerReference{owner}

	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		covers := func(t corev1.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}
		if !slices.ContainsFunc(spec.Tolerations, covers) {
			spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
				Key: key, Operator: corev1.TolerationOpExists,
				Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
	}
	if spec.TerminationGracePeriodSeconds == nil {
		spec.TerminationGracePeriodSeconds = new(int64(corev1.DefaultTerminationGracePeriodSeconds))
	}
	defaultContainers(spec)
	mergeLabelKeys(pod)
	return pod
}

func tolerateAsDaemon(spec *corev1.PodSpec) {
	add := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			added := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
			spec.Tolerations = append(slices.DeleteFunc(spec.Tolerations, func(t corev1.Toleration) bool {
				return t.MatchToleration(&added)
			}), added)
		}
	}
	add(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	add(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure,
		corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if spec.HostNetwork {
		add(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
}

func defaultContainers(spec *corev1.PodSpec) {
	requested := map[corev1.ResourceName]bool{}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			c := &containers[i]
			requestLimits(&c.Resources, nil)
			for name := range c.Resources.Requests {
				requested[name] = true
			}
			for j := range c.Ports {
				port := &c.Ports[j]
				if port.Protocol == "" {
					port.Protocol = corev1.ProtocolTCP
				}
				if spec.HostNetwork {
					port.HostPort = port.ContainerPort
				}
			}
		}
	}
	// A pod-level limit stands in for a request only where no container makes one.
	if spec.Resources != nil {
		requestLimits(spec.Resources, requested)
	}
}

// requestLimits makes each limit without a request a request too.
func requestLimits(r *corev1.ResourceRequirements, except map[corev1.ResourceName]bool) {
	if r.Requests == nil {
		r.Requests = corev1.ResourceList{}
	}
	for name, limit := range r.Limits {
		if _, requested := r.Requests[name]; !requested && !except[name] {
			r.Requests[name] = limit
		}
	}
}

// mergeLabelKeys folds matchLabelKeys and mismatchLabelKeys into their selectors.
func mergeLabelKeys(pod *corev1.Pod) {
	merge := func(selector *metav1.LabelSelector, op metav1.LabelSelectorOperator, keys *[]string) {
		for _, key := range *keys {
			if value, ok := pod.Labels[key]; ok && selector != nil {
				selector.MatchExpressions = append(selector.MatchExpressions,
					metav1.LabelSelectorRequirement{Key: key, Operator: op, Values: []string{value}})
			}
		}
		*keys = nil
	}
	for i := range pod.Spec.TopologySpreadConstraints {
		c := &pod.Spec.TopologySpreadConstraints[i]
		merge(c.LabelSelector, metav1.LabelSelectorOpIn, &c.MatchLabelKeys)
	}
	for _, term := range AffinitiesOf(pod) {
		merge(term.source.LabelSelector, metav1.LabelSelectorOpIn, &term.source.MatchLabelKeys)
		merge(term.source.LabelSelector, metav1.LabelSelectorOpNotIn, &term.source.MismatchLabelKeys)
	}
}

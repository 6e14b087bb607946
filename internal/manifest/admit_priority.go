package manifest

import (
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

// resolvePriority gives pods the priority and preemptionPolicy of their class.
func resolvePriority(in Set, written tree.Value, w *cluster.Manifest, notes *Notes) {
	pod := &w.Template.Spec
	class := priorityClassNamed(in, pod.PriorityClassName)
	if class == nil {
		notes.WarnOf(pod.PriorityClassName+" ("+w.Ref()+")",
			"These PriorityClasses are not in the input, so their pods get priority 0, which decides who preempts whom; add them: %s.")
		pod.Priority = new(int32(0))
		return
	}
	policy := ptr.Deref(class.PreemptionPolicy, corev1.PreemptLowerPriority)
	if ptr.Deref(pod.Priority, class.Value) != class.Value {
		written.Get("spec", "priority").Fail("is not the %d that the pods' PriorityClass gives, so a cluster would refuse them; "+
			"remove it, and name a class in priorityClassName", class.Value)
	}
	if ptr.Deref(pod.PreemptionPolicy, policy) != policy {
		written.Get("spec", "preemptionPolicy").Fail("is not the %s that the pods' PriorityClass gives, so a cluster would refuse them; "+
			"remove it, and set it in a PriorityClass", policy)
	}
	pod.Priority, pod.PreemptionPolicy = new(class.Value), class.PreemptionPolicy
}

// priorityClassNamed returns nil for a name that the input lacks.
func priorityClassNamed(in Set, name string) *schedulingv1.PriorityClass {
	if value, builtIn := systemPriorities[name]; builtIn {
		return &schedulingv1.PriorityClass{Value: value}
	}
	if given := in.Find("PriorityClass", "", name); given != nil {
		return given.PriorityClass
	}
	if name != "" {
		return nil
	}
	// A pod that names no class gets the lowest of the global defaults, or else priority 0.
	lowest := &schedulingv1.PriorityClass{}
	for _, o := range in.All("PriorityClass", "") {
		if class := o.PriorityClass; class.GlobalDefault && (!lowest.GlobalDefault || class.Value < lowest.Value) {
			lowest = class
		}
	}
	return lowest
}

package resolve

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/scenarios/internal/manifest"
)

// defaultClass is the lowest of the global defaults, as in Kubernetes, or else one of priority 0.
func defaultClass(objects catalog) *schedulingv1.PriorityClass {
	defaults := slices.DeleteFunc(objects.sorted("PriorityClass"), func(o *manifest.Object) bool { return !o.PriorityClass.GlobalDefault })
	if len(defaults) == 0 {
		return &schedulingv1.PriorityClass{}
	}
	return slices.MinFunc(defaults, func(a, b *manifest.Object) int { return cmp.Compare(a.PriorityClass.Value, b.PriorityClass.Value) }).PriorityClass
}

// admitPriority gives a workload's pods the priority and preemptionPolicy of their class, as admission does.
func (r *resolver) admitPriority(o *manifest.Object, pod *corev1.PodSpec) {
	class, name := r.defaultClass, pod.PriorityClassName
	if value, ok := manifest.SystemPriorities[name]; ok {
		class = &schedulingv1.PriorityClass{Value: value}
	} else if given := r.initial["priorityclass/"+name]; given != nil {
		class = given.PriorityClass
	} else if name != "" {
		r.warnings.about("These PriorityClasses are not in the input, so their pods get priority 0, which decides who preempts whom; add them: %s.", name+" ("+o.Ref()+")")
		pod.Priority = new(int32(0))
		return
	}
	policy, written := ptr.Deref(class.PreemptionPolicy, corev1.PreemptLowerPriority), o.Value(r.faults).Get("spec", "template", "spec")
	if ptr.Deref(pod.Priority, class.Value) != class.Value {
		written.Get("priority").Fail("is not the %d that the pods' PriorityClass gives, so a cluster would refuse them; remove it, and name a class in priorityClassName", class.Value)
	}
	if ptr.Deref(pod.PreemptionPolicy, policy) != policy {
		written.Get("preemptionPolicy").Fail("is not the %s that the pods' PriorityClass gives, so a cluster would refuse them; remove it, and set it in a PriorityClass", policy)
	}
	pod.Priority, pod.PreemptionPolicy = new(class.Value), class.PreemptionPolicy
}

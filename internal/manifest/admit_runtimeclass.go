package manifest

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

func (o *Object) readRuntimeClass(v tree.Value) {
	o.RuntimeClass = &nodev1.RuntimeClass{}
	if !o.decode(v, o.RuntimeClass) {
		return
	}
	if overhead := o.RuntimeClass.Overhead; overhead != nil {
		checkAmounts(v.Get("overhead", "podFixed"), overhead.PodFixed)
	}
	if scheduling := o.RuntimeClass.Scheduling; scheduling != nil {
		pod := &corev1.PodSpec{NodeSelector: scheduling.NodeSelector, Tolerations: scheduling.Tolerations}
		o.checkPlacement(v.Get("scheduling"), pod)
		o.openPodLabels(pod)
		scheduling.NodeSelector = pod.NodeSelector
	}
}

// applyRuntimeClass gives pods the overhead, node selector and tolerations of their RuntimeClass.
func applyRuntimeClass(in Set, written tree.Value, w *cluster.Manifest, notes *Notes) {
	pod := &w.Template.Spec
	name := ptr.Deref(pod.RuntimeClassName, "")
	if name == "" {
		return
	}
	class := in.Find("RuntimeClass", "", name)
	if class == nil {
		notes.WarnOf(name+" ("+w.Ref()+")",
			"These RuntimeClasses are not in the input, so their pods lack any overhead and node selector that they give; add them: %s.")
		return
	}
	if overhead := class.RuntimeClass.Overhead; overhead != nil {
		pod.Overhead = overhead.PodFixed
	}
	scheduling := class.RuntimeClass.Scheduling
	if scheduling == nil {
		return
	}
	if labels.Conflicts(pod.NodeSelector, scheduling.NodeSelector) {
		written.Get("spec", "nodeSelector").Fail("contradicts that of %s, so a cluster would refuse the pods; make the two agree", class.Ref())
	}
	pod.NodeSelector = labels.Merge(pod.NodeSelector, scheduling.NodeSelector)
	pod.Tolerations = append(pod.Tolerations, scheduling.Tolerations...)
}

package manifest

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

// A Mutator changes a workload's pods as one admission plugin or webhook does. It runs once, before either engine.
// It is given all the manifests, and the pod template as written, in which it can record a fault.
type Mutator func(in Set, written tree.Value, w *cluster.Manifest, notes *Notes)

// podMutators add to a pod what a pod that was copied from a cluster has already. The API server runs its
// plugins again after a webhook has changed the pod, which is why the webhooks come first.
var podMutators = []Mutator{
	injectIstio, injectLinkerd, injectReadinessGate, requestVPCResources,
	applyLimitRanges, applyRuntimeClass, tolerateExtendedResources,
}

// lookups resolve what a pod refers to by name, so every pod needs them.
var lookups = []Mutator{resolveVolumes, resolvePriority}

// Admit returns a copy of a workload with what admission adds to its pods.
func Admit(in Set, written tree.Value, workload *cluster.Manifest, notes *Notes) *cluster.Manifest {
	w := new(*workload)
	w.Template = *workload.Template.DeepCopy()
	if w.Template.Annotations[kinds.AdmittedAnnotation] != "true" {
		for _, mutate := range podMutators {
			mutate(in, written, w, notes)
		}
	}
	for _, mutate := range lookups {
		mutate(in, written, w, notes)
	}
	return w
}

// containersOf returns a pod's init containers and then its others, to be changed in place.
func containersOf(pod *corev1.PodSpec) (containers []*corev1.Container) {
	for i := range pod.InitContainers {
		containers = append(containers, &pod.InitContainers[i])
	}
	for i := range pod.Containers {
		containers = append(containers, &pod.Containers[i])
	}
	return containers
}

// namespaceOf returns the metadata of a workload's Namespace, which is null if the input lacks it.
func namespaceOf(in Set, written tree.Value, w *cluster.Manifest) tree.Value {
	if namespace := in.Find("Namespace", "", w.Namespace); namespace != nil {
		return namespace.Value(written.Faults()).Get("metadata")
	}
	return tree.Read(&tree.Node{}, "", written.Faults())
}

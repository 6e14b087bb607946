package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Affinity is one term of a pod's affinity or anti-affinity to other pods.
type Affinity struct {
	Anti        bool
	Weight      int32 // 0 for a required term
	TopologyKey string

	namespace string // of the pod that has the term
	source    *corev1.PodAffinityTerm
}

// AffinitiesOf lists a pod's terms.
func AffinitiesOf(pod *corev1.Pod) (terms []Affinity) {
	add := func(anti bool, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			terms = append(terms, Affinity{anti, 0, required[i].TopologyKey, pod.Namespace, &required[i]})
		}
		for i := range preferred {
			term := &preferred[i].PodAffinityTerm
			terms = append(terms, Affinity{anti, preferred[i].Weight, term.TopologyKey, pod.Namespace, term})
		}
	}
	if a := pod.Spec.Affinity; a != nil {
		if to := a.PodAffinity; to != nil {
			add(false, to.RequiredDuringSchedulingIgnoredDuringExecution, to.PreferredDuringSchedulingIgnoredDuringExecution)
		}
		if from := a.PodAntiAffinity; from != nil {
			add(true, from.RequiredDuringSchedulingIgnoredDuringExecution, from.PreferredDuringSchedulingIgnoredDuringExecution)
		}
	}
	return terms
}

// Selector is the term's label selector.
func (a Affinity) Selector() *metav1.LabelSelector { return a.source.LabelSelector }

// NamesNamespaces reports whether the term says where to look. Otherwise it looks in its own pod's namespace.
func (a Affinity) NamesNamespaces() bool {
	return len(a.source.Namespaces) > 0 || a.source.NamespaceSelector != nil
}

// InScope reports whether a term looks in the workload's namespace.
func (c *Cluster) InScope(a Affinity, w *Workload) bool {
	if !a.NamesNamespaces() {
		return w.Namespace == a.namespace
	}
	return slices.Contains(a.source.Namespaces, w.Namespace) || selects(a.source.NamespaceSelector, c.Namespaces[w.Namespace])
}

// Concerns reports whether a term is about the workload's pods.
func (c *Cluster) Concerns(a Affinity, w *Workload) bool {
	return c.InScope(a, w) && w.SelectedBy(a.Selector())
}

// SharesHostPort reports whether pods of the two workloads want the same port of their node.
func (w *Workload) SharesHostPort(other *Workload) bool {
	everywhere := func(ip string) bool { return ip == "" || ip == "0.0.0.0" }
	for _, a := range w.hostPorts() {
		for _, b := range other.hostPorts() {
			if a.HostPort == b.HostPort && a.Protocol == b.Protocol &&
				(a.HostIP == b.HostIP || everywhere(a.HostIP) || everywhere(b.HostIP)) {
				return true
			}
		}
	}
	return false
}

func (w *Workload) hostPorts() (ports []corev1.ContainerPort) {
	for _, c := range w.Containers() {
		for _, port := range c.Ports {
			if port.HostPort != 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

// Containers are those that run for the pod's whole life: sidecars, then the ordinary ones.
func (w *Workload) Containers() (containers []*corev1.Container) {
	spec := &w.Admitted.Spec
	for i, c := range spec.InitContainers {
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			containers = append(containers, &spec.InitContainers[i])
		}
	}
	for i := range spec.Containers {
		containers = append(containers, &spec.Containers[i])
	}
	return containers
}

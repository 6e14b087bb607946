package manifest

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

// proxyAnnotations are the keys by which a mesh lets a pod size its proxy.
type proxyAnnotations struct{ cpu, memory, cpuLimit, memoryLimit string }

var (
	istioAnnotations   = proxyAnnotations{kinds.IstioCPU, kinds.IstioMemory, kinds.IstioCPULimit, kinds.IstioMemoryLimit}
	linkerdAnnotations = proxyAnnotations{kinds.LinkerdCPU, kinds.LinkerdMemory, kinds.LinkerdCPULimit, kinds.LinkerdMemoryLimit}

	// istioDefaults are global.proxy.resources of Istio's chart. Linkerd's chart sets none.
	istioDefaults = corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2"), corev1.ResourceMemory: resource.MustParse("1Gi")},
	}
)

// injectIstio adds the proxy that Istio's webhook would.
func injectIstio(in Set, written tree.Value, w *cluster.Manifest, notes *Notes) {
	namespace, metadata, pod := namespaceOf(in, written, w), written.Get("metadata"), &w.Template.Spec
	resources, annotated := istioAnnotations.read(metadata)
	// A template may hold the container itself, with the image "auto", as gateways do. The webhook then completes it.
	proxy := containerNamed(pod, "istio-proxy")
	if proxy != nil && (proxy.Image != "auto" || len(proxy.Resources.Requests)+len(proxy.Resources.Limits) > 0) {
		return
	}
	if istioOptsOut(namespace, metadata, w) {
		return
	}
	if proxy == nil && !istioOptsIn(namespace, metadata) {
		if !namespace.Given() && (annotated || metadata.Get("annotations", kinds.IstioInject).Given()) {
			notes.WarnOf(w.Ref(),
				"These have Istio's annotations, but get no proxy, since their Namespace and its labels are not in the input; add it: %s.")
		}
		return
	}
	if annotated { // one annotation turns off all the defaults
		notes.AssumeOf(describeProxy(w, resources), "Istio adds a proxy, sized by the pod's annotations: %s.")
	} else {
		resources = *istioDefaults.DeepCopy()
		notes.AssumeOf(w.Key(),
			"Istio adds a proxy, with the mesh's default requests of 100m and 128Mi (sidecar.istio.io/proxyCPU, proxyMemory): %s.")
	}
	if proxy != nil {
		proxy.Resources = resources
		return
	}
	addSidecar(pod, "istio-proxy", resources)
}

func istioOptsOut(namespace, metadata tree.Value, w *cluster.Manifest) bool {
	asked := cmp.Or(metadata.Get("labels", kinds.IstioInject).Text, metadata.Get("annotations", kinds.IstioInject).Text, "true")
	return asked != "true" || w.Template.Spec.HostNetwork || w.Namespace == "kube-system" ||
		cmp.Or(namespace.Get("labels", kinds.IstioNamespaceInjection).Text, "enabled") != "enabled"
}

// istioOptsIn goes by labels only, as the selectors of Istio's webhook do.
func istioOptsIn(namespace, metadata tree.Value) bool {
	return namespace.Get("labels", kinds.IstioNamespaceInjection).Given() || namespace.Get("labels", kinds.IstioRevision).Given() ||
		metadata.Get("labels", kinds.IstioInject).Given() || metadata.Get("labels", kinds.IstioRevision).Given()
}

// injectLinkerd adds the proxy that Linkerd's webhook would. A pod inherits the annotations of its namespace.
func injectLinkerd(in Set, written tree.Value, w *cluster.Manifest, notes *Notes) {
	namespace, metadata, pod := namespaceOf(in, written, w), written.Get("metadata"), &w.Template.Spec
	mode := cmp.Or(metadata.Get("annotations", kinds.LinkerdInject).Text, namespace.Get("annotations", kinds.LinkerdInject).Text)
	excluded := pod.HostNetwork || w.Namespace == "kube-system" || namespace.Get("labels", kinds.LinkerdWebhooks).Text == "disabled"
	if mode != "enabled" && mode != "ingress" || excluded || containerNamed(pod, "linkerd-proxy") != nil {
		return
	}
	resources, annotated := linkerdAnnotations.read(namespace, metadata)
	if annotated {
		notes.AssumeOf(describeProxy(w, resources),
			"Linkerd adds a proxy, sized by the annotations of the pod or its namespace: %s.")
	} else {
		notes.AssumeOf(w.Key(),
			"Linkerd adds a proxy, which by the mesh's default requests nothing (config.linkerd.io/proxy-cpu-request, proxy-memory-request): %s.")
	}
	addSidecar(pod, "linkerd-proxy", resources)
}

// read takes the annotations from each metadata in turn, the later winning.
func (keys proxyAnnotations) read(metadata ...tree.Value) (r corev1.ResourceRequirements, annotated bool) {
	r = corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	take := func(v tree.Value, into corev1.ResourceList, name corev1.ResourceName) {
		if v.Given() {
			into[name] = v.Quantity()
			CheckAmount(v, name, into[name])
		}
	}
	for _, m := range metadata {
		take(m.Get("annotations", keys.cpu), r.Requests, corev1.ResourceCPU)
		take(m.Get("annotations", keys.memory), r.Requests, corev1.ResourceMemory)
		take(m.Get("annotations", keys.cpuLimit), r.Limits, corev1.ResourceCPU)
		take(m.Get("annotations", keys.memoryLimit), r.Limits, corev1.ResourceMemory)
	}
	r.Requests = filledFrom(r.Requests, r.Limits)
	return r, len(r.Requests) > 0
}

func describeProxy(w *cluster.Manifest, r corev1.ResourceRequirements) string {
	return fmt.Sprintf("%s (cpu %s, memory %s)", w.Key(), r.Requests.Cpu(), r.Requests.Memory())
}

func containerNamed(pod *corev1.PodSpec, name string) *corev1.Container {
	for _, c := range containersOf(pod) {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// addSidecar adds a native sidecar, which lets a Job finish. It requests as much beside the application as an
// ordinary container would. It has no probes, since a proxy is ready within seconds whatever the application does.
func addSidecar(pod *corev1.PodSpec, name string, resources corev1.ResourceRequirements) {
	sidecar := corev1.Container{Name: name, Resources: resources, RestartPolicy: new(corev1.ContainerRestartPolicyAlways)}
	pod.InitContainers = slices.Insert(pod.InitContainers, 0, sidecar)
}

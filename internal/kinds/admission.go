package kinds

import "slices"

// AdmittedAnnotation marks a pod template that was copied from a pod in a real cluster.
// That pod has been through admission, so nothing is added to the template again.
const AdmittedAnnotation = "driftsim/admitted"

// The labels and annotations of pods and namespaces that admission webhooks read.
const (
	IstioNamespaceInjection = "istio-injection"
	IstioRevision           = "istio.io/rev"
	IstioInject             = "sidecar.istio.io/inject"
	IstioCPU                = "sidecar.istio.io/proxyCPU"
	IstioCPULimit           = "sidecar.istio.io/proxyCPULimit"
	IstioMemory             = "sidecar.istio.io/proxyMemory"
	IstioMemoryLimit        = "sidecar.istio.io/proxyMemoryLimit"

	LinkerdInject      = "linkerd.io/inject"
	LinkerdWebhooks    = "config.linkerd.io/admission-webhooks"
	LinkerdCPU         = "config.linkerd.io/proxy-cpu-request"
	LinkerdCPULimit    = "config.linkerd.io/proxy-cpu-limit"
	LinkerdMemory      = "config.linkerd.io/proxy-memory-request"
	LinkerdMemoryLimit = "config.linkerd.io/proxy-memory-limit"

	LoadBalancerReadinessGate = "elbv2.k8s.aws/pod-readiness-gate-inject"
)

var admissionKeys = []string{
	IstioNamespaceInjection, IstioRevision, IstioInject,
	IstioCPU, IstioCPULimit, IstioMemory, IstioMemoryLimit,
	LinkerdInject, LinkerdWebhooks, LinkerdCPU, LinkerdCPULimit, LinkerdMemory, LinkerdMemoryLimit,
	LoadBalancerReadinessGate,
}

// ReadByAdmission reports whether a label or annotation changes what admission adds to a pod.
// None of these holds a secret, so a dump keeps them.
func ReadByAdmission(key string) bool { return slices.Contains(admissionKeys, key) }

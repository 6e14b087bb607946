package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// IsSidecar reports whether an init container keeps running beside the others.
func IsSidecar(c *corev1.Container) bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// startSidecars gives two times from the first sidecar's start: when the last has passed its startup probe, which
// lets the pod's containers start, and when all are ready. Each starts once the one before it has passed.
func startSidecars(pod *corev1.PodSpec, f phase) (started, ready time.Duration) {
	for i := range pod.InitContainers {
		if c := &pod.InitContainers[i]; IsSidecar(c) {
			ready = max(ready, started+probesPass(c, 0, f))
			started += startupPasses(c, 0, f)
		}
	}
	return started, ready
}

// SidecarDelay is how long the startup probes of a pod's sidecars hold its containers back, on average.
func SidecarDelay(pod *corev1.PodSpec) time.Duration {
	started, _ := startSidecars(pod, 0.5)
	return started
}

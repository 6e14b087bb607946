package dump

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/samber/lo"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/kinds"
)

// The annotations that mark the default StorageClass.
const (
	defaultClassAnnotation     = "storageclass.kubernetes.io/is-default-class"
	betaDefaultClassAnnotation = "storageclass.beta.kubernetes.io/is-default-class"
)

// keepsAnnotation reports whether something reads an annotation. Any other may hold a secret.
func keepsAnnotation(key string) bool {
	return strings.Contains(key, "karpenter.") || Steers(key) || kinds.ReadByAdmission(key) ||
		key == defaultClassAnnotation || key == betaDefaultClassAnnotation
}

// Steers reports whether an annotation changes what an autoscaler does with a pod or node.
func Steers(key string) bool {
	switch strings.TrimPrefix(key, "cluster-autoscaler.kubernetes.io/") {
	case karpv1.DoNotDisruptAnnotationKey, "safe-to-evict", "safe-to-evict-local-volumes", "enable-ds-eviction", "pod-scale-up-delay":
		return true
	}
	return false
}

// CutPod returns the fields of a pod that decide where it runs and how it starts and
// stops. It names what it keeps, so that no secret passes in a field that it does not know.
func CutPod(pod *corev1.PodSpec) corev1.PodSpec {
	cut := corev1.PodSpec{
		InitContainers: cutContainers(pod.InitContainers), Containers: cutContainers(pod.Containers),
		Overhead: pod.Overhead, Resources: pod.Resources, HostNetwork: pod.HostNetwork, RuntimeClassName: pod.RuntimeClassName,
		NodeSelector: pod.NodeSelector, Affinity: pod.Affinity, Tolerations: pod.Tolerations,
		TopologySpreadConstraints: pod.TopologySpreadConstraints, ResourceClaims: pod.ResourceClaims,
		PriorityClassName: pod.PriorityClassName, Priority: pod.Priority, PreemptionPolicy: pod.PreemptionPolicy,
		TerminationGracePeriodSeconds: pod.TerminationGracePeriodSeconds, ReadinessGates: pod.ReadinessGates,
		SchedulerName: pod.SchedulerName, SchedulingGates: pod.SchedulingGates, RestartPolicy: pod.RestartPolicy,
		ActiveDeadlineSeconds: pod.ActiveDeadlineSeconds,
	}
	for _, v := range pod.Volumes {
		kept := corev1.VolumeSource{PersistentVolumeClaim: v.PersistentVolumeClaim}
		if v.Ephemeral != nil {
			kept.Ephemeral = &corev1.EphemeralVolumeSource{}
		}
		if v.PersistentVolumeClaim != nil || v.Ephemeral != nil {
			cut.Volumes = append(cut.Volumes, corev1.Volume{Name: v.Name, VolumeSource: kept})
		}
	}
	return cut
}

// cutStatus drops the bulk that says nothing of a pod's health or of how long it took to start.
func cutStatus(status corev1.PodStatus) corev1.PodStatus {
	status.PodIPs, status.HostIPs = nil, nil
	for _, containers := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i, c := range containers {
			containers[i] = corev1.ContainerStatus{
				Name: c.Name, State: c.State, LastTerminationState: c.LastTerminationState,
				Ready: c.Ready, Started: c.Started, RestartCount: c.RestartCount,
			}
		}
	}
	return status
}

func cutContainers(containers []corev1.Container) (cut []corev1.Container) {
	for _, c := range containers {
		kept := corev1.Container{
			Name: c.Name, Image: cutImage(c.Image), RestartPolicy: c.RestartPolicy, StartupProbe: cutProbe(c.StartupProbe),
			ReadinessProbe: cutProbe(c.ReadinessProbe), LivenessProbe: cutProbe(c.LivenessProbe),
		}
		// A limit only counts as the request that is missing.
		kept.Resources.Requests = lo.Assign(c.Resources.Limits, c.Resources.Requests)
		for _, port := range c.Ports {
			if port.HostPort != 0 {
				port.Name = ""
				kept.Ports = append(kept.Ports, port)
			}
		}
		if c.Lifecycle != nil {
			kept.Lifecycle = &corev1.Lifecycle{PreStop: cutHook(c.Lifecycle.PreStop), PostStart: cutHook(c.Lifecycle.PostStart)}
		}
		cut = append(cut, kept)
	}
	return cut
}

// cutImage keeps only what tells one image from another, since a name may hold a registry's password.
func cutImage(image string) string {
	if image == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(image))
	return hex.EncodeToString(sum[:8])
}

func cutProbe(probe *corev1.Probe) *corev1.Probe {
	if probe == nil {
		return nil
	}
	cut := *probe
	cut.ProbeHandler = corev1.ProbeHandler{}
	return &cut
}

var onlySleeps = regexp.MustCompile(`^([a-z/]*sh -c )?\s*(exec )?[a-z/]*sleep +[\d.]+[smh]?[\s;]*$`)

// cutHook keeps a command only if it does nothing but sleep.
func cutHook(hook *corev1.LifecycleHandler) *corev1.LifecycleHandler {
	switch {
	case hook == nil:
		return nil
	case hook.Sleep != nil:
		return &corev1.LifecycleHandler{Sleep: hook.Sleep}
	case hook.Exec != nil && onlySleeps.MatchString(strings.Join(hook.Exec.Command, " ")):
		return &corev1.LifecycleHandler{Exec: hook.Exec}
	}
	return &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"omitted"}}}
}

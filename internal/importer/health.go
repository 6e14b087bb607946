package importer

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/kubelet"
)

const (
	// patience is how long a pod or node may be on its way before it counts as stuck. Karpenter gives a node as long.
	patience = karpenter.RegistrationTimeout
	// loopingRestarts is how many restarts make a crash loop of a container that is caught between two back-offs.
	loopingRestarts = 3
)

// lastingWaits are the reasons of a waiting container that time alone does not end.
var lastingWaits = map[string]cluster.Reason{
	"CrashLoopBackOff":           cluster.CrashLoopBackOff,
	"RunContainerError":          cluster.CrashLoopBackOff,
	"ImagePullBackOff":           cluster.ImagePullBackOff,
	"ErrImagePull":               cluster.ImagePullBackOff,
	"ErrImageNeverPull":          cluster.ImagePullBackOff,
	"InvalidImageName":           cluster.ImagePullBackOff,
	"CreateContainerConfigError": cluster.CreateContainerConfigError,
	"CreateContainerError":       cluster.CreateContainerConfigError,
}

func conditionOf(p *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range p.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

// unready is false of a pod whose status was cut from the dump.
func unready(p *corev1.Pod) bool {
	status := conditionOf(p, corev1.PodReady).Status
	if status == "" {
		return p.Status.Phase == corev1.PodPending ||
			slices.ContainsFunc(p.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !c.Ready })
	}
	return status != corev1.ConditionTrue
}

// reasonOf says why a pod will not turn Ready. It is "" for one that is Ready, on its way, or unready only for its node.
func (m *importer) reasonOf(p *corev1.Pod) cluster.Reason {
	n := m.nodeNamed[p.Spec.NodeName]
	switch {
	case !unready(p):
		return ""
	case len(p.Spec.SchedulingGates) > 0:
		return cluster.SchedulingGated
	case p.Spec.NodeName == "" && m.overdue(p):
		return cluster.NeverScheduled
	case m.failureOf(p) != "":
		return m.failureOf(p)
	case n == nil || n.Failure != "" || !m.overdue(p):
		return ""
	case p.Status.Phase == corev1.PodPending:
		return cluster.ContainerCreating
	}
	return cluster.NeverReady
}

// failureOf is what the state of a pod's containers shows to be wrong, if anything.
func (m *importer) failureOf(p *corev1.Pod) cluster.Reason {
	for _, c := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		var reason cluster.Reason
		if c.State.Waiting != nil {
			reason = lastingWaits[c.State.Waiting.Reason]
		}
		if reason == "" && !c.Ready && c.RestartCount >= loopingRestarts && !m.hasRunLong(c) {
			reason = cluster.CrashLoopBackOff
		}
		switch {
		case reason == "":
		case reason == cluster.CrashLoopBackOff && p.Status.Phase == corev1.PodPending: // an init container's
			return cluster.ContainerCreating
		case reason != cluster.CrashLoopBackOff && p.Status.Phase == corev1.PodRunning:
			return cluster.NeverReady
		default:
			return reason
		}
	}
	return ""
}

func (m *importer) hasRunLong(c corev1.ContainerStatus) bool {
	return c.State.Running != nil && m.now.Sub(c.State.Running.StartedAt.Time) > patience
}

// overdue reports whether a pod has been unready for longer than a start takes, even one that its probes stretch.
func (m *importer) overdue(p *corev1.Pod) bool {
	since := p.CreationTimestamp.Time
	if changed := conditionOf(p, corev1.PodReady).LastTransitionTime; changed.After(since) {
		since = changed.Time
	}
	allowed := patience
	if p.Spec.NodeName != "" {
		allowed += kubelet.SidecarDelay(&p.Spec) + kubelet.Floor(&p.Spec)
	}
	if killer := kubelet.KillerOf(&p.Spec); killer != nil && killer.Name == "startup" && p.Status.Phase == corev1.PodRunning {
		allowed = max(allowed, killer.To)
	}
	return m.now.Sub(since) > allowed
}

// faultOf is "" for a node that is Ready, or so young that it is still joining.
func (m *importer) faultOf(n *corev1.Node) cluster.NodeFailure {
	for _, c := range n.Status.Conditions {
		switch {
		case c.Type != corev1.NodeReady:
		case c.Status == corev1.ConditionUnknown:
			return cluster.Unreachable
		case c.Status == corev1.ConditionFalse && m.now.Sub(n.CreationTimestamp.Time) > patience:
			return cluster.NotReady
		}
	}
	return ""
}

// leavesInTime reports whether a pod is terminating and has not outstayed its grace period, as one on a dead node does.
func (m *importer) leavesInTime(p *corev1.Pod) bool {
	return p.DeletionTimestamp != nil && m.now.Sub(p.DeletionTimestamp.Time) < time.Minute
}

// countUnhealthy records one of a workload's pods if it is unhealthy.
func (m *importer) countUnhealthy(w *workload, p *corev1.Pod) {
	reason := m.reasonOf(p)
	// The model decides for itself whether a DaemonSet's pod has room.
	if reason != "" && (reason.Binds() || w.as != cluster.DaemonSet) {
		w.unhealthy[reason]++
	}
}

// countMissing records the replicas that have no pod, unless their controller seems to be busy making them.
func (m *importer) countMissing(w *workload, absent int) {
	if absent <= 0 || len(m.Pods) == 0 || w.object == nil {
		return
	}
	var status struct{ Conditions []appsv1.DeploymentCondition }
	m.fail(w.object.Decode(w.object.Status, &status))
	refused := slices.ContainsFunc(status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue
	})
	busy := m.leaving[w.owner] > 0 || slices.ContainsFunc(w.pods, func(p *corev1.Pod) bool {
		return m.reasonOf(p) == "" && (unready(p) || m.now.Sub(p.CreationTimestamp.Time) < time.Minute)
	})
	if refused || len(w.pods) > 0 && !busy {
		w.unhealthy[cluster.Missing] = absent
	}
}

func (m *importer) noteUnhealthy(w *workload) {
	if len(w.unhealthy) == 0 {
		return
	}
	var counts []string
	for _, reason := range slices.Sorted(maps.Keys(w.unhealthy)) {
		counts = append(counts, strconv.Itoa(w.unhealthy[reason])+" "+string(reason))
	}
	m.alert("Pods that are not Ready stay so and hold their PDBs, and the replacement of one is taken to be as broken",
		w.ref()+" ("+strings.Join(counts, ", ")+")")
}

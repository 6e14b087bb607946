package advise

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/release"
)

// warnOfRelease names the traps of the user's version of Karpenter, and its differences that are not modelled,
// where the input meets them.
func (a *adviser) warnOfRelease() {
	settings := a.Scenario.Karpenter
	if !a.Scenario.HasKarpenter() || settings.Behavior.Version == release.Linked {
		return
	}
	daemonPorts := a.daemonPorts()
	for _, o := range a.Versions {
		switch {
		case o.NodePool != nil:
			a.warnOfPoolInRelease(o)
		case o.NodeClass != nil && settings.TerminateFirstDrift && len(o.NodeClass.Spec.CapacityReservationSelectorTerms) > 0:
			a.WarnOf(o.Ref(), "TerminateFirstDrift is not modelled for a full capacity reservation: %s.")
		case o.Workload != nil:
			a.warnOfWorkloadInRelease(o, daemonPorts)
		}
	}
	if settings.NodeRepair && settings.Behavior.Version.Has(release.RepairWithinBudgets) && a.nodesMayBreak() {
		a.Warn("From 1.15, NodeRepair launches a replacement first and keeps to budgets and PDBs. " +
			"That is not modelled: repairs here delete at once, as with LEGACY_NODE_REPAIR.")
	}
}

func (a *adviser) nodesMayBreak() bool {
	breaks := func(e spec.Event) bool {
		return e.Name == "failNodes" || e.Name == "zoneOutage" || e.Name == "releaseAMI" && e.IsFault()
	}
	return slices.ContainsFunc(a.Scenario.Events, breaks) ||
		slices.ContainsFunc(a.Scenario.Nodes, func(n spec.Nodes) bool { return n.Failure != "" })
}

func (a *adviser) warnOfPoolInRelease(o *manifest.Object) {
	r, pool := a.Scenario.Karpenter.Behavior, &o.NodePool.Spec
	keepsEmpty := pool.Disruption.ConsolidateAfter.Duration == nil ||
		slices.ContainsFunc(pool.Disruption.Budgets, func(b karpv1.Budget) bool {
			return b.Schedule == nil && karpenter.Blocks(b) && karpenter.Covers(b, karpv1.DisruptionReasonEmpty)
		})
	if r.DriftSkipsEmptyNodes && keepsEmpty && pool.Replicas == nil {
		a.WarnOf(o.Ref(), "In this version of Karpenter drift skips empty nodes, and these pools never remove one for "+
			"being empty, so it stays outdated; upgrade to 1.5.4, 1.6.3 or later: %s.")
	}
	if r.Version.MinValuesCountsAllowedOnly() && o.Requirements().HasMinValues() {
		a.WarnOf(o.Ref(), "After 1.14.1, minValues counts only the values that a claim's requirements allow. "+
			"That is not modelled, so real launches may be refused where these are not: %s.")
	}
}

func (a *adviser) daemonPorts() (ports []scheduling.HostPort) {
	for _, o := range a.Versions {
		if o.Kind == "DaemonSet" {
			ports = append(ports, scheduling.GetHostPorts(&corev1.Pod{Spec: o.Workload.Template.Spec})...)
		}
	}
	return ports
}

func (a *adviser) warnOfWorkloadInRelease(o *manifest.Object, daemonPorts []scheduling.HostPort) {
	r, w := a.Scenario.Karpenter.Behavior, a.latest(o)
	pod := &o.Workload.Template.Spec
	lacks := func(feature release.Feature, meets bool, what string) {
		if meets && !r.Version.Has(feature) {
			a.WarnOf(o.Ref(), fmt.Sprintf("Before %s, Karpenter %s. That is not modelled: %%s.", feature.Since(), what))
		}
	}
	lasts, _ := time.ParseDuration(o.Workload.Template.Annotations[karpv1.DoNotDisruptAnnotationKey])
	if lasts > 0 && r.IgnoresDoNotDisruptDurations {
		a.WarnOf(o.Ref(), `Before 1.12, Karpenter heeds do-not-disrupt only as "true", so a duration protects nothing: %s.`)
	}
	lacks(release.PodLevelResources, pod.Resources != nil,
		"ignores pod-level resources, and may launch nodes that are too small")
	if o.Kind == "DaemonSet" {
		return
	}
	taken := func(port scheduling.HostPort) bool { return slices.ContainsFunc(daemonPorts, port.Matches) }
	lacks(release.DaemonSetHostPorts, slices.ContainsFunc(scheduling.GetHostPorts(&corev1.Pod{Spec: *pod}), taken),
		"launches nodes without end for a pod whose host port a DaemonSet takes")
	spreads := pod.TopologySpreadConstraints
	lacks(release.SpreadPolicies, slices.ContainsFunc(spreads, hasSpreadPolicy),
		"ignores a spread's matchLabelKeys, nodeAffinityPolicy and nodeTaintsPolicy, and so counts unlike the scheduler")
	zonal := w.Stateful.Volumes || w.Volumes.Shared || len(w.Volumes.Allowed) > 0
	byZone := func(c corev1.TopologySpreadConstraint) bool { return c.TopologyKey == corev1.LabelTopologyZone }
	lacks(release.SpreadAcrossVolumes, zonal && slices.ContainsFunc(spreads, byZone),
		"counts only the zone of a pod's volume in its zone spread, and may launch a node that the scheduler will not use")
	if r.Version.RefusesSomeSpreads() && len(spreads) > 0 {
		a.WarnOf(o.Ref(), "Karpenter 1.8.4 cannot schedule some topology spreads. That is not modelled: %s.")
	}
}

// hasSpreadPolicy reports whether a spread departs from the default choice of the pods and nodes that it counts.
func hasSpreadPolicy(c corev1.TopologySpreadConstraint) bool {
	return len(c.MatchLabelKeys) > 0 ||
		ptr.Deref(c.NodeAffinityPolicy, "") == corev1.NodeInclusionPolicyIgnore ||
		ptr.Deref(c.NodeTaintsPolicy, "") == corev1.NodeInclusionPolicyHonor
}

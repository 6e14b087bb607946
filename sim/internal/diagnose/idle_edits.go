package diagnose

import (
	"slices"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/amend"
)

// stayEdits may lift one reason for which a node stays.
func (d *diagnosis) stayEdits(n *cluster.Node, s cluster.Stay) []amend.Edit {
	const safeToEvict = `metadata.annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"]="true"`
	const mayBeEvicted = "Pods that asked to be left alone may then be evicted."
	pool := n.PoolRef()
	one := func(text, risk string, set ...string) []amend.Edit {
		return []amend.Edit{{Text: text, Set: set, Risk: risk}}
	}
	switch s.Reason {
	case cluster.StaysByPolicy, cluster.StaysByDelay:
		return one("Set consolidationPolicy: WhenEmptyOrUnderutilized and consolidateAfter: 1m.", "",
			pool+":spec.disruption.consolidationPolicy=WhenEmptyOrUnderutilized", pool+":spec.disruption.consolidateAfter=1m")
	case cluster.StaysByBudget:
		return d.openForConsolidationEdits(n.Pool)
	case cluster.StaysByPDB:
		return one("Set maxUnavailable: 1 in the PDB.", "It then lets one pod go at a time.",
			s.Object+":spec.minAvailable=null", s.Object+":spec.maxUnavailable=1")
	case cluster.StaysByDoNotDisrupt:
		const annotation = doNotDisruptPath + "=null"
		setting := pool + ":spec.template." + annotation
		if w := d.Workload(s.Object); w != nil {
			setting = amend.InPodTemplate(w, annotation)
		}
		return one("Remove karpenter.sh/do-not-disrupt.", mayBeEvicted, setting)
	case cluster.StaysBySpotGate:
		return one("Turn on SpotToSpotConsolidation.", "", "karpenter.featureGates.SpotToSpotConsolidation=true")
	case cluster.StaysByFewSpotTypes, cluster.StaysByOneReplacement, cluster.StaysByTypes:
		return d.moreTypesEdits(pool)
	case cluster.StaysByPodRule:
		edits := loosenEdits(s.Workload, s.Misfit)
		if s.Misfit.Preferred {
			return append(one("Set Karpenter's preferencePolicy to Ignore, which leaves preferences to kube-scheduler.", "",
				"karpenter.preferencePolicy=Ignore"), edits...)
		}
		return edits
	case cluster.StaysByMisfit:
		return d.misfitEdits(s.Workload, s.Misfit, 1)
	case cluster.StaysByMinimum:
		if !n.Grouped {
			replicas := int(*d.Fleet.Pool(n.Pool).Object.Spec.Replicas)
			return []amend.Edit{{Text: "Lower its replicas to {n}.", Set: []string{pool + ":spec.replicas={n}"}, From: replicas - 1}}
		}
		from := max(0, d.Groups.Named(n.Pool).Min-1)
		return []amend.Edit{{Text: "Lower its min to {n}.", Set: []string{d.inGroup(pool, "min={n}")}, From: from}}
	case cluster.StaysByScaleDownOff:
		return one("Turn scale-down on.", "", "clusterAutoscaler.scaleDownEnabled=true")
	case cluster.StaysByThreshold:
		return one("Put the utilization thresholds back to 0.5.", "",
			"clusterAutoscaler.scaleDownUtilizationThreshold=0.5", "clusterAutoscaler.scaleDownGpuUtilizationThreshold=0.5")
	case cluster.StaysByNotSafeToEvict:
		return one("Mark the pods safe-to-evict.", mayBeEvicted, amend.InPodTemplate(s.Workload, safeToEvict))
	case cluster.StaysByLocalStorage:
		return one("Mark the pods safe-to-evict, if what they keep on the node may be lost.", "",
			amend.InPodTemplate(s.Workload, safeToEvict))
	default:
		return one("Mark the pods safe-to-evict.", "", amend.InPodTemplate(s.Workload, safeToEvict))
	}
}

// openForConsolidationEdits keeps a pool's budgets of 0 for drift alone.
func (d *diagnosis) openForConsolidationEdits(name string) []amend.Edit {
	pool, found := lo.Find(d.Scenario.Objects.NodePools, func(p *karpv1.NodePool) bool { return p.Name == name })
	if !found {
		return nil
	}
	var budgets []karpv1.Budget
	for _, b := range pool.Spec.Disruption.Budgets {
		shut := karpenter.Blocks(b)
		if shut && !karpenter.Covers(b, karpv1.DisruptionReasonDrifted) {
			continue
		}
		if shut {
			b.Reasons = []karpv1.DisruptionReason{karpv1.DisruptionReasonDrifted}
		}
		budgets = append(budgets, b)
	}
	limits := func(b karpv1.Budget) bool { return karpenter.Covers(b, karpv1.DisruptionReasonUnderutilized) }
	if !slices.ContainsFunc(budgets, limits) {
		budgets = append(budgets, karpv1.Budget{Nodes: "10%"})
	}
	return []amend.Edit{{
		Text: "Take Empty and Underutilized out of the budgets of 0.",
		Set:  []string{"nodepool/" + name + ":spec.disruption.budgets=" + flow(budgets)},
		Risk: "Consolidation may then evict pods at times that were closed to it.",
	}}
}

package resolve

import (
	"errors"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/release"
)

// readVersion takes the Scenario's version, or else that of the controller among the manifests.
func readVersion(written document.Field[string], objects manifest.Catalog, notes *manifest.Notes) release.Version {
	if !written.Given() {
		return installedVersion(objects, notes)
	}
	version, err := release.Parse(written.Value)
	if err != nil {
		written.Fail("%v", err)
		return release.Linked
	}
	return version
}

func installedVersion(objects manifest.Catalog, notes *manifest.Notes) release.Version {
	for _, o := range objects.Sorted("Deployment") {
		if o.KarpenterVersion == "" {
			continue
		}
		version, err := release.Parse(o.KarpenterVersion)
		if outside, ok := errors.AsType[*release.RangeError](err); ok {
			notes.Warn("%s.", outside.Warning())
			return outside.Nearest
		}
		notes.Assume("Karpenter is %s, as %s says (karpenter.version).", version, o.Ref())
		return version
	}
	return release.Linked
}

// checkFeatures refuses what the version's own CRDs would. The readers take what any version does.
func checkFeatures(objects []*manifest.Object, version release.Version, faults *tree.Faults) {
	needs := func(feature release.Feature, used bool, v tree.Value) {
		if used && !version.Has(feature) {
			v.Fail("Karpenter %s does not have this, so its CRD would refuse it; "+
				"change it, or set karpenter.version to %s or later", version, feature.Since())
		}
	}
	for _, o := range objects {
		spec := o.Value(faults).Get("spec")
		switch {
		case o.NodeOverlay != nil:
			needs(release.NodeOverlays, true, spec)
		case o.NodeClass != nil:
			reservations := spec.Get("capacityReservationSelectorTerms")
			needs(release.CapacityReservations, reservations.Given(), reservations)
			for _, key := range o.OtherKubeletFields {
				needs(release.AnyKubeletField, true, spec.Get("kubelet", key))
			}
		case o.NodePool != nil:
			needs(release.StaticCapacity, o.NodePool.Spec.Replicas != nil, spec.Get("replicas"))
			for _, requirement := range spec.Get("template", "spec", "requirements").List() {
				operator := requirement.Get("operator")
				needs(release.InclusiveBounds, operator.Text == "Gte" || operator.Text == "Lte", operator)
			}
			disruption := spec.Get("disruption")
			policy, after := disruption.Get("consolidationPolicy"), disruption.Get("consolidateAfter")
			needs(release.BalancedPolicy, policy.Text == string(karpv1.ConsolidationPolicyBalanced), policy)
			for _, budget := range disruption.Get("budgets").List() {
				for _, reason := range budget.Get("reasons").List() {
					needs(release.UnhealthyBudgets, reason.Text == karpenter.UnhealthyReason, reason)
				}
			}
			if !after.Given() && !version.Has(release.OptionalConsolidateAfter) {
				after.Fail("missing, and Karpenter's CRD requires it before %s; write a time in whole h, m or s, "+
					"as in `consolidateAfter: 0s` or 5m, or Never", release.OptionalConsolidateAfter.Since())
			}
		}
	}
}

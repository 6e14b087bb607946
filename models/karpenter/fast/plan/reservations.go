package plan

import (
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// reserve holds a place for a claim in every reservation that it could be launched into with one more pod, and lets
// go of the others. It reports whether the pod may be added. Provisioning would rather have a pod wait than pass a
// reservation over; disruption falls back on other capacity.
func (s *simulation) reserve(claim *target, t *labelRequirements, types []int) bool {
	var held []string
	anyOpen := false
	for _, i := range types {
		for _, r := range t.choice.OpenReservations(t.template.models[i]) {
			anyOpen = true
			others := lo.CountBy(s.claims, func(other openClaim) bool {
				return other.target != claim && slices.Contains(other.reserved, r.ID)
			})
			if others < t.choice.Occupancy.Spare(r) && !slices.Contains(held, r.ID) {
				held = append(held, r.ID)
			}
		}
	}
	s.deferred = s.purpose == forPods && len(held) == 0 && (anyOpen || len(claim.reserved) > 0)
	if !s.deferred {
		claim.reserved = held
	}
	return !s.deferred
}

// inReservations limits a claim to the reservations in which it holds a place.
func (cat *catalog) inReservations(t *labelRequirements, ids []string) *labelRequirements {
	return cat.with(t, scheduling.NewRequirements(
		scheduling.NewRequirement(karpv1.CapacityTypeLabelKey, corev1.NodeSelectorOpIn, karpv1.CapacityTypeReserved),
		scheduling.NewRequirement(awsv1.LabelCapacityReservationID, corev1.NodeSelectorOpIn, ids...)))
}

package ec2

import (
	"math"
	"slices"
	"strconv"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// AlwaysSpare is the Count of a reservation that never fills.
const AlwaysSpare = math.MaxInt32

// reservedDiscount makes a reservation all but free to Karpenter, and keeps the order of the types.
const reservedDiscount = 10_000_000

// Reservation is a capacity reservation. Where its type or zone is not known, several share one ID.
type Reservation struct {
	ID, InstanceType, Zone string
	Count                  int
	Type                   awsv1.CapacityReservationType
	Interruptible          bool
	Expiring               bool // it takes no new instance
}

// ReservationLabels are those that only a reserved instance has.
var ReservationLabels = []string{
	awsv1.LabelCapacityReservationID, awsv1.LabelCapacityReservationType, awsv1.LabelCapacityReservationInterruptible,
}

// Labels are its values for ReservationLabels.
func (r *Reservation) Labels() map[string]string {
	return map[string]string{
		awsv1.LabelCapacityReservationID:            r.ID,
		awsv1.LabelCapacityReservationType:          string(r.Type),
		awsv1.LabelCapacityReservationInterruptible: strconv.FormatBool(r.Interruptible),
	}
}

// Occupancy counts, by ID, the instances that are in reservations. One keeps its place until it is gone.
type Occupancy map[string]int

// Spare is how many more instances a reservation takes.
func (o Occupancy) Spare(r *Reservation) int {
	if r.Expiring {
		return 0
	}
	return max(0, r.Count-o[r.ID])
}

// allowLabels reports whether the requirements on some keys allow a node with these labels.
func allowLabels(requirements scheduling.Requirements, keys []string, labels map[string]string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool {
		r, given := requirements[key]
		if !given {
			return false
		}
		if value, has := labels[key]; has {
			return !r.Has(value)
		}
		return !allowsAbsence(r)
	})
}

func allowsAbsence(r *scheduling.Requirement) bool {
	return r.Operator() == corev1.NodeSelectorOpNotIn || r.Operator() == corev1.NodeSelectorOpDoesNotExist
}

// OpenReservations lists those of a model that the choice allows, and that have room.
func (c *Choice) OpenReservations(m *Model) []*Reservation {
	if !c.Reserved || len(m.Reservations) == 0 || m.Incompatible {
		return nil
	}
	return lo.Filter(m.Reservations, func(r *Reservation, _ int) bool {
		return slices.Contains(c.Zones, r.Zone) && c.Occupancy.Spare(r) > 0 &&
			allowLabels(c.requirements, ReservationLabels, r.Labels())
	})
}

// reservedShortlist has, for each model and zone, the open reservation with the most room.
func (c *Choice) reservedShortlist() (offerings []Offering) {
	for _, m := range c.Models {
		open := c.OpenReservations(m)
		if len(open) == 0 {
			continue
		}
		slices.SortStableFunc(open, func(a, b *Reservation) int { return c.Occupancy.Spare(b) - c.Occupancy.Spare(a) })
		for _, r := range lo.UniqBy(open, func(r *Reservation) string { return r.Zone }) {
			offerings = append(offerings, r.offering(m))
		}
	}
	if !c.MinValues && slices.ContainsFunc(offerings, func(o Offering) bool { return !o.exotic }) {
		offerings = slices.DeleteFunc(offerings, func(o Offering) bool { return o.exotic })
	}
	return offerings
}

func (r *Reservation) offering(m *Model) Offering {
	return Offering{Model: m, Zone: r.Zone, CapacityType: karpv1.CapacityTypeReserved, Reservation: r}
}

// reservationFor finds the reservation that a starting instance is in: that of its label, or the one with most room.
func (cloud *Cloud) reservationFor(o Offering, labels map[string]string) *Reservation {
	fitting := lo.Filter(o.Reservations, func(r *Reservation, _ int) bool {
		return r.Zone == o.Zone && is(labels[awsv1.LabelCapacityReservationID], r.ID)
	})
	return lo.MaxBy(fitting, func(a, b *Reservation) bool { return cloud.Occupancy.Spare(a) > cloud.Occupancy.Spare(b) })
}

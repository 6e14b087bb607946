package resolve

import (
	"cmp"
	"fmt"
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/models/ec2"
)

const unknownCount = -1

// readReservations finds what each capacity reservation term selects, from the classes' status and the Scenario.
func (c *cloud) readReservations(written document.List[document.CapacityReservation], classes []classInUse, gate bool) {
	known := shownReservations(classes)
	unclaimed := c.addWrittenReservations(written, known, classes)
	c.Account.Reservations = map[string][]*ec2.Reservation{}
	completed := map[string][]*ec2.Reservation{} // by ID
	for _, class := range classes {
		for _, term := range class.NodeClass.Spec.CapacityReservationSelectorTerms {
			key := ec2.TermKey(term)
			if !gate {
				c.notes.WarnOf(class.Ref(), "The feature gate ReservedCapacity is off, so no node is launched into a reservation: %s.")
				continue
			}
			if len(c.Account.Reservations[key]) > 0 {
				continue
			}
			for _, id := range selectedIDs(term, class, unclaimed) {
				if len(completed[id]) == 0 {
					completed[id] = c.completeReservation(lo.ValueOr(known, id, plainReservation(id)), class)
				}
				c.Account.Reservations[key] = append(c.Account.Reservations[key], completed[id]...)
			}
		}
	}
	if gate {
		c.assumeCounts(classes)
	}
}

func plainReservation(id string) ec2.Reservation {
	return ec2.Reservation{ID: id, Count: unknownCount, Type: awsv1.CapacityReservationTypeDefault}
}

func shownReservations(classes []classInUse) map[string]ec2.Reservation {
	known := map[string]ec2.Reservation{}
	for _, class := range classes {
		for _, shown := range class.status.CapacityReservations {
			known[shown.ID] = ec2.Reservation{
				ID: shown.ID, InstanceType: shown.InstanceType, Zone: shown.AvailabilityZone, Count: unknownCount,
				Type:          cmp.Or(shown.ReservationType, awsv1.CapacityReservationTypeDefault),
				Interruptible: shown.Interruptible, Expiring: shown.State == awsv1.CapacityReservationStateExpiring,
			}
		}
	}
	return known
}

// addWrittenReservations lays the Scenario's entries over the known ones, and returns the IDs that no class names.
func (c *cloud) addWrittenReservations(
	written document.List[document.CapacityReservation], known map[string]ec2.Reservation, classes []classInUse,
) (unclaimed []string) {
	terms := lo.FlatMap(classes, func(class classInUse, _ int) []awsv1.CapacityReservationSelectorTerm {
		return class.NodeClass.Spec.CapacityReservationSelectorTerms
	})
	named := lo.Map(terms, func(term awsv1.CapacityReservationSelectorTerm, _ int) string { return term.ID })
	var taken []string
	for _, entry := range written.Items {
		id := readLabelValue(entry.ID, taken)
		taken = append(taken, id)
		r, shown := known[id]
		if !shown {
			r = plainReservation(id)
		}
		switch {
		case shown || slices.Contains(named, id):
		case slices.Contains(named, ""):
			unclaimed = append(unclaimed, id)
		default:
			entry.ID.Fail("no EC2NodeClass selects %s; add it to a class's capacityReservationSelectorTerms", id)
		}
		c.checkInstances(document.Instances{InstanceType: entry.InstanceType})
		r.InstanceType, r.Count = entry.InstanceType.Or(r.InstanceType), entry.Count.Or(r.Count)
		r.Zone = cmp.Or(c.zoneAmong(entry.Zone.Source, c.Zones), r.Zone)
		known[id] = r
	}
	return unclaimed
}

// selectedIDs lists the reservations that a term matches. Where nothing shows any, it makes one up.
func selectedIDs(term awsv1.CapacityReservationSelectorTerm, class classInUse, unclaimed []string) []string {
	if term.ID != "" {
		return []string{term.ID}
	}
	ids := lo.Map(class.status.CapacityReservations, func(r awsv1.CapacityReservation, _ int) string { return r.ID })
	for _, other := range class.NodeClass.Spec.CapacityReservationSelectorTerms {
		ids = lo.Without(ids, other.ID)
	}
	return lo.CoalesceSliceOrEmpty(ids, unclaimed, []string{"cr-of-" + class.Name})
}

// completeReservation gives a reservation for each type and zone that it may have. An unknown type is that of the
// reserved starting nodes, or any that a pool of only reserved capacity allows.
func (c *cloud) completeReservation(r ec2.Reservation, class classInUse) (all []*ec2.Reservation) {
	if r.Type != awsv1.CapacityReservationTypeDefault || r.Interruptible {
		c.notes.WarnOf(r.ID, "The end of a capacity block, and the interruption of a reservation, are not modelled: %s.")
	}
	if r.InstanceType != "" && r.Zone != "" {
		return []*ec2.Reservation{&r}
	}
	add := func(instanceType string, zones []string) {
		for _, zone := range zones {
			one := r
			one.InstanceType, one.Zone = cmp.Or(r.InstanceType, instanceType), cmp.Or(r.Zone, zone)
			all = append(all, &one)
		}
	}
	zones := c.ZonesOf(class.NodeClass)
	for _, n := range class.nodes {
		if n.reserved() {
			add(n.instanceType.Name, lo.Ternary(n.zone == "", zones, []string{n.zone}))
		}
	}
	switch {
	case len(all) > 0:
	case r.InstanceType != "":
		add(r.InstanceType, zones)
	default:
		for _, pool := range lo.Filter(class.pools, func(pool *manifest.Object, _ int) bool { return onlyReserved(pool) }) {
			for _, m := range c.allowedBy(pool, class).Models {
				add(m.Name, zones)
			}
		}
	}
	if len(all) == 0 {
		c.notes.WarnOf(class.Ref(), "Capacity reservations of unknown instance type are left out, so no node is launched "+
			"into one; give the class's status, or cloud.capacityReservations: %s.")
	} else {
		c.notes.AssumeOf(r.ID, "These capacity reservations are taken to be for whichever type and zone "+
			"their pools ask for (cloud.capacityReservations): %s.")
	}
	return lo.UniqBy(all, func(one *ec2.Reservation) ec2.Reservation { return *one })
}

func onlyReserved(pool *manifest.Object) bool {
	needs := pool.Requirements()
	capacityTypes := needs.Get(karpv1.CapacityTypeLabelKey)
	return !capacityTypes.Has(karpv1.CapacityTypeOnDemand) && !capacityTypes.Has(karpv1.CapacityTypeSpot) ||
		slices.ContainsFunc(ec2.ReservationLabels, func(key string) bool {
			return needs.Has(key) && needs.Get(key).Operator() == corev1.NodeSelectorOpIn
		})
}

func (n startingNodes) reserved() bool {
	return n.capacityType == karpv1.CapacityTypeReserved || onlyReserved(n.pool)
}

// assumeCounts sizes the reservations whose size is not given. Karpenter fills a reservation first, so one is full
// if a pool that may use it has other nodes.
func (c *cloud) assumeCounts(classes []classInUse) {
	counted := map[*startingNodes]bool{}
	for _, class := range classes {
		overflows := slices.ContainsFunc(class.nodes, func(n startingNodes) bool {
			return !n.reserved() && n.pool.Requirements().Get(karpv1.CapacityTypeLabelKey).Has(karpv1.CapacityTypeReserved)
		})
		unsized := lo.Filter(c.ReservationsOf(class.NodeClass), func(r *ec2.Reservation, _ int) bool {
			return r.Count == unknownCount
		})
		for _, alike := range lo.PartitionBy(unsized, func(r *ec2.Reservation) string { return r.ID }) {
			count := ec2.AlwaysSpare
			if overflows {
				count = countNodesIn(alike, class.nodes, counted)
				c.notes.AssumeOf(fmt.Sprintf("%s (%d)", alike[0].ID, count), "These capacity reservations are taken to be "+
					"full at the start, since their pools also have other nodes (cloud.capacityReservations[].count): %s.")
			} else {
				c.notes.WarnOf(alike[0].ID, "These capacity reservations are taken to always have room. Drift launches "+
					"first, so in a full one it waits for ever, unless the pool allows other capacity; "+
					"give cloud.capacityReservations[].count: %s.")
			}
			for _, r := range alike {
				r.Count = count
			}
		}
	}
}

// countNodesIn counts the reserved starting nodes that fit a reservation, and have not been counted for another.
func countNodesIn(alike []*ec2.Reservation, nodes []startingNodes, counted map[*startingNodes]bool) (count int) {
	for i := range nodes {
		n := &nodes[i]
		fits := slices.ContainsFunc(alike, func(r *ec2.Reservation) bool {
			return r.InstanceType == n.instanceType.Name && r.Zone == cmp.Or(n.zone, r.Zone)
		})
		if fits && n.reserved() && !counted[n] {
			count, counted[n] = count+n.count, true
		}
	}
	return count
}

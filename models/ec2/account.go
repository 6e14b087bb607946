package ec2

import (
	"encoding/json"
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
)

// Account is what the selector terms of node classes are known to match in AWS, by the TermKey of each.
// Any other term is taken to match resources of its own.
type Account struct {
	AMIs         map[string][]AMI
	Subnets      map[string][]Subnet
	Reservations map[string][]*Reservation
}

// Term is one of a node class's selector terms.
type Term interface {
	awsv1.AMISelectorTerm | awsv1.SubnetSelectorTerm | awsv1.SecurityGroupSelectorTerm |
		awsv1.CapacityReservationSelectorTerm
}

// TermKey is the same for equal terms, in whichever class they are.
func TermKey[T Term](term T) string { return string(lo.Must(json.Marshal(term))) }

// Subnet is a subnet and the zone in which it lies.
type Subnet struct{ ID, Zone string }

// SubnetsOf lists a class's subnets. A term of which nothing is known has one in every zone.
func (cfg *Config) SubnetsOf(class *awsv1.EC2NodeClass) (subnets []Subnet) {
	for _, term := range class.Spec.SubnetSelectorTerms {
		key := TermKey(term)
		known := cfg.Account.Subnets[key]
		subnets = append(subnets, known...)
		if len(known) == 0 {
			for _, zone := range cfg.Zones {
				subnets = append(subnets, Subnet{key + zone, zone})
			}
		}
	}
	return lo.Uniq(subnets)
}

// ZonesOf lists the zones in which a class has a subnet. One without terms, which stands for a node group, has all.
func (cfg *Config) ZonesOf(class *awsv1.EC2NodeClass) []string {
	subnets := cfg.SubnetsOf(class)
	return lo.Filter(cfg.Zones, func(zone string, _ int) bool {
		return len(subnets) == 0 || slices.ContainsFunc(subnets, func(s Subnet) bool { return s.Zone == zone })
	})
}

// ReservationsOf lists the capacity reservations that a class selects.
func (cfg *Config) ReservationsOf(class *awsv1.EC2NodeClass) (reservations []*Reservation) {
	for _, term := range class.Spec.CapacityReservationSelectorTerms {
		reservations = append(reservations, cfg.Account.Reservations[TermKey(term)]...)
	}
	return lo.Uniq(reservations)
}

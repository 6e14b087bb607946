package ec2

import (
	"cmp"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
)

// maxFleetTypes is the most instance types that the provider lists in one call.
const maxFleetTypes = 60

// Market is an offering whatever node class builds it: what EC2 calls a capacity pool.
type Market struct {
	Type               *Type
	Zone, CapacityType string
}

// Market is where the offering's instances come from.
func (o Offering) Market() Market { return Market{o.Type, o.Zone, o.CapacityType} }

// Hidden is the markets that a caller does not ask for, by type. No list is empty.
type Hidden map[*Type][]Market

// Has reports whether a market is hidden.
func (h Hidden) Has(m Market) bool { return slices.Contains(h[m.Type], m) }

// Set hides or shows a market, and reports whether that was a change.
func (h Hidden) Set(m Market, hidden bool) bool {
	list := h[m.Type]
	switch i := slices.Index(list, m); {
	case hidden == (i >= 0):
		return false
	case hidden:
		h[m.Type] = append(list, m)
	case len(list) == 1:
		delete(h, m.Type)
	default:
		h[m.Type] = slices.Delete(list, i, i+1)
	}
	return true
}

// Choice is what a claim leaves open to the launch.
type Choice struct {
	Models                   []*Model
	Zones                    []string
	OnDemand, Spot, Reserved bool
	MinValues                bool // the claim asks for diversity, so nothing is filtered out
	Hidden                   Hidden
	Occupancy                Occupancy

	requirements scheduling.Requirements
}

// ChoiceFor lists what the requirements allow and the requests fit on. The models are of one class.
func (cfg *Config) ChoiceFor(models []*Model, requirements scheduling.Requirements, requests cluster.Resources) Choice {
	return cfg.ChoiceAmong(models, nil, requirements, requests)
}

// ChoiceAmong is ChoiceFor for models that are known to meet some requirements, which it does not test again.
func (cfg *Config) ChoiceAmong(
	models []*Model, met, requirements scheduling.Requirements, requests cluster.Resources,
) Choice {
	untested := lo.OmitBy(requirements, func(key string, r *scheduling.Requirement) bool { return met[key] == r })
	capacityTypes := requirements.Get(karpv1.CapacityTypeLabelKey)
	names, ids := requirements.Get(corev1.LabelTopologyZone), requirements.Get(awsv1.LabelTopologyZoneID)
	zones := cfg.Zones
	if len(models) > 0 {
		zones = models[0].Zones
	}
	unreserved := allowLabels(requirements, ReservationLabels, nil)
	return Choice{
		Models: slices.DeleteFunc(Meeting(models, untested), func(m *Model) bool { return !requests.Fits(&m.Allocatable) }),
		Zones: slices.DeleteFunc(slices.Clone(zones), func(zone string) bool {
			return !names.Has(zone) || !ids.Has(cfg.ZoneID(zone))
		}),
		OnDemand:  unreserved && capacityTypes.Has(karpv1.CapacityTypeOnDemand),
		Spot:      unreserved && capacityTypes.Has(karpv1.CapacityTypeSpot),
		Reserved:  capacityTypes.Has(karpv1.CapacityTypeReserved),
		MinValues: requirements.HasMinValues(), requirements: requirements,
	}
}

// Sells reports whether the choice allows a model as the capacity type, in some zone where it is available.
func (c *Choice) Sells(m *Model, capacityType string) bool {
	allowed := c.OnDemand
	switch capacityType {
	case karpv1.CapacityTypeReserved:
		return len(c.OpenReservations(m)) > 0
	case karpv1.CapacityTypeSpot:
		allowed = c.Spot && m.Spot
	}
	if !allowed || m.Incompatible {
		return false
	}
	open := len(c.Zones)
	for _, hidden := range c.Hidden[m.Type] {
		if hidden.CapacityType == capacityType && slices.Contains(c.Zones, hidden.Zone) {
			open--
		}
	}
	return open > 0
}

// Offers reports whether the choice sells a model as any capacity type.
func (c *Choice) Offers(m *Model) bool {
	return c.Sells(m, karpv1.CapacityTypeOnDemand) || c.Sells(m, karpv1.CapacityTypeSpot) ||
		c.Sells(m, karpv1.CapacityTypeReserved)
}

// appendOfferings appends those of a model and a capacity type that the choice sells.
func (c *Choice) appendOfferings(offerings []Offering, m *Model, capacityType string) []Offering {
	if capacityType == karpv1.CapacityTypeReserved {
		for _, r := range c.OpenReservations(m) {
			offerings = append(offerings, r.offering(m))
		}
		return offerings
	}
	hidden := c.Hidden[m.Type]
	for _, zone := range c.Zones {
		if !slices.Contains(hidden, Market{m.Type, zone, capacityType}) {
			offerings = append(offerings, Offering{Model: m, Zone: zone, CapacityType: capacityType})
		}
	}
	return offerings
}

// Shortlist is what one CreateFleet call asks for: offerings of one capacity type, the cheapest first and equals by
// model and zone. They are reserved if any such is open, or else spot if that is allowed and no dearer. The provider
// drops the types without an image last, so the list may be empty although something is on offer.
func (cfg *Config) Shortlist(choice Choice) []Offering {
	offerings := choice.reservedShortlist()
	if len(offerings) == 0 {
		offerings = cfg.unreservedShortlist(&choice)
	}
	byQuote := func(a, b Offering) int { return cmp.Compare(cfg.Quote(a), cfg.Quote(b)) }
	if !slices.IsSortedFunc(offerings, byQuote) {
		slices.SortStableFunc(offerings, byQuote)
	}
	return slices.DeleteFunc(offerings, func(o Offering) bool { return o.LacksImage })
}

func (cfg *Config) unreservedShortlist(choice *Choice) (offerings []Offering) {
	type priced struct {
		*Model
		onDemand, spot float64 // the least quotes
	}
	ranked := make([]priced, 0, 256) // a fixed size stays on the stack
	for _, m := range choice.Models {
		onDemand, _ := cfg.quoteRange(choice, m, karpv1.CapacityTypeOnDemand)
		spot, _ := cfg.quoteRange(choice, m, karpv1.CapacityTypeSpot)
		if min(onDemand, spot) < NoQuote {
			ranked = append(ranked, priced{m, onDemand, spot})
		}
	}
	spotCeiling := NoQuote
	if !choice.MinValues {
		if slices.ContainsFunc(ranked, func(p priced) bool { return !p.exotic }) {
			ranked = slices.DeleteFunc(ranked, func(p priced) bool { return p.exotic })
		}
		for _, p := range ranked {
			spotCeiling = min(spotCeiling, p.onDemand)
		}
	}
	for i, p := range ranked {
		if p.spot > spotCeiling {
			ranked[i].spot = NoQuote
		}
	}
	ranked = slices.DeleteFunc(ranked, func(p priced) bool { return min(p.onDemand, p.spot) == NoQuote })
	slices.SortFunc(ranked, func(a, b priced) int {
		if order := cmp.Compare(min(a.onDemand, a.spot), min(b.onDemand, b.spot)); order != 0 {
			return order
		}
		return strings.Compare(a.Name, b.Name)
	})
	ranked = ranked[:min(len(ranked), maxFleetTypes)]
	spot := slices.ContainsFunc(ranked, func(p priced) bool { return p.spot < NoQuote })
	offerings = slices.Grow(offerings, len(ranked)*len(choice.Zones))
	for _, p := range ranked {
		switch {
		case !spot:
			offerings = choice.appendOfferings(offerings, p.Model, karpv1.CapacityTypeOnDemand)
		case p.spot < NoQuote:
			offerings = choice.appendOfferings(offerings, p.Model, karpv1.CapacityTypeSpot)
		}
	}
	return slices.DeleteFunc(offerings, func(o Offering) bool { return spot && cfg.Quote(o) > spotCeiling })
}

// Cheapest is what a launch gets when EC2 has room, but for the zone. It has no Model if nothing is on offer.
func (cfg *Config) Cheapest(choice Choice) (o Offering) {
	if offerings := cfg.Shortlist(choice); len(offerings) > 0 {
		o.Model, o.CapacityType = offerings[0].Model, offerings[0].CapacityType
	}
	return o
}

// Running finds how an instance of the model that already runs was bought, and the zones in which it may be. The
// capacity type is as given, or else the likeliest. Whether its class could launch it today makes no difference.
// The offering has no zone, and no Model if the requirements allow no such instance.
func (cfg *Config) Running(m *Model, requirements scheduling.Requirements, capacityType string) (Offering, []string) {
	launchable := *m
	launchable.Incompatible, launchable.LacksImage = false, false
	choice := cfg.ChoiceFor([]*Model{&launchable}, requirements, cluster.Resources{})
	if len(choice.Zones) == 0 {
		launchable.Zones = cfg.Zones
		choice = cfg.ChoiceFor([]*Model{&launchable}, requirements, cluster.Resources{})
	}
	choice.Spot = choice.Spot && is(capacityType, karpv1.CapacityTypeSpot)
	choice.OnDemand = choice.OnDemand && is(capacityType, karpv1.CapacityTypeOnDemand)
	choice.Reserved = choice.Reserved && is(capacityType, karpv1.CapacityTypeReserved) && !choice.Spot && !choice.OnDemand
	offerings := cfg.Shortlist(choice)
	if choice.Reserved && len(choice.Models) > 0 { // an expiring one still holds its instances
		offerings = slices.DeleteFunc(m.OfferingsIn(choice.Zones), func(o Offering) bool { return o.Reservation == nil })
	}
	if len(offerings) == 0 {
		return Offering{}, nil
	}
	zones := lo.Uniq(lo.Map(offerings, func(o Offering, _ int) string { return o.Zone }))
	return Offering{Model: m, CapacityType: offerings[0].CapacityType}, zones
}

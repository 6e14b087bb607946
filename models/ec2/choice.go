package ec2

import (
	"cmp"
	"math"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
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
	Models         []*Model
	Zones          []string
	OnDemand, Spot bool
	MinValues      bool // the claim asks for diversity, so nothing is filtered out
	Hidden         Hidden
}

// ChoiceFor lists what the requirements allow and the requests fit on.
func (cfg *Config) ChoiceFor(models []*Model, requirements scheduling.Requirements, requests cluster.Resources) Choice {
	capacityTypes := requirements.Get(karpv1.CapacityTypeLabelKey)
	names, ids := requirements.Get(corev1.LabelTopologyZone), requirements.Get(awsv1.LabelTopologyZoneID)
	return Choice{
		Models: slices.DeleteFunc(Meeting(models, requirements), func(m *Model) bool { return !requests.Fits(&m.Allocatable) }),
		Zones: slices.DeleteFunc(slices.Clone(cfg.Zones), func(zone string) bool {
			return !names.Has(zone) || !ids.Has(cfg.ZoneID(zone))
		}),
		OnDemand: capacityTypes.Has(karpv1.CapacityTypeOnDemand), Spot: capacityTypes.Has(karpv1.CapacityTypeSpot),
		MinValues: requirements.HasMinValues(),
	}
}

// Sells reports whether the choice allows a model as the capacity type, in some zone where it is not hidden.
func (c *Choice) Sells(m *Model, capacityType string) bool {
	allowed := c.OnDemand
	if capacityType == karpv1.CapacityTypeSpot {
		allowed = c.Spot && m.Spot
	}
	if !allowed {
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

// Offers reports whether the choice sells a model as either capacity type.
func (c *Choice) Offers(m *Model) bool {
	return c.Sells(m, karpv1.CapacityTypeOnDemand) || c.Sells(m, karpv1.CapacityTypeSpot)
}

// Shortlist is what one CreateFleet call asks for: offerings of one capacity
// type, the cheapest model first and each in the order of the zones. It is spot
// if that is allowed and no dearer.
func (cfg *Config) Shortlist(choice Choice) []Offering {
	type priced struct {
		*Model
		price          float64
		onDemand, spot bool
	}
	ranked := make([]priced, 0, len(choice.Models))
	for _, m := range choice.Models {
		p := priced{m, m.Price, choice.Sells(m, karpv1.CapacityTypeOnDemand), choice.Sells(m, karpv1.CapacityTypeSpot)}
		if p.onDemand || p.spot {
			ranked = append(ranked, p)
		}
	}
	spotCeiling := math.Inf(1)
	if !choice.MinValues {
		if slices.ContainsFunc(ranked, func(p priced) bool { return !p.exotic }) {
			ranked = slices.DeleteFunc(ranked, func(p priced) bool { return p.exotic })
		}
		for _, p := range ranked {
			if p.onDemand {
				spotCeiling = min(spotCeiling, p.price)
			}
		}
	}
	for i := range ranked {
		p := &ranked[i]
		price := cfg.PriceOf(p.Type, karpv1.CapacityTypeSpot)
		p.spot = p.spot && price <= spotCeiling
		if p.spot {
			p.price = price
		}
	}
	ranked = slices.DeleteFunc(ranked, func(p priced) bool { return !p.onDemand && !p.spot })
	slices.SortFunc(ranked, func(a, b priced) int {
		if a.price != b.price {
			return cmp.Compare(a.price, b.price)
		}
		return strings.Compare(a.Name, b.Name)
	})
	ranked = ranked[:min(len(ranked), maxFleetTypes)]
	capacityType := karpv1.CapacityTypeOnDemand
	if slices.ContainsFunc(ranked, func(p priced) bool { return p.spot }) {
		capacityType, ranked = karpv1.CapacityTypeSpot, slices.DeleteFunc(ranked, func(p priced) bool { return !p.spot })
	}
	offerings := make([]Offering, 0, len(ranked)*len(choice.Zones))
	for _, p := range ranked {
		for _, zone := range choice.Zones {
			if o := (Offering{p.Model, zone, capacityType}); !choice.Hidden.Has(o.Market()) {
				offerings = append(offerings, o)
			}
		}
	}
	return offerings
}

// Cheapest is what a launch gets when EC2 has room, but for the zone. It has no Model if nothing is on offer.
func (cfg *Config) Cheapest(choice Choice) (o Offering) {
	if offerings := cfg.Shortlist(choice); len(offerings) > 0 {
		o.Model, o.CapacityType = offerings[0].Model, offerings[0].CapacityType
	}
	return o
}

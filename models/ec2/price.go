package ec2

import (
	"cmp"
	"math"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// PriceOf is what an instance adds to the bill, in USD an hour. Spot prices are the same in all zones and never move.
func (cfg *Config) PriceOf(t *Type, capacityType string) float64 {
	if capacityType == karpv1.CapacityTypeSpot {
		return cmp.Or(t.SpotPrice, t.Price*(1-cfg.SpotDiscount))
	}
	return t.Price
}

// quoteKey tells a model's offerings apart.
type quoteKey struct {
	zone, capacityType string
	reservation        *Reservation
}

func (o Offering) quoteKey() quoteKey { return quoteKey{o.Zone, o.CapacityType, o.Reservation} }

// Quote is the price by which Karpenter chooses. It differs from the bill for a reservation, and under an overlay.
func (cfg *Config) Quote(o Offering) float64 {
	if o.quotes == nil {
		return cfg.plainQuote(o)
	}
	if quote, overlaid := o.quotes[o.quoteKey()]; overlaid {
		return quote
	}
	return cfg.plainQuote(o)
}

func (cfg *Config) plainQuote(o Offering) float64 {
	if o.CapacityType == karpv1.CapacityTypeReserved {
		return o.Price / reservedDiscount
	}
	return cfg.PriceOf(o.Type, o.CapacityType)
}

// NoQuote is the price of what is not on offer.
const NoQuote = math.MaxFloat64

// quoteRange gives the least and the greatest quote for what a choice sells of a model as one capacity type.
func (cfg *Config) quoteRange(c *Choice, m *Model, capacityType string) (least, greatest float64) {
	if !c.Sells(m, capacityType) {
		return NoQuote, NoQuote
	}
	if m.quotes == nil {
		quote := cfg.plainQuote(Offering{Model: m, CapacityType: capacityType})
		return quote, quote
	}
	least = NoQuote
	for _, o := range c.appendOfferings(nil, m, capacityType) {
		least, greatest = min(least, cfg.Quote(o)), max(greatest, cfg.Quote(o))
	}
	return least, greatest
}

// CapacityTypes are in the order in which a launch prefers them.
var CapacityTypes = []string{karpv1.CapacityTypeReserved, karpv1.CapacityTypeSpot, karpv1.CapacityTypeOnDemand}

// BestQuote is that of a model's cheapest offering under a choice. Karpenter ranks types by it.
func (cfg *Config) BestQuote(c *Choice, m *Model) float64 {
	best := NoQuote
	for _, capacityType := range CapacityTypes {
		least, _ := cfg.quoteRange(c, m, capacityType)
		best = min(best, least)
	}
	return best
}

// WorstQuote is that of the dearest offering that a launch of the model may get. Consolidation must save even then.
func (cfg *Config) WorstQuote(c *Choice, m *Model) float64 {
	for _, capacityType := range CapacityTypes {
		if _, greatest := cfg.quoteRange(c, m, capacityType); greatest < NoQuote {
			return greatest
		}
	}
	return NoQuote
}

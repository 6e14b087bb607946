package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
)

// price is the least that a launch of the type would cost under a claim's requirements, as Karpenter reckons.
func (cat *catalog) price(t *labelRequirements, i int) float64 {
	return cat.fleet.Cloud.BestQuote(&t.choice, t.template.models[i])
}

func (cat *catalog) sortByPrice(t *labelRequirements, types []int) {
	prices := make([]float64, len(t.template.models))
	for _, i := range types {
		prices[i] = cat.price(t, i)
	}
	slices.SortFunc(types, func(a, b int) int { return cmp.Or(cmp.Compare(prices[a], prices[b]), a-b) })
}

// typesByPrice lists a claim's instance types, cheapest first.
func (cat *catalog) typesByPrice(t *labelRequirements) []int {
	if t.typesByPrice == nil {
		t.typesByPrice = slices.AppendSeq([]int{}, t.types().within(nil))
		cat.sortByPrice(t, t.typesByPrice)
	}
	return t.typesByPrice
}

// cheapType is an instance type that has more room, in some resource, than each cheaper one.
type cheapType struct {
	price float64
	room  *cluster.Resources
}

// cheapTypes lists a claim's cheapTypes by rising price. No other type can be the cheapest that fits.
func (cat *catalog) cheapTypes(t *labelRequirements) []cheapType {
	if t.cheapTypes == nil {
		t.cheapTypes = []cheapType{}
		for _, i := range cat.typesByPrice(t) {
			room := &t.template.rooms[i]
			if !slices.ContainsFunc(t.cheapTypes, func(b cheapType) bool { return room.Fits(b.room) }) {
				t.cheapTypes = append(t.cheapTypes, cheapType{cat.price(t, i), room})
			}
		}
	}
	return t.cheapTypes
}

// ceiling is the price that a consolidation's replacement must stay below.
type ceiling struct {
	price  float64
	noSpot bool // spot nodes may not be replaced by another
}

// typesBelow lists a claim's cheapTypes that are below the ceiling.
func (cat *catalog) typesBelow(t *labelRequirements, limit ceiling) []cheapType {
	if limit.noSpot && t.choice.Spot {
		t = cat.withoutSpot(t)
	}
	if t == nil {
		return nil
	}
	types := cat.cheapTypes(t)
	for i := range types {
		if types[i].price >= limit.price {
			return types[:i]
		}
	}
	return types
}

// fromFirstHolding drops the types before the first that has room for the requests.
func fromFirstHolding(types []cheapType, requests *cluster.Resources) []cheapType {
	for i := range types {
		if requests.Fits(types[i].room) {
			return types[i:]
		}
	}
	return nil
}

// anyCheaper reports whether a claim has an instance type below the ceiling with room for the requests.
func (cat *catalog) anyCheaper(t *labelRequirements, requests *cluster.Resources, than ceiling) bool {
	return len(fromFirstHolding(cat.typesBelow(t, than), requests)) > 0
}

// withoutSpot narrows a claim to the other capacity types, or returns nil if it has none.
func (cat *catalog) withoutSpot(t *labelRequirements) *labelRequirements {
	if t.withoutSpot == nil && (t.choice.OnDemand || t.choice.Reserved) {
		t.withoutSpot = cat.with(t, capacityType(corev1.NodeSelectorOpNotIn, karpv1.CapacityTypeSpot))
	}
	return t.withoutSpot
}

func (cat *catalog) requireSpot(o *Order) {
	if o.reqs.spotOnly == nil {
		o.reqs.spotOnly = cat.with(o.reqs, capacityType(corev1.NodeSelectorOpIn, karpv1.CapacityTypeSpot))
	}
	o.reqs = o.reqs.spotOnly
}

func capacityType(operator corev1.NodeSelectorOperator, value string) scheduling.Requirements {
	return scheduling.NewRequirements(scheduling.NewRequirement(karpv1.CapacityTypeLabelKey, operator, value))
}

// cheaperThan keeps the types that cost less, and reports whether enough are left.
func (cat *catalog) cheaperThan(o *Order, price float64) bool {
	o.types = slices.DeleteFunc(o.types, func(i int) bool {
		return cat.fleet.Cloud.WorstQuote(&o.reqs.choice, o.Template.models[i]) >= price
	})
	return len(o.types) > 0 && cat.typesForMinValues(o.reqs, o.types) >= 0
}

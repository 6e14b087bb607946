package plan

import (
	"github.com/samber/lo"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// typesForMinValues returns how many of the types, from the first, are needed to meet every minValues. It returns
// -1 if all of them together are too few.
func (cat *catalog) typesForMinValues(t *labelRequirements, types []int) (needed int) {
	for _, r := range t.minValues {
		values, taken := cat.countValues(t, r, types)
		if values < *r.MinValues {
			return -1
		}
		needed = max(needed, taken)
	}
	return needed
}

// countValues takes one type after another until their label has enough values for a requirement, or none is left.
func (cat *catalog) countValues(t *labelRequirements, r *scheduling.Requirement, types []int) (values, taken int) {
	seen := map[string]bool{}
	for len(seen) < *r.MinValues && taken < len(types) {
		for _, value := range cat.valuesOf(t.template.models[types[taken]], r.Key) {
			seen[value] = true
		}
		taken++
	}
	return len(seen), taken
}

// relaxMinValues lowers each minValues that the types do not meet to the number of values that they have. Under
// BestEffort, Karpenter does so for a claim's first pod. Later pods and consolidation must keep to the lowered number.
func (cat *catalog) relaxMinValues(t *labelRequirements, types []int) *labelRequirements {
	lowered := scheduling.Requirements{}
	for _, r := range t.minValues {
		if values, _ := cat.countValues(t, r, types); values < *r.MinValues {
			relaxed := *r
			relaxed.MinValues = &values
			lowered[r.Key] = &relaxed
		}
	}
	if len(lowered) == 0 {
		return t
	}
	return cat.intern(t.template, lo.Assign(t.requirements, lowered))
}

package digest

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/driftsim/driftsim/sim/result"
)

// LeavesAt is when a node first failed, or its removal began. It is infinite for one that stays.
func LeavesAt(n result.NodeLife) float64 {
	i := slices.IndexFunc(n.Spans, func(s result.Span) bool { return s.Phase >= result.Failed })
	if i < 0 {
		return math.Inf(1)
	}
	return n.Spans[i].From
}

// ByLeaving compares nodes by LeavesAt.
func ByLeaving(a, b result.NodeLife) int { return cmp.Compare(LeavesAt(a), LeavesAt(b)) }

// DearestFirst has the names of the parts of a bill.
func DearestFirst(uses map[string]result.Use) []string {
	return slices.SortedFunc(maps.Keys(uses), func(a, b string) int {
		return cmp.Or(cmp.Compare(uses[b].CostUSD, uses[a].CostUSD), cmp.Compare(a, b))
	})
}

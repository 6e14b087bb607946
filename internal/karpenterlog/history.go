package karpenterlog

import (
	"cmp"
	"slices"
)

// History is the entries of one NodeClaim and its Node, in order of time.
type History []Entry

// Histories sorts entries by node, in the order in which the nodes are first heard of.
// A line that two logs both hold counts once.
func Histories(entries []Entry) []History {
	entries = slices.Clone(entries)
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Step, b.Step), cmp.Compare(a.Claim, b.Claim), cmp.Compare(a.Node, b.Node))
	})
	var histories []History
	byClaim, byNode, gone := map[string]int{}, map[string]int{}, map[int]bool{}
	for _, e := range slices.Compact(entries) {
		i, known := byClaim[e.Claim]
		// A node is named after its address, which a later one may get.
		namesake, named := byNode[e.Node]
		if !known && named && e.Step > Initialized && (!gone[namesake] || e.Step == Gone || e.Step == ClaimGone) {
			i, known = namesake, true
		}
		if !known {
			i, histories = len(histories), append(histories, nil)
		}
		histories[i] = append(histories[i], e)
		gone[i] = gone[i] || e.Step == Gone
		if e.Claim != "" {
			byClaim[e.Claim] = i
		}
		if e.Node != "" {
			byNode[e.Node] = i
		}
	}
	return histories
}

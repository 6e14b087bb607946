package tree

import (
	"bytes"
	"slices"

	"github.com/samber/lo"
)

// Difference is a value that two documents do not share. Before is nil if it was added, and After if it was removed.
type Difference struct {
	Path          Path
	Before, After *Node
	// Place is that of After or, if it was removed, of what held it in the later document.
	Place Place
}

// Diff lists the least values in which two documents differ, whatever the order of their keys.
func Diff(before, after *Node) []Difference { return diff(nil, before, after, after.Place) }

func diff(path Path, before, after *Node, parent Place) (differences []Difference) {
	before, after = NilIfNull(before), NilIfNull(after)
	switch {
	case before == after:
		return nil
	case after == nil:
		return []Difference{{path, before, nil, parent}}
	case before != nil && before.Kind == Map && after.Kind == Map:
		for _, key := range lo.Union(after.Keys, before.Keys) {
			differences = append(differences, diff(below(path, Step{Key: key}), before.Child(key), after.Child(key), after.Place)...)
		}
		return differences
	case before != nil && before.Kind == List && after.Kind == List:
		return diffLists(path, before, after)
	case before != nil && sameValue(before, after):
		return nil
	}
	return []Difference{{path, before, after, after.Place}}
}

// diffLists leaves out the items that both lists begin and end with, so that one added item is one difference.
func diffLists(path Path, before, after *Node) (differences []Difference) {
	old, next := before.Items, after.Items
	for len(old) > 0 && len(next) > 0 && sameValue(old[len(old)-1], next[len(next)-1]) {
		old, next = old[:len(old)-1], next[:len(next)-1]
	}
	for i := range max(len(old), len(next)) {
		differences = append(differences,
			diff(below(path, Step{Index: i}), lo.NthOrEmpty(old, i), lo.NthOrEmpty(next, i), after.Place)...)
	}
	return differences
}

func below(path Path, step Step) Path { return append(slices.Clone(path), step) }

// NilIfNull takes a null for a value that is not there.
func NilIfNull(n *Node) *Node {
	if n == nil || n.Kind == Null {
		return nil
	}
	return n
}

func sameValue(a, b *Node) bool { return bytes.Equal(a.JSON(), b.JSON()) }

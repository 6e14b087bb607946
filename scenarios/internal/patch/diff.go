package patch

import (
	"bytes"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
)

// change gives a field another value. A nil value is no value.
type change struct {
	path     tree.Path
	from, to *tree.Node
}

func (c change) inList() bool {
	return slices.ContainsFunc(c.path, func(step tree.Step) bool { return step.Key == "" })
}

// diff lists the fields at or below a path that differ. Before and after have the same defaults filled in, so those
// cancel out. Written is what the user's manifest has at the path, which is what a patch will meet.
func diff(path tree.Path, written, before, after *tree.Node) (changes []change) {
	before, after = tree.NilIfNull(before), tree.NilIfNull(after)
	whole := change{path, before, after}
	switch {
	case bytes.Equal(asJSON(before), asJSON(after)):
		return nil
	case whole.inList() && tree.NilIfNull(written) == nil: // a JSON patch makes no parents
		return lo.Ternary(after == nil, nil, []change{whole})
	case is(after, tree.Map) && len(after.Keys) > 0 && (before == nil || before.Kind == tree.Map),
		is(after, tree.Map) && is(before, tree.Map):
		for _, key := range lo.Union(lo.FromPtr(before).Keys, after.Keys) {
			below := slices.Concat(path, tree.Path{{Key: key}})
			changes = append(changes, diff(below, child(written, key), child(before, key), child(after, key))...)
		}
		return changes
	case keepsEntries(before, after) && keepsEntries(written, before) && keepsEntries(before, written):
		for i, entry := range after.Items {
			below := slices.Concat(path, tree.Path{{Index: i}})
			changes = append(changes, diff(below, lo.NthOrEmpty(written.Items, i), lo.NthOrEmpty(before.Items, i), entry)...)
		}
		return changes
	}
	return []change{whole}
}

// keepsEntries reports whether a list starts with the named entries of an earlier one, as containers and requirements
// do after an edit to one of them. Any other list is replaced whole.
func keepsEntries(earlier, later *tree.Node) bool {
	if !is(earlier, tree.List) || !is(later, tree.List) || len(earlier.Items) == 0 || len(later.Items) < len(earlier.Items) {
		return false
	}
	for i, entry := range earlier.Items {
		key := nameKey(entry)
		if key == "" || !bytes.Equal(asJSON(entry.Child(key)), asJSON(later.Items[i].Child(key))) {
			return false
		}
	}
	return true
}

// nameKey is the field that names an entry of a list, or "".
func nameKey(entry *tree.Node) string {
	key, _ := lo.Find([]string{"name", "key"}, func(key string) bool { return child(entry, key) != nil })
	return key
}

func is(n *tree.Node, kind tree.Kind) bool { return n != nil && n.Kind == kind }

func child(n *tree.Node, key string) *tree.Node {
	if n == nil {
		return nil
	}
	return tree.NilIfNull(n.Child(key))
}

func asJSON(n *tree.Node) []byte { return lo.CoalesceOrEmpty(n, &tree.Node{}).JSON() }

// holdText are the fields of Kubernetes' kinds in which all values are text, even those that look like numbers.
var holdText = []string{"labels", "annotations", "matchLabels", "nodeSelector", "values", "tolerations"}

// quoted makes text of the numbers and booleans that stand for text. A setting may leave out the quotes, but the API
// server would refuse a manifest that does.
func quoted(n *tree.Node, isText bool) *tree.Node {
	if isText && (n.Kind == tree.Bool || n.Kind == tree.Number) {
		return tree.Word(n, n.Text)
	}
	out := *n
	out.Items = lo.Map(n.Items, func(item *tree.Node, i int) *tree.Node {
		key := lo.NthOrEmpty(n.Keys, i)
		return quoted(item, isText && key != "tolerationSeconds" || slices.Contains(holdText, key))
	})
	return &out
}

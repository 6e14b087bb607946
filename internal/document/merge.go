package document

import (
	"reflect"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/tree"
)

// Merge lays one Scenario over another, before either is decoded. Mappings merge field by field and lists are
// replaced, except as the `merge` tags say. A distribution is one value. Every value keeps its place.
func Merge(earlier, later *tree.Node) *tree.Node {
	for given, excluded := range map[string]string{"timeout": "duration", "duration": "timeout"} {
		if tree.Read(later, "", nil).Get(given).Given() {
			earlier = earlier.Without(excluded)
		}
	}
	return root.join(earlier, later)
}

func (f field) join(earlier, later *tree.Node) *tree.Node {
	switch {
	case earlier == nil || earlier.Kind != later.Kind || f.typ == nil:
	case f.merge == "replace" || f.typ == reflect.TypeFor[Distribution]():
	case later.Kind == tree.List && f.merge != "":
		return f.joinLists(earlier, later)
	case later.Kind == tree.Map:
		return f.joinMappings(earlier, later)
	}
	return later
}

func (f field) joinMappings(earlier, later *tree.Node) *tree.Node {
	merged := new(*earlier)
	merged.Place = later.Place
	for i, key := range later.Keys {
		value := later.Items[i]
		// A key with nothing after it, as when its entries are commented out, changes nothing.
		blank := value.Kind == tree.Null && value.Text == ""
		if !blank || merged.Child(key) == nil {
			merged = merged.With(f.child(key).join(merged.Child(key), value), key)
		}
	}
	return merged
}

// child describes the value of a key. It has no type if the format does not know the key.
func (f field) child(key string) field {
	switch shapeOf(f.typ) {
	case mapShape:
		return f.inner()
	case sectionShape:
		fields := fieldsOf(f.typ)
		if i := slices.IndexFunc(fields, func(inner field) bool { return inner.key == key }); i >= 0 {
			return fields[i]
		}
	case fieldShape, listShape, rawShape:
	}
	return field{}
}

func (f field) joinLists(earlier, later *tree.Node) *tree.Node {
	merged := new(*later)
	merged.Items = slices.Clone(earlier.Items)
	unmatched := slices.Clone(earlier.Items)
	for _, entry := range later.Items {
		i := slices.IndexFunc(unmatched, func(other *tree.Node) bool { return f.merge != "append" && f.agree(other, entry) })
		if i < 0 {
			merged.Items = append(merged.Items, entry)
			continue
		}
		merged.Items[i], unmatched[i] = f.inner().joinMappings(earlier.Items[i], entry), &tree.Node{}
	}
	return merged
}

// agree reports whether two entries of a list have the same values for the keys that its `merge` tag names.
func (f field) agree(a, b *tree.Node) bool {
	differs := func(key string) bool {
		return tree.Read(a, "", nil).Get(key).Text != tree.Read(b, "", nil).Get(key).Text
	}
	return a.Kind == tree.Map && b.Kind == tree.Map && !slices.ContainsFunc(strings.Split(f.merge, ","), differs)
}

package kustomize

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/driftsim/driftsim/internal/tree"
)

// Kustomize tells only which file an object came from. The place of each value is found by looking for
// the same value at the same path, in the patches and in that file.

// tracer holds what may have set a value, the outermost tree first.
type tracer struct {
	patches        []*tree.Node
	kustomizations []*tree.Node
}

func (b *build) trace(rendered resmap.ResMap) (objects []Object) {
	var t tracer
	for _, f := range b.order {
		if f.kustomization == nil {
			continue
		}
		t.kustomizations = append(t.kustomizations, f.kustomization)
		for _, patch := range slices.Backward(b.patchesOf(f)) {
			t.patches = append(t.patches, asDocuments(patch)...)
		}
	}
	for _, r := range rendered.Resources() {
		from := b.sourceOf(r)
		text, err := r.MarshalJSON()
		if err != nil {
			b.faults.Add(tree.Place{File: b.shown(from.path)}, "",
				"%s %s has a key that is not text or is given twice; correct it", r.GetKind(), r.GetName())
			continue
		}
		object := Object{Node: tree.FromJSON(text, &tree.Node{}).Rewrite(func(_ tree.Path, n *tree.Node) *tree.Node {
			return tree.Word(n, tree.Shown(n.Text))
		})}
		base := writtenAs(object.Node, from.documents)
		if base == nil {
			base = &tree.Node{Place: tree.Place{File: b.shown(from.path)}}
		} else {
			object.Origin = tree.Place{File: from.path, Line: base.Line}
			object.FirstName, object.FirstNamespace = textAt(base, "metadata", "name"), textAt(base, "metadata", "namespace")
		}
		object.Node = t.placed(object.Node, t.candidates(object.Node, base), base, base.Place)
		objects = append(objects, object)
	}
	return objects
}

// sourceOf returns the file that holds or generates an object, and takes kustomize's note of that off the object.
func (b *build) sourceOf(r *resource.Resource) *file {
	origin, err := r.GetOrigin()
	if err != nil || origin == nil || r.SetOrigin(nil) != nil {
		return b.order[0]
	}
	if f := b.files[resolved(b.root, origin.Path+origin.ConfiguredIn)]; f != nil {
		return f
	}
	return b.order[0]
}

func textAt(n *tree.Node, keys ...string) string { return tree.Read(n, "", nil).Get(keys...).Text }

// writtenAs returns the document that an object was probably made from, since it may have been renamed.
func writtenAs(object *tree.Node, documents []*tree.Node) (best *tree.Node) {
	bestScore := -1
	for _, document := range documents {
		if items := document.Child("items"); items != nil {
			document = writtenAs(object, items.Items)
		}
		if document == nil || textAt(document, "kind") != textAt(object, "kind") {
			continue
		}
		score := 0
		if name := textAt(document, "metadata", "name"); strings.Contains(textAt(object, "metadata", "name"), name) {
			score = 2 * len(name)
		}
		if textAt(document, "metadata", "namespace") == textAt(object, "metadata", "namespace") {
			score++
		}
		if score > bestScore {
			best, bestScore = document, score
		}
	}
	return best
}

// patchesOf returns a kustomization's patches, from files and inline, in the order in which they are applied.
func (b *build) patchesOf(f *file) (patches []*tree.Node) {
	k := tree.Read(f.kustomization, "", &tree.Faults{})
	for _, entry := range slices.Concat(k.Get("patchesStrategicMerge").List(), k.Get("patches").List(), k.Get("patchesJson6902").List()) {
		for _, v := range []tree.Value{entry, entry.Get("path"), entry.Get("patch")} {
			if v.Kind != tree.String {
				continue
			}
			if patchFile := b.files[resolved(filepath.Dir(f.path), v.Text)]; patchFile != nil {
				patches = append(patches, patchFile.documents...)
				continue
			}
			for _, inline := range tree.Parse(v.File, []byte(v.Text), nil, &tree.Faults{}) {
				patches = append(patches, inline.Moved(func(p tree.Place) tree.Place {
					if !strings.Contains(v.Text, "\n") {
						return v.Place
					}
					return tree.Place{File: p.File, Line: v.Line + p.Line} // a block starts on the line after its key
				}))
			}
		}
	}
	return patches
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// asDocuments makes of each operation of a JSON patch a document with only the value that it sets,
// in which an index is a key. Any other patch is such a document already.
func asDocuments(patch *tree.Node) (documents []*tree.Node) {
	if patch.Kind != tree.List {
		return []*tree.Node{patch}
	}
	for _, operation := range slices.Backward(patch.Items) {
		if value := operation.Child("value"); value != nil {
			keys := strings.Split(strings.TrimPrefix(textAt(operation, "path"), "/"), "/")
			for i, key := range keys {
				keys[i] = unescapePointer.Replace(key)
			}
			if !slices.Contains(keys, "") {
				documents = append(documents, (&tree.Node{}).With(value, keys...))
			}
		}
	}
	return documents
}

// candidates are the documents that may have set an object's values: the patches that name it, then its
// base, and then the patches that a `target` may have aimed at it.
func (t tracer) candidates(object, base *tree.Node) []*tree.Node {
	var named, others []*tree.Node
	names := []string{textAt(base, "metadata", "name"), textAt(object, "metadata", "name")}
	for _, patch := range t.patches {
		sameKind := textAt(patch, "kind") == textAt(object, "kind")
		if sameKind && slices.Contains(names, textAt(patch, "metadata", "name")) {
			named = append(named, patch)
		} else if sameKind || patch.Child("kind") == nil {
			others = append(others, patch)
		}
	}
	return slices.Concat(named, []*tree.Node{base}, others)
}

// placed returns n with a place for each value. Candidates and base, which may be nil, are at n's path.
func (t tracer) placed(n *tree.Node, candidates []*tree.Node, base *tree.Node, parent tree.Place) *tree.Node {
	out := *n
	out.Place = t.placeOf(n, candidates, base, parent)
	out.Items = slices.Clone(n.Items)
	for i, item := range n.Items {
		inner := lo.Compact(lo.Map(candidates, func(c *tree.Node, _ int) *tree.Node { return counterpart(n, i, c) }))
		out.Items[i] = t.placed(item, inner, counterpart(n, i, base), out.Place)
	}
	return &out
}

func (t tracer) placeOf(n *tree.Node, candidates []*tree.Node, base *tree.Node, parent tree.Place) tree.Place {
	if n.Kind < tree.List {
		for _, candidate := range candidates {
			if candidate.Kind == n.Kind && candidate.Text == n.Text {
				return candidate.Place
			}
		}
		// A field such as `namespace` or `replicas` may have set it.
		for _, k := range t.kustomizations {
			if found := withText(k, n.Text); found != nil {
				return found.Place
			}
		}
	}
	switch {
	case base != nil:
		return base.Place
	case len(candidates) > 0:
		return candidates[0].Place
	}
	return parent
}

// counterpart returns what another document has in the place of n's item, or nil.
func counterpart(n *tree.Node, i int, other *tree.Node) *tree.Node {
	switch {
	case other == nil:
		return nil
	case n.Kind == tree.Map:
		return other.Child(n.Keys[i])
	case other.Kind == tree.Map && other.Child("-") != nil: // a JSON patch that appends
		return other.Child("-")
	case other.Kind == tree.Map:
		return other.Child(strconv.Itoa(i))
	}
	name := textAt(n.Items[i], "name")
	for j, item := range other.Items {
		if textAt(item, "name") == name && (name != "" || j == i) {
			return item
		}
	}
	return nil
}

package manifest

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
)

// Catalog holds the objects of a cluster at one moment, by Ref.
type Catalog map[string]*Object

// NewCatalog refuses duplicates, and adds what operators make and a stand-in for each absent node class.
func NewCatalog(objects []*Object, faults *tree.Faults) Catalog {
	c := make(Catalog, len(objects))
	for _, o := range objects {
		if first := c[o.Ref()]; first != nil && o.Kind != "ServiceAccount" { // charts often repeat one
			o.Value(faults).Get("metadata", "name").Fail("%s is also defined at %v; remove one, "+
				"or give only one environment's files", o.Ref(), first.Source.Place)
			continue
		}
		c[o.Ref()] = o
	}
	for _, o := range objects {
		c.EnsureClass(o, faults)
	}
	for _, o := range MadeByOperators(objects, faults) {
		if c[o.Ref()] == nil { // an export of a cluster, or a setting, gives the object itself
			c[o.Ref()] = o
		}
	}
	return c
}

// EnsureClass adds and returns a stand-in if o is a NodePool whose class is absent.
func (c Catalog) EnsureClass(o *Object, faults *tree.Faults) *Object {
	if o.NodePool == nil || c.ClassOf(o) != nil {
		return nil
	}
	class := standInClassFor(o, faults)
	if class != nil {
		c[class.Ref()] = class
	}
	return class
}

// ClassOf returns the node class of a NodePool, or nil.
func (c Catalog) ClassOf(pool *Object) *Object {
	return c["ec2nodeclass/"+pool.NodePool.Spec.Template.Spec.NodeClassRef.Name]
}

// Sorted returns the objects of the given kinds, or all of them.
func (c Catalog) Sorted(kinds ...string) (objects []*Object) {
	for _, o := range c {
		if len(kinds) == 0 || slices.Contains(kinds, o.Kind) {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, Compare)
	return objects
}

// spelledOut gives a target with its kind as a Ref has it, in place of an abbreviation or a plural.
func spelledOut(target string) string {
	word, rest, found := strings.Cut(target, "/")
	if kind, known := kinds.Typed(word); found && known {
		return kinds.Ref(kind.Name, "", rest)
	}
	return target
}

// Find resolves kind/name or kind/namespace/name among the given kinds, or all.
// It returns nil after recording a fault at v.
func (c Catalog) Find(v tree.Value, target string, kinds ...string) *Object {
	return c.find(v, target, kinds, func(string) iter.Seq[*Object] { return maps.Values(c) })
}

// Finder is a Catalog's Find.
type Finder func(v tree.Value, target string, kinds ...string) *Object

// Finder indexes the catalog for many searches, during which it must not change.
func (c Catalog) Finder() Finder {
	byName := lo.GroupBy(lo.Values(c), func(o *Object) string { return o.Name })
	return func(v tree.Value, target string, kinds ...string) *Object {
		return c.find(v, target, kinds, func(name string) iter.Seq[*Object] { return slices.Values(byName[name]) })
	}
}

// find searches the candidates, which include all objects of a name.
func (c Catalog) find(v tree.Value, target string, kinds []string, candidates func(name string) iter.Seq[*Object]) *Object {
	target = spelledOut(target)
	if o := c[target]; o != nil && (len(kinds) == 0 || slices.Contains(kinds, o.Kind)) { // a search is slow in a whole cluster
		return o
	}
	name := target[strings.LastIndex(target, "/")+1:]
	var matches, namesakes []string
	for o := range candidates(name) {
		if o.Name != name || len(kinds) > 0 && !slices.Contains(kinds, o.Kind) {
			continue
		}
		ref := o.Ref()
		namesakes = append(namesakes, ref)
		if ref == target || o.ShortRef() == target {
			matches = append(matches, ref)
		}
	}
	slices.Sort(matches)
	slices.Sort(namesakes)
	what := "object"
	if last := len(kinds) - 1; last >= 0 {
		what = strings.TrimPrefix(strings.Join(kinds[:last], ", ")+" or "+kinds[last], " or ")
	}
	switch {
	case len(matches) == 1:
		return c[matches[0]]
	case len(matches) > 1:
		v.Fail("%s is in several namespaces; write one of %s", target, tree.Enumerate(matches, 8))
	case len(namesakes) > 0:
		v.Fail("no %s is called %q; did you mean %s?", what, target, strings.Join(namesakes, " or "))
	default:
		var choices []string
		for _, o := range c.Sorted(kinds...) {
			if strings.Count(target, "/") > 1 {
				choices = append(choices, o.Ref())
			} else {
				choices = append(choices, o.ShortRef())
			}
		}
		v.Fail("no %s is called %q; %s", what, target, tree.Suggest(target, choices))
	}
	return nil
}

// Named resolves the bare name of a NodePool or EC2NodeClass. It returns nil after a fault.
func (c Catalog) Named(v tree.Value, kind string) *Object {
	o := c[strings.ToLower(kind)+"/"+v.Word()]
	if o == nil && kind == "EC2NodeClass" {
		o = c["ec2nodeclass/"+AutoModePrefix+v.Text]
	}
	if o == nil {
		v.Fail("no %s is called %q; %s", kind, v.Text, tree.Suggest(v.Text, Names(c.Sorted(kind))))
	}
	return o
}

// Names lists the names of objects.
func Names(objects []*Object) []string {
	list := make([]string, len(objects))
	for i, o := range objects {
		list[i] = o.Name
	}
	return list
}

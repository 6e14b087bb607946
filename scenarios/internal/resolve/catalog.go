package resolve

import (
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
)

// catalog holds the objects of a cluster at one moment, by Ref.
type catalog map[string]*manifest.Object

// newCatalog refuses duplicates, and adds what operators make and a stand-in for each absent node class.
func newCatalog(objects []*manifest.Object, faults *tree.Faults) catalog {
	c := make(catalog, len(objects))
	for _, o := range objects {
		if first := c[o.Ref()]; first != nil {
			o.Value(faults).Get("metadata", "name").Fail("%s is also defined at %v; remove one, or give only one environment's files", o.Ref(), first.Source.Place)
			continue
		}
		c[o.Ref()] = o
	}
	for _, o := range objects {
		c.ensureClass(o, faults)
	}
	for _, o := range manifest.MadeByOperators(objects, faults) {
		if c[o.Ref()] == nil { // an export of a cluster, or a setting, gives the object itself
			c[o.Ref()] = o
		}
	}
	return c
}

// ensureClass adds and returns a stand-in if o is a NodePool whose class is absent.
func (c catalog) ensureClass(o *manifest.Object, faults *tree.Faults) *manifest.Object {
	if o.NodePool == nil || c.classOf(o) != nil {
		return nil
	}
	class := manifest.StandInClass(o, faults)
	if class != nil {
		c[class.Ref()] = class
	}
	return class
}

func (c catalog) classOf(pool *manifest.Object) *manifest.Object {
	return c["ec2nodeclass/"+pool.NodePool.Spec.Template.Spec.NodeClassRef.Name]
}

// sorted returns the objects of the given kinds, or all of them.
func (c catalog) sorted(kinds ...string) (objects []*manifest.Object) {
	for _, o := range c {
		if len(kinds) == 0 || slices.Contains(kinds, o.Kind) {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, manifest.Compare)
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

// find resolves kind/name or kind/namespace/name among the given kinds, or all.
// It returns nil after recording a fault at v.
func (c catalog) find(v tree.Value, target string, kinds ...string) *manifest.Object {
	target = spelledOut(target)
	name := target[strings.LastIndex(target, "/")+1:]
	var matches, namesakes []string
	for ref, o := range c {
		if o.Name != name || len(kinds) > 0 && !slices.Contains(kinds, o.Kind) {
			continue
		}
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
		for _, o := range c.sorted(kinds...) {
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

// named resolves the bare name of a NodePool or EC2NodeClass. It returns nil after a fault.
func (c catalog) named(v tree.Value, kind string) *manifest.Object {
	o := c[strings.ToLower(kind)+"/"+v.Word()]
	if o == nil && kind == "EC2NodeClass" {
		o = c["ec2nodeclass/"+manifest.AutoModePrefix+v.Text]
	}
	if o == nil {
		v.Fail("no %s is called %q; %s", kind, v.Text, tree.Suggest(v.Text, names(c.sorted(kind))))
	}
	return o
}

func names(objects []*manifest.Object) []string {
	list := make([]string, len(objects))
	for i, o := range objects {
		list[i] = o.Name
	}
	return list
}

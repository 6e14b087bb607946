package resolve

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
)

// Input is everything that was read. It is shared, and never changed.
type Input struct {
	Name     string     // for a Scenario that gives none
	Origin   tree.Place // for faults of the input as a whole
	Scenario *tree.Node // nil if there is no Scenario document
	Objects  []*manifest.Object
	Unused   []manifest.Note
	// Namespace is that of manifests that name none, or "" for the default one.
	Namespace string
	// Replaced are the Refs of the imported objects that a manifest replaces.
	Replaced []string
	// Warnings are about how the input was read, and come before all others.
	Warnings []string

	// unedited are the objects before any setting, or nil if none was made.
	unedited []*manifest.Object
	// An input with variants remembers what it was made from, so that another can be picked.
	written  *Input
	settings []Setting
}

// defaultScenario stands in for a missing Scenario document.
var defaultScenario = tree.ParseValue(tree.Place{File: "the default experiment"}, "events: [{at: 0s, drift: {}}]", &tree.Faults{})

func (in Input) scenario() *tree.Node {
	if in.Scenario == nil {
		return defaultScenario
	}
	return in.Scenario
}

// A Setting replaces one value in the Scenario document or in a manifest.
type Setting struct {
	Path  string
	Value *tree.Node
}

// ParseSetting reads "path=value", placing it at origin. It reports whether it could.
func ParseSetting(text string, origin tree.Place, faults *tree.Faults) (Setting, bool) {
	path, value, found := strings.Cut(text, "=")
	if !found || strings.TrimSpace(value) == "" {
		faults.Add(origin, "", "has no value; write path=value, such as karpenter.budget=10%%, or path=null to remove a field")
		return Setting{}, false
	}
	s := Setting{Path: strings.TrimSpace(path), Value: tree.ParseValue(origin, value, faults)}
	return s, s.Value != nil
}

// ChangesScenario reports whether a valid setting changes the Scenario document, and not a manifest.
func (in Input) ChangesScenario(text string) bool {
	s, _ := ParseSetting(text, tree.Place{}, &tree.Faults{})
	path, err := tree.ParsePath(s.Path)
	if err != nil || strings.Contains(path[0].Key, "/") {
		return false
	}
	return tree.Read(in.scenario(), "", &tree.Faults{}).Follow(path).Flow() != s.Value.Flow()
}

// dropsManifest tells "kind/name=null".
func (s Setting) dropsManifest() bool {
	return s.Value.Kind == tree.Null && strings.Contains(s.Path, "/") && !strings.ContainsAny(s.Path, ":[")
}

// newPDB makes the PDB of a setting "pdb/namespace/name={SPEC}". It returns nil after a fault.
func (s Setting) newPDB(at tree.Value, objects manifest.Catalog) *manifest.Object {
	if objects[s.Path] != nil {
		at.Fail("%s is in the input already; edit a field of it, as in %[1]s:spec.maxUnavailable=1", s.Path)
		return nil
	}
	parts := strings.Split(s.Path, "/")
	head := fmt.Sprintf("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: %q, name: %q}}",
		parts[1], parts[2])
	document := set(tree.ParseValue(s.Value.Place, head, at.Faults()), tree.Path{{Key: "spec"}}, at)
	return manifest.Decode(tree.Read(document, "", at.Faults()))
}

// addsPDB tells "pdb/namespace/name={SPEC}".
func (s Setting) addsPDB() bool {
	return strings.HasPrefix(s.Path, "pdb/") && strings.Count(s.Path, "/") == 2 && !strings.ContainsAny(s.Path, ":[") &&
		s.Value.Kind == tree.Map
}

// apply returns the input with the settings made. Manifests are read again only
// if a setting addresses them, and only after the last, so that settings may
// pass through states that are not valid.
func (in Input) apply(settings []Setting, faults *tree.Faults) Input {
	objects := manifest.NewCatalog(in.Objects, faults)
	if in.unedited == nil {
		in.unedited = in.Objects
	}
	edits, dropped := map[*manifest.Object]*tree.Node{}, map[*manifest.Object]bool{}
	for _, s := range settings {
		target, text, addressed := strings.Cut(s.Path, ":")
		if !addressed || strings.Contains(target, "[") {
			text, addressed = s.Path, false
		}
		at := tree.Read(s.Value, "", faults)
		path, err := tree.ParsePath(text)
		switch {
		case s.dropsManifest():
			o := objects.Find(at, s.Path)
			if o != nil && o.MadeBy != nil {
				at.Fail("%s is made for %s, and its operator would make it again; edit or drop that instead", o.Ref(), o.MadeBy.Ref())
			}
			dropped[o] = true
		case s.addsPDB():
			if o := s.newPDB(at, objects); o != nil {
				objects[s.Path], in.Objects = o, append(slices.Clone(in.Objects), o)
			}
		case err != nil:
			at.Fail("%q is %v", text, err)
		case addressed:
			if o := objects.Find(at, target); o != nil {
				if edits[o] == nil {
					edits[o] = o.Source
				}
				edits[o] = set(edits[o], path, at)
			}
		case strings.Contains(path[0].Key, "/"):
			at.Fail("names a manifest but no field of it; put a colon between them, as in deployment/web:spec.replicas, or give null to drop it")
		case path[0].Key == "manifests":
			at.Fail("manifests are read before settings are made; name them as inputs instead")
		default:
			in.Scenario = set(in.scenario(), path, at)
		}
	}
	// A stand-in joins the input only once it is edited, so that an unedited one
	// goes when its pool is pointed elsewhere.
	in.Objects = slices.DeleteFunc(slices.Clone(in.Objects), func(o *manifest.Object) bool { return edits[o] != nil || dropped[o] })
	maps.DeleteFunc(edits, func(o *manifest.Object, _ *tree.Node) bool { return dropped[o] })
	for _, o := range slices.SortedFunc(maps.Keys(edits), manifest.Compare) {
		if edited := o.Edited(tree.Read(edits[o], "", faults)); edited != nil {
			in.Objects = append(in.Objects, edited)
		}
	}
	return in
}

func set(document *tree.Node, path tree.Path, value tree.Value) *tree.Node {
	changed, err := document.Set(path, value.Node)
	if err != nil {
		value.Fail("%v", err)
		return document
	}
	return changed
}

// Package patch writes the difference between two versions of the manifests as a kustomize Component.
//
// A change is a merge patch where that is safe, and otherwise a JSON patch. A new object is a resource. A change that
// no patch can make, such as one to an object that an operator makes, is listed with the reason.
package patch

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/sim/result"
)

// component is a Component while it is built.
type component struct {
	result.Patches
	kustomization kustomization
	written       []Written
}

// Between returns the Component that turns one version of the objects into another, when it is laid over what is written.
func Between(written []Written, before, after []*manifest.Object) result.Patches {
	c := component{written: written, kustomization: kustomization{
		APIVersion: "kustomize.config.k8s.io/v1alpha1", Kind: "Component", Patches: []patchEntry{},
	}}
	var none tree.Faults // both versions have been resolved
	old, now := manifest.NewCatalog(before, &none), manifest.NewCatalog(after, &none)
	// What operators make is in these lists only if a setting addresses it, and otherwise follows from its owner.
	for _, o := range slices.SortedFunc(slices.Values(after), manifest.Compare) {
		if old[o.Ref()] != o && now[o.Ref()] == o {
			c.update(old[o.Ref()], o)
		}
	}
	for _, w := range written {
		if old[w.Object.Ref()] != nil && now[w.Object.Ref()] == nil {
			deletion := head(w).With(tree.Word(w.Document, "delete"), "$patch")
			c.record(w.Object, []change{{from: w.Document}}, c.addPatch(w, "", deletion.JSON()))
		}
	}
	first := result.File{Name: "kustomization.yaml", Text: fileText(lo.Must(json.Marshal(c.kustomization)))}
	c.Files = slices.Insert(c.Files, 0, first)
	return c.Patches
}

// update takes in an object that was edited or, if before is nil, added.
func (c *component) update(before, after *manifest.Object) {
	w, isWritten := lo.Find(c.written, func(w Written) bool { return w.Object.Ref() == after.Ref() })
	if before == nil || !isWritten && after.MadeBy == nil && after.PDB != nil { // settings add only PDBs
		c.addResource(after)
		return
	}
	changes := diff(nil, w.Document, quoted(before.Source, false), quoted(after.Source, false))
	switch {
	case after.MadeBy != nil:
		c.record(after, changes, fmt.Sprintf("an operator makes it, so change %s to that effect", after.MadeBy.Ref()))
	case !isWritten:
		c.record(after, changes, "the input has no manifest of it")
	case w.text("apiVersion") != after.Source.Child("apiVersion").Text:
		same, moved := lo.FilterReject(changes, func(c change, _ int) bool { return sameInAllVersions(c.path) })
		c.record(after, moved, "its manifest is of "+w.text("apiVersion")+", whose fields differ")
		c.addPatches(w, same)
	default:
		c.addPatches(w, withRequired(w, after, changes))
	}
}

// sameInAllVersions tells the fields of a NodePool that no conversion touches.
func sameInAllVersions(path tree.Path) bool {
	fields := []string{"spec.disruption.budgets", "spec.limits", "spec.weight", "spec.template.spec.requirements"}
	return slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(path.String(), field) })
}

// withRequired adds consolidateAfter to a NodePool that gets its first disruption settings. The CRD fills it in only
// while the whole section is absent, and requires it from then on.
func withRequired(w Written, after *manifest.Object, changes []change) []change {
	path := tree.Path{{Key: "spec"}, {Key: "disruption"}, {Key: "consolidateAfter"}}
	sets := func(field tree.Path) bool {
		return slices.ContainsFunc(changes, func(c change) bool { return strings.HasPrefix(c.path.String(), field.String()) })
	}
	if after.NodePool == nil || !sets(path[:2]) || sets(path) || tree.Read(w.Document, "", nil).Follow(path).Given() {
		return changes
	}
	return append(changes, change{path: path, to: tree.Word(w.Document, "0s")})
}

func (c *component) addPatches(w Written, changes []change) {
	merged, others := lo.FilterReject(changes, func(each change, _ int) bool { return merges(w, each) })
	if len(merged) > 0 {
		c.record(w.Object, merged, c.addPatch(w, "", mergePatch(w, merged)))
	}
	if len(others) > 0 {
		c.record(w.Object, others, c.addPatch(w, "_ops", jsonPatch(w, others)))
	}
}

// addPatch returns what keeps it from adding the patch, or "".
func (c *component) addPatch(w Written, suffix string, document []byte) (obstacle string) {
	target := targetOf(w, c.written)
	if target == nil {
		return "kustomize cannot tell it from another object of the same base"
	}
	name := c.addFile(w.Object, suffix, document)
	c.kustomization.Patches = append(c.kustomization.Patches, patchEntry{name, target})
	return ""
}

// addResource leaves out the namespace if the manifests beside the object do, so that it goes wherever they go.
func (c *component) addResource(o *manifest.Object) {
	document := quoted(o.Source, false)
	if slices.ContainsFunc(c.written, func(w Written) bool { return w.NoNamespace && w.Object.Namespace == o.Namespace }) {
		document = document.Without("metadata", "namespace")
	}
	c.kustomization.Resources = append(c.kustomization.Resources, c.addFile(o, "", document.JSON()))
	c.record(o, []change{{to: document.Child("spec")}}, "")
}

// addFile names a file after its object. No Kubernetes name has an underscore, so no two files share a name.
func (c *component) addFile(o *manifest.Object, suffix string, document []byte) (name string) {
	const longest = 200 // an object's name may be longer than a file's
	name = strings.ReplaceAll(o.Ref(), "/", "_")
	if len(name) > longest {
		name = fmt.Sprintf("%.*s_%d", longest, name, len(c.Files))
	}
	name += suffix + ".yaml"
	c.Files = append(c.Files, result.File{Name: name, Text: fileText(document)})
	return name
}

func (c *component) record(o *manifest.Object, changes []change, obstacle string) {
	for _, each := range changes {
		told := result.FieldChange{Object: o.Ref(), Field: each.path.String(), Obstacle: obstacle}
		if each.from != nil && told.Field != "" {
			told.From = each.from.Flow()
		}
		if each.to != nil {
			told.To = each.to.Flow()
		}
		if obstacle == "" {
			c.Changes = append(c.Changes, told)
		} else {
			c.ByHand = append(c.ByHand, told)
		}
	}
}

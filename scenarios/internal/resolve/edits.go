package resolve

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/sim/result"
)

// longestValue is the most of an edited value that is shown.
const longestValue = 80

var (
	// bookkeeping matches the fields that a cluster or a tool writes, which are no edit.
	bookkeeping = regexp.MustCompile(
		`^metadata\.(resourceVersion|uid|generation|creationTimestamp|managedFields|annotations\["kubectl\.kubernetes\.io/)`)
	// maybeSecret matches the names of fields whose values are not shown.
	maybeSecret = regexp.MustCompile(`(?i)\b(env|args|command|userData|httpHeaders|annotations|triggers)\b`)
)

func (in Input) byRef() map[string]*manifest.Object {
	return lo.KeyBy(in.Objects, refInResults)
}

var shortKinds = strings.NewReplacer("poddisruptionbudget/", "pdb/", "horizontalpodautoscaler/", "hpa/")

// refInResults is an object's Ref, with the short kinds that results use.
func refInResults(o *manifest.Object) string {
	return shortKinds.Replace(o.Ref())
}

// EditsSince lists how the input differs from an earlier one, object by object, and then in its Scenario.
func (in Input) EditsSince(base Input) (edits []result.Edit) {
	before, after := base.byRef(), in.byRef()
	for _, ref := range slices.Sorted(maps.Keys(lo.Assign(before, after))) {
		switch old, next := before[ref], after[ref]; {
		case old == nil:
			edits = append(edits, result.Edit{Object: ref, Kind: result.Added, File: next.Source.File, Line: next.Source.Line})
		case next == nil:
			edits = append(edits, result.Edit{Object: ref, Kind: result.Removed})
		default:
			edits = append(edits, fieldEdits(ref, old.Source, next.Source)...)
		}
	}
	return append(edits, fieldEdits(result.ScenarioObject, base.scenario().Without("name"), in.scenario().Without("name"))...)
}

func fieldEdits(ref string, before, after *tree.Node) (edits []result.Edit) {
	for _, d := range tree.Diff(before, after) {
		path := d.Path.String()
		if bookkeeping.MatchString(path) {
			continue
		}
		edit := result.Edit{
			Object: ref, Kind: result.Changed, Path: path, Base: shownValue(path, d.Before), New: shownValue(path, d.After),
		}
		if d.Place.Line > 0 { // else it is a setting, which its place would quote
			edit.File, edit.Line = d.Place.File, d.Place.Line
		}
		if d.Before == nil {
			edit.Kind = result.Added
		} else if d.After == nil {
			edit.Kind = result.Removed
		}
		edits = append(edits, edit)
	}
	return edits
}

// shownValue is "" for a value that is long, or that may hold a secret.
func shownValue(path string, value *tree.Node) string {
	if value == nil {
		return ""
	}
	text := value.Flow()
	ofKarpenter := strings.Contains(path, `["karpenter.sh/`)
	if len(text) > longestValue || !ofKarpenter && maybeSecret.MatchString(path+" "+text) {
		return ""
	}
	return text
}

// WithObjectOf returns the input with one object, or the Scenario, as another input has it or lacks it.
func (in Input) WithObjectOf(other Input, ref string) Input {
	in.written, in.settings, in.unedited = nil, nil, nil
	if ref == result.ScenarioObject {
		in.Scenario = other.Scenario
		return in
	}
	isIt := func(o *manifest.Object, _ int) bool { return refInResults(o) == ref }
	in.Objects = slices.Concat(lo.Reject(in.Objects, isIt), lo.Filter(other.Objects, isIt))
	return in
}

// EventsThatMerge gives, as YAML, the events that bring the NodePools, node classes and PDBs of the input to those of
// a later one, at 0s.
func (in Input) EventsThatMerge(next Input) string {
	before, after := in.byRef(), next.byRef()
	var deletions, applied []string
	for _, ref := range lo.Uniq(lo.Map(next.EditsSince(in), func(e result.Edit, _ int) string { return e.Object })) {
		o := lo.CoalesceOrEmpty(after[ref], before[ref])
		switch {
		case o == nil || o.NodePool == nil && o.NodeClass == nil && o.PDB == nil:
		case o.NodeClass != nil && (after[ref] == nil || before[ref] == nil && in.refersTo(o)):
			// The class is only moving into the input or out of it.
		case after[ref] == nil:
			deletions = append(deletions, fmt.Sprintf("{at: 0s, delete: {target: %q}}", ref))
		default:
			applied = append(applied, string(o.Source.JSON()))
		}
	}
	if len(applied) > 0 {
		deletions = slices.Insert(deletions, 0, "{at: 0s, apply: ["+strings.Join(applied, ", ")+"]}")
	}
	return "[" + strings.Join(deletions, ", ") + "]"
}

func (in Input) refersTo(class *manifest.Object) bool {
	return slices.ContainsFunc(in.Objects, func(o *manifest.Object) bool {
		return o.NodePool != nil && o.NodePool.Spec.Template.Spec.NodeClassRef.Name == class.Name
	})
}

// CountEvents is the number of events that the Scenario has.
func (in Input) CountEvents() int { return len(lo.FromPtr(in.scenario().Child("events")).Items) }

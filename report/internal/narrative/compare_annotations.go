package narrative

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Annotation is one piece of a comparison's bad news, at the line of the new manifests that is behind it.
type Annotation struct {
	// Name is the same from one comparison to the next, so that a CI server can follow it.
	Name, Title, Text string
	// Cause tells the edits behind it, if any are known.
	Cause string
	Fails bool
	// Place is zero if no edit is known to be behind it, or if an object was removed.
	tree.Place
}

// Annotations lists the nodes that the merge replaces, what fails the comparison, the worst first, and then its new
// findings and warnings.
func Annotations(c *result.Comparison) (all []Annotation) {
	if c.Merge != nil && (mergeDoes(c.Merge) != "" || c.Merge.Unknown != "" || len(c.Merge.Harms) > 0) {
		all = append(all, MergeAnnotation(c))
	}
	for _, lost := range c.LostProtection {
		all = append(all, LossAnnotation(c, lost))
	}
	for _, change := range changesOf(c, c.Fails) {
		all = append(all, ChangeAnnotation(c, change))
	}
	for _, check := range c.FailedChecks {
		what, value, limit := CheckWords(check)
		all = append(all, Annotation{
			Name: what + ", " + limit, Title: "Failed check", Text: fmt.Sprintf("%s is %s (%s).", what, value, limit), Fails: true,
		})
	}
	for _, f := range c.Findings.New {
		place := cmp.Or(placeOfEdits(c, []string{f.Object}, anySpec), placeOfNamed(c, f.Text))
		all = append(all, Annotation{Name: f.Cause + " " + f.Object, Title: "New finding", Text: f.Text, Place: place})
	}
	for _, warning := range c.Warnings.New {
		name, _, _ := strings.Cut(warning, ": ")
		all = append(all, Annotation{Name: name, Title: "New warning", Text: warning, Place: placeOfNamed(c, warning)})
	}
	return all
}

// MergeAnnotation tells what the merge does by itself, at the edit that is likeliest to drift nodes.
func MergeAnnotation(c *result.Comparison) Annotation {
	m := c.Merge
	a := Annotation{Name: "merging starts no harmful rollout", Fails: len(m.Harms) > 0}
	a.Title = lo.Ternary(a.Fails, "Harmful rollout", "Rollout on merge")
	a.Text = "Merging it " + cmp.Or(mergeDoes(m), "drifts no node") + "."
	if m.Unknown != "" {
		a.Text = "Whether merging it drifts nodes is not known: " + m.Unknown + "."
	}
	a.Text = words.Joined(" ", append([]string{a.Text}, m.Harms...)...)
	drifting, found := lo.Find(c.Edits, func(e result.Edit) bool { return e.File != "" && drifts.MatchString(e.Object+" "+e.Path) })
	if found && (m.NodesDrifted > 0 || m.Unknown != "") {
		a.Place = placeOf(drifting)
	}
	return a
}

var (
	drifts  = regexp.MustCompile(`^(nodepool/\S+ spec\.template|ec2nodeclass/\S+ spec\.)`)
	anySpec = regexp.MustCompile(`^spec\b`)
)

// protections has, for each kind of LostProtection, what its object ought to do and the fields that decide it.
var protections = map[string]struct {
	ought  string
	fields *regexp.Regexp
}{
	"budgets":        {"drains within its budgets", anySpec},
	"freeze":         {"keeps its freeze", regexp.MustCompile(`budgets`)},
	"pdb":            {"keeps its PDB", regexp.MustCompile(`selector|labels|Available|Unavailable`)},
	"emptyPDB":       {"selects a pod", regexp.MustCompile(`selector|labels`)},
	"doNotDisrupt":   {"keeps do-not-disrupt", regexp.MustCompile(`annotations`)},
	"readinessProbe": {"keeps its readiness probe", regexp.MustCompile(`Probe`)},
}

// LossAnnotation tells of a lost protection.
func LossAnnotation(c *result.Comparison, lost result.LostProtection) Annotation {
	protection, known := protections[lost.Kind]
	if !known {
		protection.ought, protection.fields = "keeps its "+lost.Kind, anySpec
	}
	// The objects' other edits, such as a new image, play no part.
	bearing := *c
	bearing.Edits = lo.Filter(c.Edits, func(e result.Edit, _ int) bool {
		return e.Path == "" || protection.fields.MatchString(e.Path)
	})
	if EditsBehind(&bearing, lost.EditedObjects, true) != "" {
		c = &bearing
	}
	return Annotation{
		Name: lost.Object + " " + protection.ought, Title: "Lost protection", Fails: !lost.Accepted,
		Text:  lost.Text + lo.Ternary(lost.Accepted, " This is accepted.", ""),
		Cause: EditsBehind(c, lost.EditedObjects, true), Place: placeOfEdits(c, lost.EditedObjects, protection.fields),
	}
}

// ChangeAnnotation tells how a measure moved.
func ChangeAnnotation(c *result.Comparison, change result.Change) Annotation {
	return Annotation{
		Name: words.Joined(": ", SettingsName(change.Settings), change.Measure), Fails: c.Fails(change),
		Title: lo.Ternary(change.Finding == result.Regression, "Regression", "Possible regression"),
		Text:  ChangeSentence(change) + ".",
		Cause: EditsBehind(c, change.EditedObjects, change.Traced), Place: placeOfEdits(c, change.EditedObjects, anySpec),
	}
}

func placeOf(e result.Edit) tree.Place { return tree.Place{File: e.File, Line: e.Line} }

// placeOfEdits finds an edit of the first of some objects that has one in a file. It prefers an edit of certain fields.
func placeOfEdits(c *result.Comparison, objects []string, fields *regexp.Regexp) tree.Place {
	for _, object := range objects {
		edits := lo.Filter(c.Edits, func(e result.Edit, _ int) bool { return e.Object == object && e.File != "" })
		if len(edits) > 0 {
			return placeOf(lo.FindOrElse(edits, edits[0], func(e result.Edit) bool { return fields.MatchString(e.Path) }))
		}
	}
	return tree.Place{}
}

var punctuation = strings.NewReplacer(", ", " ", ": ", " ", "; ", " ", ". ", " ", "(", " ", ")", " ")

// placeOfNamed finds an edit of an object that a text names, with its kind or else without.
func placeOfNamed(c *result.Comparison, text string) tree.Place {
	spaced := punctuation.Replace(" " + text + " ")
	isNamed := func(name string) bool { return strings.Contains(spaced, " "+name+" ") }
	var withKind, withoutKind []string
	for _, e := range c.Edits {
		_, name, hasKind := strings.Cut(e.Object, "/")
		switch {
		case !hasKind:
		case isNamed(e.Object) || isNamed(words.ObjectName(e.Object)):
			withKind = append(withKind, e.Object)
		case strings.Contains(name, "/") && isNamed(name): // a name with no namespace may be any word
			withoutKind = append(withoutKind, e.Object)
		}
	}
	return placeOfEdits(c, slices.Concat(withKind, withoutKind), anySpec)
}

package patch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
)

// Written is a manifest as the input gives it, before any conversion, default or setting.
type Written struct {
	Document *tree.Node
	Object   *manifest.Object
	// FirstName and FirstNamespace are those in its file, before an overlay or --namespace gave it others.
	FirstName, FirstNamespace string
	// NoNamespace says that it is in its namespace only because it names none, even after any overlay.
	NoNamespace bool
}

func (w Written) text(keys ...string) string { return tree.Read(w.Document, "", nil).Get(keys...).Text }

func (w Written) name() string { return w.text("metadata", "name") }

func (w Written) group() string {
	group, _, found := strings.Cut(w.text("apiVersion"), "/")
	return lo.Ternary(found, group, "")
}

// names has the present name last, and the first one before it if that differs.
func (w Written) names() []string { return lo.Uniq([]string{cmp.Or(w.FirstName, w.name()), w.name()}) }

// namespaces is as names. To kustomize, a manifest that names no namespace is in the default one.
func (w Written) namespaces() []string {
	if w.Object.Namespace == "" {
		return []string{""}
	}
	return lo.Uniq([]string{cmp.Or(w.FirstNamespace, metav1.NamespaceDefault), w.Object.Namespace})
}

// target is how a kustomization picks the object of a patch. Name and Namespace are regular expressions.
type target struct {
	Group         string `json:"group,omitempty"`
	Kind          string `json:"kind"`
	Name          string `json:"name"`
	Namespace     string `json:"namespace,omitempty"`
	LabelSelector string `json:"labelSelector,omitempty"`
}

// targetOf picks an object and no other, or returns nil if it cannot.
//
// An overlay applies its components before its own namespace and namePrefix, and a kustomization around it applies them
// after. So the target has both names where it can. Kustomize also matches an object by its first name, which two
// objects share if they come from one base.
func targetOf(w Written, all []Written) *target {
	others := lo.Filter(all, func(other Written, _ int) bool {
		return other.Object != w.Object && other.text("kind") == w.text("kind") && other.group() == w.group()
	})
	for _, labels := range []map[string]string{nil, w.labels()} {
		for _, namespaces := range [][]string{w.namespaces(), {w.Object.Namespace}} {
			for _, names := range [][]string{w.names(), {w.name()}} {
				matches := func(other Written) bool {
					return lo.Some(other.names(), names) && lo.Some(other.namespaces(), namespaces) &&
						lo.Every(lo.Entries(other.labels()), lo.Entries(labels))
				}
				if !slices.ContainsFunc(others, matches) {
					return &target{w.group(), w.text("kind"), anyOf(names), anyOf(namespaces), selectorOf(labels)}
				}
			}
		}
	}
	return nil
}

func (w Written) labels() map[string]string {
	labels := tree.Read(w.Document, "", nil).Get("metadata", "labels")
	return lo.SliceToMap(labels.Keys, func(key string) (string, string) { return key, labels.Get(key).Text })
}

func selectorOf(labels map[string]string) string {
	terms := lo.MapToSlice(labels, func(key, value string) string { return key + "=" + value })
	slices.Sort(terms)
	return strings.Join(terms, ",")
}

func anyOf(names []string) string {
	return strings.Join(lo.Map(names, func(name string, _ int) string { return regexp.QuoteMeta(name) }), "|")
}

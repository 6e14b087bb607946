package cluster

import (
	"slices"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// workloadIndex finds workloads without a walk over all of them. Each list is in order of ID.
type workloadIndex struct {
	byRef       map[string]*Workload // the first revision
	byNamespace map[string][]*Workload
	byLabel     map[podLabel][]*Workload
	withTerms   map[string][]*Workload // by namespace, those with a term of pod affinity
	// crossNamespace are those with a term of pod affinity that names namespaces.
	crossNamespace []*Workload
}

type podLabel struct{ namespace, key, value string }

func (x *workloadIndex) add(w *Workload) {
	if ref := w.Ref(); x.byRef[ref] == nil {
		x.byRef[ref] = w
	}
	x.byNamespace[w.Namespace] = append(x.byNamespace[w.Namespace], w)
	for key, value := range w.Admitted.Labels {
		label := podLabel{w.Namespace, key, value}
		x.byLabel[label] = append(x.byLabel[label], w)
	}
	if len(w.Affinities) > 0 {
		x.withTerms[w.Namespace] = append(x.withTerms[w.Namespace], w)
	}
	if slices.ContainsFunc(w.Affinities, Affinity.NamesNamespaces) {
		x.crossNamespace = append(x.crossNamespace, w)
	}
}

// Selected lists the workloads of a namespace whose pods a selector matches, in order of ID.
func (c *Cluster) Selected(namespace string, selector *metav1.LabelSelector) []*Workload {
	if selector == nil {
		return nil
	}
	candidates := c.index.byNamespace[namespace]
	for key, value := range selector.MatchLabels {
		labelled := c.index.byLabel[podLabel{namespace, key, value}]
		if len(labelled) < len(candidates) {
			candidates = labelled
		}
	}
	var parsed labels.Selector = labels.ValidatedSetSelector(selector.MatchLabels)
	if len(selector.MatchExpressions) > 0 {
		parsed = lo.Must(metav1.LabelSelectorAsSelector(selector)) // selectors are validated on the way in
	}
	return workloadsWhere(candidates, func(w *Workload) bool { return parsed.Matches(labels.Set(w.Admitted.Labels)) })
}

// Concerned lists the workloads whose pods a term is about, in order of ID.
func (c *Cluster) Concerned(a Affinity) []*Workload {
	if !a.NamesNamespaces() {
		return c.Selected(a.namespace, a.Selector())
	}
	return workloadsWhere(c.Workloads, func(w *Workload) bool { return c.Concerns(a, w) })
}

// TermsAbout calls visit with each term of pod affinity or anti-affinity that concerns the workload's pods,
// and with the workload that has the term.
func (c *Cluster) TermsAbout(w *Workload, visit func(owner *Workload, a Affinity)) {
	elsewhere := workloadsWhere(c.index.crossNamespace, func(owner *Workload) bool { return owner.Namespace != w.Namespace })
	for _, owner := range append(elsewhere, c.index.withTerms[w.Namespace]...) {
		for _, a := range owner.Affinities {
			if c.Concerns(a, w) {
				visit(owner, a)
			}
		}
	}
}

// workloadsWhere filters a list of which few are expected to match, so it reserves no room for the rest.
func workloadsWhere(all []*Workload, match func(*Workload) bool) (matched []*Workload) {
	for _, w := range all {
		if match(w) {
			matched = append(matched, w)
		}
	}
	return matched
}

// SelectedBy reports whether a label selector matches the pods. A nil one matches nothing.
func (w *Workload) SelectedBy(selector *metav1.LabelSelector) bool {
	return selects(selector, w.Admitted.Labels)
}

func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	if selector == nil {
		return false
	}
	// Parsing is slow, and most selectors are settled without it.
	if !labels.ValidatedSetSelector(selector.MatchLabels).Matches(labels.Set(set)) {
		return false
	}
	if len(selector.MatchExpressions) == 0 {
		return true
	}
	parsed := lo.Must(metav1.LabelSelectorAsSelector(selector)) // selectors are validated on the way in
	return parsed.Matches(labels.Set(set))
}

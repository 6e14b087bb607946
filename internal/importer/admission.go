package importer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/kinds"
)

// admitted reports whether the template is copied from a pod. Any other has yet
// to go through admission, so the scenario gets the objects that admission reads.
func (w *workload) admitted() bool { return len(w.pods) > 0 }

func readOfTemplates(annotation string) bool {
	return dump.Steers(annotation) || kinds.ReadByAdmission(annotation)
}

// admitsIn reports whether a template in the namespace has yet to go through admission.
func (m *importer) admitsIn(namespace string) bool {
	return slices.ContainsFunc(m.workloads, func(w *workload) bool { return w.namespace == namespace && !w.admitted() })
}

func (m *importer) writeLimitRanges() {
	for _, o := range m.OfKind("LimitRange") {
		if m.admitsIn(o.Namespace) {
			m.write("v1", o.Kind, o.Namespace, o.Name, specOf[corev1.LimitRangeSpec](m, o))
		}
	}
}

func (m *importer) writeRuntimeClasses() {
	for _, o := range m.OfKind("RuntimeClass") {
		names := func(w *workload) bool {
			name := w.Template.Spec.RuntimeClassName
			return name != nil && *name == o.Name
		}
		if slices.ContainsFunc(m.workloads, names) {
			m.manifests = append(m.manifests, object{
				APIVersion: o.APIVersion, Kind: o.Kind, Metadata: metadata{Name: o.Name},
				Handler: o.Handler, Overhead: o.Overhead, Scheduling: o.Scheduling,
			})
		}
	}
}

// writeNamespaces keeps the labels that pods' affinities select namespaces by, and what admission reads.
func (m *importer) writeNamespaces() {
	selected := m.namespaceKeys()
	for _, o := range m.OfKind("Namespace") {
		admits := m.admitsIn(o.Name)
		admissionReads := func(key string) bool { return admits && kinds.ReadByAdmission(key) }
		kept := metadata{
			Name:        o.Name,
			Labels:      keep(o.Labels, func(key string) bool { return selected[key] || admissionReads(key) }),
			Annotations: keep(o.Annotations, admissionReads),
		}
		if len(kept.Labels)+len(kept.Annotations) > 0 {
			m.manifests = append(m.manifests, object{APIVersion: "v1", Kind: o.Kind, Metadata: kept})
		}
	}
}

// namespaceKeys are the label keys that pods' affinities select namespaces by.
func (m *importer) namespaceKeys() map[string]bool {
	keys := map[string]bool{}
	for _, w := range m.workloads {
		for _, term := range podTerms(&w.Template.Spec) {
			for _, key := range keysOf(term.NamespaceSelector) {
				if key == corev1.LabelMetadataName {
					continue
				}
				keys[key] = true
				if m.Find("Namespace", "", w.namespace) == nil {
					m.note("These select namespaces by their labels, and no Namespaces were found", w.ref())
				}
			}
		}
	}
	return keys
}

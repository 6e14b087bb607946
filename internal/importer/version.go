package importer

import (
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/models/karpenter/release"
)

// writeKarpenterVersion takes the version from the controller's Deployment, where the cluster shows one.
func (m *importer) writeKarpenterVersion() {
	if len(m.pools) == 0 {
		return
	}
	for _, o := range m.OfKind("Deployment") {
		template := specOf[struct{ Template corev1.PodTemplateSpec }](m, o).Template
		installed := release.Installed(o.Labels, &template.Spec)
		if installed == "" {
			continue
		}
		version, err := release.Parse(installed)
		if outside, ok := errors.AsType[*release.RangeError](err); ok {
			m.alert(outside.Warning())
			version = outside.Nearest
		}
		m.scenario.Karpenter.Version = document.Of(version.String())
		return
	}
}

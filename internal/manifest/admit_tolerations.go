package manifest

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

// tolerateExtendedResources lets a pod that requests a resource such as nvidia.com/gpu onto nodes with the
// NoSchedule taint of that name. It is the ExtendedResourceToleration plugin, which EKS has on.
func tolerateExtendedResources(_ Set, _ tree.Value, w *cluster.Manifest, _ *Notes) {
	pod := &w.Template.Spec
	requested := corev1.ResourceList{}
	for _, c := range containersOf(pod) {
		maps.Copy(requested, c.Resources.Limits)
		maps.Copy(requested, c.Resources.Requests)
	}
	for _, name := range slices.Sorted(maps.Keys(requested)) {
		added := corev1.Toleration{Key: string(name), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
		extended := strings.Contains(added.Key, "/") && !strings.Contains(added.Key, corev1.ResourceDefaultNamespacePrefix)
		if extended && !slices.Contains(pod.Tolerations, added) {
			pod.Tolerations = append(pod.Tolerations, added)
		}
	}
}

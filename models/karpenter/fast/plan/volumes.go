package plan

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
)

// allowedByVolumes returns the alternative zones of a workload's volumes, each as a relaxedPod with only
// requirements.
func (cat *catalog) allowedByVolumes(w *cluster.Workload) (alternatives []*relaxedPod) {
	for _, term := range w.Volumes.Allowed {
		requirements := scheduling.NewNodeSelectorRequirements(term.Requirements()...)
		alternatives = append(alternatives, cat.requiring(requirements))
	}
	return alternatives
}

// nearVolumes lists, in the order that Karpenter tries them, the ways to narrow requirements to the zones of a
// pod's volumes. Only the node is narrowed: the pod's topology spread still counts every zone.
func (cat *catalog) nearVolumes(t *labelRequirements, pod *cluster.Pod, k *podClass) (ways []*labelRequirements) {
	add := func(narrowed *labelRequirements) {
		if narrowed != nil {
			ways = append(ways, narrowed)
		}
	}
	switch {
	case pod.Zone() != "":
		zones := cat.topologyKey(corev1.LabelTopologyZone)
		add(cat.narrowToDomains(t, zones, []int{zones.domain(pod.Zone())}))
	case len(k.volumeZones) == 0:
		add(t)
	default:
		for _, alternative := range k.volumeZones {
			add(cat.narrow(t, alternative))
		}
	}
	return ways
}

package importer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// zonalClaims names a pod's claims but for those whose volume, if the dump has it, is free of any zone.
func (m *importer) zonalClaims(p *corev1.Pod) (claims []string) {
	for _, v := range p.Spec.Volumes {
		if v.PersistentVolumeClaim == nil {
			continue
		}
		if claim := m.Find("PersistentVolumeClaim", p.Namespace, v.PersistentVolumeClaim.ClaimName); claim != nil {
			volume := m.Find("PersistentVolume", "", specOf[corev1.PersistentVolumeClaimSpec](m, claim).VolumeName)
			if volume != nil && specOf[corev1.PersistentVolumeSpec](m, volume).NodeAffinity == nil {
				continue
			}
		}
		claims = append(claims, v.PersistentVolumeClaim.ClaimName)
	}
	return claims
}

// hasOwnVolumes reports whether every pod has a zonal claim that none of its siblings has.
func (m *importer) hasOwnVolumes(w *workload) bool {
	users := map[string]int{}
	for _, p := range w.pods {
		for _, claim := range m.zonalClaims(p) {
			users[claim]++
		}
	}
	return len(users) > 0 && !slices.ContainsFunc(w.pods, func(p *corev1.Pod) bool {
		return !slices.ContainsFunc(m.zonalClaims(p), func(claim string) bool { return users[claim] == 1 })
	})
}

// readVolumes turns volumes into what the model has: a StatefulSet's own, or a rule for the zone.
func (m *importer) readVolumes(w *workload, pod *corev1.PodSpec) {
	if slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil }) {
		m.note("Ephemeral volumes take no time to attach or detach", w.ref())
	}
	pod.Volumes = nil
	zones, mounts := map[string]bool{}, false
	for _, p := range w.pods {
		if len(m.zonalClaims(p)) > 0 {
			if mounts = true; m.zoneOfNode[p.Spec.NodeName] != "" {
				zones[m.zoneOfNode[p.Spec.NodeName]] = true
			}
		}
	}
	switch {
	case len(w.pods) == 0:
	case w.as == cluster.StatefulSet && m.hasOwnVolumes(w):
		w.VolumeClaimTemplates = make([]volumeClaim, 1)
		w.VolumeClaimTemplates[0].Metadata.Name = "data"
	case !mounts:
		w.VolumeClaimTemplates = nil
	case len(zones) == 1 && w.as != cluster.DaemonSet:
		if pod.NodeSelector == nil {
			pod.NodeSelector = map[string]string{}
		}
		pod.NodeSelector[corev1.LabelTopologyZone] = sortedKeys(zones)[0]
		m.note("These are held to the zone of their volume, which takes no time to detach; if it is not zonal, add pv,pvc to the dump", w.ref())
	default:
		m.note("The volumes of these are taken to be reachable from every zone", w.ref())
	}
}

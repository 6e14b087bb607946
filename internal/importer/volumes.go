package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/models/cluster"
)

// regionalDrivers make file systems that every zone can mount.
var regionalDrivers = []string{"efs.csi.aws.com", "fsx.csi.aws.com", "fsx.openzfs.csi.aws.com", "s3.csi.aws.com", "nfs.csi.k8s.io"}

// zonalClaims names a pod's claims but for those that are known to be free of any zone.
func (m *importer) zonalClaims(p *corev1.Pod) (claims []string) {
	for _, v := range p.Spec.Volumes {
		if v.PersistentVolumeClaim == nil {
			continue
		}
		if zonal, _ := m.zoneOfClaim(p.Namespace, v.PersistentVolumeClaim.ClaimName); zonal {
			claims = append(claims, v.PersistentVolumeClaim.ClaimName)
		}
	}
	return claims
}

// zoneOfClaim goes by the claim's volume, or else by its class and access modes. With none of those
// at hand it takes the volume for EBS. The zone is "" unless the volume names it.
func (m *importer) zoneOfClaim(namespace, name string) (zonal bool, zone string) {
	claim := m.Find("PersistentVolumeClaim", namespace, name)
	if claim == nil {
		return true, ""
	}
	spec := specOf[corev1.PersistentVolumeClaimSpec](m, claim)
	if volume := m.Find("PersistentVolume", "", spec.VolumeName); volume != nil {
		return zoneOfVolume(specOf[corev1.PersistentVolumeSpec](m, volume))
	}
	if class := m.Find("StorageClass", "", ptr.Deref(spec.StorageClassName, "")); class != nil {
		return !slices.Contains(regionalDrivers, class.Provisioner), ""
	}
	return !slices.Contains(spec.AccessModes, corev1.ReadWriteMany), ""
}

// zoneOfVolume takes a volume that is tied to one node for one that is tied to that node's zone.
func zoneOfVolume(volume corev1.PersistentVolumeSpec) (zonal bool, zone string) {
	if volume.NodeAffinity == nil || volume.NodeAffinity.Required == nil {
		return false, ""
	}
	for _, term := range volume.NodeAffinity.Required.NodeSelectorTerms {
		for _, r := range term.MatchExpressions {
			// Kubernetes' zone labels, EBS's and Auto Mode's all end alike.
			if strings.HasSuffix(r.Key, "/zone") && len(r.Values) == 1 {
				return true, r.Values[0]
			}
			zonal = zonal || !strings.HasSuffix(r.Key, "/region") && !strings.HasSuffix(r.Key, "/zone")
		}
	}
	return zonal, ""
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

// readVolumes turns volumes into what the model has: a StatefulSet's own, a single pod's, or a rule for the zone.
func (m *importer) readVolumes(w *workload, pod *corev1.PodSpec) {
	if slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil }) {
		m.remark("Ephemeral volumes take no time to attach or detach", w.ref())
	}
	pod.Volumes = nil
	zones, mounts := map[string]bool{}, false
	for _, p := range w.pods {
		for _, claim := range m.zonalClaims(p) {
			_, zone := m.zoneOfClaim(p.Namespace, claim)
			mounts, zones[cmp.Or(zone, m.zoneOfNode[p.Spec.NodeName])] = true, true
		}
	}
	delete(zones, "")
	if mounts && !slices.ContainsFunc(m.Others, func(o *dump.Object) bool { return o.Kind == "PersistentVolumeClaim" }) {
		m.note("No PersistentVolumeClaims were found, so the volumes of these are taken to be zonal, like EBS", w.ref())
	}
	switch {
	case len(w.pods) == 0:
	case w.as == cluster.StatefulSet && m.hasOwnVolumes(w):
		w.VolumeClaimTemplates = m.claimTemplates(w)
	case !mounts:
		w.VolumeClaimTemplates = nil
	case len(zones) == 1 && len(w.pods) == 1 && w.as != cluster.DaemonSet:
		w.VolumeClaimTemplates = nil
		pod.Volumes = []corev1.Volume{m.writeVolume(w, sortedKeys(zones)[0])}
	case len(zones) == 1 && w.as != cluster.DaemonSet:
		if pod.NodeSelector == nil {
			pod.NodeSelector = map[string]string{}
		}
		pod.NodeSelector[corev1.LabelTopologyZone] = sortedKeys(zones)[0]
		m.remark("These are held to the zone of their volume, which takes no time to detach", w.ref())
	default:
		m.note("The volumes of these are taken to be reachable from every zone", w.ref())
	}
}

// claimTemplates has one for each zonal volume that all of a StatefulSet's pods have, since each takes an attachment.
func (m *importer) claimTemplates(w *workload) []volumeClaim {
	counts := lo.Map(w.pods, func(p *corev1.Pod, _ int) int { return len(m.zonalClaims(p)) })
	templates := make([]volumeClaim, slices.Min(counts))
	for i := range templates {
		templates[i].Metadata.Name, templates[i].Spec.StorageClassName = "data", zonalClass
		if i > 0 {
			templates[i].Metadata.Name += strconv.Itoa(i + 1)
		}
	}
	return templates
}

const (
	// zonalClass stands for the classes of all the zonal volumes that StatefulSets have.
	zonalClass = "driftsim-zonal"
	ebsDriver  = "ebs.csi.aws.com"
)

func (m *importer) writeStorageClass() {
	usesIt := func(claim volumeClaim) bool { return claim.Spec.StorageClassName == zonalClass }
	if slices.ContainsFunc(m.workloads, func(w *workload) bool { return slices.ContainsFunc(w.VolumeClaimTemplates, usesIt) }) {
		m.manifests = append(m.manifests, object{
			APIVersion: "storage.k8s.io/v1", Kind: "StorageClass", Metadata: metadata{Name: zonalClass},
			Provisioner: ebsDriver, VolumeBindingMode: "WaitForFirstConsumer",
		})
	}
}

// writeVolume writes one claim and volume in a zone, which stand for all those of a workload's only pod.
func (m *importer) writeVolume(w *workload, zone string) corev1.Volume {
	pod := w.pods[0]
	name := pod.Name + "." + pod.Namespace
	inZone := corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}
	m.write("v1", "PersistentVolume", "", name, corev1.PersistentVolumeSpec{
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: ebsDriver, VolumeHandle: name}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}}},
		}},
	})
	m.write("v1", "PersistentVolumeClaim", pod.Namespace, name, corev1.PersistentVolumeClaimSpec{VolumeName: name})
	claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}
	return corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}
}

package upstream

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/driftsim/driftsim/models/cluster"
)

// mirrorVolume stores a bound claim and its zonal volume, and returns the pod's
// reference to them. One stands for all of a pod's, since they share a zone. A pod
// that has never been bound shows none: a claim that waits for its first consumer
// would ask nothing of Karpenter.
func (h *Host) mirrorVolume(p *cluster.Pod) []corev1.Volume {
	namespace, claim := p.Workload.Namespace, "data-"+p.Name()
	name := namespace + "." + claim + "." + p.Zone()
	h.store.volumes.set(name, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "ebs.csi.aws.com"}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{p.Zone()}}},
			}}}},
		},
	})
	h.store.volumeClaims.set(keyOf(namespace, claim), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: claim, Annotations: map[string]string{volume.AnnBindCompleted: "yes"}},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name},
	})
	return []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}}}
}

// attachments has one entry while any volume is detaching from the node. Karpenter
// asks only once a node is drained, and disregards the volumes of pods that it leaves there.
func (h *Host) attachments(node string) []storagev1.VolumeAttachment {
	if h.nodes[node].DetachedAt <= h.loop.Now() {
		return nil
	}
	return []storagev1.VolumeAttachment{{
		ObjectMeta: metav1.ObjectMeta{Name: node},
		Spec:       storagev1.VolumeAttachmentSpec{NodeName: node, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("detaching")}},
	}}
}

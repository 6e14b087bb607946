package upstream

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/driftsim/driftsim/models/cluster"
)

// mirrorVolume stores a bound claim and its volume, and returns the pod's reference to them. One stands for
// all of a pod's. Until they have a zone, its node affinity stands for their classes' allowedTopologies,
// which Karpenter reads in the same way.
func (h *Host) mirrorVolume(p *cluster.Pod) []corev1.Volume {
	w := p.Workload
	namespace, claim := w.Namespace, "data-"+p.Name()
	if w.Volumes.Shared && !w.Stateful.Volumes {
		claim = "shared-" + strconv.Itoa(w.Revisions[0].ID)
	}
	name, allowed := "unbound-"+strconv.Itoa(w.ID), w.Volumes.Allowed
	if p.Zone() != "" {
		name, allowed = "in-"+p.Zone(), []cluster.ZoneTerm{{Names: []string{p.Zone()}}}
	}
	selector := &corev1.NodeSelector{}
	for _, term := range allowed {
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms,
			corev1.NodeSelectorTerm{MatchExpressions: term.Requirements()})
	}
	h.store.volumes.set(name, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "ebs.csi.aws.com"},
			},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: selector},
		},
	})
	h.store.volumeClaims.set(keyOf(namespace, claim), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: claim, Annotations: map[string]string{volume.AnnBindCompleted: "yes"},
		},
		Spec: corev1.PersistentVolumeClaimSpec{VolumeName: name},
	})
	source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
	return []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}}}
}

// attachments has one entry while any volume is detaching from the node. Karpenter
// asks only once a node is drained, and disregards the volumes of pods that it leaves there.
func (h *Host) attachments(node string) []storagev1.VolumeAttachment {
	if h.nodes[node].DetachedAt <= h.loop.Now() {
		return nil
	}
	return []storagev1.VolumeAttachment{{
		ObjectMeta: metav1.ObjectMeta{Name: node},
		Spec: storagev1.VolumeAttachmentSpec{
			NodeName: node, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("detaching")},
		},
	}}
}

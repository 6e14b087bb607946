package upstream

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/driftsim/driftsim/models/cluster"
)

const ebsDriver = "ebs.csi.aws.com"

// mirrorVolume stores a bound claim and its volume, and returns the pod's reference to them. One stands for
// all of a pod's. Until they have a zone, its node affinity stands for their classes' allowedTopologies,
// which Karpenter reads in the same way. It has no driver, so it counts towards no limit.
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
		Spec:       corev1.PersistentVolumeSpec{NodeAffinity: &corev1.VolumeNodeAffinity{Required: selector}},
	})
	return []corev1.Volume{h.mirrorVolumeClaim(namespace, claim, name)}
}

// mirrorAttachments stores a claim for each volume that counts towards a node's limit. None is tied to a zone.
func (h *Host) mirrorAttachments(p *cluster.Pod) (volumes []corev1.Volume) {
	const name = "attached"
	source := corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: ebsDriver}}
	h.store.volumes.set(name, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{PersistentVolumeSource: source},
	})
	for i := range p.Workload.Attachments {
		claim := "ebs" + strconv.Itoa(i) + "-" + p.Name()
		volumes = append(volumes, h.mirrorVolumeClaim(p.Workload.Namespace, claim, name))
	}
	return volumes
}

// mirrorCSINode stores a node's limit on volumes. Karpenter reads it whenever the Node changes.
func (h *Host) mirrorCSINode(n *cluster.Node) {
	limit := &storagev1.VolumeNodeResources{Count: new(int32(n.Allocatable[cluster.Attachments]))}
	h.store.csiNodes.set(n.Name, &storagev1.CSINode{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name},
		Spec:       storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{Name: ebsDriver, Allocatable: limit}}},
	})
}

// mirrorVolumeClaim stores a claim that is bound to the named volume, and returns a pod's reference to it.
func (h *Host) mirrorVolumeClaim(namespace, claim, name string) corev1.Volume {
	h.store.volumeClaims.set(keyOf(namespace, claim), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: claim, Annotations: map[string]string{volume.AnnBindCompleted: "yes"},
		},
		Spec: corev1.PersistentVolumeClaimSpec{VolumeName: name},
	})
	source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
	return corev1.Volume{Name: claim, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}}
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

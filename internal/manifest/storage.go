package manifest

import (
	"cmp"
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// Storage has one field set in an object of a storage kind. They hold only what decides where a pod can run.
type Storage struct {
	class  *storageClass
	volume *persistentVolume
	claim  *volumeClaim
}

type storageClass struct {
	volumeSource
	isDefault bool
	created   string // in RFC 3339, which sorts as text
	immediate bool   // its volumeBindingMode
}

type persistentVolume struct {
	volumeSource
	class    string
	claimRef string // namespace/name, or ""
}

// volumeSource is what a class says of the volumes that it will make, or a volume of itself.
type volumeSource struct {
	driver  string
	allowed []cluster.ZoneTerm
	// otherKeys are those in its topology that are not modelled, such as the hostname.
	otherKeys []string
}

type volumeClaim struct {
	class     *string // nil asks for the default class, and "" for none
	volume    string
	manyNodes bool // by its access modes
}

// The drivers that stand for the volume sources which are built into Kubernetes.
const (
	inTreeEBS     = "kubernetes.io/aws-ebs"
	inTreeNFS     = "kubernetes.io/nfs"
	inTreeLocal   = "kubernetes.io/local-volume"
	noProvisioner = "kubernetes.io/no-provisioner"
)

func (o *Object) readStorageClass(v tree.Value) {
	annotations := v.Get("metadata", "annotations")
	class := &storageClass{
		isDefault: annotations.Get("storageclass.kubernetes.io/is-default-class").Text == "true" ||
			annotations.Get("storageclass.beta.kubernetes.io/is-default-class").Text == "true",
		created:   v.Get("metadata", "creationTimestamp").Text,
		immediate: true,
	}
	if mode := v.Get("volumeBindingMode"); tree.Unfilled(mode.Text) == "" {
		class.immediate = mode.OneOf("Immediate", "WaitForFirstConsumer") != "WaitForFirstConsumer"
	}
	class.driver = v.Need("provisioner", "ebs.csi.aws.com").Word()
	class.readTopology(v.Get("allowedTopologies"), "matchLabelExpressions")
	o.Storage.class = class
}

func (o *Object) readPersistentVolume(v tree.Value) {
	spec := v.Get("spec")
	spec.Mapping()
	volume := &persistentVolume{class: spec.Get("storageClassName").Text}
	switch {
	case spec.Get("awsElasticBlockStore").Given():
		volume.driver = inTreeEBS
	case spec.Get("nfs").Given():
		volume.driver = inTreeNFS
	case spec.Get("local").Given() || spec.Get("hostPath").Given():
		volume.driver = inTreeLocal
	default:
		volume.driver = spec.Get("csi", "driver").Word()
	}
	if ref := spec.Get("claimRef"); ref.Given() {
		volume.claimRef = ref.Get("namespace").Text + "/" + ref.Get("name").Text
	}
	volume.readTopology(spec.Get("nodeAffinity", "required", "nodeSelectorTerms"), "matchExpressions")
	o.Storage.volume = volume
}

func (o *Object) readVolumeClaim(v tree.Value) {
	v.Get("spec").Mapping()
	o.Storage.claim = new(readClaim(v))
}

// readClaim reads a PersistentVolumeClaim, or a template of one.
func readClaim(v tree.Value) volumeClaim {
	spec := v.Get("spec")
	claim := volumeClaim{volume: spec.Get("volumeName").Text}
	for _, class := range []tree.Value{spec.Get("storageClassName"), v.Get("metadata", "annotations", corev1.BetaStorageClassAnnotation)} {
		if class.Given() {
			claim.class = &class.Text
		}
	}
	for _, mode := range spec.Get("accessModes").List() {
		claim.manyNodes = claim.manyNodes || mode.Text == string(corev1.ReadWriteMany) || mode.Text == string(corev1.ReadOnlyMany)
	}
	return claim
}

// claimOfTemplate is readClaim for one of a StatefulSet's volumeClaimTemplates.
func claimOfTemplate(template *corev1.PersistentVolumeClaim) volumeClaim {
	modes := template.Spec.AccessModes
	claim := volumeClaim{
		class: template.Spec.StorageClassName, volume: template.Spec.VolumeName,
		manyNodes: slices.Contains(modes, corev1.ReadWriteMany) || slices.Contains(modes, corev1.ReadOnlyMany),
	}
	if class, given := template.Annotations[corev1.BetaStorageClassAnnotation]; given {
		claim.class = &class
	}
	return claim
}

// Labels that EKS Auto Mode's classes and volumes use. The compute type keeps a volume to Auto Mode's own nodes.
const (
	autoModeZone        = "topology.ebs.csi.eks.amazonaws.com/zone"
	autoModeComputeType = "eks.amazonaws.com/compute-type"
)

// readTopology reads a class's allowedTopologies or a volume's node affinity. Both are alternatives, each a list of rules.
func (s *volumeSource) readTopology(terms tree.Value, rulesKey string) {
	anyZone := false
	for _, term := range terms.List() {
		var zones cluster.ZoneTerm
		for _, rule := range term.Get(rulesKey).List() {
			zones = intersect(zones, s.readRule(rule))
		}
		anyZone = anyZone || zones.Names == nil && zones.IDs == nil
		s.allowed = append(s.allowed, zones)
	}
	if anyZone {
		s.allowed = nil
	}
}

func (s *volumeSource) readRule(rule tree.Value) (zones cluster.ZoneTerm) {
	written := rule.Need("key", corev1.LabelTopologyZone).Word()
	var values []string
	for _, value := range rule.Get("values").List() {
		values = append(values, value.Word())
	}
	plain := len(values) > 0 && cmp.Or(rule.Get("operator").Text, "In") == "In" &&
		!slices.ContainsFunc(values, func(value string) bool { return tree.Unfilled(value) != "" })
	switch key := ec2.NormalLabel(written); {
	case key == corev1.LabelTopologyRegion || key == autoModeComputeType:
	case plain && (key == corev1.LabelTopologyZone || key == autoModeZone):
		zones.Names = values
	case plain && key == awsv1.LabelTopologyZoneID:
		zones.IDs = values
	default:
		s.otherKeys = append(s.otherKeys, written)
	}
	return zones
}

// intersect returns the term that allows what both do.
func intersect(a, b cluster.ZoneTerm) cluster.ZoneTerm {
	both := func(these, those []string) []string {
		if these == nil {
			return those
		}
		return slices.DeleteFunc(slices.Clone(these), func(word string) bool { return those != nil && !slices.Contains(those, word) })
	}
	return cluster.ZoneTerm{Names: both(a.Names, b.Names), IDs: both(a.IDs, b.IDs)}
}

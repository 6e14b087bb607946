package manifest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	awsapis "github.com/aws/karpenter-provider-aws/pkg/apis"
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/ec2"
)

// EKS Auto Mode runs AWS's own build of Karpenter, which is not published. Its pools and
// classes become those of the open one, with the defaults that the EKS user guide states.

// AutoModePrefix starts the name of the EC2NodeClass that stands for a NodeClass. A
// cluster that is moving to Auto Mode has one of each called default.
const AutoModePrefix = "auto-mode-"

const (
	autoModeGroup    = "eks.amazonaws.com"
	autoModeExpiry   = "336h"
	autoModeGrace    = 24 * time.Hour
	autoModeLifetime = 21 * 24 * time.Hour
	autoModeNote     = "EKS Auto Mode is approximated by open-source Karpenter on Bottlerocket, " +
		"with Auto Mode's documented defaults and instance limits. " +
		"Its launch times, reserved resources, feature gates (such as NodeRepair) and pace of AMI releases may differ; " +
		"set those that you know in the Scenario: %s."
)

var autoModeFamilies = strings.Fields(`
	c4 c5 c5a c5ad c5d c5n c6a c6g c6gd c6gn c6i c6id c6in c7a c7g c7gd c7gn c7i c7i-flex c8a c8g c8gb c8gd c8gn c8i c8i-flex c8id
	m4 m5 m5a m5ad m5d m5dn m5n m5zn m6a m6g m6gd m6i m6id m6idn m6in m7a m7g m7gd m7i m7i-flex m8a m8azn m8g m8gb m8gd m8gn m8i m8i-flex m8id
	r4 r5 r5a r5ad r5b r5d r5dn r5n r6a r6g r6gd r6i r6id r6idn r6in r7a r7g r7gd r7i r7iz r8a r8g r8gb r8gd r8gn r8i r8i-flex r8id
	t2 t3 t3a t4g x2gd x2idn x2iedn x2iezn x8aedz x8g x8i z1d d3 d3en i3 i3en i4g i4i i7i i7ie i8g i8ge im4gn is4gen hpc8a
	g4ad g4dn g5 g5g g6 g6e g7e gr6 inf1 inf2 p3dn p4d p4de p5 p5e p5en p6-b200 p6-b300 trn1 trn1n trn2`)

// autoModeLimits only exclude, so that a Scenario's own instance types, which lack these labels, pass.
var autoModeLimits = sync.OnceValue(func() []karpv1.NodeSelectorRequirementWithMinValues {
	others := sets.New[string]()
	for _, t := range ec2.Catalogue() {
		others.Insert(t.Labels[awsv1.LabelInstanceFamily])
	}
	return []karpv1.NodeSelectorRequirementWithMinValues{
		{Key: awsv1.LabelInstanceFamily, Operator: corev1.NodeSelectorOpNotIn, Values: sets.List(others.Delete(autoModeFamilies...))},
		{Key: awsv1.LabelInstanceSize, Operator: corev1.NodeSelectorOpNotIn, Values: []string{"nano", "micro", "small"}},
		{Key: awsv1.LabelInstanceCPU, Operator: corev1.NodeSelectorOpNotIn, Values: []string{"1"}},
	}
})

// openLabel returns open-source Karpenter's name for one of Auto Mode's instance labels, and any other label as it is.
func openLabel(key string) string {
	if name, found := strings.CutPrefix(key, autoModeGroup+"/instance-"); found {
		return awsapis.Group + "/instance-" + name
	}
	return key
}

func isAutoModePool(v tree.Value) bool {
	ref := v.Get("spec", "template", "spec", "nodeClassRef")
	return ref.Get("group").Text == autoModeGroup && ref.Get("kind").Text == "NodeClass"
}

// adoptAutoModePool changes the decoded pool and not its source, so that edits address what was written.
func (o *Object) adoptAutoModePool() {
	o.AutoMode = true
	o.warn(autoModeNote)
	template := &o.NodePool.Spec.Template
	spec := &template.Spec
	labels := map[string]string{autoModeGroup + "/compute-type": "auto", autoModeGroup + "/nodeclass": spec.NodeClassRef.Name}
	maps.Copy(labels, template.Labels)
	template.Labels = labels
	spec.NodeClassRef = &karpv1.NodeClassReference{Group: awsapis.Group, Kind: "EC2NodeClass", Name: AutoModePrefix + spec.NodeClassRef.Name}
	for i := range spec.Requirements {
		spec.Requirements[i].Key = openLabel(spec.Requirements[i].Key)
	}
	spec.Requirements = append(spec.Requirements, autoModeLimits()...)
	if spec.TerminationGracePeriod == nil {
		spec.TerminationGracePeriod = &metav1.Duration{Duration: autoModeGrace}
	}
	if expiry := spec.ExpireAfter.Duration; expiry == nil || *expiry > autoModeLifetime {
		spec.ExpireAfter = karpv1.MustParseNillableDuration(autoModeLifetime.String())
		o.warn("A node of EKS Auto Mode lives at most 21 days, so expireAfter counts as 504h: %s.")
	}
}

func isAutoModeClass(v tree.Value) bool {
	return v.Get("kind").Text == "NodeClass" && kinds.GroupOf(v.Get("apiVersion").Text) == autoModeGroup
}

const autoModeClass = `{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {annotations: {%s: "true"}}, spec: {
	role: node, amiFamily: Bottlerocket, amiSelectorTerms: [{name: eks-auto-mode}],
	subnetSelectorTerms: [{tags: {karpenter.sh/discovery: cluster}}], securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: cluster}}]}}`

// convertedAutoModeClass keeps the disk's size and the selectors. Any other field stands
// in the user data, so that a change to it drifts nodes; proxies and certificates are only hashed.
func convertedAutoModeClass(v tree.Value) *tree.Node {
	spec := v.Get("spec")
	spec.Mapping()
	n := tree.Literal(v.Node, fmt.Sprintf(autoModeClass, ec2.AutoModeAnnotation))
	name := v.Get("metadata", "name")
	n = n.With(tree.Word(name.Node, AutoModePrefix+name.Text), "metadata", "name")
	size := tree.Word(v.Node, "80Gi")
	if given := spec.Get("ephemeralStorage", "size"); given.Given() {
		given.Quantity()
		size = given.Node
	}
	disks := tree.Literal(size, "[{deviceName: /dev/xvdb}]")
	disks, _ = disks.Set(tree.Path{{Index: 0}, {Key: "ebs"}, {Key: "volumeSize"}}, size)
	n = n.With(disks, "spec", "blockDeviceMappings")
	rest := spec.Node
	for _, key := range []string{"subnetSelectorTerms", "securityGroupSelectorTerms", "capacityReservationSelectorTerms"} {
		if terms := spec.Get(key); terms.Given() {
			n, rest = n.With(terms.Node, "spec", key), rest.Without(key)
		}
	}
	return n.With(tree.Word(v.Node, fmt.Sprintf("# %x", sha256.Sum256(rest.JSON()))), "spec", "userData")
}

// openPodLabels renames Auto Mode's instance labels wherever a pod selects nodes by them.
func (o *Object) openPodLabels(pod *corev1.PodSpec) {
	rename := func(key *string) {
		o.SelectsAutoMode = o.SelectsAutoMode || openLabel(*key) != *key
		o.SelectsKarpenter = o.SelectsKarpenter || strings.HasPrefix(*key, awsapis.Group+"/instance-")
		*key = openLabel(*key)
	}
	for _, key := range slices.Sorted(maps.Keys(pod.NodeSelector)) {
		value := pod.NodeSelector[key]
		delete(pod.NodeSelector, key)
		rename(&key)
		pod.NodeSelector[key] = value
	}
	for i := range pod.TopologySpreadConstraints {
		rename(&pod.TopologySpreadConstraints[i].TopologyKey)
	}
	if pod.Affinity == nil {
		return
	}
	var nodeTerms []corev1.NodeSelectorTerm
	if a := pod.Affinity.NodeAffinity; a != nil {
		if s := a.RequiredDuringSchedulingIgnoredDuringExecution; s != nil {
			nodeTerms = slices.Clone(s.NodeSelectorTerms)
		}
		for _, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			nodeTerms = append(nodeTerms, term.Preference)
		}
	}
	for _, term := range nodeTerms {
		for i := range term.MatchExpressions {
			rename(&term.MatchExpressions[i].Key)
		}
	}
	for _, a := range []*corev1.PodAffinity{pod.Affinity.PodAffinity, (*corev1.PodAffinity)(pod.Affinity.PodAntiAffinity)} {
		if a == nil {
			continue
		}
		for i := range a.RequiredDuringSchedulingIgnoredDuringExecution {
			rename(&a.RequiredDuringSchedulingIgnoredDuringExecution[i].TopologyKey)
		}
		for i := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			rename(&a.PreferredDuringSchedulingIgnoredDuringExecution[i].PodAffinityTerm.TopologyKey)
		}
	}
}

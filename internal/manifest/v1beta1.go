package manifest

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	awsapis "github.com/aws/karpenter-provider-aws/pkg/apis"

	"github.com/driftsim/driftsim/internal/tree"
)

// These follow the conversion webhooks of Karpenter v1.0, the last to serve v1beta1.

const (
	convertedNote = "Converted from v1beta1 as Karpenter v1.0 does; later versions refuse it. " +
		"It is simulated as on v1, where expiry ignores budgets: %s."
	// kubeletAnnotation is where the webhook keeps a pool's kubelet settings.
	kubeletAnnotation = "compatibility.karpenter.sh/v1beta1-kubelet-conversion"
)

func isV1beta1(v tree.Value) bool { return strings.HasSuffix(v.Get("apiVersion").Text, "/v1beta1") }

func (o *Object) convertedPool(v tree.Value) *tree.Node {
	if kept := v.Get("metadata", "annotations", kubeletAnnotation); kept.Given() {
		o.Kubelet = tree.ParseValue(kept.Place, kept.Text, v.Faults())
	}
	n := v.Without("metadata", "annotations", kubeletAnnotation)
	if !isV1beta1(v) {
		return n
	}
	o.warn(convertedNote)
	n = n.With(tree.Word(v.Get("apiVersion").Node, "karpenter.sh/v1"), "apiVersion")
	template, disruption := v.Get("spec", "template", "spec"), v.Get("spec", "disruption")
	if kubelet := template.Get("kubelet"); kubelet.Given() {
		o.Kubelet = kubelet.Node
	}
	if resources := template.Get("resources"); len(resources.Keys) > 0 {
		resources.Fail("must be empty in a NodePool; remove it")
	}
	n = n.Without("spec", "template", "spec", "kubelet").
		Without("spec", "template", "spec", "resources").
		Without("spec", "disruption", "expireAfter")
	if expiry := disruption.Get("expireAfter"); expiry.Given() {
		n = n.With(expiry.Node, "spec", "template", "spec", "expireAfter")
	}
	if ref := template.Get("nodeClassRef"); ref.Given() {
		group, _, _ := strings.Cut(ref.Get("apiVersion").Text, "/")
		n = n.With(ref.Without("apiVersion").
			With(tree.Word(ref.Node, cmp.Or(group, awsapis.Group)), "group").
			With(tree.Word(ref.Node, cmp.Or(ref.Get("kind").Text, "EC2NodeClass")), "kind"), "spec", "template", "spec", "nodeClassRef")
	}
	policy, after := disruption.Get("consolidationPolicy"), disruption.Get("consolidateAfter")
	if policy.OneOf("WhenEmpty", "WhenUnderutilized") == "WhenEmpty" {
		return n
	}
	if after.Text == "Never" {
		o.warn("The conversion from v1beta1 turns consolidateAfter: Never into 0s under WhenUnderutilized, " +
			"so consolidation is on; to keep it off, migrate to v1: %s.")
	} else if after.Given() {
		after.Fail("does not go with WhenUnderutilized in v1beta1; remove it, or migrate the NodePool to karpenter.sh/v1")
	}
	return n.With(tree.Word(policy.Node, "WhenEmptyOrUnderutilized"), "spec", "disruption", "consolidationPolicy").
		With(tree.Word(after.Node, "0s"), "spec", "disruption", "consolidateAfter")
}

func (o *Object) convertedClass(v tree.Value) *tree.Node {
	if !isV1beta1(v) {
		return v.Node
	}
	o.warn(convertedNote)
	n := v.With(tree.Word(v.Get("apiVersion").Node, awsapis.Group+"/v1"), "apiVersion")
	family, terms := v.Get("spec").Need("amiFamily", "AL2023"), v.Get("spec", "amiSelectorTerms")
	switch name := family.OneOf("AL2", "AL2023", "Bottlerocket", "Ubuntu", "Custom", "Windows2019", "Windows2022"); {
	case name == "Ubuntu" && len(terms.Items) == 0:
		family.Fail("Karpenter v1 launches nothing from an Ubuntu class without amiSelectorTerms; add them")
	case name == "Ubuntu":
		n = n.With(tree.Word(family.Node, "AL2"), "spec", "amiFamily")
		if !v.Get("spec", "blockDeviceMappings").Given() {
			disk := "[{deviceName: /dev/sda1, rootVolume: true, ebs: {volumeSize: 20Gi, volumeType: gp3, encrypted: true}}]"
			n = n.With(tree.Literal(family.Node, disk), "spec", "blockDeviceMappings")
		}
	case name != "" && name != "Custom" && len(terms.Items) == 0:
		n = n.Without("spec", "amiFamily").
			With(tree.Literal(family.Node, "[{alias: "+strings.ToLower(name)+"@latest}]"), "spec", "amiSelectorTerms")
	}
	return n
}

// MoveKubelets gives each v1beta1 pool's kubelet settings to its class, where v1 keeps
// them. A pool that shares its class with one of other settings gets a copy of the class.
func MoveKubelets(objects []*Object, faults *tree.Faults) []*Object {
	objects = slices.Clone(objects)
	className := func(o *Object) string { return o.NodePool.Spec.Template.Spec.NodeClassRef.Name }
	pools := slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return o.NodePool == nil })
	for _, pool := range pools {
		if pool.Kubelet == nil {
			continue
		}
		at := slices.IndexFunc(objects, func(o *Object) bool { return o.NodeClass != nil && o.Name == className(pool) })
		if at < 0 {
			standIn := standInClassFor(pool, faults)
			if standIn == nil {
				continue
			}
			at, objects = len(objects), append(objects, standIn)
		}
		class := objects[at]
		source := class.Source.With(pool.Kubelet, "spec", "kubelet")
		if !slices.ContainsFunc(pools, func(other *Object) bool {
			return className(other) == class.Name && (other.Kubelet == nil || !bytes.Equal(other.Kubelet.JSON(), pool.Kubelet.JSON()))
		}) {
			objects[at] = class.rewritten(source, faults)
			continue
		}
		name := tree.Word(pool.Kubelet, class.Name+"-"+pool.Name)
		objects = append(objects, class.rewritten(source.With(name, "metadata", "name"), faults))
		moved := pool.rewritten(pool.Source.With(name, "spec", "template", "spec", "nodeClassRef", "name"), faults)
		moved.Warnings = append(moved.Warnings, Note{
			"v1 keeps kubelet settings in the class, so these pools have a copy of theirs, which events must name: " +
				"%s.", pool.Ref() + " (" + name.Text + ")"})
		objects[slices.Index(objects, pool)] = moved
	}
	return objects
}

// rewritten reads source in place of the object, with the same notes. After a fault it returns the object.
func (o *Object) rewritten(source *tree.Node, faults *tree.Faults) *Object {
	changed := Decode(tree.Read(source, "", faults))
	if changed == nil {
		return o
	}
	changed.StandIn, changed.Warnings = o.StandIn, slices.Clone(o.Warnings)
	return changed
}

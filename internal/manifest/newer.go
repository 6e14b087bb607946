package manifest

import (
	"reflect"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/karpenter"
)

// Manifests are read before Karpenter's version is known. This file lets through what Karpenter 1.15 takes and the
// linked CRDs do not. Package resolve refuses it for older versions.

// widenNodePool makes consolidateAfter optional, and adds the reason Unhealthy.
func widenNodePool(pool *apiextensions.JSONSchemaProps) {
	spec := pool.Properties["spec"].Properties
	disruption := spec["disruption"]
	disruption.Required = lo.Without(disruption.Required, "consolidateAfter")
	reason := disruption.Properties["budgets"].Items.Schema.Properties["reasons"].Items.Schema
	reason.Enum = append(reason.Enum, karpenter.UnhealthyReason)
	spec["disruption"] = disruption
}

// decodeNodeClass is decode, but sets aside the kubelet's fields that the linked CRD lacks. A key that is close to
// one that it has is taken for a slip, and refused.
func (o *Object) decodeNodeClass(v tree.Value, class *awsv1.EC2NodeClass) bool {
	var known []string
	for field := range reflect.TypeFor[awsv1.KubeletConfiguration]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known = append(known, key)
	}
	kubelet := v.Get("spec", "kubelet")
	for _, key := range kubelet.Keys {
		if !slices.Contains(known, key) && tree.Nearest(key, known) == "" {
			o.OtherKubeletFields = append(o.OtherKubeletFields, key)
			v.Node = v.Without("spec", "kubelet", key)
		}
	}
	if !o.decode(v, class) {
		return false
	}
	for _, key := range o.OtherKubeletFields {
		o.Source = o.Source.With(kubelet.Get(key).Node, "spec", "kubelet", key)
		o.Warnings = append(o.Warnings, Note{"These settings of the kubelet are not modelled: %s.", o.Ref() + " " + key})
	}
	return true
}

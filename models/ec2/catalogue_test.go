package ec2_test

import (
	"maps"
	"slices"
	"testing"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/models/ec2"
)

func TestEveryTypeHasAPriceAndOnlyKnownLabels(t *testing.T) {
	assert.Equal(t, 1340, len(ec2.Catalogue()))
	keys := map[string]bool{}
	for _, instanceType := range ec2.Catalogue() {
		assert.Positive(t, instanceType.Price, "%s would win every launch", instanceType.Name)
		for key := range instanceType.Labels {
			keys[key] = true
		}
	}
	// A requirement on any other label would go unchecked.
	assert.Subset(t, ec2.ModelLabels, slices.Collect(maps.Keys(keys)))
	for name, price := range map[string]float64{"m5.large": 0.096, "c6g.2xlarge": 0.272, "r6i.8xlarge": 2.016} {
		assert.Equal(t, price, named(name).Price, name)
	}
}

func TestNodeLabels(t *testing.T) {
	cfg := offering("c6g.2xlarge")
	o := ec2.Offering{Model: cfg.Models(class(al2023))[0], Zone: "us-east-1b", CapacityType: "spot"}
	assert.Equal(t, map[string]string{
		"node.kubernetes.io/instance-type":             "c6g.2xlarge",
		"kubernetes.io/arch":                           "arm64",
		"kubernetes.io/os":                             "linux",
		"topology.kubernetes.io/region":                "us-east-1",
		"topology.kubernetes.io/zone":                  "us-east-1b",
		"topology.k8s.aws/zone-id":                     "us-east-1b",
		"karpenter.sh/capacity-type":                   "spot",
		"karpenter.k8s.aws/instance-category":          "c",
		"karpenter.k8s.aws/instance-generation":        "6",
		"karpenter.k8s.aws/instance-family":            "c6g",
		"karpenter.k8s.aws/instance-size":              "2xlarge",
		"karpenter.k8s.aws/instance-cpu":               "8",
		"karpenter.k8s.aws/instance-cpu-manufacturer":  "aws",
		"karpenter.k8s.aws/instance-memory":            "16384",
		"karpenter.k8s.aws/instance-network-bandwidth": "2500",
		"karpenter.k8s.aws/instance-hypervisor":        "nitro",
		"karpenter.k8s.aws/instance-capability-flex":   "false",
		"karpenter.k8s.aws/instance-tenancy":           "default",
		"karpenter.k8s.aws/instance-ebs-bandwidth":     "4750",

		"karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz":   "2500",
		"karpenter.k8s.aws/instance-encryption-in-transit-supported": "false",
	}, o.NodeLabels())
}

func TestLabelsOfUnusualTypes(t *testing.T) {
	for name, want := range map[string]map[string]string{
		"m7i-flex.large": {
			awsv1.LabelInstanceCapabilityFlex: "true",
			awsv1.LabelInstanceFamily:         "m7i-flex", awsv1.LabelInstanceGeneration: "7",
		},
		"u-6tb1.56xlarge": {awsv1.LabelInstanceCategory: "u", awsv1.LabelInstanceGeneration: "1"},
		"inf1.xlarge":     {awsv1.LabelInstanceCategory: "inf", awsv1.LabelInstanceAcceleratorManufacturer: "aws"},
		"g4dn.xlarge": {
			awsv1.LabelInstanceGPUName: "t4", awsv1.LabelInstanceGPUCount: "1", awsv1.LabelInstanceLocalNVME: "125",
		},
		"m5.metal": {awsv1.LabelInstanceHypervisor: ""},
	} {
		assert.Subset(t, named(name).Labels, want, name)
	}
}

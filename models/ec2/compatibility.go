package ec2

import (
	"slices"
	"strings"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/aws/karpenter-provider-aws/pkg/providers/instancetype"
	"github.com/aws/karpenter-provider-aws/pkg/providers/instancetype/compatibility"
)

// The catalogue lacks these two facts, which are from EC2's user guide and its DescribeInstanceTypes.
var (
	// familiesWithoutENA have no Elastic Network Adapter, but for m4.16xlarge.
	familiesWithoutENA = strings.Fields("c1 c3 c4 d2 i2 m1 m2 m3 m4 r3 t1 t2")
	// nestingFamilies support nested virtualization, but not on bare metal.
	nestingFamilies = strings.Fields("c8i c8id c8i-flex m8i m8id m8i-flex r8i r8id r8i-flex")
)

// compatibleWith asks the provider whether a class can launch the type. No input shows a placement group's
// strategy, so that rules nothing out.
func (t *Type) compatibleWith(class *awsv1.EC2NodeClass) bool {
	return t.declared || compatibility.IsCompatibleWithNodeClass(t.describe(), class, nil)
}

// describe gives as much of EC2's record of the type as the provider's checks read.
func (t *Type) describe() ec2types.InstanceTypeInfo {
	family, hypervisor := t.Labels[awsv1.LabelInstanceFamily], t.Labels[awsv1.LabelInstanceHypervisor]
	network := &ec2types.NetworkInfo{
		EnaSupport: ec2types.EnaSupportSupported,
		EfaInfo:    &ec2types.EfaInfo{MaximumEfaInterfaces: new(int32(devicesByType()[t.Name].efas))},
	}
	if slices.Contains(familiesWithoutENA, family) && t.Name != "m4.16xlarge" {
		network.EnaSupport = ec2types.EnaSupportUnsupported
	}
	cards := []instancetype.NetworkCard{{MaximumNetworkInterfaces: t.enis}}
	if limits := instancetype.Limits[t.Name]; limits != nil {
		cards = limits.NetworkCards
	}
	for _, card := range cards {
		network.NetworkCards = append(network.NetworkCards, ec2types.NetworkCardInfo{
			NetworkCardIndex:         new(int32(card.NetworkCardIndex)),
			MaximumNetworkInterfaces: new(int32(card.MaximumNetworkInterfaces)),
		})
	}
	processor := &ec2types.ProcessorInfo{}
	if hypervisor != "" && slices.Contains(nestingFamilies, family) {
		processor.SupportedFeatures = append(processor.SupportedFeatures,
			ec2types.SupportedAdditionalProcessorFeatureNestedVirtualization)
	}
	return ec2types.InstanceTypeInfo{
		InstanceType: ec2types.InstanceType(t.Name), Hypervisor: ec2types.InstanceTypeHypervisor(hypervisor),
		NetworkInfo: network, ProcessorInfo: processor,
	}
}

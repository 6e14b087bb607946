package ec2

import (
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// The tenancies. Every instance type is offered in both, at the same price as far as Karpenter knows.
const (
	DefaultTenancy   = "default"
	DedicatedTenancy = "dedicated"
)

var tenancies = []string{DefaultTenancy, DedicatedTenancy}

// TenancyFor is what a launch asks EC2 for: dedicated only if the requirements leave no other choice.
func TenancyFor(requirements scheduling.Requirements) string {
	r, given := requirements[awsv1.LabelInstanceTenancy]
	if given && !r.Has(DefaultTenancy) && r.Has(DedicatedTenancy) {
		return DedicatedTenancy
	}
	return DefaultTenancy
}

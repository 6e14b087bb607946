package ec2

import (
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// AutoModeAnnotation marks a class that stands for a NodeClass of EKS Auto Mode.
const AutoModeAnnotation = "driftsim/auto-mode"

// limitAsAutoMode caps the pods at 110, and puts them on local NVMe where that is larger than the class's volume.
func (t *Type) limitAsAutoMode(class *awsv1.EC2NodeClass, capacity *cluster.Resources) {
	if class.Annotations[AutoModeAnnotation] != "" {
		capacity[cluster.Pods] = min(capacity[cluster.Pods], 110)
		capacity[cluster.Storage] = max(capacity[cluster.Storage], t.nvmeGB*1e9)
	}
}

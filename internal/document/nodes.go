package document

import (
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Nodes is an entry of `nodes`.
type Nodes struct {
	Source
	// The NodePool that owns them, and whose requirements must allow them.
	NodePool Field[string] `key:"nodePool"`
	// Or their node group.
	NodeGroup Field[string] `key:"nodeGroup"`
	// Required with nodePool.
	InstanceType Field[string] `key:"instanceType"`
	// How they were bought. Default: as a launch would choose.
	CapacityType Field[string] `key:"capacityType" enum:"on-demand,spot,reserved"`
	// A name or an ID. Default: spread over those allowed.
	Zone Field[string] `key:"zone"`
	// How many.
	Count Field[int] `key:"count" default:"1" range:"0..10000"`
	// Since their launch. Default: long settled, with the whole expireAfter ahead.
	Age Field[time.Duration] `key:"age"`
	// They have drifted already.
	Drifted Field[bool] `key:"drifted"`
	// They have the annotation karpenter.sh/do-not-disrupt.
	DoNotDisrupt Field[bool] `key:"doNotDisrupt"`
	// They take no new pods.
	Cordoned Field[bool] `key:"cordoned"`
	// They are broken, and stay so.
	Failed Field[string] `key:"failed" enum:"notReady,unreachable"`
	// The memory in their status.capacity, which new nodes of the type have too. Default: worked out from allocatable.
	MemoryCapacity Field[resource.Quantity] `key:"memoryCapacity"`
	// The resources that differ from Karpenter's estimate.
	Allocatable Map[Field[resource.Quantity]] `key:"allocatable" enum:"cpu,memory,pods,ephemeral-storage,attachable-volumes-aws-ebs,vpc.amazonaws.com/pod-eni,vpc.amazonaws.com/PrivateIPv4Address,vpc.amazonaws.com/efa,nvidia.com/gpu,amd.com/gpu,aws.amazon.com/neuron,habana.ai/gaudi,aws.amazon.com/neuroncore"`
	// Labels beyond those of a new node.
	Labels Map[Field[LabelValue]] `key:"labels"`
	// Taints beyond those of a new node.
	Taints List[Taint] `key:"taints"`
	// The pods on each node, such as {deployment/web: 4}. In place of a count, a list of ages or of entries.
	Pods Map[Pods] `key:"pods"`
}

// Pods are one workload's on a node.
type Pods struct {
	Source
	Count  Field[int]     `form:"short" range:"0..250000"`
	Listed List[PodGroup] `form:"short"`
}

// PodGroup is an entry in a list of pods.
type PodGroup struct {
	Source
	// The number of a StatefulSet's pod, from 0.
	Ordinal Field[int] `key:"ordinal" range:"0..250000"`
	// How many.
	Count Field[int] `key:"count" default:"1" range:"0..250000"`
	// Since their creation.
	Age Field[time.Duration] `key:"age" form:"short"`
	// If false, they are the workload's unhealthy ones, or else are starting.
	Ready Field[bool] `key:"ready" default:"true"`
	// They are a Job's that have succeeded, which only PDBs heed.
	Finished Field[bool] `key:"finished"`
}

// Taint is a node's.
type Taint struct {
	Source
	TaintFields
}

// TaintFields are also those of the action that adds a taint.
type TaintFields struct {
	// The taint's key.
	Key Field[string] `key:"key" need:"maintenance"`
	// Its value.
	Value Field[LabelValue] `key:"value"`
	// Its effect.
	Effect Field[string] `key:"effect" need:"NoSchedule" enum:"NoSchedule,PreferNoSchedule,NoExecute"`
}

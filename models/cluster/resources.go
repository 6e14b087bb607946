package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Resource indexes Resources.
type Resource int

// The resources that nodes offer. CPU is in millicores, Memory and Storage in bytes.
// Attachments are of EBS volumes, and pods do not request them by name. The accelerators come last.
const (
	CPU Resource = iota
	Memory
	Pods
	Storage
	Attachments
	PodENI
	PrivateIPv4
	EFA
	NvidiaGPU
	AMDGPU
	Neuron
	Gaudi
	NeuronCore
	resourceCount
)

// ResourceNames gives the Kubernetes name of each Resource.
var ResourceNames = [resourceCount]corev1.ResourceName{
	corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, corev1.ResourceEphemeralStorage,
	"attachable-volumes-aws-ebs", "vpc.amazonaws.com/pod-eni", "vpc.amazonaws.com/PrivateIPv4Address",
	"vpc.amazonaws.com/efa",
	"nvidia.com/gpu", "amd.com/gpu", "aws.amazon.com/neuron", "habana.ai/gaudi", "aws.amazon.com/neuroncore",
}

// Resources is an amount of each Resource.
type Resources [resourceCount]int64

// Modelled reports whether nodes can offer the named resource.
func Modelled(name corev1.ResourceName) bool { return slices.Contains(ResourceNames[:], name) }

// Amount converts a quantity to the unit of the resource.
func (r Resource) Amount(q resource.Quantity) int64 {
	if r == CPU {
		return q.MilliValue()
	}
	return q.Value()
}

// ResourcesOf converts the modelled resources of a list.
func ResourcesOf(list corev1.ResourceList) (r Resources) {
	for name, amount := range list {
		if i := slices.Index(ResourceNames[:], name); i >= 0 {
			r[i] = Resource(i).Amount(amount)
		}
	}
	return r
}

// List converts back, leaving out what is zero.
func (r Resources) List() corev1.ResourceList {
	list := corev1.ResourceList{}
	for i, name := range ResourceNames {
		switch {
		case r[i] == 0:
		case Resource(i) == CPU:
			list[name] = *resource.NewMilliQuantity(r[i], resource.DecimalSI)
		default:
			list[name] = *resource.NewQuantity(r[i], resource.BinarySI)
		}
	}
	return list
}

// Add increases r by other.
func (r *Resources) Add(other *Resources) {
	for i := range r {
		r[i] += other[i]
	}
}

// Sub decreases r by other.
func (r *Resources) Sub(other *Resources) {
	for i := range r {
		r[i] -= other[i]
	}
}

// Fits reports whether room holds r.
func (r *Resources) Fits(room *Resources) bool {
	for i := range r {
		if r[i] > room[i] {
			return false
		}
	}
	return true
}

package ec2

import (
	"strconv"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// Sizing is how Karpenter estimates a node's size, and what real nodes have shown of theirs.
// Where they show nothing, the estimate is taken to be right.
type Sizing struct {
	Estimate *Estimate // nil for StockEstimate
	// Memory is the capacity that the kernel reports, in bytes.
	Memory map[TypeAndFamily]int64
	// Kubelets has the nodes whose kubelet is set up otherwise than their class says, as by user data.
	Kubelets map[TypeAndClass]Kubelet
	// GPUShares is, by NodePool, how many NVIDIA GPUs its nodes advertise for each that they have.
	GPUShares map[string]int64
	// PrefixDelegation says whether the CNI assigns addresses by prefix, as it does with IPv6. If it is nil,
	// no node runs out of addresses.
	PrefixDelegation *bool
}

// TypeAndFamily names an instance type and a family of AMIs.
type TypeAndFamily struct{ InstanceType, AMIFamily string }

// TypeAndClass names an instance type and an EC2NodeClass.
type TypeAndClass struct{ InstanceType, Class string }

// Kubelet is how real nodes differ from what Karpenter expects, their memory's capacity aside.
type Kubelet struct {
	// ExtraReserved is the memory that is reserved beyond the class's settings. It can be negative.
	ExtraReserved int64
	// Real has the amounts that differ, and Planned the estimate for each. An amount holds until its estimate changes.
	Real, Planned cluster.Resources
}

// nodeLimits are those of a Model that Karpenter does not plan with.
type nodeLimits struct {
	class       string
	pods        int64 // from user data, or 0
	attachments int64
	addresses   int64 // the pods that the interfaces have addresses for, or 0 if that sets no limit
}

// sizer sizes types for one class.
type sizer struct {
	Estimate
	class    *awsv1.EC2NodeClass
	userData UserDataPods
}

func (cfg *Config) sizerFor(class *awsv1.EC2NodeClass) sizer {
	return sizer{lo.FromPtrOr(cfg.Sizing.Estimate, StockEstimate), class, PodsInUserData(class)}
}

func (s sizer) size(t *Type) (capacity, allocatable cluster.Resources, limits nodeLimits) {
	capacity, allocatable = lo.Must2(s.Estimate.size(t, s.class)) // classes are validated on the way in
	// Karpenter plans any number of volumes onto a new node.
	capacity[cluster.Attachments], allocatable[cluster.Attachments] = plenty, plenty
	if t.declared {
		for _, r := range []cluster.Resource{cluster.PodENI, cluster.PrivateIPv4} {
			capacity[r], allocatable[r] = plenty, plenty
		}
		return capacity, allocatable, nodeLimits{attachments: plenty}
	}
	limits = nodeLimits{class: s.class.Name, pods: s.userData.Limit, attachments: t.attachments(s.class)}
	if amiFamilies[s.class.AMIFamily()].windowsBuild == "" && s.class.Annotations[AutoModeAnnotation] == "" {
		limits.addresses = t.eniPods(s.class, s.ReservedENIs)
	}
	return capacity, allocatable, limits
}

// Declared reports whether a scenario gave the type's allocatable resources outright.
func (t *Type) Declared() bool { return t.declared }

// GPUs counts the type's physical NVIDIA GPUs.
func (t *Type) GPUs() int64 { return t.size[cluster.NvidiaGPU] }

// Addresses is the limit on pods that suits the network interfaces without prefix delegation, or 0 if any does.
// It allows for two pods on the host's network.
func (m *Model) Addresses() int64 { return m.limits.addresses }

// ShortOfAddresses reports whether a node of the model and size takes more pods than it has addresses for.
// Only Nitro can assign prefixes.
func (m *Model) ShortOfAddresses(size cluster.Size, prefixDelegation bool) bool {
	delegated := prefixDelegation && m.Labels[awsv1.LabelInstanceHypervisor] != "xen"
	return !delegated && m.Addresses() > 0 && size.Allocatable[cluster.Pods] > m.Addresses()
}

func (cfg *Config) podAddresses(m *Model, size cluster.Size) int {
	const onHostNetwork = 2
	if prefixes := cfg.Sizing.PrefixDelegation; prefixes != nil && m.ShortOfAddresses(size, *prefixes) {
		return int(m.Addresses()) - onHostNetwork
	}
	return 0
}

// PrefixDelegationIn reads the environment of the VPC CNI's DaemonSet. It returns nil if that does not say.
func PrefixDelegationIn(env func(name string) string) *bool {
	if on, err := strconv.ParseBool(env("ENABLE_PREFIX_DELEGATION")); err == nil {
		return &on
	}
	return nil
}

// Attachments is how many EBS volumes pods can have on a node of the model.
func (m *Model) Attachments() int64 { return m.limits.attachments }

// MemoryKey finds the model in Sizing.Memory.
func (m *Model) MemoryKey() TypeAndFamily { return TypeAndFamily{m.Name, m.amiFamily} }

// WithRealMemory returns the model as Karpenter has it once it has learned from a node. As much is reserved as before.
// It returns the same model if there is nothing to learn.
func (cfg *Config) WithRealMemory(m *Model) *Model {
	memory, known := cfg.Sizing.Memory[m.MemoryKey()]
	if !known || memory == m.Capacity[cluster.Memory] {
		return m
	}
	learned := *m
	learned.Allocatable[cluster.Memory] += memory - m.Capacity[cluster.Memory]
	learned.Capacity[cluster.Memory] = memory
	return &learned
}

// RealSize is what a node of the model reports, given its labels.
func (cfg *Config) RealSize(m *Model, labels map[string]string) cluster.Size {
	pool := labels[karpv1.NodePoolLabelKey]
	if pool != "" {
		m = cfg.WithRealMemory(m)
	}
	size := cluster.Size{Capacity: m.Capacity, Allocatable: m.Allocatable}
	set := func(r cluster.Resource, amount int64) {
		if amount > 0 {
			size.Capacity[r], size.Allocatable[r] = amount, amount
		}
	}
	set(cluster.Attachments, m.limits.attachments)
	kubelet := cfg.Sizing.Kubelets[TypeAndClass{m.Name, m.limits.class}]
	size.Allocatable[cluster.Memory] = max(size.Allocatable[cluster.Memory]-kubelet.ExtraReserved, 0)
	for r, amount := range kubelet.Real {
		if kubelet.Planned[r] == m.Allocatable[r] {
			set(cluster.Resource(r), amount)
		}
	}
	set(cluster.Pods, m.limits.pods)
	set(cluster.NvidiaGPU, m.GPUs()*cfg.Sizing.GPUShares[pool])
	// A node group can run Windows by its labels alone.
	if labels[corev1.LabelOSStable] == string(corev1.Windows) && m.Capacity[cluster.PrivateIPv4] == 0 {
		set(cluster.PrivateIPv4, m.windowsAddresses())
	}
	return size
}

package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// readEstimate takes each option from the Scenario, or else from Karpenter's own Deployment.
func readEstimate(doc document.Karpenter, h *history) *ec2.Estimate {
	estimate := ec2.StockEstimate
	for _, o := range h.initial.Sorted("Deployment") {
		estimate.ReadEnv(o.Env)
	}
	estimate.MemoryOverhead = doc.VMMemoryOverheadPercent.Or(estimate.MemoryOverhead)
	estimate.ReservedENIs = doc.ReservedENIs.Or(estimate.ReservedENIs)
	return &estimate
}

// readPrefixDelegation goes by the Scenario, or else by the VPC CNI's DaemonSet. It returns nil if neither says.
func readPrefixDelegation(written document.Cloud, h *history) *bool {
	cni, found := lo.Find(h.initial.Sorted("DaemonSet"), func(o *manifest.Object) bool { return o.Name == "aws-node" })
	if written.PrefixDelegation.Given() || !found {
		return written.PrefixDelegation.Pointer()
	}
	return ec2.PrefixDelegationIn(cni.Env)
}

// sample is an entry of `nodes`, beside what Karpenter expected of its nodes when it launched them.
type sample struct {
	spec.Nodes
	class string
	model *ec2.Model
	// current is false if the nodes may have been launched with other kubelet settings than the model's.
	current bool
}

// observeSizes carries what the starting nodes show of their real size over to new nodes. An amount
// carries over only if every entry of its kind gives it, since one alone may be an exception.
func (c *cloud) observeSizes(nodes []spec.Nodes, h *history, in Input) {
	samples := c.samplesOf(nodes, h, in)
	c.Sizing.Memory, c.Sizing.Kubelets = map[ec2.TypeAndFamily]int64{}, map[ec2.TypeAndClass]ec2.Kubelet{}
	c.Sizing.GPUShares = map[string]int64{}
	for _, alike := range lo.PartitionBy(samples, func(s sample) ec2.TypeAndFamily { return s.model.MemoryKey() }) {
		c.observeMemory(alike)
	}
	current := lo.Filter(samples, func(s sample, _ int) bool { return s.current })
	for _, alike := range lo.PartitionBy(current, sample.typeAndClass) {
		c.observeKubelet(alike)
	}
	withGPUs := lo.Filter(samples, func(s sample, _ int) bool { return s.model.GPUs() > 0 })
	for _, alike := range lo.PartitionBy(withGPUs, func(s sample) string { return s.NodePool }) {
		c.observeGPUs(alike)
	}
}

func (s sample) typeAndClass() ec2.TypeAndClass {
	return ec2.TypeAndClass{InstanceType: s.InstanceType, Class: s.class}
}

func (c *cloud) samplesOf(nodes []spec.Nodes, h *history, in Input) (samples []sample) {
	models := map[ec2.TypeAndClass]*ec2.Model{}
	for _, entry := range nodes {
		pool := h.initial["nodepool/"+entry.NodePool]
		if pool == nil {
			continue
		}
		class := h.initial.ClassOf(pool)
		s := sample{Nodes: entry, class: class.Name, current: !entry.Drifted && !slices.Contains(in.Replaced, class.Ref())}
		if _, sized := models[s.typeAndClass()]; !sized {
			// A setting tries out a change to the class, which these nodes have not had.
			launchedWith := lo.FindOrElse(in.unedited, class, func(o *manifest.Object) bool {
				return o.NodeClass != nil && o.Name == class.Name
			})
			instanceType, _ := lo.Find(c.Types, func(t *ec2.Type) bool { return t.Name == entry.InstanceType })
			models[s.typeAndClass()] = c.modelOf(instanceType, launchedWith.NodeClass)
		}
		s.model = models[s.typeAndClass()]
		if s.model != nil && !s.model.Declared() {
			samples = append(samples, s)
		}
	}
	return samples
}

// reservedMemory is what the class's kubelet settings keep from pods.
func (s sample) reservedMemory() int64 {
	return s.model.Capacity[cluster.Memory] - s.model.Allocatable[cluster.Memory]
}

// memory is the nodes' capacity, or 0 if the entry does not show it.
func (s sample) memory() int64 {
	if allocatable := s.Allocatable[cluster.Memory]; s.MemoryCapacity == 0 && allocatable > 0 {
		return allocatable + s.reservedMemory()
	}
	return s.MemoryCapacity
}

// observeMemory keeps the least, as Karpenter does. A capacity that is given beats one that is worked out.
func (c *cloud) observeMemory(alike []sample) {
	if given := lo.Filter(alike, func(s sample, _ int) bool { return s.MemoryCapacity > 0 }); len(given) > 0 {
		alike = given
	}
	least := slices.Min(lo.Map(alike, func(s sample, _ int) int64 { return s.memory() }))
	if least > 0 {
		c.Sizing.Memory[alike[0].model.MemoryKey()] = least
		c.notes.AssumeOf(alike[0].InstanceType, "New nodes of these types have the memory of the starting ones, "+
			"and those of other types Karpenter's estimate, which is usually a little low: %s.")
	}
}

// kubeletCounts are the resources, beside memory, that a node's own set-up can change from what Karpenter expects.
var kubeletCounts = []cluster.Resource{cluster.Pods, cluster.PrivateIPv4, cluster.Attachments}

func (c *cloud) observeKubelet(alike []sample) {
	first := alike[0]
	leastOf := func(r cluster.Resource) int64 {
		return slices.Min(lo.Map(alike, func(s sample, _ int) int64 { return s.Allocatable[r] }))
	}
	kubelet := ec2.Kubelet{Planned: first.model.Allocatable}
	if capacity := c.Sizing.Memory[first.model.MemoryKey()]; capacity > 0 && leastOf(cluster.Memory) > 0 {
		kubelet.ExtraReserved = capacity - first.reservedMemory() - leastOf(cluster.Memory)
	}
	for _, r := range kubeletCounts {
		kubelet.Real[r] = leastOf(r)
		if kubelet.Real[r] > 0 && kubelet.Real[r] != kubelet.Planned[r] {
			c.notes.AssumeOf(fmt.Sprintf("%s (%s %d)", first.InstanceType, cluster.ResourceNames[r], kubelet.Real[r]),
				"New nodes of these types have the limits of the starting ones, which Karpenter does not plan with: %s.")
		}
	}
	c.Sizing.Kubelets[first.typeAndClass()] = kubelet
}

// observeGPUs finds a pool whose GPUs are shared, as by time-slicing. The device plugin shares those of any type alike.
func (c *cloud) observeGPUs(alike []sample) {
	advertised := func(s sample) int64 { return cmp.Or(s.Allocatable[cluster.NvidiaGPU], s.model.GPUs()) }
	pool, shares := alike[0].NodePool, advertised(alike[0])/alike[0].model.GPUs()
	switch {
	case !slices.ContainsFunc(alike, func(s sample) bool { return advertised(s) > s.model.GPUs() }):
	case slices.ContainsFunc(alike, func(s sample) bool { return advertised(s) != shares*s.model.GPUs() }):
		c.notes.WarnOf("nodepool/"+pool,
			"The starting nodes of these pools do not share their GPUs alike, so new nodes get only their physical GPUs: %s.")
	default:
		c.Sizing.GPUShares[pool] = shares
		c.notes.AssumeOf("nodepool/"+pool+" ("+strconv.FormatInt(shares, 10)+" each)",
			"New nodes share their GPUs as the starting ones do, but Karpenter launches for physical GPUs: %s.")
	}
}

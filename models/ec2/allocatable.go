package ec2

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/models/cluster"
)

const (
	mib = 1 << 20
	gib = 1 << 30
)

// Estimate holds the provider's options that bear on the size that it expects of a node.
type Estimate struct {
	// MemoryOverhead is VM_MEMORY_OVERHEAD_PERCENT: the share of memory that the kernel is taken never to see.
	MemoryOverhead float64
	// ReservedENIs is RESERVED_ENIS: the network interfaces that give pods no addresses.
	ReservedENIs int64
}

// StockEstimate has the provider's defaults. Real nodes usually report a little more memory than it predicts.
var StockEstimate = Estimate{MemoryOverhead: 0.075}

// ReadEnv takes the options that a container's environment has valid values for.
func (e *Estimate) ReadEnv(env func(name string) string) {
	if share, err := strconv.ParseFloat(env("VM_MEMORY_OVERHEAD_PERCENT"), 64); err == nil && share >= 0 && share < 1 {
		e.MemoryOverhead = share
	}
	if count, err := strconv.ParseUint(env("RESERVED_ENIS"), 10, 8); err == nil {
		e.ReservedENIs = int64(count)
	}
}

// amiFamily is what a family of images changes about a node's resources.
type amiFamily struct {
	podDevice     string // holds pods' ephemeral storage unless a mapping is marked as root
	windowsBuild  string
	reserveByPods bool // kube-reserved memory follows the real pod limit, not the interfaces'
}

var amiFamilies = map[string]amiFamily{
	awsv1.AMIFamilyAL2:          {podDevice: "/dev/xvda"},
	awsv1.AMIFamilyAL2023:       {podDevice: "/dev/xvda"},
	awsv1.AMIFamilyBottlerocket: {podDevice: "/dev/xvdb", reserveByPods: true},
	awsv1.AMIFamilyWindows2019:  {podDevice: "/dev/sda1", reserveByPods: true, windowsBuild: awsv1.Windows2019Build},
	awsv1.AMIFamilyWindows2022:  {podDevice: "/dev/sda1", reserveByPods: true, windowsBuild: awsv1.Windows2022Build},
	awsv1.AMIFamilyWindows2025:  {podDevice: "/dev/sda1", reserveByPods: true, windowsBuild: awsv1.Windows2025Build},
}

// Size returns the capacity that a stock Karpenter expects of a node of this type and class, and the part of
// it that pods may request. It fails on a kubelet setting that is no quantity.
func (t *Type) Size(class *awsv1.EC2NodeClass) (capacity, allocatable cluster.Resources, err error) {
	return StockEstimate.size(t, class)
}

func (e Estimate) size(t *Type, class *awsv1.EC2NodeClass) (capacity, allocatable cluster.Resources, err error) {
	capacity = t.size
	if t.declared {
		return capacity, capacity, nil
	}
	kubelet := cmp.Or(class.Spec.Kubelet, &awsv1.KubeletConfiguration{})
	family := amiFamilies[class.AMIFamily()]

	if t.Labels[corev1.LabelArchStable] == "arm64" {
		capacity[cluster.Memory] -= 64 * mib
	}
	capacity[cluster.Memory] -= mib * int64(math.Ceil(float64(capacity[cluster.Memory])*e.MemoryOverhead/mib))
	capacity[cluster.Storage] = t.disk(class, family)
	t.addDevices(class, &capacity)
	capacity[cluster.Pods] = t.eniPods(class, e.ReservedENIs)
	if kubelet.MaxPods != nil {
		capacity[cluster.Pods] = int64(*kubelet.MaxPods)
	} else if family.windowsBuild != "" {
		capacity[cluster.Pods] = 110
	}
	if perCore := kubelet.PodsPerCore; perCore != nil && *perCore > 0 && class.AMIFamily() != awsv1.AMIFamilyBottlerocket {
		capacity[cluster.Pods] = min(capacity[cluster.Pods], int64(*perCore)*capacity[cluster.CPU]/1000)
	}

	t.limitAsAutoMode(class, &capacity)
	pods := t.eniPods(class, 0)
	if family.reserveByPods {
		pods = capacity[cluster.Pods]
	}
	kube := cluster.Resources{
		cluster.CPU: reservedCPU(capacity[cluster.CPU]), cluster.Memory: (11*pods + 255) * mib, cluster.Storage: gib,
	}
	eviction := cluster.Resources{cluster.Memory: 100 * mib, cluster.Storage: share(capacity[cluster.Storage], 10)}
	var system cluster.Resources
	for _, o := range []struct {
		field    string
		settings map[string]string
		key      string
		target   *cluster.Resources
		resource cluster.Resource
	}{
		{"kubeReserved", kubelet.KubeReserved, "cpu", &kube, cluster.CPU},
		{"kubeReserved", kubelet.KubeReserved, "memory", &kube, cluster.Memory},
		{"kubeReserved", kubelet.KubeReserved, "ephemeral-storage", &kube, cluster.Storage},
		{"systemReserved", kubelet.SystemReserved, "cpu", &system, cluster.CPU},
		{"systemReserved", kubelet.SystemReserved, "memory", &system, cluster.Memory},
		{"systemReserved", kubelet.SystemReserved, "ephemeral-storage", &system, cluster.Storage},
		{"evictionHard", kubelet.EvictionHard, "memory.available", &eviction, cluster.Memory},
		{"evictionHard", kubelet.EvictionHard, "nodefs.available", &eviction, cluster.Storage},
	} {
		if text, ok := o.settings[o.key]; ok {
			o.target[o.resource], err = amount(text, o.resource, capacity[o.resource])
			if err != nil {
				return capacity, allocatable, fmt.Errorf("%s.%s: %q is not a quantity or percentage", o.field, o.key, text)
			}
		}
	}
	for r := range allocatable {
		allocatable[r] = capacity[r] - kube[r] - system[r] - eviction[r]
	}
	return capacity, allocatable, nil
}

// eniPods is how many pods the network interfaces have addresses for. One that
// is only for EFA takes a slot and has none.
func (t *Type) eniPods(class *awsv1.EC2NodeClass, reservedENIs int64) int64 {
	usable := t.enis - reservedENIs
	for _, eni := range class.Spec.NetworkInterfaces {
		if eni.NetworkCardIndex == 0 && eni.InterfaceType == "efa-only" {
			usable--
		}
	}
	if usable <= 0 {
		return 0
	}
	return usable*(t.addressesPerENI-1) + 2
}

// reservedCPU is 6% of the first core, 1% of the second, 0.5% of the next two
// and 0.25% of the rest, each band cut to whole millicores.
func reservedCPU(milli int64) int64 {
	band := func(from, to int64) int64 { return max(0, min(milli, to)-from) }
	return band(0, 1000)*6/100 + band(1000, 2000)/100 + band(2000, 4000)/200 + band(4000, math.MaxInt64)/400
}

func share(total int64, percent float64) int64 {
	return int64(math.Ceil(float64(total) / 100 * percent))
}

func amount(text string, r cluster.Resource, capacity int64) (int64, error) {
	if number, ok := strings.CutSuffix(text, "%"); ok {
		percent, err := strconv.ParseFloat(number, 64)
		if percent == 100 { // the kubelet's way to switch a threshold off
			percent = 0
		}
		return share(capacity, percent), err
	}
	q, err := resource.ParseQuantity(text)
	return r.Amount(q), err
}

func (t *Type) disk(class *awsv1.EC2NodeClass, family amiFamily) int64 {
	if policy := class.Spec.InstanceStorePolicy; policy != nil && *policy == awsv1.InstanceStorePolicyRAID0 && t.nvmeGB > 0 {
		return t.nvmeGB * 1e9
	}
	mappings := class.Spec.BlockDeviceMappings
	root := slices.IndexFunc(mappings, func(m *awsv1.BlockDeviceMapping) bool { return m.RootVolume })
	named := slices.IndexFunc(mappings, func(m *awsv1.BlockDeviceMapping) bool {
		return m.DeviceName != nil && *m.DeviceName == family.podDevice
	})
	if class.AMIFamily() == awsv1.AMIFamilyCustom {
		named = len(mappings) - 1
	}
	for _, i := range []int{root, named} {
		if i >= 0 && mappings[i].EBS != nil && mappings[i].EBS.VolumeSize != nil {
			return mappings[i].EBS.VolumeSize.Value()
		}
	}
	if family.windowsBuild != "" {
		return 50 * gib
	}
	return 20 * gib
}

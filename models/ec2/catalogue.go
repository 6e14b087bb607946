package ec2

import (
	_ "embed"
	"encoding/csv"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// Specifications are from the EC2 DescribeInstanceTypes records in moto 5.2.1
// (Apache-2.0). Prices are on-demand Linux in us-east-1 on 2026-07-06, from
// github.com/aws/karpenter-provider-aws v1.14.1 (Apache-2.0). That project's reference of
// instance types, as of 2026-08-21, gives clock speeds, bandwidths, encryption and the
// types that moto lacks, which are taken to be sold as spot too.
//
//go:embed instance-types.csv
var catalogueCSV string

// Type is an instance type, before a node class decides what of it is allocatable.
type Type struct {
	Name   string
	Labels map[string]string // the well-known labels that the type alone decides
	Price  float64           // on demand, USD an hour
	Spot   bool              // whether it is also sold as spot
	// SpotPrice is in USD an hour, or 0 for the on-demand price less Config.SpotDiscount.
	SpotPrice float64

	size                  cluster.Resources // as advertised; it has Pods only if declared
	enis, addressesPerENI int64             // on the default network card
	nvmeGB                int64
	declared              bool // a scenario gave its allocatable resources outright
}

// UncataloguedLabels are well-known labels whose values the catalogue lacks.
var UncataloguedLabels = []string{
	awsv1.LabelPlacementGroupID,
	awsv1.LabelPlacementGroupPartition,
}

// Catalogue returns the embedded types in order of name. Callers must not change them.
var Catalogue = sync.OnceValue(func() []*Type {
	rows, err := csv.NewReader(strings.NewReader(catalogueCSV)).ReadAll()
	if err != nil {
		panic(err)
	}
	types := make([]*Type, len(rows)-1)
	r := row{}
	for i, cells := range rows[1:] {
		for column, name := range rows[0] {
			r[name] = cells[column]
		}
		types[i] = r.instanceType()
	}
	return types
})

// Declare makes an on-demand amd64 type whose allocatable resources are as given.
func Declare(name string, allocatable cluster.Resources, price float64) *Type {
	return &Type{Name: name, Price: price, size: allocatable, declared: true, Labels: map[string]string{
		corev1.LabelInstanceTypeStable: name,
		corev1.LabelArchStable:         "amd64",
	}}
}

type row map[string]string

func (r row) number(column string) float64 {
	if r[column] == "" {
		return 0
	}
	n, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		panic(err)
	}
	return n
}

func (r row) count(column string) int64 { return int64(r.number(column)) }

// familyName splits "c6g" into category and generation. The terabytes in
// "u-6tb1" belong to neither.
var familyName = regexp.MustCompile(`^(?P<category>[a-z]+)(?:-\d+tb)?(?P<generation>\d+)`)

var gpuResources = map[string]cluster.Resource{"nvidia": cluster.NvidiaGPU, "amd": cluster.AMDGPU, "habana": cluster.Gaudi}

func (r row) instanceType() *Type {
	family, size, _ := strings.Cut(r["name"], ".")
	t := &Type{
		Name: r["name"], Price: r.number("on_demand_usd_per_hour"), Spot: r["spot"] == "true", nvmeGB: r.count("local_nvme_gb"),
		enis: r.count("enis"), addressesPerENI: r.count("ipv4_per_eni"),
		size: cluster.Resources{
			cluster.CPU:    1000 * r.count("vcpu"),
			cluster.Memory: mib * r.count("memory_mib"),
			cluster.Neuron: r.count("accelerator_count"),
		},
		Labels: map[string]string{
			corev1.LabelInstanceTypeStable:      r["name"],
			corev1.LabelArchStable:              r["arch"],
			awsv1.LabelInstanceFamily:           family,
			awsv1.LabelInstanceSize:             size,
			awsv1.LabelInstanceCapabilityFlex:   strconv.FormatBool(strings.Contains(family, "-flex")),
			awsv1.LabelInstanceCPU:              r["vcpu"],
			awsv1.LabelInstanceCPUManufacturer:  r["cpu_manufacturer"],
			awsv1.LabelInstanceMemory:           r["memory_mib"],
			awsv1.LabelInstanceLocalNVME:        r["local_nvme_gb"],
			awsv1.LabelInstanceNetworkBandwidth: r["network_mbps"],
			awsv1.LabelInstanceGPUManufacturer:  r["gpu_manufacturer"],
			awsv1.LabelInstanceGPUName:          r["gpu_name"],
			awsv1.LabelInstanceGPUCount:         r["gpu_count"],
			awsv1.LabelInstanceGPUMemory:        r["gpu_memory_mib"],
			awsv1.LabelInstanceAcceleratorName:  r["accelerator_name"],
			awsv1.LabelInstanceAcceleratorCount: r["accelerator_count"],

			awsv1.LabelInstanceEBSBandwidth:                 r["ebs_mbps"],
			awsv1.LabelInstanceCPUSustainedClockSpeedMhz:    r["cpu_mhz"],
			awsv1.LabelInstanceEncryptionInTransitSupported: r["encrypts_in_transit"],
		},
	}
	maps.DeleteFunc(t.Labels, func(_, value string) bool { return value == "" })
	t.Labels[awsv1.LabelInstanceHypervisor] = r["hypervisor"] // present but empty on bare metal
	if parts := familyName.FindStringSubmatch(family); parts != nil {
		t.Labels[awsv1.LabelInstanceCategory], t.Labels[awsv1.LabelInstanceGeneration] = parts[1], parts[2]
	}
	if r["accelerator_name"] != "" {
		t.Labels[awsv1.LabelInstanceAcceleratorManufacturer] = "aws"
	}
	if gpu, ok := gpuResources[r["gpu_manufacturer"]]; ok {
		t.size[gpu] = r.count("gpu_count")
	}
	return t
}

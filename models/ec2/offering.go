package ec2

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
)

// Model is an instance type as one node class builds it.
type Model struct {
	*Type
	// Capacity and Allocatable are what Karpenter plans with. Config.RealSize gives what a node has.
	Capacity, Allocatable cluster.Resources
	limits                nodeLimits
	classLabels           map[string]string
	zoneIDs               map[string]string
	amiFamily             string
	exotic                bool // metal and accelerated types are launched only when nothing else would do
}

// ModelLabels are the label keys that a Model decides, by a value or by lacking one.
var ModelLabels = append([]string{
	corev1.LabelInstanceTypeStable, corev1.LabelArchStable, corev1.LabelOSStable,
	corev1.LabelWindowsBuild, corev1.LabelTopologyRegion,
	awsv1.LabelInstanceCategory, awsv1.LabelInstanceFamily, awsv1.LabelInstanceGeneration, awsv1.LabelInstanceSize,
	awsv1.LabelInstanceCapabilityFlex, awsv1.LabelInstanceCPU, awsv1.LabelInstanceCPUManufacturer, awsv1.LabelInstanceMemory,
	awsv1.LabelInstanceLocalNVME, awsv1.LabelInstanceNetworkBandwidth,
	awsv1.LabelInstanceHypervisor, awsv1.LabelInstanceTenancy,
	awsv1.LabelInstanceGPUManufacturer, awsv1.LabelInstanceGPUName, awsv1.LabelInstanceGPUCount, awsv1.LabelInstanceGPUMemory,
	awsv1.LabelInstanceAcceleratorManufacturer, awsv1.LabelInstanceAcceleratorName, awsv1.LabelInstanceAcceleratorCount,
	awsv1.LabelCapacityReservationID, awsv1.LabelCapacityReservationType, awsv1.LabelCapacityReservationInterruptible,
}, UncataloguedLabels...)

// Models lists what a node class can launch, in the order of Config.Types.
func (cfg *Config) Models(class *awsv1.EC2NodeClass) []*Model {
	classLabels := map[string]string{
		corev1.LabelOSStable:       string(corev1.Linux),
		corev1.LabelTopologyRegion: strings.TrimRight(cfg.Zones[0][:len(cfg.Zones[0])-1], "-"),
		awsv1.LabelInstanceTenancy: DefaultTenancy,
	}
	family := class.AMIFamily()
	build := amiFamilies[family].windowsBuild
	if build != "" {
		classLabels[corev1.LabelOSStable], classLabels[corev1.LabelWindowsBuild] = string(corev1.Windows), build
	}
	models, sizer := make([]*Model, 0, len(cfg.Types)), cfg.sizerFor(class)
	for _, t := range cfg.Types {
		capacity, allocatable, limits := sizer.size(t)
		if slices.Min(allocatable[:]) >= 0 && (build == "" || t.Labels[corev1.LabelArchStable] == "amd64") {
			exotic := strings.Contains(t.Labels[awsv1.LabelInstanceSize], "metal") ||
				slices.Max(capacity[cluster.NvidiaGPU:]) > 0
			models = append(models, &Model{t, capacity, allocatable, limits, classLabels, cfg.ZoneIDs, family, exotic})
		}
	}
	return models
}

// Label returns the model's value for one of ModelLabels, if it has one.
func (m *Model) Label(key string) (string, bool) {
	if value, ok := m.Labels[key]; ok {
		return value, true
	}
	value, ok := m.classLabels[key]
	return value, ok
}

// Values lists what an instance of the model can have for one of ModelLabels. Only the tenancy has a choice.
func (m *Model) Values(key string) []string {
	if key == awsv1.LabelInstanceTenancy {
		return tenancies
	}
	if value, ok := m.Label(key); ok {
		return []string{value}
	}
	return nil
}

// Meets reports whether the model satisfies a requirement on one of ModelLabels.
func (m *Model) Meets(r *scheduling.Requirement) bool {
	if r.Key == awsv1.LabelInstanceTenancy {
		return slices.ContainsFunc(tenancies, r.Has)
	}
	if value, ok := m.Label(r.Key); ok {
		return r.Has(value)
	}
	return r.Operator() == corev1.NodeSelectorOpNotIn || r.Operator() == corev1.NodeSelectorOpDoesNotExist
}

// Meeting returns the models that satisfy the requirements on ModelLabels.
func Meeting(models []*Model, requirements scheduling.Requirements) []*Model {
	models = slices.Clone(models)
	for _, key := range ModelLabels {
		if r, ok := requirements[key]; ok {
			models = slices.DeleteFunc(models, func(m *Model) bool { return !m.Meets(r) })
		}
	}
	return models
}

// Offering is a model in a zone at a price.
type Offering struct {
	*Model
	Zone         string
	CapacityType string
}

// NodeLabels are the well-known labels of an instance of the offering.
func (o Offering) NodeLabels() map[string]string {
	labels := maps.Clone(o.Labels)
	maps.Copy(labels, o.classLabels)
	labels[corev1.LabelTopologyZone], labels[awsv1.LabelTopologyZoneID] = o.Zone, cmp.Or(o.zoneIDs[o.Zone], o.Zone)
	labels[karpv1.CapacityTypeLabelKey] = o.CapacityType
	return labels
}

// KubeletLabels are those of NodeLabels that a node has without Karpenter.
func (o Offering) KubeletLabels() map[string]string {
	labels := o.NodeLabels()
	AddAliases(labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return strings.HasPrefix(key, "karpenter.") })
	return labels
}

// AddAliases repeats labels under their other keys: the deprecated ones, and that of the EBS CSI driver.
func AddAliases(labels map[string]string) {
	for alias, current := range karpv1.NormalizedLabels {
		if value, ok := labels[current]; ok {
			labels[alias] = value
		}
	}
}

// PriceOf is in USD an hour. Spot prices are the same in all zones and never move.
func (cfg *Config) PriceOf(t *Type, capacityType string) float64 {
	if capacityType == karpv1.CapacityTypeSpot {
		return cmp.Or(t.SpotPrice, t.Price*(1-cfg.SpotDiscount))
	}
	return t.Price
}

// Scope is a set of offerings. An empty field does not narrow it.
type Scope struct{ InstanceType, InstanceFamily, Zone, CapacityType string }

// Covers reports whether the offering is in the scope.
func (s *Scope) Covers(o Offering) bool {
	return is(s.InstanceType, o.Name) && is(s.Zone, o.Zone) && is(s.CapacityType, o.CapacityType) &&
		(s.InstanceFamily == "" || s.InstanceFamily == o.Labels[awsv1.LabelInstanceFamily])
}

func is(want, value string) bool { return want == "" || want == value }

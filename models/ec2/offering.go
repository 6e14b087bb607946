package ec2

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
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

	Zones        []string       // in which the class has a subnet
	Reservations []*Reservation // of this type, that the class selects
	// Incompatible is set if the class rules the type out. Karpenter lists it, with no offering available.
	Incompatible bool
	// LacksImage is set if none of the class's AMIs runs on the type, which Karpenter finds out only at launch.
	LacksImage bool
	quotes     map[quoteKey]float64 // that overlays set
}

// ModelLabels are the label keys that a Model decides, by a value or by lacking one.
var ModelLabels = append([]string{
	corev1.LabelInstanceTypeStable, corev1.LabelArchStable, corev1.LabelOSStable,
	corev1.LabelWindowsBuild, corev1.LabelTopologyRegion,
	awsv1.LabelInstanceCategory, awsv1.LabelInstanceFamily, awsv1.LabelInstanceGeneration, awsv1.LabelInstanceSize,
	awsv1.LabelInstanceCapabilityFlex, awsv1.LabelInstanceCPU, awsv1.LabelInstanceCPUManufacturer, awsv1.LabelInstanceMemory,
	awsv1.LabelInstanceLocalNVME, awsv1.LabelInstanceNetworkBandwidth,
	awsv1.LabelInstanceHypervisor, awsv1.LabelInstanceTenancy, awsv1.LabelInstanceEBSBandwidth,
	awsv1.LabelInstanceCPUSustainedClockSpeedMhz, awsv1.LabelInstanceEncryptionInTransitSupported,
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
			models = append(models, &Model{
				Type: t, Capacity: capacity, Allocatable: allocatable, limits: limits,
				classLabels: classLabels, zoneIDs: cfg.ZoneIDs, amiFamily: family, exotic: exotic,
			})
		}
	}
	cfg.applySelectors(class, models)
	return models
}

// applySelectors tells a class's models where, and whether, they can be launched.
func (cfg *Config) applySelectors(class *awsv1.EC2NodeClass, models []*Model) {
	zones, amis := cfg.ZonesOf(class), cfg.AMIsOf(class)
	reservations := lo.GroupBy(cfg.ReservationsOf(class), func(r *Reservation) string { return r.InstanceType })
	for _, m := range models {
		m.Zones, m.Reservations, m.Incompatible = zones, reservations[m.Name], !m.compatibleWith(class)
		m.LacksImage = len(amis) > 0 && !slices.ContainsFunc(amis, func(a AMI) bool { return a.Runs(m.Labels) })
	}
}

// CapacityTypes lists the ways in which the model is sold.
func (m *Model) CapacityTypes() []string {
	capacityTypes := []string{karpv1.CapacityTypeOnDemand}
	if m.Spot {
		capacityTypes = append(capacityTypes, karpv1.CapacityTypeSpot)
	}
	if len(m.Reservations) > 0 {
		capacityTypes = append(capacityTypes, karpv1.CapacityTypeReserved)
	}
	return capacityTypes
}

// Offerings lists the model's offerings in its class's zones, available or not.
func (m *Model) Offerings() []Offering { return m.OfferingsIn(m.Zones) }

// OfferingsIn lists the model's offerings in some zones, available or not.
func (m *Model) OfferingsIn(zones []string) (offerings []Offering) {
	for _, zone := range zones {
		offerings = append(offerings, Offering{Model: m, Zone: zone, CapacityType: karpv1.CapacityTypeOnDemand})
		if m.Spot {
			offerings = append(offerings, Offering{Model: m, Zone: zone, CapacityType: karpv1.CapacityTypeSpot})
		}
	}
	for _, r := range m.Reservations {
		if slices.Contains(zones, r.Zone) {
			offerings = append(offerings, r.offering(m))
		}
	}
	return offerings
}

// Label returns the model's value for one of ModelLabels, if it has one.
func (m *Model) Label(key string) (string, bool) {
	if value, ok := m.Labels[key]; ok {
		return value, true
	}
	value, ok := m.classLabels[key]
	return value, ok
}

// Values lists what an instance of the model can have for one of ModelLabels.
func (m *Model) Values(key string) []string {
	if key == awsv1.LabelInstanceTenancy {
		return tenancies
	}
	if m.variesByReservation(key) {
		return lo.Uniq(lo.Map(m.Reservations, func(r *Reservation, _ int) string { return r.Labels()[key] }))
	}
	if value, ok := m.Label(key); ok {
		return []string{value}
	}
	return nil
}

func (m *Model) variesByReservation(key string) bool {
	return len(m.Reservations) > 0 && slices.Contains(ReservationLabels, key)
}

// Meets reports whether the model satisfies a requirement on one of ModelLabels.
func (m *Model) Meets(r *scheduling.Requirement) bool {
	if r.Key == awsv1.LabelInstanceTenancy || m.variesByReservation(r.Key) {
		return slices.ContainsFunc(m.Values(r.Key), r.Has)
	}
	if value, ok := m.Label(r.Key); ok {
		return r.Has(value)
	}
	return allowsAbsence(r)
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
	Reservation  *Reservation // if the capacity type is reserved
}

// OwnLabels are those that set the offering apart from the model's others.
func (o Offering) OwnLabels() map[string]string {
	labels := map[string]string{
		corev1.LabelTopologyZone: o.Zone, awsv1.LabelTopologyZoneID: cmp.Or(o.zoneIDs[o.Zone], o.Zone),
		karpv1.CapacityTypeLabelKey: o.CapacityType,
	}
	if o.Reservation != nil {
		maps.Copy(labels, o.Reservation.Labels())
	}
	return labels
}

// NodeLabels are the well-known labels of an instance of the offering.
func (o Offering) NodeLabels() map[string]string {
	labels := maps.Clone(o.Labels)
	maps.Copy(labels, o.classLabels)
	maps.Copy(labels, o.OwnLabels())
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

// Scope is a set of offerings. An empty field does not narrow it.
type Scope struct{ InstanceType, InstanceFamily, Zone, CapacityType string }

// Covers reports whether the offering is in the scope.
func (s *Scope) Covers(o Offering) bool {
	return is(s.InstanceType, o.Name) && is(s.Zone, o.Zone) && is(s.CapacityType, o.CapacityType) &&
		(s.InstanceFamily == "" || s.InstanceFamily == o.Labels[awsv1.LabelInstanceFamily])
}

func is(want, value string) bool { return want == "" || want == value }

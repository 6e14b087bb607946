package upstream

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

const providerIDPrefix = "aws:///"

var errNoInstance = cloudprovider.NewNodeClaimNotFoundError(errors.New("the instance is gone"))

// provider is Karpenter's view of the modelled EC2.
type provider struct {
	h     *Host
	types map[string][]*cloudprovider.InstanceType // by pool
}

func newProvider(h *Host) *provider {
	p := &provider{h: h, types: map[string][]*cloudprovider.InstanceType{}}
	h.fleet.OnChange(func() { clear(p.types) })
	listAgain := func() {
		clear(p.types)
		h.idle.Changed()
	}
	h.fleet.OnHidden(listAgain)
	h.fleet.OnLearned(listAgain)
	return p
}

func (p *provider) Name() string { return "aws" }

func (p *provider) GetSupportedNodeClasses() []status.Object {
	return []status.Object{&awsv1.EC2NodeClass{}}
}

func (p *provider) RepairPolicies() []cloudprovider.RepairPolicy {
	return []cloudprovider.RepairPolicy{
		{ConditionType: corev1.NodeReady, ConditionStatus: corev1.ConditionFalse, TolerationDuration: 30 * time.Minute},
		{ConditionType: corev1.NodeReady, ConditionStatus: corev1.ConditionUnknown, TolerationDuration: 30 * time.Minute},
	}
}

func (p *provider) Create(_ context.Context, claim *karpv1.NodeClaim) (*karpv1.NodeClaim, error) {
	fleet, n := p.h.fleet, p.h.nodes[claim.Name]
	class := fleet.Class(claim.Spec.NodeClassRef.Name)
	requirements := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	models := fleet.Models(fleet.Pool(n.Pool), class)
	choice := fleet.Cloud.ChoiceFor(models, requirements, cluster.ResourcesOf(claim.Spec.Resources.Requests))
	launch := fleet.BeginLaunch(n, class, choice,
		ec2.Boot{Labels: claim.Labels, Taints: claim.Spec.Taints, StartupTaints: claim.Spec.StartupTaints})
	for wait := launch.Step(); wait > 0; wait = launch.Step() {
		p.h.clock.Sleep(wait)
	}
	switch {
	case launch.Code == "":
		return p.describe(n), nil
	case launch.Retriable():
		return nil, cloudprovider.NewCreateError(errors.New(launch.Code), launch.Code, "The launch failed")
	}
	return nil, cloudprovider.NewInsufficientCapacityError(errors.New(launch.Code))
}

// describe is what the cloud knows of a launched node.
func (p *provider) describe(n *cluster.Node) *karpv1.NodeClaim {
	claim := &karpv1.NodeClaim{Status: karpv1.NodeClaimStatus{
		ProviderID: providerIDPrefix + n.Name, ImageID: n.Image.AMI,
		Capacity: n.Planned.Capacity.List(), Allocatable: n.Planned.Allocatable.List(),
	}}
	claim.Labels = maps.Clone(n.Shape.Labels)
	maps.DeleteFunc(claim.Labels, func(key, _ string) bool {
		return key == karpv1.NodeRegisteredLabelKey || key == karpv1.NodeInitializedLabelKey ||
			karpv1.NormalizedLabels[key] != ""
	})
	return claim
}

func (p *provider) Delete(_ context.Context, claim *karpv1.NodeClaim) error {
	if p.h.fleet.Cloud.Terminate(p.h.nodes[claim.Name]) {
		return errNoInstance
	}
	return nil
}

func (p *provider) Get(_ context.Context, providerID string) (*karpv1.NodeClaim, error) {
	n := p.h.nodes[strings.TrimPrefix(providerID, providerIDPrefix)]
	if n.Reached(cluster.InstanceGone) {
		return nil, errNoInstance
	}
	return p.describe(n), nil
}

func (p *provider) List(context.Context) (claims []*karpv1.NodeClaim, _ error) {
	for _, n := range p.h.c.Nodes {
		if n.Reached(cluster.Launched) && !n.Reached(cluster.InstanceGone) {
			claims = append(claims, &karpv1.NodeClaim{Status: karpv1.NodeClaimStatus{ProviderID: providerIDPrefix + n.Name}})
		}
	}
	return claims, nil
}

func (p *provider) IsDrifted(_ context.Context, claim *karpv1.NodeClaim) (cloudprovider.DriftReason, error) {
	n := p.h.nodes[claim.Name]
	return cloudprovider.DriftReason(p.h.fleet.Pool(n.Pool).Class.Seen.DriftOf(n)), nil
}

// GetInstanceTypes leaves out the types that the pool neither allows nor runs.
// Karpenter would drop them too, but anew in every scheduling simulation.
func (p *provider) GetInstanceTypes(_ context.Context, object *karpv1.NodePool) ([]*cloudprovider.InstanceType, error) {
	if types, ok := p.types[object.Name]; ok {
		if p.h.OnRead != nil {
			p.h.OnRead(len(types))
		}
		return types, nil
	}
	pool := p.h.fleet.Pool(object.Name)
	wanted := map[string]bool{}
	for _, m := range ec2.Meeting(pool.Class.Models, pool.ClaimRequirements()) {
		wanted[m.Name] = true
	}
	anyType := slices.ContainsFunc(p.h.c.Nodes, func(n *cluster.Node) bool {
		return n.Pool == pool.Name && !n.Reached(cluster.Launched)
	})
	for _, n := range p.h.c.Nodes {
		if n.Pool == pool.Name && n.Reached(cluster.Launched) {
			wanted[n.InstanceType] = true
		}
	}
	var types []*cloudprovider.InstanceType
	for _, m := range p.h.fleet.Models(pool, pool.Class) {
		// A claim from before an edit may yet launch a type that the pool no longer allows.
		if wanted[m.Name] || anyType {
			types = append(types, p.instanceType(m))
		}
	}
	p.types[object.Name] = types
	return types, nil
}

func (p *provider) instanceType(m *ec2.Model) *cloudprovider.InstanceType {
	cloud := p.h.fleet.Cloud
	in := func(key string, values ...string) *scheduling.Requirement {
		return scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, values...)
	}
	reserved := m.Capacity
	reserved.Sub(&m.Allocatable)
	it := &cloudprovider.InstanceType{
		Name: m.Name, Capacity: m.Capacity.List(), Overhead: &cloudprovider.InstanceTypeOverhead{KubeReserved: reserved.List()},
		Requirements: scheduling.NewRequirements(
			in(corev1.LabelTopologyZone, m.Zones...), in(awsv1.LabelTopologyZoneID, cloud.IDsOf(m.Zones)...),
			in(karpv1.CapacityTypeLabelKey, m.CapacityTypes()...)),
	}
	for _, key := range ec2.ModelLabels {
		if values := m.Values(key); values != nil {
			it.Requirements.Add(in(key, values...))
		} else {
			it.Requirements.Add(scheduling.NewRequirement(key, corev1.NodeSelectorOpDoesNotExist))
		}
	}
	for _, o := range m.OfferingsIn(cloud.Zones) {
		it.Offerings = append(it.Offerings, p.offering(o))
	}
	return it
}

func (p *provider) offering(o ec2.Offering) *cloudprovider.Offering {
	cloud := p.h.fleet.Cloud
	offering := &cloudprovider.Offering{
		Available:    !o.Incompatible && slices.Contains(o.Zones, o.Zone) && !p.h.fleet.Hidden().Has(o.Market()),
		Price:        cloud.Quote(o),
		Requirements: scheduling.NewLabelRequirements(o.OwnLabels()),
	}
	if o.Reservation != nil {
		offering.ReservationCapacity = cloud.Occupancy.Spare(o.Reservation)
		offering.Available = offering.Available && offering.ReservationCapacity > 0
	} else if len(o.Reservations) > 0 { // otherwise the type itself lacks these labels
		for _, key := range ec2.ReservationLabels {
			offering.Requirements.Add(scheduling.NewRequirement(key, corev1.NodeSelectorOpDoesNotExist))
		}
	}
	return offering
}

package karpenter

import (
	"slices"
	"strconv"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// Selection is what a class gives to a new node.
type Selection struct {
	Hash, SecurityGroups string
	AMISet               string // stands for all of its images
	Subnets              []ec2.Subnet
	Reservations         []string // their IDs

	amis       ec2.AMIs
	amiRelease string
	amiOfType  map[string]string // filled in as needed
}

func (f *Fleet) selection(class *awsv1.EC2NodeClass, r releases) Selection {
	amis, amiRelease := f.Cloud.AMIsOf(class), strconv.Itoa(r[AMI])
	groups := lo.Map(class.Spec.SecurityGroupSelectorTerms, func(term awsv1.SecurityGroupSelectorTerm, _ int) string {
		return ec2.TermKey(term)
	})
	return Selection{
		Hash:           class.Hash(nil),
		SecurityGroups: "sg-" + digest(strconv.Itoa(r[SecurityGroups]), groups...),
		AMISet:         digest(amiRelease, lo.Map(amis, func(a ec2.AMI, _ int) string { return a.ID })...),
		Subnets: lo.Map(f.Cloud.SubnetsOf(class), func(s ec2.Subnet, _ int) ec2.Subnet {
			return ec2.Subnet{ID: "subnet-" + digest(strconv.Itoa(r[Subnets]), s.ID), Zone: s.Zone}
		}),
		Reservations: lo.Map(f.Cloud.ReservationsOf(class), func(r *ec2.Reservation, _ int) string { return r.ID }),

		amis: amis, amiRelease: amiRelease, amiOfType: map[string]string{},
	}
}

// digest names a set of resources as they are after some release.
func digest(release string, ids ...string) string {
	parts := append(slices.Compact(slices.Sorted(slices.Values(ids))), release)
	return cluster.UID(engine.Seed(0).For(parts...)).String()
}

// AMIFor is the image that an instance type with these labels maps to, or "" if there is none.
func (s *Selection) AMIFor(instanceType string, labels map[string]string) string {
	ami, known := s.amiOfType[instanceType]
	if !known {
		if ids := s.amis.For(labels); len(ids) > 0 {
			ami = "ami-" + digest(s.amiRelease, ids...)
		}
		s.amiOfType[instanceType] = ami
	}
	return ami
}

// Image is what a node launched now would get. A starting node may be of a type or in a zone that the class has
// nothing for, and is then drifted.
func (s *Selection) Image(n *cluster.Node, o ec2.Offering) cluster.Image {
	image := cluster.Image{ClassHash: s.Hash, AMI: s.AMIFor(o.Name, o.Labels), SecurityGroups: s.SecurityGroups}
	near := lo.Filter(s.Subnets, func(subnet ec2.Subnet, _ int) bool { return subnet.Zone == o.Zone })
	if len(near) > 0 {
		image.Subnet = near[n.Ordinal%len(near)].ID
	}
	return image
}

// DriftOf gives the provider's reason to call a launched node drifted, or "".
func (s *Selection) DriftOf(n *cluster.Node) string {
	image, reservation := n.Image, n.Shape.Labels[awsv1.LabelCapacityReservationID]
	switch {
	case image.ClassHash != s.Hash:
		return "NodeClassDrift"
	case image.AMI == "" || image.AMI != s.AMIFor(n.InstanceType, n.Shape.Labels):
		return "AMIDrift"
	case image.SecurityGroups != s.SecurityGroups:
		return "SecurityGroupDrift"
	case !slices.ContainsFunc(s.Subnets, func(subnet ec2.Subnet) bool { return subnet.ID == image.Subnet }):
		return "SubnetDrift"
	case reservation != "" && !slices.Contains(s.Reservations, reservation):
		return "CapacityReservationDrift"
	}
	return ""
}

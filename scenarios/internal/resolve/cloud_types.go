package resolve

import (
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

func readInstanceTypes(written document.List[document.InstanceType]) (types []*ec2.Type) {
	var taken []string
	for _, entry := range written.Items {
		name := readLabelValue(entry.Name, taken)
		taken = append(taken, name)
		size := cluster.Resources{
			cluster.CPU: readAmount(entry.CPU, cluster.CPU), cluster.Memory: readAmount(entry.Memory, cluster.Memory),
			cluster.Storage: readAmount(entry.Storage, cluster.Storage), cluster.Pods: entry.Pods.Value,
		}
		types = append(types, ec2.Declare(name, size, readPrice(entry.Price)))
	}
	slices.SortFunc(types, func(a, b *ec2.Type) int { return strings.Compare(a.Name, b.Name) })
	return types
}

// readAmount reads what pods may request of one node.
func readAmount(written document.Field[resource.Quantity], of cluster.Resource) int64 {
	const mostDevices = 10_000
	manifest.CheckAmount(written.Written(), cluster.ResourceNames[of], written.Value)
	switch amount := of.Amount(written.Value); {
	case of != cluster.CPU && of != cluster.Memory && of != cluster.Storage:
		return written.Written().Int(1, mostDevices, 0)
	case amount == 0:
		written.Fail("is zero; give what pods may request of one node")
	case of != cluster.CPU && amount < 1<<20:
		written.Fail("%s is less than a mebibyte; add a unit, as in 16Gi", written.Text())
	}
	return of.Amount(written.Value)
}

// readPrices replaces the prices of some types, for the autoscaler's choices as well as for the bill.
func (c *cloud) readPrices(written document.Map[document.Price]) {
	if len(written.Keys) > 0 {
		c.Types = slices.Clone(c.Types) // the catalogue is shared
	}
	for i, entry := range written.Items {
		listed := c.findType(entry.Source, written.Keys[i])
		if listed == nil {
			continue
		}
		priced := *listed
		priced.Price = readPrice(entry.OnDemand)
		if entry.Spot.Given() {
			priced.SpotPrice, priced.Spot = readPrice(entry.Spot), true
		}
		if priced.SpotPrice > priced.Price {
			entry.Spot.Fail("%s is above the on-demand price, which EC2 never charges; swap or correct them", entry.Spot.Text())
		}
		c.Types[slices.Index(c.Types, listed)] = &priced
	}
}

func readPrice(usd document.Field[float64]) float64 {
	if usd.Value == 0 {
		usd.Fail("%q is not a price; give US dollars an hour, above 0", usd.Text())
	}
	return usd.Value
}

// findType returns nil after recording a fault at the given place.
func (c *cloud) findType(at document.Source, name string) *ec2.Type {
	if i := slices.IndexFunc(c.Types, func(t *ec2.Type) bool { return t.Name == name }); i >= 0 {
		return c.Types[i]
	}
	var known []string
	for _, t := range c.Types {
		known = append(known, t.Name)
	}
	at.Fail("no instance type is called %q; %s", name, tree.Suggest(name, known))
	return nil
}

// modelOf is one type as a class launches it. It is nil if the type is too small for the class, or cannot run its image.
func (c *cloud) modelOf(t *ec2.Type, class *awsv1.EC2NodeClass) *ec2.Model {
	only := c.Config
	only.Types = []*ec2.Type{t}
	if models := only.Models(class); len(models) > 0 {
		return models[0]
	}
	return nil
}

// checkInstances refuses a type or a family that the cloud lacks.
func (c *cloud) checkInstances(written document.Instances) {
	if written.InstanceType.Given() {
		c.findType(written.InstanceType.Source, written.InstanceType.Value)
	}
	family := written.InstanceFamily
	if !family.Given() {
		return
	}
	var families []string
	for _, t := range c.Types {
		if name, ok := t.Labels[awsv1.LabelInstanceFamily]; ok {
			families = append(families, name)
		}
	}
	switch {
	case written.InstanceType.Given():
		family.Fail("instanceType is given too; keep one")
	case len(families) == 0:
		family.Fail("declared instance types have no family; use instanceType")
	default:
		family.Written().OneOf(slices.Compact(families)...)
	}
}

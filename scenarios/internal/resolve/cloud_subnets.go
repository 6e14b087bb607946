package resolve

import (
	"cmp"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// readSubnets finds the zones of the classes' subnets. Required are the zones that something must run in.
func (c *cloud) readSubnets(classes []classInUse, required []string) {
	c.Account.Subnets = map[string][]ec2.Subnet{}
	for _, class := range classes {
		c.learnSubnets(class)
	}
	for _, class := range classes {
		placed := c.placeSubnets(class, required)
		if len(c.ZonesOf(class.NodeClass)) == len(c.Zones) {
			continue
		}
		if zones := lo.Uniq(placed); len(zones) > 0 {
			c.notes.AssumeOf(class.Ref()+" ("+strings.Join(zones, ", ")+")", "A subnet lies in one zone, and a class "+
				"launches only there. Without the class's status.subnets, these zones are assumed: %s.")
		}
	}
}

// learnSubnets takes from a class's status the zone of each subnet. Terms with tags match those that no term names.
func (c *cloud) learnSubnets(class classInUse) {
	terms := class.NodeClass.Spec.SubnetSelectorTerms
	var tagged []ec2.Subnet
	for _, shown := range class.status.Subnets {
		if !slices.Contains(c.Zones, shown.Zone) {
			continue
		}
		subnet := ec2.Subnet{ID: cmp.Or(shown.ID, shown.Zone), Zone: shown.Zone}
		c.Account.Subnets[ec2.TermKey(awsv1.SubnetSelectorTerm{ID: subnet.ID})] = []ec2.Subnet{subnet}
		if !slices.ContainsFunc(terms, func(term awsv1.SubnetSelectorTerm) bool { return term.ID == subnet.ID }) {
			tagged = append(tagged, subnet)
		}
	}
	for _, term := range terms {
		key := ec2.TermKey(term)
		if term.ID == "" && len(tagged) > 0 {
			c.Account.Subnets[key] = lo.Union(c.Account.Subnets[key], tagged)
		}
	}
}

// placeSubnets gives each subnet that is known only by its ID a zone in which its class has none yet, and returns
// those zones. The cluster is taken to work, so the zones of its nodes come first, then those that are asked for.
func (c *cloud) placeSubnets(class classInUse, required []string) (placed []string) {
	likeliest := lo.Map(class.nodes, func(n startingNodes, _ int) string { return n.zone })
	for _, pool := range class.pools {
		allowed := c.ChoiceFor(nil, pool.Requirements(), cluster.Resources{}).Zones
		if len(allowed) < len(c.Zones) {
			likeliest = append(likeliest, allowed...)
		}
	}
	likeliest = lo.Filter(slices.Concat(likeliest, required, c.Zones), func(zone string, _ int) bool {
		return slices.Contains(c.Zones, zone)
	})
	subnetsIn := map[string]int{}
	var unknown []awsv1.SubnetSelectorTerm
	for _, term := range class.NodeClass.Spec.SubnetSelectorTerms {
		known := c.Account.Subnets[ec2.TermKey(term)]
		for _, subnet := range known {
			subnetsIn[subnet.Zone]++
		}
		if term.ID != "" && len(known) == 0 {
			unknown = append(unknown, term)
		}
	}
	for _, term := range lo.UniqBy(unknown, ec2.TermKey) {
		zone := slices.MinFunc(likeliest, func(a, b string) int { return subnetsIn[a] - subnetsIn[b] })
		subnetsIn[zone]++
		c.Account.Subnets[ec2.TermKey(term)] = []ec2.Subnet{{ID: term.ID, Zone: zone}}
		placed = append(placed, zone)
	}
	return placed
}

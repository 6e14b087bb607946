package resolve

import (
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// classInUse is one version of a node class, with what tells of the resources that its selectors match.
type classInUse struct {
	*manifest.Object
	// status is empty for a later version, since an edit carries the status along and may outdate it.
	status awsv1.EC2NodeClassStatus
	pools  []*manifest.Object // every version of those that refer to it
	nodes  []startingNodes
}

// startingNodes is an entry of `nodes`, as far as it is sound. Its faults are found later.
type startingNodes struct {
	pool               *manifest.Object
	instanceType       *ec2.Type
	zone, capacityType string // or ""
	count              int
}

func (c *cloud) classesInUse(nodes document.List[document.Nodes], h *history) (classes []classInUse) {
	seen, pools := map[string]bool{}, h.pools()
	for _, o := range h.versions {
		if o.NodeClass == nil {
			continue
		}
		class := classInUse{Object: o}
		if !seen[o.Name] {
			class.status, seen[o.Name] = o.Selected, true
		}
		class.pools = lo.Filter(pools, func(pool *manifest.Object, _ int) bool {
			return pool.NodePool.Spec.Template.Spec.NodeClassRef.Name == o.Name
		})
		for _, entry := range nodes.Items {
			pool := h.initial["nodepool/"+entry.NodePool.Value]
			if !slices.Contains(class.pools, pool) || entry.Count.Value == 0 {
				continue
			}
			t, known := lo.Find(c.Types, func(t *ec2.Type) bool { return t.Name == entry.InstanceType.Value })
			zone, _ := lo.Find(c.Zones, func(name string) bool {
				return name == entry.Zone.Value || c.ZoneID(name) == entry.Zone.Value
			})
			if known {
				class.nodes = append(class.nodes, startingNodes{pool, t, zone, entry.CapacityType.Value, entry.Count.Value})
			}
		}
		classes = append(classes, class)
	}
	return classes
}

// allowedBy is what a pool's requirements leave of a class's models and zones.
func (c *cloud) allowedBy(pool *manifest.Object, class classInUse) ec2.Choice {
	needs := pool.Requirements()
	for _, key := range ec2.ReservationLabels { // the reservations are not yet known
		delete(needs, key)
	}
	return c.ChoiceFor(c.Models(class.NodeClass), needs, cluster.Resources{})
}

package karpenter

import (
	"slices"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// overlaid is the last answer of Fleet.Models for a pool, and what it was made from.
type overlaid struct {
	pool          *karpv1.NodePool
	plain, models []*ec2.Model
}

// Models lists a class's models as the overlays make them for a pool. A claim's class may no longer be its pool's.
func (f *Fleet) Models(p *Pool, class *Class) []*ec2.Model {
	if len(f.Cloud.Overlays) == 0 {
		return class.Models
	}
	if p.overlaid.pool != p.Object || !slices.Equal(p.overlaid.plain, class.Models) {
		p.overlaid = overlaid{p.Object, class.Models, f.Cloud.Overlaid(p.Object, class.Models)}
	}
	return p.overlaid.models
}

// Quote is what Karpenter takes a launched node to cost. That is nothing if its class no longer has the offering.
func (f *Fleet) Quote(n *cluster.Node) float64 {
	if n.Grouped || len(f.Cloud.Overlays) == 0 && n.CapacityType != karpv1.CapacityTypeReserved {
		return n.Price
	}
	pool := f.Pool(n.Pool)
	model, found := lo.Find(f.Models(pool, pool.Class), func(m *ec2.Model) bool { return m.Name == n.InstanceType })
	if !found {
		return 0
	}
	for _, o := range model.OfferingsIn([]string{n.Zone}) {
		if o.CapacityType == n.CapacityType {
			return f.Cloud.Quote(o)
		}
	}
	return 0
}

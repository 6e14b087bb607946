package resolve

import (
	"fmt"
	"strings"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
)

// readSelection reads an event's `nodes`, and words it for the log.
func (r *resolver) readSelection(v tree.Value) (s spec.Selection, words string) {
	v.Fields("nodePool", "nodeGroup", "zone", "instanceType", "capacityType", "hosting", "count")
	r.refuseGroup(v.Get("nodePool"), "write nodeGroup for nodePool")
	if name := v.Get("nodePool"); name.Given() && r.current.named(name, "NodePool") != nil {
		s.Pool = name.Text
	}
	owner := "of NodePool"
	if name := v.Get("nodeGroup"); name.Given() {
		if v.Get("nodePool").Given() {
			name.Fail("nodePool is given too, and no node has both; remove one")
		}
		s.Pool, owner = name.Word(), "of node group"
		r.needCloud = append(r.needCloud, func() { r.findGroup(name) })
	}
	if target := v.Get("hosting"); target.Given() {
		if o := r.current.find(target, target.Word(), manifest.WorkloadKinds...); o != nil {
			s.Hosting = o.Ref()
		}
	}
	s.Zone, s.InstanceType = r.readZone(v.Get("zone")), r.readInstanceType(v.Get("instanceType"))
	s.CapacityType = v.Get("capacityType").OneOf(karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot)

	words = "all nodes"
	switch count := v.Get("count"); {
	case strings.HasSuffix(count.Word(), "%"):
		if s.Share = count.Share(); s.Share == 0 {
			count.Fail("selects no node; give more than 0%%")
		}
		words = count.Word() + " of the nodes"
	case count.Given():
		s.Count = int(count.Int(1, manifest.MaxNodes, 1))
		if words = fmt.Sprintf("%d nodes", s.Count); s.Count == 1 {
			words = "1 node"
		}
	}
	for _, term := range [][2]string{{owner, s.Pool}, {"of type", s.InstanceType}, {"on", s.CapacityType}, {"in", s.Zone}, {"hosting", s.Hosting}} {
		if term[1] != "" {
			words += " " + term[0] + " " + term[1]
		}
	}
	return s, words
}

// readZone returns a zone that an event names, or "".
func (r *resolver) readZone(v tree.Value) string {
	r.needCloud = append(r.needCloud, func() { r.zoneAmong(v, r.out.Cloud.Zones) })
	return v.Word()
}

// readInstanceType returns an instance type that an event names, or "".
func (r *resolver) readInstanceType(v tree.Value) string {
	if v.Given() {
		r.needCloud = append(r.needCloud, func() { r.findType(v) })
	}
	return v.Word()
}

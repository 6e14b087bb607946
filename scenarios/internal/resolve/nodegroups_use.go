package resolve

import (
	"slices"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
)

// refuseGroup explains the name of a node group where that of a NodePool belongs.
// Events are read before the groups are, so it goes by what is written.
func (r *resolver) refuseGroup(name tree.Value, remedy string) {
	if slices.ContainsFunc(r.writtenGroups().List(), func(v tree.Value) bool { return v.Get("name").Text == name.Text }) && name.Given() {
		name.Fail("%s is a node group, not a NodePool; %s", name.Text, remedy)
	}
}

// readListedGroup checks an entry of `nodes` against its node group, given how many each group has so far.
func (r *resolver) readListedGroup(entry tree.Value, nodes *spec.Nodes, listed map[string]int) {
	if entry.Get("nodePool").Given() {
		entry.Get("nodePool").Fail("nodeGroup is given too; remove one")
	}
	g := r.findGroup(entry.Get("nodeGroup"))
	if g == nil {
		return
	}
	entry.Get("instanceType").OneOf(g.Model.Name)
	entry.Get("capacityType").OneOf(g.CapacityType)
	r.zoneAmong(entry.Get("zone"), g.Zones)
	if listed[g.Name] += nodes.Count; listed[g.Name] > g.Max {
		entry.Get("count").Fail("brings node group %s to %d nodes, above its max of %d; lower this, or raise that", g.Name, listed[g.Name], g.Max)
	}
	nodes.NodePool, nodes.InstanceType = g.Name, g.Model.Name
}

func (r *resolver) adviseOnGroups() {
	s := r.out
	if len(s.Groups) > 0 && !s.HasKarpenter() {
		r.assumptions.say("There is no NodePool, so no Karpenter runs, and the choice of engine makes no difference.")
		if r.doc.Get("karpenter").Given() || len(s.Sweep.Budgets)+len(s.Sweep.Intervals) > 0 {
			r.warnings.say("Without a NodePool, budgets, intervals and Karpenter's other settings change nothing.")
		}
	}
	rollsAll := slices.ContainsFunc(s.Events, func(e spec.Event) bool { return e.Cloud != nil || e.Action == "drift" && !s.HasKarpenter() })
	breaks := slices.ContainsFunc(s.Events, func(e spec.Event) bool { return e.Action == "zoneOutage" || e.Action == "failNodes" })
	for _, g := range s.Groups {
		if breaks {
			r.assumptions.about("A broken node passes EC2's health checks, so its Auto Scaling group does not replace it: %s.", g.Ref())
		}
		if rollsAll {
			r.warnings.about("A node group's rolling update is not modelled, so drift, a new AMI and the like leave these as they are: %s.", g.Ref())
		}
		if g.CapacityType == karpv1.CapacityTypeSpot && g.Model.SpotPrice == 0 && !r.doc.Get("cloud", "spotDiscount").Given() {
			r.assumeSpotDiscount()
		}
	}
}

package resolve

import (
	"cmp"
	"fmt"
	"slices"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

var cloudFaults = []string{"shortage", "zoneOutage", "interruptSpot", "spotStorm"}

func (r *resolver) breakCloud(s scripted) spec.Event {
	v, trouble, what := s.body, &ec2.Incident{}, ""
	switch s.action {
	case "interruptSpot":
		return r.interruptSpot(v)
	case "shortage":
		v.Fields("instanceType", "instanceFamily", "zone", "capacityType", "for")
		trouble.Kind, what = ec2.Shortage, "EC2 has no capacity"
	case "zoneOutage":
		v.Fields("zone", "for")
		v.Need("zone", "us-east-1a")
		trouble.Kind, what = ec2.Outage, "EC2 is down"
	case "spotStorm":
		v.Fields("share", "instanceType", "instanceFamily", "zone", "for")
		trouble.Kind, trouble.Risk = ec2.Storm, readRisk(v.Need("share", "50%"), v.Need("for", "30m"))
		what = "spot instances run a " + v.Get("share").Text + " risk of interruption"
		r.assumeQueue()
	}
	trouble.Scope = r.readScope(v)
	for _, term := range [][2]string{{"for type", trouble.InstanceType}, {"for family", trouble.InstanceFamily}, {"on", trouble.CapacityType}, {"in", trouble.Zone}} {
		if term[1] != "" {
			what += " " + term[0] + " " + term[1]
		}
	}
	if span := v.Get("for"); span.Given() {
		switch d := span.Duration(0); {
		case d == 0:
			span.Fail("leaves no time for it; give more than 0s")
		case s.at+d > r.out.Timeout && !r.out.RunToEnd:
			span.Fail("ends after the run does at %s; shorten it, or raise timeout", units.Short(r.out.Timeout))
		default:
			what += ", for " + units.Short(d)
		}
	}
	return spec.Event{
		Target: cmp.Or(trouble.InstanceType, trouble.InstanceFamily, trouble.Zone, "ec2"), Detail: what, InEC2: &spec.CloudFault{Begin: trouble},
	}
}

// addEnds makes the end of each trouble an event of its own, so that the run waits for it and the log shows it.
func (r *resolver) addEnds(script []scripted) {
	for i, s := range script {
		e := r.out.Events[i]
		if e.InEC2 == nil || e.InEC2.Begin == nil {
			continue
		}
		if end := e.At + s.body.Get("for").Duration(0); end > e.At && end <= r.out.Timeout {
			r.out.Events = append(r.out.Events, spec.Event{
				At: end, Action: e.Action + "Ends", Target: e.Target, Detail: fmt.Sprintf("end of the %s that began at %s", e.Action, units.Short(e.At)),
				InEC2: &spec.CloudFault{End: e.InEC2.Begin},
			})
		}
	}
	slices.SortStableFunc(r.out.Events, func(a, b spec.Event) int { return cmp.Compare(a.At, b.At) })
}

func (r *resolver) interruptSpot(v tree.Value) spec.Event {
	v.Fields("nodes")
	nodes, words := r.readSelection(v.Need("nodes", "{count: 1}"))
	if nodes.CapacityType == karpv1.CapacityTypeOnDemand {
		v.Get("nodes", "capacityType").Fail("EC2 interrupts only spot instances; remove this, or use failNodes")
	}
	nodes.CapacityType = karpv1.CapacityTypeSpot
	r.assumeQueue()
	return spec.Event{Target: cmp.Or(nodes.Pool, "ec2"), Detail: "spot interruption notice for " + words, InEC2: &spec.CloudFault{Interrupt: &nodes}}
}

func (r *resolver) assumeQueue() {
	if r.out.HasKarpenter() && !r.doc.Get("karpenter", "interruptionQueue").Given() {
		r.assumptions.say("Karpenter has an interruption queue, as its install guide sets up, and drains a spot node on notice (karpenter.interruptionQueue).")
	}
}

func (r *resolver) releaseAMI(v tree.Value) spec.Event {
	v.Fields("nodeClass", "detectAfter", "broken", "stuckTaint")
	event, taint := r.changeCloud(v, karpenter.AMI, "a new AMI"), v.Get("stuckTaint")
	defect := ec2.Defect{NeverRegisters: v.Get("broken").Bool(), StuckTaint: taint.Word()}
	switch {
	case defect.NeverRegisters && taint.Given():
		taint.Fail("a broken AMI never gets as far as its taints; remove this or broken")
	case defect.NeverRegisters:
		event.Detail += ", whose nodes never register"
	case taint.Given():
		r.needCloud = append(r.needCloud, func() { r.checkStartupTaint(taint) })
		event.Detail += ", whose nodes keep the taint " + taint.Text
	default:
		return event
	}
	event.InEC2 = &spec.CloudFault{Defect: defect}
	return event
}

package resolve

import (
	"cmp"
	"fmt"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/ec2"
)

func (s *script) shortage(entry *document.Event, a *document.Shortage) spec.Event {
	incident := s.newIncident(ec2.Shortage, a.Instances, a.Zone)
	incident.CapacityType = a.CapacityType.Value
	return s.begin(entry, incident, a.For, "EC2 has no capacity")
}

func (s *script) zoneOutage(entry *document.Event, a *document.ZoneOutage) spec.Event {
	return s.begin(entry, s.newIncident(ec2.Outage, document.Instances{}, a.Zone), a.For, "EC2 is down")
}

func (s *script) spotStorm(entry *document.Event, a *document.SpotStorm) spec.Event {
	incident := s.newIncident(ec2.Storm, a.Instances, a.Zone)
	incident.Risk = readRisk(a.Share, a.For)
	assumeQueue(s.doc, s.history, s.notes)
	return s.begin(entry, incident, a.For, "spot instances run a "+a.Share.Text()+" risk of interruption")
}

func (s *script) newIncident(kind ec2.IncidentKind, instances document.Instances, zone document.Field[string]) *ec2.Incident {
	incident := &ec2.Incident{Kind: kind}
	incident.InstanceType, incident.InstanceFamily, incident.Zone = instances.InstanceType.Value, instances.InstanceFamily.Value, zone.Value
	s.cloud.instances = append(s.cloud.instances, instances)
	s.cloud.zones = append(s.cloud.zones, zoneReference{zone, &incident.Zone})
	return incident
}

// begin also makes the end of the incident an event of its own, so that the run waits for it and the log shows it.
func (s *script) begin(entry *document.Event, incident *ec2.Incident, lasts document.Field[time.Duration], what string) spec.Event {
	what += qualifier("for type", incident.InstanceType) + qualifier("for family", incident.InstanceFamily) +
		qualifier("on", incident.CapacityType) + qualifier("in", incident.Zone)
	event := spec.Event{
		Target: cmp.Or(incident.InstanceType, incident.InstanceFamily, incident.Zone, "ec2"), Detail: what,
		Action: spec.BeginIncident{Incident: incident},
	}
	if !lasts.Given() {
		return event
	}
	event.Detail += ", for " + units.Short(lasts.Value)
	name, _ := entry.Action()
	if end := entry.At.Value + lasts.Value; end <= s.span.end {
		s.ends = append(s.ends, spec.Event{
			At: end, Name: name + "Ends", Target: event.Target, Action: spec.EndIncident{Incident: incident},
			Detail: fmt.Sprintf("end of the %s that began at %s", name, units.Short(entry.At.Value)),
		})
	} else if !s.span.runToEnd {
		lasts.Fail("ends after the run does at %s; shorten it, or raise timeout", units.Short(s.span.end))
	}
	return event
}

// qualifier is " in us-east-1a" or the like, or nothing without a value.
func qualifier(preposition, value string) string {
	if value == "" {
		return ""
	}
	return " " + preposition + " " + value
}

func (s *script) interruptSpot(a *document.InterruptSpot) spec.Event {
	nodes, words := s.selection(a.Nodes)
	if nodes.CapacityType == karpv1.CapacityTypeOnDemand {
		a.Nodes.CapacityType.Fail("EC2 interrupts only spot instances; remove this, or use failNodes")
	}
	nodes.CapacityType = karpv1.CapacityTypeSpot
	assumeQueue(s.doc, s.history, s.notes)
	return spec.Event{
		Target: cmp.Or(nodes.Pool, "ec2"),
		Detail: "spot interruption notice for " + words,
		Action: spec.InterruptSpot{Nodes: nodes},
	}
}

func assumeQueue(doc *document.Scenario, h *history, notes *manifest.Notes) {
	if h.hasKarpenter() && !doc.Karpenter.InterruptionQueue.Given() {
		notes.Assume("Karpenter has an interruption queue, as its install guide sets up, " +
			"and drains a spot node on notice (karpenter.interruptionQueue).")
	}
}

func readRisk(share document.Field[document.Percentage], per document.Field[time.Duration]) ec2.Risk {
	if share.Value == 1 {
		share.Fail("would interrupt every instance as it starts; write less than 100%%, or use interruptSpot")
	}
	return ec2.Risk{Share: float64(share.Value), Per: per.Value}
}

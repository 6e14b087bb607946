package ec2

import (
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
)

// IncidentKind is a way in which EC2 goes wrong for a time.
type IncidentKind int

// The kinds of incident.
const (
	Shortage IncidentKind = iota // launches fail
	Outage                       // launches fail, and instances go silent; its scope is a zone
	Storm                        // spot instances run a further risk
)

// Incident is a fault of EC2 that affects the offerings in its scope. Incidents may overlap.
type Incident struct {
	Kind IncidentKind
	Scope
	Risk Risk // of a storm
}

// Begin starts an incident, which lasts until it is passed to End.
func (cloud *Cloud) Begin(incident *Incident) {
	cloud.incidents = append(cloud.incidents, incident)
	for _, in := range cloud.within(incident) {
		switch {
		case incident.Kind == Storm:
			cloud.expose(in, incident)
		case incident.Kind == Outage && in.Present() && in.restore == nil:
			in.restore = cloud.c.Fail(in.Node, cluster.Unreachable)
		}
	}
}

// End ends an incident. After an outage, instances carry on from where they were.
func (cloud *Cloud) End(incident *Incident) {
	cloud.incidents = slices.DeleteFunc(cloud.incidents, func(other *Incident) bool { return other == incident })
	cloud.notifyRecovery()
	if incident.Kind != Outage || cloud.down(incident.Zone) {
		return
	}
	for _, in := range cloud.within(incident) {
		restore, step := in.restore, in.stalled
		in.restore, in.stalled = nil, nil
		if restore != nil && in.Present() {
			restore()
		}
		if step != nil {
			step()
		}
	}
}

// within lists the running instances that an incident affects.
func (cloud *Cloud) within(incident *Incident) (found []*instance) {
	for _, n := range cloud.c.Nodes {
		if in := cloud.instances[n]; in != nil && !in.off && incident.Covers(in.offering) {
			found = append(found, in)
		}
	}
	return found
}

func (cloud *Cloud) down(zone string) bool {
	return slices.ContainsFunc(cloud.incidents, func(incident *Incident) bool {
		return incident.Kind == Outage && incident.Zone == zone
	})
}

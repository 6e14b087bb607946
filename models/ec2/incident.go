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

// Incident befalls the offerings in its scope. Incidents may overlap.
type Incident struct {
	Kind IncidentKind
	Scope
	Risk Risk // of a storm
}

// Begin starts an incident, which lasts until it is passed to End.
func (cloud *Cloud) Begin(t *Incident) {
	cloud.incidents = append(cloud.incidents, t)
	for _, in := range cloud.within(t) {
		switch {
		case t.Kind == Storm:
			cloud.expose(in, t)
		case t.Kind == Outage && in.Present() && in.mend == nil:
			in.mend = cloud.c.Fail(in.Node, cluster.Unreachable)
		}
	}
}

// End ends an incident. After an outage, instances carry on from where they were.
func (cloud *Cloud) End(t *Incident) {
	cloud.incidents = slices.DeleteFunc(cloud.incidents, func(other *Incident) bool { return other == t })
	cloud.relieve()
	if t.Kind != Outage || cloud.down(t.Zone) {
		return
	}
	for _, in := range cloud.within(t) {
		mend, step := in.mend, in.stalled
		in.mend, in.stalled = nil, nil
		if mend != nil && in.Present() {
			mend()
		}
		if step != nil {
			step()
		}
	}
}

// within lists the running instances that an incident befalls.
func (cloud *Cloud) within(t *Incident) (found []*instance) {
	for _, n := range cloud.c.Nodes {
		if in := cloud.instances[n]; in != nil && !in.off && t.Covers(in.offering) {
			found = append(found, in)
		}
	}
	return found
}

func (cloud *Cloud) down(zone string) bool {
	return slices.ContainsFunc(cloud.incidents, func(t *Incident) bool { return t.Kind == Outage && t.Zone == zone })
}

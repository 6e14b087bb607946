package ec2

import (
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
)

// TroubleKind is a way in which EC2 goes wrong for a time.
type TroubleKind int

// The kinds of trouble.
const (
	Shortage TroubleKind = iota // launches fail
	Outage                      // launches fail, and instances go silent; its scope is a zone
	Storm                       // spot instances run a further risk
)

// Trouble befalls the offerings in its scope. Troubles may overlap.
type Trouble struct {
	Kind TroubleKind
	Scope
	Risk Risk // of a storm
}

// Begin starts a trouble, which lasts until it is passed to End.
func (cloud *Cloud) Begin(t *Trouble) {
	cloud.troubles = append(cloud.troubles, t)
	for _, in := range cloud.within(t) {
		switch {
		case t.Kind == Storm:
			cloud.expose(in, t)
		case t.Kind == Outage && in.Present() && in.mend == nil:
			in.mend = cloud.c.Fail(in.Node, cluster.Unreachable)
		}
	}
}

// End ends a trouble. After an outage, instances carry on from where they were.
func (cloud *Cloud) End(t *Trouble) {
	cloud.troubles = slices.DeleteFunc(cloud.troubles, func(other *Trouble) bool { return other == t })
	cloud.relieve()
	if t.Kind != Outage || cloud.down(t.Zone) {
		return
	}
	for _, in := range cloud.within(t) {
		mend, step := in.mend, in.stalled
		if in.mend, in.stalled = nil, nil; mend != nil && in.Present() {
			mend()
		}
		if step != nil {
			step()
		}
	}
}

// within lists the running instances that a trouble befalls.
func (cloud *Cloud) within(t *Trouble) (found []*instance) {
	for _, n := range cloud.c.Nodes {
		if in := cloud.instances[n]; in != nil && !in.off && t.Covers(in.offering) {
			found = append(found, in)
		}
	}
	return found
}

func (cloud *Cloud) down(zone string) bool {
	return slices.ContainsFunc(cloud.troubles, func(t *Trouble) bool { return t.Kind == Outage && t.Zone == zone })
}

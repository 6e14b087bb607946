package resolve

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/drain"
)

const maxEvents = 10_000

// script resolves events in order of time, each against the objects that the earlier ones have left.
type script struct {
	doc       *document.Scenario
	span      span
	history   *history
	deleted   manifest.Catalog // the workloads, NodePools and requests that events have deleted
	namespace string           // of applied manifests that name none
	ends      []spec.Event     // of the incidents so far
	cloud     cloudReferences
	notes     *manifest.Notes
}

// readEvents adds what the events apply to the history. What they name of the cloud has yet to be checked.
func readEvents(doc *document.Scenario, span span, h *history, namespace string, notes *manifest.Notes) ([]spec.Event, *cloudReferences) {
	s := &script{doc: doc, span: span, history: h, deleted: manifest.Catalog{}, namespace: namespace, notes: notes}
	written := slices.Clone(doc.Events.Items)
	if len(written) > maxEvents {
		doc.Events.Fail("%d events are above the limit of %d; split the scenario", len(written), maxEvents)
		return nil, &s.cloud
	}
	slices.SortStableFunc(written, func(a, b document.Event) int { return cmp.Compare(a.At.Value, b.At.Value) })
	var events []spec.Event
	for _, entry := range written {
		if entry.At.Value > span.end {
			entry.At.Fail("%s is after the run ends at %s; move the event, or raise timeout or duration", entry.At.Text(), units.Short(span.end))
			continue
		}
		name, action := entry.Action()
		event := s.resolve(&entry, action)
		event.At, event.Name = entry.At.Value, name
		events = append(events, event)
		if entry.Written().Get(name).Place == defaultScenario.Place {
			notes.Assume("There is no Scenario, so the experiment is to drift every NodePool at %s.", units.Short(event.At))
		}
	}
	events = append(events, s.ends...)
	slices.SortStableFunc(events, func(a, b spec.Event) int { return cmp.Compare(a.At, b.At) })
	if len(written) == 0 && !span.runToEnd && h.hasKarpenter() && !doc.Demand.Given() {
		notes.Warn("The Scenario has no events, so nothing starts a rollout; add `events: [{at: 0s, drift: {}}]`.")
	}
	maps.Copy(h.final, s.deleted) // the later parts concern all that ever ran
	return events, &s.cloud
}

// resolve gives an event's action and its words for the log. After a fault they may be missing.
func (s *script) resolve(entry *document.Event, action document.Action) spec.Event {
	switch a := action.(type) {
	case *document.Drift:
		return s.drift(a)
	case *document.ReleaseAMI:
		return s.releaseAMI(a)
	case *document.ReplaceSubnets:
		return s.release(a.Release, spec.Release{Resource: karpenter.Subnets}, "new subnets")
	case *document.ChangeSecurityGroups:
		return s.release(a.Release, spec.Release{Resource: karpenter.SecurityGroups}, "new security groups")
	case *document.Scale:
		return s.scale(a)
	case *document.Restart:
		return s.restart(a, entry.At.Value)
	case *document.Patch:
		return s.patch(a)
	case *document.Apply:
		return s.apply(a)
	case *document.Delete:
		return s.delete(a)
	case *document.AddTaint:
		taint := readTaint(a.TaintFields, s.notes)
		return s.onNodes(a.Nodes, "taint "+taint.ToString()+" added", adding(taint))
	case *document.Untaint:
		taint := readTaint(document.TaintFields{Key: a.Key, Effect: a.Effect}, s.notes)
		return s.onNodes(a.Nodes, "taint "+taint.ToString()+" removed", removing(taint))
	case *document.Cordon:
		return s.onNodes(a.Nodes, "cordoned", adding(drain.Cordon))
	case *document.Uncordon:
		return s.onNodes(a.Nodes, "uncordoned", removing(drain.Cordon))
	case *document.Drain:
		return s.drain(a)
	case *document.FailNodes:
		return s.failNodes(a)
	case *document.Shortage:
		return s.shortage(entry, a)
	case *document.ZoneOutage:
		return s.zoneOutage(entry, a)
	case *document.SpotStorm:
		return s.spotStorm(entry, a)
	case *document.InterruptSpot:
		return s.interruptSpot(a)
	}
	panic("an event without an action has been decoded")
}

func (s *script) drift(a *document.Drift) spec.Event {
	s.refuseGroup(a.NodePool, "its rolling update is not modelled, so name a NodePool")
	pools := manifest.Names(s.oneOrAll(a.NodePool, "NodePool"))
	return spec.Event{
		Target: strings.Join(pools, ","), Detail: "NodePool " + strings.Join(pools, ", ") + " template edited",
		Action: spec.Drift{NodePools: pools},
	}
}

// oneOrAll returns the named object of a kind, or all of them if no name is given.
func (s *script) oneOrAll(name document.Field[string], kind string) []*manifest.Object {
	if !name.Given() {
		return s.history.final.Sorted(kind)
	}
	if o := s.history.final.Named(name.Written(), kind); o != nil {
		return []*manifest.Object{o}
	}
	return nil
}

// refuseGroup explains the name of a node group where that of a NodePool belongs.
func (s *script) refuseGroup(name document.Field[string], remedy string) {
	if slices.ContainsFunc(s.doc.ClusterAutoscaler.NodeGroups.Items, func(g document.NodeGroup) bool { return g.Name.Value == name.Value }) {
		name.Fail("%s is a node group, not a NodePool; %s", name.Value, remedy)
	}
}

package resolve

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/nodegroup"
)

// nodeAction makes an action on the selected nodes.
type nodeAction func(*spec.Selection) spec.Action

func (s *script) onNodes(written document.Selection, what string, action nodeAction) spec.Event {
	nodes, words := s.selection(written)
	return spec.Event{Target: words, Detail: words + ": " + what, Action: action(nodes)}
}

func adding(taint corev1.Taint) nodeAction {
	return func(nodes *spec.Selection) spec.Action { return spec.Taint{Nodes: nodes, Taint: taint} }
}

func removing(taint corev1.Taint) nodeAction {
	return func(nodes *spec.Selection) spec.Action { return spec.Untaint{Nodes: nodes, Taint: taint} }
}

func (s *script) drain(a *document.Drain) spec.Event {
	return s.onNodes(a.Nodes, "kubectl drain", func(nodes *spec.Selection) spec.Action {
		return spec.Drain{Nodes: nodes, Timeout: a.Timeout.Value}
	})
}

func (s *script) failNodes(a *document.FailNodes) spec.Event {
	what := a.Mode.Value
	if a.For.Given() {
		what += " for " + units.Short(a.For.Value)
	}
	failure, impaired := cluster.NodeFailure(a.Mode.Value), a.Mode.Value == "impaired"
	if impaired {
		failure = cluster.Unreachable
	} else if failure == cluster.Unreachable && s.history.hasKarpenter() {
		s.notes.Assume("Unreachable nodes pass EC2's status checks. For a dead instance, which fails them " +
			"and which Karpenter deletes from 1.12 on, write `mode: impaired`.")
	}
	return s.onNodes(a.Nodes, what, func(nodes *spec.Selection) spec.Action {
		return spec.FailNodes{Nodes: nodes, Failure: failure, Impaired: impaired, For: a.For.Value}
	})
}

// selection reads an action's `nodes`, and words it for the log.
func (s *script) selection(written document.Selection) (nodes *spec.Selection, words string) {
	nodes = &spec.Selection{
		Pool: written.NodeGroup.Or(written.NodePool.Value), Zone: written.Zone.Value,
		InstanceType: written.InstanceType.Value, CapacityType: written.CapacityType.Value,
		Count: written.Count.Value.Count, Share: written.Count.Value.Share,
	}
	if written.NodePool.Given() {
		s.refuseGroup(written.NodePool, "write nodeGroup for nodePool")
		s.history.final.Named(written.NodePool.Written(), "NodePool")
	}
	if written.NodeGroup.Given() {
		if written.NodePool.Given() {
			written.NodeGroup.Fail("nodePool is given too, and no node has both; remove one")
		}
		s.cloud.groups = append(s.cloud.groups, written.NodeGroup)
	}
	if written.Hosting.Given() {
		if o := s.history.final.Find(written.Hosting.Written(), written.Hosting.Value, manifest.WorkloadKinds...); o != nil {
			nodes.Hosting = o.Ref()
		}
	}
	s.cloud.zones = append(s.cloud.zones, zoneReference{written.Zone, &nodes.Zone})
	s.cloud.instances = append(s.cloud.instances, document.Instances{InstanceType: written.InstanceType})

	words = "all nodes"
	if nodes.Share > 0 {
		words = written.Count.Written().Word() + " of the nodes"
	} else if nodes.Count > 0 {
		words = fmt.Sprint(nodes.Count, " ", english.PluralWord(nodes.Count, "node", ""))
	}
	return nodes, words + qualifier("of NodePool", written.NodePool.Value) + qualifier("of node group", written.NodeGroup.Value) +
		qualifier("of type", nodes.InstanceType) + qualifier("on", nodes.CapacityType) +
		qualifier("in", nodes.Zone) + qualifier("hosting", nodes.Hosting)
}

// cloudReferences are what events name of the cloud and the node groups, which are read after them.
type cloudReferences struct {
	zones                 []zoneReference
	instances             []document.Instances
	groups, startupTaints []document.Field[string]
}

// zoneReference is a zone's name or ID, and where the action keeps its name.
type zoneReference struct {
	written document.Field[string]
	name    *string
}

func (r *cloudReferences) check(h *history, cloud *cloud, groups []*nodegroup.Spec) {
	for _, zone := range r.zones {
		*zone.name = cloud.zoneAmong(zone.written.Source, cloud.Zones)
	}
	for _, instances := range r.instances {
		cloud.checkInstances(instances)
	}
	for _, name := range r.groups {
		findGroup(groups, name)
	}
	for _, key := range r.startupTaints {
		checkStartupTaint(key, h)
	}
}

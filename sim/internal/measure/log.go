package measure

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// plainWords are the kind and name of the events that need no detail.
var plainWords = map[cluster.EventType][2]string{
	cluster.NodeCreated:         {"Node", "node-created"},
	cluster.Registered:          {"NodeClaim", "registered"},
	cluster.NodeReady:           {"Node", "node-ready"},
	cluster.Initialized:         {"NodeClaim", "initialized"},
	cluster.ClaimDeleting:       {"NodeClaim", "deleting"},
	cluster.NodeDeleting:        {"Node", "node-deleting"},
	cluster.Drained:             {"NodeClaim", "drained"},
	cluster.InstanceTerminating: {"NodeClaim", "instance-terminating"},
	cluster.InstanceGone:        {"NodeClaim", "instance-gone"},
	cluster.NodeGone:            {"Node", "node-gone"},
	cluster.ClaimGone:           {"NodeClaim", "gone"},
}

var podWords = map[cluster.EventType]string{
	cluster.PodCreated: "pod-created", cluster.PodUnschedulable: "pod-unschedulable", cluster.PodBound: "pod-bound",
	cluster.PodRunning: "pod-running", cluster.PodReady: "pod-ready", cluster.PodWarm: "pod-warm",
	cluster.PodNotReady: "pod-not-ready", cluster.PodStarted: "pod-started", cluster.PodCold: "pod-cold",
	cluster.PodRestarting: "pod-restarting", cluster.PodNominated: "pod-nominated", cluster.PodEvicted: "pod-evicted",
	cluster.PodDeleted: "pod-deleted", cluster.PodGraceCut: "pod-grace-cut", cluster.PodGone: "pod-gone",
}

// Log writes the starting nodes, so that the bill can be summed from the log alone, and then each event as a
// line of the event log.
func Log(c *cluster.Cluster, write func(result.Event)) {
	for _, n := range c.Nodes {
		if billed(n) {
			write(ofGroup(n, result.Event{Kind: "NodeClaim", Name: n.Name, Event: "present", Detail: instanceDetail(n)}))
		}
	}
	allowed := map[*cluster.PDB]int{}
	for _, b := range c.PDBs {
		allowed[b] = b.Allowed
	}
	c.On(func(e cluster.Event) {
		var line result.Event
		switch {
		case e.Script != nil:
			line = scriptLine(e)
		case e.Note != nil:
			line = result.Event{Kind: e.Note.Kind, Name: e.Note.Name, Event: e.Note.Event, Detail: e.Note.Detail}
		case e.Hold != nil:
			line = blockLine("NodePool", e.Hold.Pool, e.Hold.Blocks...)
		case e.Pod != nil:
			line = podLine(e)
		case e.Type == cluster.NodeReady && !e.Node.Ready(): // its condition has yet to follow
			return
		case e.Node != nil:
			line = ofGroup(e.Node, nodeLine(e))
		case e.Type == cluster.PDBDeleted:
			line = result.Event{Kind: "PDB", Name: e.PDB.Manifest.Name, Event: "pdb-deleted"}
		case e.PDB != nil && e.PDB.Allowed != allowed[e.PDB]:
			b := e.PDB
			allowed[b] = b.Allowed
			line = result.Event{
				Kind: "PDB", Name: b.Manifest.Name, Event: "pdb-allowed",
				Detail: fmt.Sprintf("allowed=%d healthy=%d desired=%d", b.Allowed, b.Healthy, b.Desired),
			}
		default:
			return
		}
		line.Seconds = seconds(e.At)
		write(line)
	})
}

func scriptLine(e cluster.Event) result.Event {
	return result.Event{
		Seconds: seconds(e.At), Kind: "Trigger", Name: e.Script.Target, Event: e.Script.Action, Detail: e.Script.Detail,
	}
}

func blockLine(kind, name string, blocks ...cluster.Block) result.Event {
	var causes []string
	for _, b := range blocks {
		if b.Cause != "" {
			causes = append(causes, string(b.Cause)+"="+b.Object)
		}
	}
	return result.Event{Kind: kind, Name: name, Event: orCleared("blocked", causes != nil), Detail: strings.Join(causes, " ")}
}

func orCleared(word string, holds bool) string {
	if holds {
		return word
	}
	return word + "-cleared"
}

func podLine(e cluster.Event) result.Event {
	p := e.Pod
	detail := "workload=" + p.Workload.Name
	if p.Node != nil {
		detail += " node=" + p.Node.Name
	}
	line := result.Event{Kind: "Pod", Name: p.Name(), Event: podWords[e.Type], Detail: detail}
	if e.Type == cluster.PodDeleted && p.Succeeded {
		line.Event = "pod-succeeded"
		return line
	}
	switch e.Type {
	case cluster.PodEvicted:
		detail += fmt.Sprintf(" via=eviction-api was_ready=%t grace=%.0f", p.WasReady, p.Grace.Seconds())
	case cluster.PodDeleted, cluster.PodGraceCut:
		detail += " via=delete"
		if p.DeletedBy != "" {
			detail += " by=" + string(p.DeletedBy)
		}
		detail += fmt.Sprintf(" was_ready=%t grace=%.0f", p.WasReady, p.Grace.Seconds())
		// Kubernetes calls this an eviction, although it goes past the Eviction API.
		if e.Type == cluster.PodDeleted && p.DeletedBy == cluster.TaintManager {
			line.Event = podWords[cluster.PodEvicted]
		}
	case cluster.PodNominated:
		line.Event = orCleared(line.Event, p.Nominated != nil)
		if p.Nominated != nil {
			detail += " node=" + p.Nominated.Name
		}
	}
	line.Detail = detail
	return line
}

// ofGroup rewords a line about a node of a node group, which has no NodeClaim.
func ofGroup(n *cluster.Node, line result.Event) result.Event {
	if n.Grouped && line.Kind == "NodeClaim" {
		line.Kind = "Instance"
		if line.Event == "nodeclaim-created" {
			line.Event, line.Detail = "instance-requested", "nodegroup="+n.Pool
		}
	}
	return line
}

func instanceDetail(n *cluster.Node) string {
	return fmt.Sprintf("type=%s zone=%s capacity_type=%s price=%.6g pool=%s",
		n.InstanceType, n.Zone, n.CapacityType, n.Price, n.Pool)
}

func nodeLine(e cluster.Event) result.Event {
	n := e.Node
	line := result.Event{Kind: "NodeClaim", Name: n.Name}
	withReason := func(word, reason string) {
		line.Event = orCleared(word, reason != "")
		if reason != "" {
			line.Detail = "reason=" + reason
		}
	}
	switch e.Type {
	case cluster.ClaimCreated:
		line.Event, line.Detail = "nodeclaim-created", "nodepool="+n.Pool
	case cluster.Launched:
		line.Event, line.Detail = "launched", instanceDetail(n)
	case cluster.OutdatedChanged:
		line.Event = orCleared("outdated", n.Outdated)
	case cluster.DriftedChanged:
		withReason("drifted", n.Drifted)
	case cluster.DisruptionChanged:
		withReason("disruption-reason", n.Disruption)
	case cluster.ConsolidatableChanged:
		line.Event = orCleared("consolidatable", n.Consolidatable)
	case cluster.FailureChanged:
		line.Kind = "Node"
		withReason("node-fault", string(n.Failure))
	case cluster.ConditionChanged:
		line.Kind, line.Event = "Node", "node-ready"
		if !n.Ready() {
			line.Event, line.Detail = "node-not-ready", "status="+string(cmp.Or(n.Unhealthy, corev1.ConditionFalse))
		}
	case cluster.LaunchFailed:
		withReason("launch-failed", e.Reason)
	case cluster.Interrupted:
		withReason("interrupted", e.Reason)
	case cluster.RemovalRequested:
		withReason("removal-requested", e.Reason)
	case cluster.DrainBlocked:
		return blockLine("Node", n.Name, n.DrainBlock)
	case cluster.TaintAdded, cluster.TaintRemoved:
		line.Kind, line.Event, line.Detail = "Node", "taint-removed", "taint="+e.Taint.ToString()
		if e.Type == cluster.TaintAdded {
			line.Event = "taint-added"
			if e.Taint.MatchTaint(&karpv1.DisruptedNoScheduleTaint) {
				line.Event = "disruption-tainted"
			}
		}
	default:
		line.Kind, line.Event = plainWords[e.Type][0], plainWords[e.Type][1]
	}
	return line
}

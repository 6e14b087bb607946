package upstream

import (
	"regexp"
	"strings"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/driftsim/driftsim/models/cluster"
)

// blocker finds the object in a message such as "Pdb prevents pod evictions (PodDisruptionBudget=[default/web])".
var blocker = regexp.MustCompile(`\((Pod|PodDisruptionBudget)(?:\(s\))?=\[?([^\s\])]+)`)

// Publish makes the disrupter Karpenter's event recorder. It keeps the reasons
// for which drifted nodes are passed over; only the pass's own goroutine gives those.
func (d *disrupter) Publish(published ...events.Event) {
	for _, e := range published {
		claim, ok := e.InvolvedObject.(*karpv1.NodeClaim)
		if !ok || e.Reason != events.DisruptionBlocked || d.current == nil || !d.current.kind.Drifts() {
			continue
		}
		if n := d.h.nodes[claim.Name]; n.Drifted != "" && n.Disruption == "" && !n.Reached(cluster.ClaimDeleting) {
			if block, ok := d.h.explain(n, e.Message); ok {
				d.passes.PassedOver(n, block)
			}
		}
	}
}

func (h *Host) explain(n *cluster.Node, message string) (cluster.Block, bool) {
	block := cluster.Block{Object: h.fleet.Pool(n.Pool).Ref()}
	named := blocker.FindStringSubmatch(message)
	switch {
	case strings.HasPrefix(message, "Not all pods would schedule"):
		switch {
		// Of many pods the message names five, in map order, so then its silence proves nothing.
		case strings.Contains(message, "uninitialized") || strings.HasSuffix(message, "other(s)") && h.fleet.Booting():
			block.Cause = cluster.ByReplacement
		case strings.Contains(message, "limits"):
			block.Cause = cluster.ByLimits
		default:
			block.Cause = cluster.ByUnschedulable
		}
	case named != nil && named[1] == "Pod":
		block = cluster.Block{Cause: cluster.ByDoNotDisrupt, Object: h.pods[named[2]].Workload.Ref()}
	case named != nil:
		block = cluster.Block{Cause: cluster.ByPDB, Object: "pdb/" + named[2]}
	case strings.Contains(message, karpv1.DoNotDisruptAnnotationKey): // on the node, from its pool's template
		block.Cause = cluster.ByDoNotDisrupt
	case strings.Contains(message, "NodePool not found"): // which is also said of one with no instance types
		block.Cause = cluster.ByUnschedulable
	}
	return block, block.Cause != ""
}

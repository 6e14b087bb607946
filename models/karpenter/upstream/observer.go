package upstream

import (
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// showObserver tells the observer, if there is one, what only Karpenter's memory holds.
func (h *Host) showObserver() bool {
	if h.Observer == nil {
		return false
	}
	for node := range h.state.Nodes() {
		if node.NodeClaim == nil {
			continue
		}
		marks := karpenter.Marks{
			Nominated: node.Nominated(h.clock), Leaving: node.MarkedForDeletion(),
			IdleSince: h.idleSince(node.NodeClaim), DisruptionCost: node.DisruptionCost(),
		}
		if drifted, ok := condition(node.NodeClaim, karpv1.ConditionTypeDrifted); ok {
			marks.DriftedAt = h.loop.Virtual(drifted.LastTransitionTime.Time)
		}
		h.Observer.See(h.nodes[node.NodeClaim.Name], marks)
	}
	return true
}

func (h *Host) nodesOf(candidates []*disruption.Candidate) []*cluster.Node {
	return lo.Map(candidates, func(c *disruption.Candidate, _ int) *cluster.Node { return h.nodes[c.Name()] })
}

func (h *Host) decisionOf(commands ...disruption.Command) (d karpenter.Decision) {
	for _, command := range commands {
		d.Remove = append(d.Remove, h.nodesOf(command.Candidates)...)
		h.addResults(&d, command.Results)
	}
	return d
}

func (h *Host) addResults(d *karpenter.Decision, results scheduling.Results) {
	podsOf := func(objects []*corev1.Pod) (pods []*cluster.Pod) {
		for _, object := range objects {
			// A candidate's pods are listed when its pass begins, and may be gone by now.
			if p := h.pods[keyOf(object.Namespace, object.Name)]; p != nil {
				pods = append(pods, p)
			}
		}
		return pods
	}
	for _, claim := range results.NewNodeClaims {
		launch := karpenter.Launch{Pool: claim.NodePoolName, Requirements: claim.Requirements, Pods: podsOf(claim.Pods)}
		for _, it := range claim.InstanceTypeOptions {
			launch.Types = append(launch.Types, it.Name)
		}
		d.Launch = append(d.Launch, launch)
	}
	for _, existing := range results.ExistingNodes {
		if len(existing.Pods) > 0 {
			d.Nominate = append(d.Nominate, h.nodes[existing.Name()])
		}
	}
}

package importer

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// readEstimate finds, in Karpenter's own Deployment, the options by which it sizes nodes.
func (m *importer) readEstimate() *ec2.Estimate {
	estimate := ec2.StockEstimate
	for _, o := range m.OfKind("Deployment") {
		pod := specOf[appsv1.DeploymentSpec](m, o).Template.Spec
		estimate.ReadEnv(func(name string) string { return envOf(&pod, name) })
	}
	if estimate.MemoryOverhead != ec2.StockEstimate.MemoryOverhead {
		m.scenario.Karpenter.VMMemoryOverheadPercent = document.Of(estimate.MemoryOverhead)
	}
	m.scenario.Karpenter.ReservedENIs = document.UnlessZero(estimate.ReservedENIs)
	return &estimate
}

// readPrefixDelegation keeps the one setting of the VPC CNI that decides how many pods a node has addresses for.
func (m *importer) readPrefixDelegation() {
	cni := m.Find("DaemonSet", "kube-system", "aws-node")
	if cni == nil {
		return
	}
	pod := specOf[appsv1.DaemonSetSpec](m, cni).Template.Spec
	if on := ec2.PrefixDelegationIn(func(name string) string { return envOf(&pod, name) }); on != nil {
		m.scenario.Cloud.PrefixDelegation = document.Of(*on)
	}
}

func envOf(pod *corev1.PodSpec, name string) string {
	for _, c := range pod.Containers {
		for _, variable := range c.Env {
			if variable.Name == name {
				return variable.Value
			}
		}
	}
	return ""
}

// readCapacity gives a node its real memory, and room for the volumes that it has.
func (m *importer) readCapacity(n *node) {
	memory := n.real.Status.Capacity.Memory().Value()
	if n.pool != nil && !n.standsIn && !n.model.Declared() && memory >= n.size[cluster.Memory] {
		n.MemoryCapacity, n.Allocatable[cluster.Memory] = memory, n.size[cluster.Memory]-n.reserved[cluster.Memory]
	}
	if n.Drifted { // or it would get the limit of the current nodes
		n.Allocatable[cluster.Pods] = n.size[cluster.Pods] - n.reserved[cluster.Pods]
	}
	attached := int64(0)
	for _, p := range m.podsOn[n.real.Name] {
		attached += int64(len(m.zonalClaims(p)))
	}
	if attached > n.model.Attachments() {
		n.Allocatable[cluster.Attachments] = attached
	}
}

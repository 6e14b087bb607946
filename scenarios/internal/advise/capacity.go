package advise

import (
	"fmt"
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// fewAttachments is a number of volumes that nearly every type can attach.
const fewAttachments = 16

// adviseOnCapacity tells where a real node may hold less than a modelled one.
func (a *adviser) adviseOnCapacity() {
	if a.Document.Cloud.InstanceTypes.Given() {
		return
	}
	attachments := 0
	for _, o := range a.Versions {
		switch {
		case o.NodeClass != nil:
			a.adviseOnUserData(o)
		case o.NodePool != nil:
			a.adviseOnAddresses(o)
		case o.Workload != nil && a.latest(o) != nil:
			w := a.latest(o)
			attachments += w.Attachments * w.Replicas
			if slices.ContainsFunc(w.Template.Spec.Containers, requestsEFA) {
				a.AssumeOf(w.Ref(), "Every node has its type's EFAs, though Karpenter attaches them only "+
					"to a node that it launches for pods that request them: %s.")
			}
		}
	}
	if attachments > fewAttachments {
		a.Assume("A node attaches as many EBS volumes as its type allows with one network interface; " +
			"on most types before the seventh generation, each further interface takes the place of one.")
	}
}

func requestsEFA(c corev1.Container) bool {
	return cluster.ResourcesOf(c.Resources.Limits)[cluster.EFA]+cluster.ResourcesOf(c.Resources.Requests)[cluster.EFA] > 0
}

func (a *adviser) adviseOnUserData(class *manifest.Object) {
	switch pods := ec2.PodsInUserData(class.NodeClass); {
	case !pods.Mentioned:
	case !pods.Wins:
		a.WarnOf(class.Ref(), "Karpenter overrides the limit on pods in this user data; set spec.kubelet.maxPods instead: %s.")
	case pods.Limit == 0:
		a.WarnOf(class.Ref(), "User data works out a limit on pods, which is not modelled, so nodes have Karpenter's: %s.")
	case !plansWith(class.NodeClass, pods.Limit):
		a.WarnOf(fmt.Sprintf("%s (%d)", class.Ref(), pods.Limit), "Nodes take their limit on pods from user data, "+
			"but Karpenter plans with its own; give spec.kubelet.maxPods the same number: %s.")
	}
}

func plansWith(class *awsv1.EC2NodeClass, pods int64) bool {
	kubelet := class.Spec.Kubelet
	return kubelet != nil && kubelet.MaxPods != nil && int64(*kubelet.MaxPods) == pods
}

// adviseOnAddresses tells of a pool whose nodes take more pods than their network interfaces have addresses for.
func (a *adviser) adviseOnAddresses(pool *manifest.Object) {
	class, cloud := a.Final.ClassOf(pool).NodeClass, a.Scenario.Cloud
	observed := lo.SomeBy(lo.Values(cloud.Sizing.Kubelets), func(k ec2.Kubelet) bool { return k.Real[cluster.Pods] > 0 })
	if lo.FromPtr(class.Spec.Kubelet).MaxPods == nil && ec2.PodsInUserData(class).Limit == 0 && !observed {
		return // sizing the catalogue for every pool would slow each cell of a sweep
	}
	prefixes, labels := cloud.Sizing.PrefixDelegation, map[string]string{karpv1.NodePoolLabelKey: pool.Name}
	short := lo.Filter(ec2.Meeting(cloud.Models(class), pool.Requirements()), func(m *ec2.Model, _ int) bool {
		return m.ShortOfAddresses(cloud.RealSize(m, labels), lo.FromPtr(prefixes))
	})
	if len(short) == 0 {
		return
	}
	smallest := lo.MinBy(short, func(a, b *ec2.Model) bool { return a.Addresses() < b.Addresses() })
	subject := fmt.Sprintf("%s (a %s suits maxPods %d)", pool.Ref(), smallest.Name, smallest.Addresses())
	switch {
	case prefixes == nil:
		a.AssumeOf(subject, "The CNI uses prefix delegation or IPv6 (cloud.prefixDelegation), since maxPods is above "+
			"what the nodes have addresses for; otherwise the extra pods never start: %s.")
	case *prefixes:
		a.WarnOf(subject, "Prefix delegation needs Nitro, so on Xen types the pods beyond a node's addresses never start; "+
			"require the hypervisor nitro, or lower maxPods: %s.")
	default:
		a.WarnOf(subject, "Prefix delegation is off, so the pods beyond a node's addresses never start, "+
			"and no node is launched for them; turn it on, or lower maxPods: %s.")
	}
}

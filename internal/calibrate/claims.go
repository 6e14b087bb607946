package calibrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/karpenterlog"
)

// addClaims fills in what the log does not say, whose times are the finer.
func (ls *lives) addClaims(c *dump.Cluster, nodes map[string]*corev1.Node) {
	families := amiFamilies(c)
	for _, claim := range c.Claims {
		l := ls.byClaim[claim.Name]
		// An old log names a leaving node but not its claim.
		known := ls.byNode[claim.Status.NodeName]
		if l == nil && known != nil && (!known.at[karpenterlog.Gone].known() || known.at[karpenterlog.Gone].After(claim.CreationTimestamp.Time)) {
			l = known
		}
		if l == nil {
			l = &life{}
			ls.all = append(ls.all, l)
		}
		since := map[string]moment{}
		for _, condition := range claim.Status.Conditions {
			if condition.IsTrue() {
				since[condition.Type] = stamped(condition.LastTransitionTime.Time)
			}
		}
		l.instanceType = cmp.Or(l.instanceType, claim.Labels[corev1.LabelInstanceTypeStable])
		l.terminating = since[karpv1.ConditionTypeInstanceTerminating]
		// A drifted node may be of the family that its class had before.
		if class := claim.Spec.NodeClassRef; class != nil && !since[karpv1.ConditionTypeDrifted].known() {
			l.amiFamily = families[class.Name]
		}
		for _, taint := range claim.Spec.StartupTaints {
			if len(content.IsLabelKey(taint.Key)) == 0 {
				l.startupTaint = min(cmp.Or(l.startupTaint, taint.Key), taint.Key)
			}
		}
		node := nodes[claim.Status.NodeName]
		l.ready = readySince(node)
		if rewritten(claim, node, since[karpv1.ConditionTypeLaunched]) {
			continue
		}
		l.at[karpenterlog.Created].fill(stamped(claim.CreationTimestamp.Time))
		l.at[karpenterlog.Launched].fill(since[karpv1.ConditionTypeLaunched])
		l.at[karpenterlog.Registered].fill(since[karpv1.ConditionTypeRegistered])
		l.at[karpenterlog.Initialized].fill(since[karpv1.ConditionTypeInitialized])
	}
}

// rewritten tells a claim whose conditions were set anew, as after a restore
// from backup: its Node is older than its launch.
func rewritten(claim *karpv1.NodeClaim, node *corev1.Node, launch moment) bool {
	if node == nil || node.CreationTimestamp.IsZero() {
		return false
	}
	joined := stamped(node.CreationTimestamp.Time)
	return joined.Before(claim.CreationTimestamp.Time) || launch.Sub(joined.Time).Seconds() > 1
}

func amiFamilies(c *dump.Cluster) map[string]string {
	known := []string{
		awsv1.AMIFamilyAL2, awsv1.AMIFamilyAL2023, awsv1.AMIFamilyBottlerocket, awsv1.AMIFamilyCustom,
		awsv1.AMIFamilyWindows2019, awsv1.AMIFamilyWindows2022, awsv1.AMIFamilyWindows2025,
	}
	families := map[string]string{}
	for _, o := range c.OfKind("EC2NodeClass") {
		var class awsv1.EC2NodeClass
		if o.Decode(o.Spec, &class.Spec) != nil {
			continue
		}
		family := lo.FromPtr(class.Spec.AMIFamily)
		// The provider's own AMIFamily ends the process on an alias that it does not know.
		for _, term := range class.Spec.AMISelectorTerms {
			alias, _, _ := strings.Cut(term.Alias, "@")
			family = cmp.Or(family, alias)
		}
		if i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, family) }); i >= 0 {
			families[o.Name] = known[i]
		}
	}
	return families
}

// readySince is unknown for a node that is absent or not Ready.
func readySince(node *corev1.Node) moment {
	if node == nil {
		return moment{}
	}
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue {
			return stamped(c.LastTransitionTime.Time)
		}
	}
	return moment{}
}

package resolve

import (
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
)

// readLabels reads the labels of nodes, beyond those that they set themselves.
func readLabels(written document.Map[document.Field[document.LabelValue]], own map[string]string) map[string]string {
	labels := map[string]string{}
	for i, key := range written.Keys {
		value := written.Items[i]
		labels[key] = string(value.Value)
		switch {
		case len(content.IsLabelKey(key)) > 0 || len(content.IsLabelValue(labels[key])) > 0:
			value.Fail("is not a label; write one such as `example.com/role: batch`, with a value of up to 63 letters, digits, " +
				"dots, dashes and underscores")
		case own[key] != "" || key == corev1.LabelHostname:
			value.Fail("the node sets this label itself; remove it")
		case key == karpv1.NodePoolLabelKey || key == awsv1.LabelNodeClass:
			value.Fail("would have Karpenter take the node for one of its own; use another key")
		}
	}
	return labels
}

// readLabelValue reads a name that nodes will carry as a label, and that is not yet taken.
func readLabelValue(name document.Field[string], taken []string) string {
	if len(content.IsLabelValue(name.Value)) > 0 {
		name.Fail("%q cannot be a label's value; use at most 63 letters, digits, dashes and dots", name.Value)
	} else if slices.Contains(taken, name.Value) {
		name.Fail("%s is given twice; remove one", name.Value)
	}
	return name.Value
}

// managedTaints are those that a controller would at once put back as they were, each with the remedy.
var managedTaints = map[string]string{
	corev1.TaintNodeNotReady:      "use failNodes with mode: notReady",
	corev1.TaintNodeUnreachable:   "use failNodes with mode: unreachable",
	corev1.TaintNodeUnschedulable: "use cordon or uncordon",
	karpv1.DisruptedTaintKey:      "use a key of your own",
	karpv1.UnregisteredTaintKey:   "use a key of your own",
}

func readTaints(written document.List[document.Taint], notes *manifest.Notes) (taints []corev1.Taint) {
	for _, entry := range written.Items {
		taint := readTaint(entry.TaintFields, notes)
		if slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			entry.Fail("an earlier taint has this key and effect; remove one")
		}
		taints = append(taints, taint)
	}
	return taints
}

func readTaint(written document.TaintFields, notes *manifest.Notes) corev1.Taint {
	taint := corev1.Taint{Key: written.Key.Value, Value: string(written.Value.Value), Effect: corev1.TaintEffect(written.Effect.Value)}
	if len(content.IsLabelKey(taint.Key)) > 0 {
		written.Key.Fail("%.60q is not a taint's key; write one such as maintenance or example.com/maintenance", taint.Key)
	}
	if len(content.IsLabelValue(taint.Value)) > 0 {
		written.Value.Fail("%.60q is not a taint's value; "+labelValueForm, taint.Value)
	}
	if remedy := managedTaints[taint.Key]; remedy != "" {
		written.Key.Fail("%s is set and removed by a controller, which would undo this; %s", taint.Key, remedy)
	}
	if today := manifest.OldTaintKeys[taint.Key]; today != "" {
		notes.Warn("The taint key %s is an ordinary key today, which no default toleration covers. Kubernetes now sets %s; to get that, %s.",
			taint.Key, today, managedTaints[today])
	}
	return taint
}

const labelValueForm = "use up to 63 letters, digits, dots, dashes and underscores, with a letter or digit at each end"

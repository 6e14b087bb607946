package resolve

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/drain"
)

var nodeActions = []string{"taint", "untaint", "failNodes", "cordon", "uncordon", "drain"}

// managedTaints are those that a controller would at once put back as they were, each with the remedy.
var managedTaints = map[string]string{
	corev1.TaintNodeNotReady:      "use failNodes with mode: notReady",
	corev1.TaintNodeUnreachable:   "use failNodes with mode: unreachable",
	corev1.TaintNodeUnschedulable: "use cordon or uncordon",
	karpv1.DisruptedTaintKey:      "use a key of your own",
	karpv1.UnregisteredTaintKey:   "use a key of your own",
}

// formerTaints gives today's key for each of those that Kubernetes has dropped.
var formerTaints = map[string]string{
	"node.alpha.kubernetes.io/notReady":    corev1.TaintNodeNotReady,
	"node.alpha.kubernetes.io/unreachable": corev1.TaintNodeUnreachable,
}

func (r *resolver) actOnNodes(s scripted) spec.Event {
	v, action := s.body, &spec.NodeAction{}
	var what string
	switch s.action {
	case "taint":
		v.Fields("nodes", "key", "value", "effect")
		v.Need("effect", "NoExecute")
		action.Taint = r.readEventTaint(v)
		what = "taint " + action.Taint.ToString() + " added"
	case "untaint":
		v.Fields("nodes", "key", "effect")
		action.Untaint = r.readEventTaint(v)
		what = "taint " + action.Untaint.ToString() + " removed"
	case "cordon":
		v.Fields("nodes")
		action.Taint, what = &drain.Cordon, "cordoned"
	case "uncordon":
		v.Fields("nodes")
		action.Untaint, what = &drain.Cordon, "uncordoned"
	case "drain":
		v.Fields("nodes", "timeout")
		action.Drain, action.For, what = true, v.Get("timeout").Duration(0), "kubectl drain"
	case "failNodes":
		v.Fields("nodes", "mode", "for")
		mode := v.Get("mode").OneOf(string(cluster.Unreachable), string(cluster.NotReady))
		action.Failure = cmp.Or(cluster.NodeFailure(mode), cluster.Unreachable)
		what = string(action.Failure)
		if action.For = v.Get("for").Duration(0); action.For > 0 {
			what += " for " + units.Short(action.For)
		} else if v.Get("for").Given() {
			v.Get("for").Fail("is no time at all; give a duration such as 10m, or remove it for a fault that never ends")
		}
	}
	var words string
	action.Nodes, words = r.readSelection(v.Get("nodes"))
	return spec.Event{Target: words, Detail: words + ": " + what, OnNodes: action}
}

func (r *resolver) readEventTaint(v tree.Value) *corev1.Taint {
	key, value := v.Need("key", "maintenance"), v.Get("value")
	effect := v.Get("effect").OneOf(string(corev1.TaintEffectNoSchedule), string(corev1.TaintEffectPreferNoSchedule), string(corev1.TaintEffectNoExecute))
	taint := &corev1.Taint{Key: key.Word(), Effect: corev1.TaintEffect(effect)}
	if value.Kind != tree.String || value.Text != "" {
		taint.Value = value.Word()
	}
	if len(content.IsLabelKey(taint.Key)) > 0 {
		key.Fail("%.60q is not a taint's key; write one such as maintenance or example.com/maintenance", taint.Key)
	}
	if len(content.IsLabelValue(taint.Value)) > 0 {
		value.Fail("%.60q is not a taint's value; use up to 63 letters, digits, dots, dashes and underscores, with a letter or digit at each end", taint.Value)
	}
	if remedy := managedTaints[taint.Key]; remedy != "" {
		key.Fail("%s is set and removed by a controller, which would undo this; %s", taint.Key, remedy)
	}
	if today := formerTaints[taint.Key]; today != "" {
		r.warnings.say("The taint key %s is an ordinary key today, which no default toleration covers. Kubernetes now sets %s; to get that, %s.",
			taint.Key, today, managedTaints[today])
	}
	return taint
}

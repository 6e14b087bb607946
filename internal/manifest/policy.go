package manifest

import (
	"maps"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/internal/tree"
)

func (o *Object) readPDB(v tree.Value) {
	pdb := &policyv1.PodDisruptionBudget{}
	if !o.decode(v, pdb) {
		return
	}
	spec := v.Get("spec")
	o.PDB, o.Selector = pdb, selector(spec.Get("selector"), pdb.Spec.Selector)
	checkPodCount(spec.Get("minAvailable"), pdb.Spec.MinAvailable)
	checkPodCount(spec.Get("maxUnavailable"), pdb.Spec.MaxUnavailable)
	if pdb.Spec.MinAvailable != nil && pdb.Spec.MaxUnavailable != nil {
		spec.Get("maxUnavailable").Fail("minAvailable is given too; remove one of them, or set it to null")
	}
	if pdb.Spec.MinAvailable == nil && pdb.Spec.MaxUnavailable == nil {
		o.warn("A PDB with neither minAvailable nor maxUnavailable allows no eviction of a Ready pod: %s.")
	}
	spec.Get("unhealthyPodEvictionPolicy").OneOf(string(policyv1.IfHealthyBudget), string(policyv1.AlwaysAllow))
}

var percentage = regexp.MustCompile(`^(100|\d{1,2})%$`)

func checkPodCount(v tree.Value, count *intstr.IntOrString) {
	if count != nil && (count.IntVal < 0 || count.Type == intstr.String && !percentage.MatchString(count.StrVal)) {
		v.Fail("%q is neither a count nor a percentage; write a number without quotes, or 0%% to 100%%", v.Text)
	}
}

// systemPriorities are the values of the PriorityClasses that every cluster has.
var systemPriorities = map[string]int32{"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

const highestUserPriority = 1_000_000_000

func (o *Object) readPriorityClass(v tree.Value) {
	class := &schedulingv1.PriorityClass{}
	o.PriorityClass = class
	if !o.decode(v, class) {
		return
	}
	checkPreemptionPolicy(v.Get("preemptionPolicy"))
	switch value, builtIn := systemPriorities[o.Name]; {
	case builtIn && (class.Value != value || class.GlobalDefault):
		v.Get("value").Fail("%s is built in, with the value %d and no globalDefault; remove the manifest", o.Name, value)
	case builtIn:
	case strings.HasPrefix(o.Name, "system-"):
		v.Get("metadata", "name").Fail("names that start with system- are reserved; choose another")
	case class.Value > highestUserPriority:
		v.Get("value").Fail("%d is reserved for the system classes; give at most %d", class.Value, highestUserPriority)
	}
}

func checkPreemptionPolicy(v tree.Value) {
	v.OneOf(string(corev1.PreemptLowerPriority), string(corev1.PreemptNever))
}

func (o *Object) readNamespace(v tree.Value) {
	var namespace corev1.Namespace
	if o.decode(v, &namespace) {
		checkLabels(v.Get("metadata", "labels"), namespace.Labels)
		o.NamespaceLabels = map[string]string{}
		maps.Copy(o.NamespaceLabels, namespace.Labels)
	}
}

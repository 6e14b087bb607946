package dump

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	karpv1alpha1 "sigs.k8s.io/karpenter/pkg/apis/v1alpha1"

	"github.com/driftsim/driftsim/internal/kinds"
)

const grantRole = "driftsim's deploy/clusterrole.yaml grants all that it reads, and nothing else"

// doWithout refuses a cluster whose answer depends on a kind that could not be listed, and warns of the other kinds.
func (c *Cluster) doWithout(forbidden []kinds.Kind) error {
	var permissions []string
	refused := false
	for _, kind := range forbidden {
		permission := fmt.Sprintf("list %s in API group %q", kind.Resource, kind.Group)
		if why := c.needs(kind); why != "" {
			permission += ": " + why
			refused = true
		}
		permissions = append(permissions, permission)
	}
	switch {
	case refused:
		return fmt.Errorf("the answer depends on objects that are forbidden (403). These permissions are lacking, "+
			"cluster-wide:\n  %s\n%s",
			strings.Join(permissions, "\n  "), grantRole)
	case len(permissions) > 0:
		c.Warnings = append(c.Warnings, "These are forbidden, so their objects are missing, "+
			"though no pod that exists depends on them: "+
			strings.Join(permissions, "; "))
	}
	return nil
}

// needs says why the answer depends on a kind, going by the rest of the cluster. It is "" if it does not.
func (c *Cluster) needs(kind kinds.Kind) string {
	because := func(holds bool, why string) string { return lo.Ternary(holds, why, "") }
	anyPod := func(passes func(*corev1.Pod) bool) bool { return slices.ContainsFunc(c.Pods, passes) }
	switch kind.Name {
	case "PriorityClass", "LimitRange", "RuntimeClass":
		return "" // admission has already written their effect into each pod
	case "CronJob":
		return "" // an import only names them; their running Jobs are read as Jobs
	case "NodeClaim":
		return because(slices.ContainsFunc(c.Nodes, isKarpenters), "Karpenter's nodes have their age and drift there")
	case "NodeOverlay":
		return because(slices.ContainsFunc(c.OfKind("NodeClaim"), wasOverlaid), "Karpenter applied one to a NodeClaim")
	case "EC2NodeClass", "NodeClass":
		return because(c.hasPoolOf(kind), "a NodePool uses one")
	case "PersistentVolume", "PersistentVolumeClaim", "StorageClass":
		return because(anyPod(hasClaim), "a pod has a volume claim")
	case "Namespace":
		return because(anyPod(selectsNamespaces), "a pod's affinity selects namespaces by label")
	case "HorizontalPodAutoscaler":
		return because(anyPod(c.isScalable), "one may scale a workload")
	}
	if kind.HasPods() || kind.Name == "ReplicaSet" {
		return because(anyPod(func(pod *corev1.Pod) bool { return c.ownedBy(pod, kind) }), "one owns a pod")
	}
	return "every answer needs them"
}

func isKarpenters(node *corev1.Node) bool { return node.Labels[karpv1.NodePoolLabelKey] != "" }

func wasOverlaid(claim *Object) bool { return lo.SomeBy(lo.Keys(claim.Annotations), marksOverlay) }

func marksOverlay(annotation string) bool {
	return annotation == karpv1alpha1.PriceOverlayAppliedAnnotationKey ||
		annotation == karpv1alpha1.CapacityOverlayAppliedAnnotationKey
}

func (c *Cluster) hasPoolOf(class kinds.Kind) bool {
	return slices.ContainsFunc(c.OfKind("NodePool"), func(pool *Object) bool {
		var spec karpv1.NodePoolSpec
		if pool.Decode(pool.Spec, &spec) != nil || spec.Template.Spec.NodeClassRef == nil {
			return true
		}
		return cmp.Or(spec.Template.Spec.NodeClassRef.Kind, "EC2NodeClass") == class.Name // v1beta1 may leave the kind out
	})
}

func hasClaim(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil || v.Ephemeral != nil
	})
}

func selectsNamespaces(pod *corev1.Pod) bool {
	affinity := lo.FromPtr(pod.Spec.Affinity)
	near, apart := lo.FromPtr(affinity.PodAffinity), lo.FromPtr(affinity.PodAntiAffinity)
	terms := slices.Concat(near.RequiredDuringSchedulingIgnoredDuringExecution, apart.RequiredDuringSchedulingIgnoredDuringExecution)
	preferred := slices.Concat(near.PreferredDuringSchedulingIgnoredDuringExecution,
		apart.PreferredDuringSchedulingIgnoredDuringExecution)
	for _, weighted := range preferred {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
		selector := term.NamespaceSelector
		return selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0
	})
}

// isScalable reports whether a pod's owner may have replicas, as that of an unknown kind may.
func (c *Cluster) isScalable(pod *corev1.Pod) bool {
	owner, _ := c.OwnerOf(pod)
	kind, known := kinds.Named(owner)
	return owner != "" && (!known || kind.Scalable() || kind.Name == "ReplicaSet")
}

// ownedBy reports whether a kind is that of a pod's controller, or of the controller's own.
func (c *Cluster) ownedBy(pod *corev1.Pod, kind kinds.Kind) bool {
	controller := metav1.GetControllerOfNoCopy(pod)
	if controller == nil {
		return false
	}
	if object := c.Find(controller.Kind, pod.Namespace, controller.Name); object != nil {
		above := metav1.GetControllerOfNoCopy(object)
		return above != nil && above.Kind == kind.Name
	}
	return controller.Kind == kind.Name
}

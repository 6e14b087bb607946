package dump

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/internal/kinds"
)

// OwnerOf returns a pod's controller or, if that is a ReplicaSet, its controller in turn.
// The kind is "" for a bare pod, and Node for a static one.
func (c *Cluster) OwnerOf(pod *corev1.Pod) (kind, name string) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return "", pod.Name
	}
	if owner.Kind == "ReplicaSet" {
		if set := c.Find(owner.Kind, pod.Namespace, owner.Name); set != nil {
			if above := metav1.GetControllerOfNoCopy(set); above != nil {
				owner = above
			}
		} else if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok {
			return "Deployment", name
		}
	}
	// Another project's StatefulSet, say, is not the one that is modelled.
	group := kinds.GroupOf(owner.APIVersion)
	if strings.Contains(group, ".") && slices.Contains([]string{"Deployment", "StatefulSet", "Job"}, owner.Kind) {
		return owner.Kind + "." + group, owner.Name
	}
	return owner.Kind, owner.Name
}

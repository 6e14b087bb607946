package clusterautoscaler

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/scheduler"
)

const (
	prefix      = "cluster-autoscaler.kubernetes.io/"
	safeToEvict = prefix + "safe-to-evict"
	// systemPodTimeout is the age at which a kube-system pod without a PDB stops blocking.
	systemPodTimeout = time.Hour
)

// movable reports whether a pod would need another node if its own went.
func movable(pod scheduler.PodInfo) bool {
	return !pod.Workload.Daemon() && (pod.Real == nil || !pod.Real.Terminating)
}

// overdue reports whether a pod has been terminating for so long that it is taken to be gone.
func (a *Autoscaler) overdue(p *cluster.Pod) bool {
	return p != nil && p.Terminating && a.due(p.DeleteBy+p.Grace+exitHeadroom)
}

func awaitsCompletion(pod scheduler.PodInfo) bool {
	return pod.Workload.Template.Annotations[safeToEvict] == "on-completion"
}

// blockedUntil is when the pods will let their node go, given what other nodes have spent of the PDBs.
func (a *Autoscaler) blockedUntil(pods []scheduler.PodInfo, spent map[*cluster.PDB]int) time.Duration {
	until := longAgo
	for _, pod := range pods {
		w := pod.Workload
		switch safe := w.Template.Annotations[safeToEvict]; {
		case safe == "true" || awaitsCompletion(pod):
		case pod.Real == nil: // a booking, whose controller is none that upstream knows
			return engine.Never
		case safe == "false", a.SkipNodesWithLocalStorage && keepsLocalData(w):
			return engine.Never
		case slices.ContainsFunc(w.PDBs, func(b *cluster.PDB) bool { return b.Allowed-spent[b] < 1 }):
			return engine.Never
		case a.SkipNodesWithSystemPods && w.Namespace == metav1.NamespaceSystem && len(w.PDBs) == 0:
			until = max(until, pod.Real.CreatedAt+systemPodTimeout)
		}
	}
	return until
}

// keepsLocalData relies on a manifest's reader to keep only the volumes that are on the node's disk.
func keepsLocalData(w *cluster.Workload) bool {
	expendable := strings.Split(w.Template.Annotations[safeToEvict+"-local-volumes"], ",")
	return slices.ContainsFunc(w.Template.Spec.Volumes, func(v corev1.Volume) bool {
		return !slices.Contains(expendable, v.Name)
	})
}

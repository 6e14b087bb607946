package world

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/nodelifecycle"
)

// podHealth is how a pod of the starting cluster fares. The zero value is Ready and warm.
type podHealth struct {
	reason   cluster.Reason
	starting bool
}

// keepUnbound keeps the unhealthy pods that have no node out of the starting cluster.
// The others take their places like any pod, and get their reasons from reasonsOf.
func (w *World) keepUnbound() error {
	for _, workload := range w.Workloads {
		unbound := slices.DeleteFunc(slices.Clone(workload.Unhealthy), cluster.Reason.Binds)
		if len(unbound) > 0 && len(workload.Pods)+len(unbound) > workload.Replicas {
			return fmt.Errorf("nodes lists %d of the %d pods of %s, "+
				"and workloads[].unhealthy leaves %d without a node; lower one of them",
				len(workload.Pods), workload.Replicas, workload.Ref(), len(unbound))
		}
		w.KeepUnhealthy(workload, unbound)
	}
	return nil
}

// reasonsOf chooses which of the pods on nodes are the unhealthy ones: those that are
// listed as not Ready, the oldest first, and then the highest ordinals or the last nodes' pods.
func (w *World) reasonsOf(start StartingCluster) map[*StartingPod]cluster.Reason {
	candidates := make([][]*StartingPod, len(w.Workloads))
	for _, node := range slices.Backward(start) {
		for i, pod := range node.Pods {
			if len(w.Workloads[pod.Workload].Unhealthy) > 0 {
				candidates[pod.Workload] = append(candidates[pod.Workload], &node.Pods[i])
			}
		}
	}
	unreadyFor := func(p *StartingPod) time.Duration {
		if !p.unready {
			return -1
		}
		return ptr.Deref(p.age, 0)
	}
	reasons := map[*StartingPod]cluster.Reason{}
	for id, pods := range candidates {
		slices.SortStableFunc(pods, func(a, b *StartingPod) int {
			return cmp.Or(cmp.Compare(unreadyFor(b), unreadyFor(a)), cmp.Compare(b.slot, a.slot))
		})
		for i, reason := range w.Workloads[id].Unhealthy {
			if i < len(pods) && reason.Binds() {
				reasons[pods[i]] = reason
			}
		}
	}
	return reasons
}

// failListedNodes breaks the nodes that start broken. The controllers must be listening.
func (w *World) failListedNodes(start StartingCluster, nodes []*cluster.Node) {
	for i, n := range nodes {
		if fault := start[i].listed.Failure; fault != "" {
			nodelifecycle.FailNoticed(w.Cluster, n, fault)
		}
	}
}

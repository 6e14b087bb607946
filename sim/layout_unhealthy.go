package sim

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
func (w *world) keepUnbound() error {
	for _, workload := range w.Workloads {
		unbound := slices.DeleteFunc(slices.Clone(workload.Unhealthy), cluster.Reason.Binds)
		if len(unbound) > 0 && len(workload.Pods)+len(unbound) > workload.Replicas {
			return fmt.Errorf("nodes lists %d of the %d pods of %s, and workloads[].unhealthy leaves %d without a node; lower one of them",
				len(workload.Pods), workload.Replicas, workload.Ref(), len(unbound))
		}
		w.KeepUnhealthy(workload, unbound)
	}
	return nil
}

// reasonsOf chooses which of the pods on nodes are the unhealthy ones: those that are
// listed as not Ready, the oldest first, and then the highest ordinals or the last nodes' pods.
func (w *world) reasonsOf(start layout) map[*startingPod]cluster.Reason {
	candidates := make([][]*startingPod, len(w.Workloads))
	for _, node := range slices.Backward(start) {
		for i, pod := range node.pods {
			if len(w.Workloads[pod.workload].Unhealthy) > 0 {
				candidates[pod.workload] = append(candidates[pod.workload], &node.pods[i])
			}
		}
	}
	unreadyFor := func(p *startingPod) time.Duration {
		if !p.unready {
			return -1
		}
		return ptr.Deref(p.age, 0)
	}
	reasons := map[*startingPod]cluster.Reason{}
	for id, pods := range candidates {
		slices.SortStableFunc(pods, func(a, b *startingPod) int {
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
func (w *world) failListedNodes(start layout, nodes []*cluster.Node) {
	for i, n := range nodes {
		if fault := start[i].listed.Failure; fault != "" {
			nodelifecycle.FailNoticed(w.Cluster, n, fault)
		}
	}
}

package plan

import (
	"cmp"

	"github.com/driftsim/driftsim/models/cluster"
)

// origin is why a pod is in a simulation.
type origin uint8

const (
	unbound origin = iota
	candidateNode
	leavingNode
)

type queuedPod struct {
	pod      *cluster.Pod
	class    *podClass
	origin   origin
	workload int32 // its ID, to save following the pointers
}

// placingOrder is largest first, then oldest, then by UID.
func placingOrder(a, b queuedPod) int {
	if a.class.size != b.class.size {
		return a.class.size - b.class.size
	}
	if a.pod.CreatedAt != b.pod.CreatedAt {
		return cmp.Compare(a.pod.CreatedAt, b.pod.CreatedAt)
	}
	return cmp.Compare(a.pod.UID, b.pod.UID)
}

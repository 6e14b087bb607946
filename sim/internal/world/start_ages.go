package world

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/scheduler"
	"github.com/driftsim/driftsim/models/kube/workloads"
)

// The nodes of a deploy had room at once if they were there already. New ones join over about this long: 25 to 30 s
// after the pods in aws-samples/sample-eks-hpa-scaleout-benchmark. No scenario shows which, so each seed draws it.
const longestSpread = 5 * time.Second

// podCreationTimes gives each starting pod the second of its creation. Karpenter orders like pods by that second and
// then by their random UID. So pods of one second are mixed, and a node whose pods share a second of their own keeps
// them together, which can halve the time of a rollout.
func (w *World) podCreationTimes(start StartingCluster, nodes []*cluster.Node) map[*StartingPod]time.Duration {
	oldestFirst := slices.Clone(nodes)
	slices.SortStableFunc(oldestFirst, func(a, b *cluster.Node) int { return cmp.Compare(a.SettledAt, b.SettledAt) })
	times, earliest := map[*StartingPod]time.Duration{}, -LeadIn
	for _, n := range slices.Backward(oldestFirst) {
		earliest = min(earliest-time.Second, n.SettledAt)
		for i := range start[n.ID].Pods {
			times[&start[n.ID].Pods[i]] = earliest
		}
	}
	if w.Scenario.PodAgesByNode {
		return times
	}

	draws := w.Seed.For("pod-ages").Stream(0)
	phase := draws.Within(time.Second)
	secondOf := func(ordinal int) time.Duration {
		limit := workloads.ClientLimit
		return (phase + time.Duration(max(0, ordinal-limit.Burst))*limit.Every).Truncate(time.Second)
	}
	for _, shares := range sharesByWorkload(start, &draws) {
		pods := orderOfBinding(shares)
		for ordinal, pod := range pods {
			times[pod] = earliest - secondOf(len(pods)-1) + secondOf(ordinal)
		}
	}
	return times
}

// share is the pods that a node has of one workload, and when the node came to have room for them.
type share struct {
	roomAt time.Duration
	pods   []*StartingPod
}

// sharesByWorkload draws when each node had room. It lists the shares of each workload, by its ID, in that order.
func sharesByWorkload(start StartingCluster, draws *engine.Stream) map[int][]share {
	spread := draws.Within(longestSpread)
	shares := map[int][]share{}
	for _, node := range start {
		roomAt, byWorkload := draws.Within(spread), map[int][]*StartingPod{}
		for i, pod := range node.Pods {
			byWorkload[pod.Workload] = append(byWorkload[pod.Workload], &node.Pods[i])
		}
		for workload, pods := range byWorkload {
			shares[workload] = append(shares[workload], share{roomAt, pods})
		}
	}
	for _, list := range shares {
		slices.SortStableFunc(list, func(a, b share) int { return cmp.Compare(a.roomAt, b.roomAt) })
	}
	return shares
}

// orderOfBinding lists a workload's pods as the scheduler bound them: each to the emptiest node that had room by then.
// A node that comes late, or while the others are full, so gets pods that were created one after the other.
func orderOfBinding(shares []share) (bound []*StartingPod) {
	withRoom := [][]share{nil} // by how many of their pods are bound
	var now time.Duration
	for {
		for len(shares) > 0 && shares[0].roomAt <= now {
			withRoom[0], shares = append(withRoom[0], shares[0]), shares[1:]
		}
		level := slices.IndexFunc(withRoom, func(waiting []share) bool { return len(waiting) > 0 })
		if level < 0 && len(shares) == 0 {
			return bound
		}
		if level < 0 {
			now = shares[0].roomAt
			continue
		}
		next := withRoom[level][0]
		withRoom[level] = withRoom[level][1:]
		bound = append(bound, next.pods[level])
		now += scheduler.ClientLimit.Every
		if level+1 == len(withRoom) {
			withRoom = append(withRoom, nil)
		}
		if level+1 < len(next.pods) {
			withRoom[level+1] = append(withRoom[level+1], next)
		}
	}
}

package clusterautoscaler

import (
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/scheduler"
)

var (
	candidateTaint = corev1.Taint{Key: "DeletionCandidateOfClusterAutoscaler", Effect: corev1.TaintEffectPreferNoSchedule}
	deletionTaint  = corev1.Taint{Key: "ToBeDeletedByClusterAutoscaler", Effect: corev1.TaintEffectNoSchedule}
)

type scaleDown struct {
	unneeded     map[*cluster.Node]time.Duration // since when
	unremovable  map[*cluster.Node]*refusedRemoval
	removals     []*removal
	scaledDownAt time.Duration
}

// refusedRemoval is a node that is not looked at again for some time.
type refusedRemoval struct {
	at      time.Duration
	changes int           // Autoscaler.changes then
	lapses  time.Duration // when time alone may end the cause, or Never
}

// candidate is a node that the cluster can do without.
type candidate struct {
	node  *cluster.Node
	empty bool
	waits bool // for a pod to complete
}

// shrink finds the unneeded nodes, and starts to remove those that have been so for long enough.
func (a *Autoscaler) shrink() {
	now, found := a.c.Now(), a.findUnneeded()
	since := map[*cluster.Node]time.Duration{}
	for _, c := range found {
		since[c.node] = lo.ValueOr(a.unneeded, c.node, now)
	}
	a.unneeded = since
	if len(found) > 0 && a.due(max(a.scaledUpAt+a.DelayAfterAdd, a.scaledDownAt+a.DelayAfterDelete)) {
		for _, empty := range []bool{true, false} {
			for _, c := range found {
				if c.empty == empty && a.mayRemove(c) {
					a.remove(c)
				}
			}
		}
	}
	a.markCandidates()
}

func (a *Autoscaler) isUnneeded(n *cluster.Node) bool {
	return lo.HasKey(a.unneeded, n)
}

func (a *Autoscaler) mayRemove(c candidate) bool {
	g, wait, drains := a.groupOf(c.node), a.UnneededTime, 0
	if !c.node.Ready() {
		wait = a.UnreadyTime
	}
	size := g.Target()
	for _, r := range a.removals {
		if !r.empty {
			drains++
		}
		if r.node.Pool == g.Name {
			size--
		}
	}
	return a.due(a.unneeded[c.node]+wait+1) && !c.waits && size > g.Min &&
		len(a.removals) < a.MaxScaleDownParallelism && (c.empty || drains < a.MaxDrainParallelism)
}

// findUnneeded takes away one underused node after another in the snapshot, for as long as their pods fit elsewhere.
func (a *Autoscaler) findUnneeded() (found []candidate) {
	maps.DeleteFunc(a.unremovable, func(n *cluster.Node, _ *refusedRemoval) bool { return !n.Present() })
	var underused, destinations []*scheduler.NodeInfo
	for _, node := range a.snapshot.NodeInfos {
		n := node.Real
		if n == nil || n.Taints.Has(deletionTaint) {
			continue
		}
		destinations = append(destinations, node)
		if g := a.groupOf(n); g != nil && g.Target() > g.Min && !n.Reached(cluster.ClaimDeleting) &&
			!a.stillUnremovable(n) && a.underused(node) {
			underused = append(underused, node)
		}
	}
	rank := func(node *scheduler.NodeInfo) (rank int) {
		if slices.ContainsFunc(node.PodInfos, movable) {
			rank += 2
		}
		if !a.isUnneeded(node.Real) {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(underused, func(x, y *scheduler.NodeInfo) int { return rank(x) - rank(y) })

	// Like upstream, look for no more nodes than could be removed by the time that they are due.
	scans := max(1, int(a.UnneededTime/a.ScanInterval))
	limit := 2*a.MaxScaleDownParallelism + min(len(a.unneeded), a.MaxScaleDownParallelism*(scans-1))
	spent := map[*cluster.PDB]int{}
	for _, node := range underused {
		if len(found) == limit {
			if limit > len(a.unneeded) {
				a.wake(a.c.Now())
			}
			break
		}
		mark := a.snapshot.Mark()
		pods := lo.Filter(node.PodInfos, func(pod scheduler.PodInfo, _ int) bool { return movable(pod) })
		blockedUntil := a.blockedUntil(pods, spent)
		others := slices.DeleteFunc(slices.Clone(destinations), func(other *scheduler.NodeInfo) bool { return other == node })
		if blockedUntil <= a.c.Now() && a.move(node, pods, others) {
			destinations = others
			found = append(found, candidate{node.Real, len(pods) == 0, slices.ContainsFunc(pods, awaitsCompletion)})
			for _, pod := range pods {
				for _, b := range pod.Workload.PDBs {
					spent[b]++
				}
			}
			continue
		}
		a.snapshot.Undo(mark)
		if blockedUntil <= a.c.Now() {
			blockedUntil = engine.Never
		}
		a.unremovable[node.Real] = &refusedRemoval{a.c.Now(), a.changes, blockedUntil}
		a.wake(blockedUntil)
	}
	return found
}

func (a *Autoscaler) move(node *scheduler.NodeInfo, pods []scheduler.PodInfo, to []*scheduler.NodeInfo) bool {
	a.snapshot.Drain(node, deletionTaint)
	return !slices.ContainsFunc(pods, func(pod scheduler.PodInfo) bool {
		return !awaitsCompletion(pod) && a.snapshot.Place(pod, to) == nil
	})
}

// stillUnremovable skips the rechecks that would find nothing changed, and keeps their rhythm.
func (a *Autoscaler) stillUnremovable(n *cluster.Node) bool {
	r, now := a.unremovable[n], a.c.Now()
	if r == nil {
		return false
	}
	if r.changes == a.changes && !a.due(r.lapses) {
		return true
	}
	period := max(a.UnremovableNodeRecheck, a.ScanInterval)
	if !a.due(engine.NextTick(max(r.at+1, now-a.ScanInterval+1), r.at, period)) {
		return true
	}
	delete(a.unremovable, n)
	return false
}

var accelerators = []cluster.Resource{cluster.NvidiaGPU, cluster.AMDGPU, cluster.Neuron, cluster.Gaudi}

// underused judges a node with accelerators by those alone.
func (a *Autoscaler) underused(node *scheduler.NodeInfo) bool {
	used, of := node.Allocatable, node.Allocatable
	used.Sub(&node.Free)
	for _, pod := range node.PodInfos {
		if a.IgnoreDaemonSetsUtilization && pod.Workload.Daemon() {
			used.Sub(&pod.Workload.Requests)
			of.Sub(&pod.Workload.Requests)
		} else if a.overdue(pod.Real) {
			used.Sub(&pod.Workload.Requests)
		}
	}
	for _, r := range accelerators {
		if of[r] > 0 {
			return float64(used[r])/float64(of[r]) <= a.GPUUtilizationThreshold
		}
	}
	cpu, memory := shares(&used, &of)
	return max(cpu, memory) <= a.UtilizationThreshold
}

// markCandidates steers new pods away from unneeded nodes, a few nodes at each scan.
func (a *Autoscaler) markCandidates() {
	left := a.MaxBulkSoftTaintCount
	for _, unneeded := range []bool{false, true} {
		for _, n := range a.c.Joined {
			if left == 0 || !n.Grouped || a.isUnneeded(n) != unneeded || n.Taints.Has(candidateTaint) == unneeded ||
				n.Taints.Has(deletionTaint) {
				continue
			}
			left--
			if unneeded {
				a.c.Taint(n, candidateTaint)
			} else {
				a.c.Untaint(n, candidateTaint)
			}
		}
	}
}

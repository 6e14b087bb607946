package cluster

import (
	"slices"

	"github.com/samber/lo"
)

// Reason is why a pod never turns Ready, in kubectl's words where it has them. A healthy pod has "".
type Reason string

// The reasons. The pods of the first two run, those of the next three are bound and
// Pending, those of the next two are never bound, and the last are never created.
const (
	CrashLoopBackOff           Reason = "CrashLoopBackOff"
	NeverReady                 Reason = "NotReady"
	ImagePullBackOff           Reason = "ImagePullBackOff"
	CreateContainerConfigError Reason = "CreateContainerConfigError"
	ContainerCreating          Reason = "ContainerCreating"
	NeverScheduled             Reason = "Unschedulable"
	SchedulingGated            Reason = "SchedulingGated"
	// Missing is the reason of a Pod that only holds the place of one that its controller cannot create.
	Missing Reason = "Missing"
)

// Reasons lists them all.
var Reasons = []Reason{
	CrashLoopBackOff, NeverReady, ImagePullBackOff, CreateContainerConfigError, ContainerCreating,
	NeverScheduled, SchedulingGated, Missing,
}

// Runs reports whether the containers of such a pod start.
func (r Reason) Runs() bool { return r == "" || r == CrashLoopBackOff || r == NeverReady }

// Binds reports whether such a pod gets a node. No autoscaler makes one for a pod that does not.
func (r Reason) Binds() bool { return r != NeverScheduled && r != SchedulingGated && r != Missing }

// KeepUnhealthy makes the pods that a workload gets from now on unhealthy, whenever it has fewer such pods than these.
func (c *Cluster) KeepUnhealthy(w *Workload, reasons []Reason) { w.unhealthy = reasons }

// owed lists the reasons that no pod has now. A StatefulSet's ordinal keeps its reason between pods.
func (o *Owner) owed() []Reason {
	owed := slices.Clone(o.unhealthy)
	strike := func(r Reason) {
		if i := slices.Index(owed, r); i >= 0 {
			owed = slices.Delete(owed, i, i+1)
		}
	}
	for _, slot := range o.Slots {
		strike(slot.Unhealthy)
	}
	for _, p := range o.UnhealthyPods() {
		if p.Slot == nil {
			strike(p.Unhealthy)
		}
	}
	return owed
}

// reasonFor decides the health of a new pod.
func (o *Owner) reasonFor(p *Pod) Reason {
	if len(o.unhealthy) == 0 {
		return ""
	}
	owed := o.owed()
	if p.Slot == nil {
		return lo.FirstOrEmpty(owed)
	}
	// Of the vacant ordinals the highest are the unhealthy ones, since those keep no others waiting.
	if p.Slot.Unhealthy == "" && o.vacantAbove(p.Slot.Index) < len(owed) {
		p.Slot.Unhealthy = owed[0]
	}
	return p.Slot.Unhealthy
}

func (o *Owner) vacantAbove(index int) (vacant int) {
	for i := index + 1; i < o.Wanted; i++ {
		if i >= len(o.Slots) || o.Slots[i].Pod == nil {
			vacant++
		}
	}
	return vacant
}

// SetUnhealthy gives a pod of the starting cluster its reason, before it is bound.
func (p *Pod) SetUnhealthy(r Reason) {
	p.Unhealthy = r
	if p.Slot != nil {
		p.Slot.Unhealthy = r
	}
}

// UnhealthyPods lists the pods, of all revisions, that will never be Ready and are not terminating.
func (o *Owner) UnhealthyPods() (pods []*Pod) {
	if len(o.unhealthy) == 0 {
		return nil
	}
	for _, w := range o.Revisions {
		for _, p := range w.Pods {
			if p.Unhealthy != "" && !p.Terminating {
				pods = append(pods, p)
			}
		}
	}
	return pods
}

// Attainable is how many of the replicas can be Ready: all but the unhealthy pods, and the
// pods that would get no node if a StatefulSet did not wait for an earlier ordinal to create them.
func (o *Owner) Attainable() int {
	if len(o.unhealthy) == 0 {
		return o.Wanted
	}
	attainable := o.Wanted - len(o.UnhealthyPods())
	if len(o.Slots) > 0 {
		attainable -= min(len(slices.DeleteFunc(o.owed(), Reason.Binds)), o.vacantAbove(-1))
	}
	return attainable
}

// objects counts the pods that the API server holds.
func (w *Workload) objects() int {
	if !slices.Contains(w.unhealthy, Missing) {
		return len(w.Pods)
	}
	return lo.CountBy(w.Pods, func(p *Pod) bool { return p.Unhealthy != Missing })
}

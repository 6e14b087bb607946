package cluster

import (
	"time"

	"github.com/driftsim/driftsim/engine"
)

// forceDetachAfter is how long the attach-detach controller waits for a kubelet to unmount a volume.
const forceDetachAfter = 6 * time.Minute

// Slot is one ordinal of a StatefulSet: a name and volumes that outlive its pods.
type Slot struct {
	Index int
	Pod   *Pod // nil while it has none
	// Zone is where its volumes were made, which is where its first pod was bound; "" without volumes.
	Zone string
	// DetachedAt is when its volumes are free of its last pod's node.
	DetachedAt time.Duration
	// Unhealthy is the reason that each of its pods has.
	Unhealthy Reason
}

// CreateStatefulPod adds an unbound pod for a StatefulSet's vacant ordinal, counted from 0.
func (c *Cluster) CreateStatefulPod(w *Workload, index int, at time.Duration) *Pod {
	for len(w.Slots) <= index {
		w.Slots = append(w.Slots, &Slot{Index: len(w.Slots), DetachedAt: -engine.Never})
	}
	p := &Pod{Workload: w, Slot: w.Slots[index]}
	c.must(p.Slot.Pod == nil, p, "is created while its namesake exists")
	p.Slot.Pod = p
	return c.addPod(p, at)
}

// Zone is the only zone that the pod's volumes let it run in, or "" for any.
func (p *Pod) Zone() string {
	if p.Slot == nil {
		return ""
	}
	return p.Slot.Zone
}

// VolumeWait is how long a bound pod has yet to wait for its volumes to leave another pod's node.
func (p *Pod) VolumeWait(now time.Duration) time.Duration {
	if p.Slot == nil {
		return 0
	}
	return max(p.Slot.DetachedAt, now) - now
}

// vacate frees the slot of a pod that is gone, and starts to detach its volumes.
func (c *Cluster) vacate(p *Pod) {
	slot, w, n := p.Slot, p.Workload, p.Node
	slot.Pod = nil
	// Volumes that are still leaving an earlier node never came to this one.
	if n != nil && w.Stateful.Volumes && p.VolumeWait(c.Now()) == 0 {
		draws := engine.Seed(p.UID).For("detach").Stream(0)
		slot.DetachedAt = c.Now() + c.Detach.Draw(&draws)
		if n.Stalled() && !n.OutOfService() {
			slot.DetachedAt += forceDetachAfter
		}
		n.DetachedAt = max(n.DetachedAt, slot.DetachedAt)
	}
	if w.Stateful.DropsVolumes && slot.Index >= w.Wanted {
		slot.Zone, slot.DetachedAt = "", -engine.Never
	}
}

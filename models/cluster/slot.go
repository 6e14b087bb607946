package cluster

import "time"

// Slot is one ordinal of a StatefulSet: a name and volumes that outlive its pods.
type Slot struct {
	Index int
	Pod   *Pod // nil while it has none
	// Unhealthy is the reason that each of its pods has.
	Unhealthy Reason
	volume    *volume
}

// CreateStatefulPod adds an unbound pod for a StatefulSet's vacant ordinal, counted from 0.
func (c *Cluster) CreateStatefulPod(w *Workload, index int, at time.Duration) *Pod {
	for len(w.Slots) <= index {
		w.Slots = append(w.Slots, &Slot{Index: len(w.Slots), volume: newVolume(w.Volumes.Zones[len(w.Slots)])})
	}
	p := &Pod{Workload: w, Slot: w.Slots[index]}
	c.must(p.Slot.Pod == nil, p, "is created while its namesake exists")
	p.Slot.Pod = p
	return c.addPod(p, at)
}

// vacate frees the slot of a pod that is gone.
func (c *Cluster) vacate(p *Pod) {
	slot, w := p.Slot, p.Workload
	slot.Pod = nil
	if w.Stateful.DropsVolumes && slot.Index >= w.Wanted {
		slot.volume = newVolume("")
	}
}

package karpenter

import (
	"time"

	"github.com/driftsim/driftsim/engine"
)

// Batch is the provisioner's window. It closes when nothing new has triggered
// it for BatchIdle, or BatchMax after it opened.
type Batch[Key comparable] struct {
	fleet    *Fleet
	timer    *engine.Timer
	openedAt time.Duration
	members  map[Key]bool
}

// NewBatch calls closed at the end of each window.
func NewBatch[Key comparable](f *Fleet, closed func()) *Batch[Key] {
	b := &Batch[Key]{fleet: f, members: map[Key]bool{}}
	b.timer = f.Cluster.Loop.NewTimer(func() {
		clear(b.members)
		closed()
	})
	b.timer.Poll = true // pending pods and draining nodes trigger it for as long as they last
	return b
}

// Trigger opens the window or, for a key that is new to it, keeps it open.
func (b *Batch[Key]) Trigger(key Key) {
	if b.members[key] && !b.fleet.Behavior.RepeatsExtendBatch {
		return
	}
	now := b.fleet.Cluster.Now()
	if len(b.members) == 0 {
		b.openedAt = now
	}
	b.members[key] = true
	b.timer.Set(min(now+b.fleet.BatchIdle, b.openedAt+b.fleet.BatchMax))
}

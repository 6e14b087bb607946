package upstream

import (
	"time"

	"k8s.io/utils/clock"
)

// virtualClock is the engine's clock as Karpenter sees it. Only the provisioner's
// batcher wants timers, and its window is run on the engine instead.
type virtualClock struct {
	clock.Clock
	h      *Host
	sleeps int
}

func (c *virtualClock) Now() time.Time { return c.h.loop.Calendar(c.h.loop.Now()) }

func (c *virtualClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// Sleep first publishes what the controller has written, since others run meanwhile.
func (c *virtualClock) Sleep(d time.Duration) {
	c.sleeps++
	c.h.publish()
	c.h.loop.Sleep(d)
}

// After waits before it returns, which is the same to callers that receive at once, as all do.
func (c *virtualClock) After(d time.Duration) <-chan time.Time {
	c.Sleep(d)
	fired := make(chan time.Time, 1)
	fired <- c.Now()
	return fired
}

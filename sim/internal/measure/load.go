package measure

import (
	"math"
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// cover follows a workload's CPU load against the requests of its warm pods.
type cover struct {
	load  *cluster.Load
	began time.Duration
	since time.Duration
	// warm and requests are the warm pods and their millicores, since then.
	warm     int
	requests int64

	peak       float64
	overloaded time.Duration
	lowest     float64
	lowestAt   time.Duration
}

// newCover returns nil for a workload that has no CPU load.
func newCover(at time.Duration, w *cluster.Workload) *cover {
	if w.Loads[cluster.CPULoad] == nil {
		return nil
	}
	return &cover{load: w.Loads[cluster.CPULoad], began: at, since: at, lowest: math.Inf(1)}
}

func (c *cover) observe(at time.Duration, w *cluster.Workload) {
	if w.Warm == c.warm {
		return
	}
	c.advance(at)
	c.warm, c.requests = w.Warm, int64(w.Warm)*w.Requests[cluster.CPU]
	if len(w.Revisions) == 1 {
		return
	}
	c.requests = 0
	for _, revision := range w.Revisions {
		for _, p := range revision.Pods {
			if p.Warm {
				c.requests += revision.Requests[cluster.CPU]
			}
		}
	}
}

func (c *cover) advance(to time.Duration) {
	for c.since < to {
		cores, until := c.load.At(c.since)
		until, c.peak = min(until, to), max(c.peak, cores)
		if needed := math.Round(cores * 1000); needed > 0 {
			ratio := float64(c.requests) / needed
			if ratio < 1 {
				c.overloaded += until - c.since
			}
			if ratio < c.lowest {
				c.lowest, c.lowestAt = ratio, c.since
			}
		}
		c.since = until
	}
}

func (c *cover) result(now time.Duration) *result.Load {
	c.advance(max(now, 1)) // a run that settles at once still has the load of 0s
	load := &result.Load{
		PeakCores: rounded(c.peak, 3), OverloadSeconds: seconds(c.overloaded),
		MinLoadCoverAtSeconds: seconds(c.lowestAt),
	}
	if !math.IsInf(c.lowest, 1) {
		load.MinLoadCover = new(rounded(c.lowest, 4))
	}
	return load
}

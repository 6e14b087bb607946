package measure

import (
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/result"
)

// pace times each drift replacement, and the gaps between them.
type pace struct {
	c        *cluster.Cluster
	settings karpenter.Settings
	starts   map[string][]time.Duration // by pool
	lastStep map[*cluster.Node]time.Duration

	gaps, replacements, drains []time.Duration
}

func attachPace(c *cluster.Cluster, settings karpenter.Settings) *pace {
	p := &pace{c: c, settings: settings, starts: map[string][]time.Duration{}, lastStep: map[*cluster.Node]time.Duration{}}
	c.On(p.observe, cluster.DisruptionChanged, cluster.ClaimDeleting, cluster.Drained)
	return p
}

func (p *pace) observe(e cluster.Event) {
	n := e.Node
	if n.Disruption != string(karpv1.DisruptionReasonDrifted) {
		return
	}
	switch e.Type {
	case cluster.DisruptionChanged:
		if starts := p.starts[n.Pool]; len(starts) > 0 {
			p.gaps = append(p.gaps, e.At-starts[len(starts)-1])
		}
		p.starts[n.Pool] = append(p.starts[n.Pool], e.At)
	case cluster.ClaimDeleting:
		p.replacements = append(p.replacements, e.At-p.lastStep[n])
	case cluster.Drained:
		p.drains = append(p.drains, e.At-p.lastStep[n])
	}
	p.lastStep[n] = e.At
}

func (p *pace) typical() *result.Pace {
	if len(p.gaps) == 0 || len(p.drains) == 0 {
		return nil
	}
	median := func(durations []time.Duration) float64 {
		slices.Sort(durations)
		return seconds(durations[(len(durations)-1)/2])
	}
	return &result.Pace{GapSeconds: median(p.gaps), ReplacementSeconds: median(p.replacements), DrainSeconds: median(p.drains)}
}

// maxStartsPerInterval counts within each window of the schedule, or for a cooldown within any span.
func (p *pace) maxStartsPerInterval() *int {
	interval, most := p.settings.DriftInterval, 0
	if interval == 0 {
		return nil
	}
	for _, starts := range p.starts {
		for i, at := range starts {
			end := at + interval
			if p.settings.Windowed() {
				end = p.c.Loop.Virtual(karpenter.Openings{Interval: interval}.After(p.c.Loop.Calendar(at)))
			}
			within, _ := slices.BinarySearch(starts[i:], end)
			most = max(most, within)
		}
	}
	return &most
}

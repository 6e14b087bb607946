package tune

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/stat"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	// standardErrors is how far from 0 a mean difference must be. Among a hundred workloads, about one is so by luck.
	standardErrors = 3
	// leastShare and leastOutageSeconds are the smallest differences that are worth telling.
	leastShare, leastOutageSeconds = 0.01, 10
)

// effects lists the workloads that fare clearly better or worse under a cell than today, the most changed first.
func (p *planner) effects(c *cell) (warmer, worse []result.Effect) {
	trials := c.searched()
	if len(trials) < p.Seeds || slices.ContainsFunc(p.today.searched(), unfinished) { // a stuck rollout hurts nobody
		return nil, nil
	}
	for _, key := range p.goal.workloads {
		share := func(t *trial) float64 { return warmShare(t, key) }
		outage := func(t *trial) float64 { return t.Workloads[key].OutageSeconds }
		effect := result.Effect{
			Workload: key, WarmShare: lo.MeanBy(trials, share), TodayWarmShare: lo.MeanBy(p.today.searched(), share),
			OutageSeconds: lo.MeanBy(trials, outage), TodayOutageSeconds: lo.MeanBy(p.today.searched(), outage),
		}
		switch gained := p.clearChange(trials, share); {
		case gained <= -leastShare || p.clearChange(trials, outage) >= leastOutageSeconds:
			worse = append(worse, effect)
		case gained >= leastShare:
			warmer = append(warmer, effect)
		}
	}
	byChange := func(a, b result.Effect) int {
		return cmp.Or(cmp.Compare(math.Abs(b.OutageSeconds-b.TodayOutageSeconds), math.Abs(a.OutageSeconds-a.TodayOutageSeconds)),
			cmp.Compare(math.Abs(b.WarmShare-b.TodayWarmShare), math.Abs(a.WarmShare-a.TodayWarmShare)))
	}
	slices.SortStableFunc(warmer, byChange)
	slices.SortStableFunc(worse, byChange)
	return warmer, worse
}

// clearChange is the mean by which a figure exceeds today's on the same seeds, or 0 if that may be luck.
func (p *planner) clearChange(trials []*trial, figure func(*trial) float64) float64 {
	differences := lo.Map(trials, func(t *trial, _ int) float64 { return figure(t) - figure(p.today.trials[t.nthSeed]) })
	mean, deviation := stat.MeanStdDev(differences, nil)
	if math.Abs(mean) < standardErrors*stat.StdErr(deviation, float64(len(differences))) {
		return 0
	}
	return mean
}

package tune

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/samber/lo"
)

// perNodeLeft stands for the time of a run that did not finish, so that one that came further ranks better.
const perNodeLeft = 1e9

// tieSeconds is how far another rollout time may be from one and still tie. It has a bound, since a rollout that
// waits days for a freeze to end should still be brisk afterwards.
func tieSeconds(seconds float64) float64 { return min(0.02*seconds, 180) }

// runsPerMiss is how many runs a candidate needs for each that misses. It is twice what the goal asks, so that one
// that passes is likely to hold on other seeds too.
const runsPerMiss = 40

func (c *candidate) failed() bool {
	return c.overturned != "" || len(c.misses) > max(c.group.spareMisses, len(c.trials)/runsPerMiss)
}

// open lists the candidates that have not failed. One that has had no run is also ruled out by a gentler one that has.
func (g *poolGroup) open() []*candidate {
	failed := lo.Filter(g.candidates, func(c *candidate, _ int) bool { return c.failed() })
	return lo.Reject(g.candidates, func(c *candidate, _ int) bool {
		return c.failed() || !g.listed && slices.ContainsFunc(failed, func(other *candidate) bool {
			return other.asGentleAs(c) && (len(c.trials) <= len(other.trials) || other.nodes < c.nodes)
		})
	})
}

// seconds is how long the group's pools took in a run.
func (g *poolGroup) seconds(t *trial) (longest float64) {
	for _, name := range g.pools {
		longest = max(longest, t.secondsOf(name))
	}
	return longest
}

// secondsOf is how long a pool took. One that did not finish is ranked by the nodes that it has left.
func (t *trial) secondsOf(name string) float64 {
	pool := t.Pools[name]
	return lo.FromPtrOr(pool.RolloutSeconds, perNodeLeft*float64(pool.NodesOutdated))
}

func (c *candidate) meanSeconds() float64 { return lo.MeanBy(c.trials, c.group.openSeconds) }

// doubt is the variance of meanSeconds.
func (c *candidate) doubt() float64 {
	mean, n := c.meanSeconds(), float64(len(c.trials))
	if mean >= perNodeLeft/n || n < 2 {
		return 0
	}
	return lo.SumBy(c.trials, func(t *trial) float64 { return math.Pow(c.group.openSeconds(t)-mean, 2) }) / (n - 1) / n
}

func tried(c *candidate, _ int) bool { return len(c.trials) > 0 }

// leaderOf is the preferred one of the candidates that cannot be told from the fastest, or nil if none has had a run.
func leaderOf(candidates []*candidate) *candidate {
	candidates = lo.Filter(candidates, tried)
	if len(candidates) == 0 {
		return nil
	}
	fastest := slices.MinFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.meanSeconds(), b.meanSeconds()) })
	best := fastest.meanSeconds()
	return slices.MinFunc(lo.Filter(candidates, func(c *candidate, _ int) bool {
		return c.meanSeconds()-best <= max(tieSeconds(best), math.Sqrt(c.doubt()+fastest.doubt()))
	}), byPreference)
}

// paceSeconds is the time that a candidate's openings alone would take, if each started one budget of nodes.
func (c *candidate) paceSeconds() float64 {
	if c.nodes == 0 {
		return perNodeLeft
	}
	return float64((c.group.nodes-1)/c.nodes) * max(c.interval, time.Minute).Seconds()
}

// leastSeconds estimates from below the time of each candidate that has had no run. It is no faster than a harsher
// one was, and beats its paceSeconds by no more than any other did.
func (g *poolGroup) leastSeconds(untried []*candidate) map[*candidate]float64 {
	known := lo.SliceToMap(lo.Filter(g.candidates, tried), func(c *candidate) (*candidate, float64) {
		return c, c.meanSeconds()
	})
	scale := 1.0
	for c, seconds := range known {
		if c.paceSeconds() > 0 {
			scale = min(scale, seconds/c.paceSeconds())
		}
	}
	least := map[*candidate]float64{}
	for _, c := range untried {
		least[c] = scale * c.paceSeconds()
		for harsher, seconds := range known {
			if c.asGentleAs(harsher) {
				least[c] = max(least[c], seconds)
			}
		}
	}
	return least
}

// challenger is the next candidate to have its first runs, or nil if none of the open ones could take the lead.
// Whether it passes or fails, it leaves as few of the others as can be.
func (g *poolGroup) challenger(open []*candidate, leader *candidate) *candidate {
	untried := lo.Reject(open, tried)
	if g.listed {
		return lo.FirstOrEmpty(untried)
	}
	least := g.leastSeconds(untried)
	if leader != nil {
		toBeat := leader.meanSeconds()
		untried = lo.Filter(untried, func(c *candidate, _ int) bool {
			couldTie := c.interval == 0 && byPreference(c, leader) < 0 && least[c] <= toBeat+tieSeconds(toBeat) && toBeat < perNodeLeft
			return least[c] < toBeat-tieSeconds(toBeat) || couldTie
		})
	}
	worth := lo.SliceToMap(untried, func(c *candidate) (*candidate, int) {
		ifItFails := lo.CountBy(untried, c.asGentleAs)
		ifItPasses := lo.CountBy(untried, func(other *candidate) bool { return least[other] > least[c] || other.asGentleAs(c) })
		return c, min(ifItFails, ifItPasses)
	})
	return lo.MaxBy(untried, func(a, b *candidate) bool { return worth[a] > worth[b] })
}

// gentlestTried is the group's last resort when every candidate has failed.
func (g *poolGroup) gentlestTried() *candidate {
	return slices.MinFunc(lo.Filter(g.candidates, tried), func(a, b *candidate) int {
		return cmp.Or(cmp.Or(a.nodes, g.nodes+1)-cmp.Or(b.nodes, g.nodes+1), cmp.Compare(b.interval, a.interval))
	})
}

func (c *candidate) hasRun(nthSeed int) bool {
	return slices.ContainsFunc(c.trials, func(t *trial) bool { return t.nthSeed == nthSeed })
}

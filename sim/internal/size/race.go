package size

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/samber/lo"
)

const (
	// explored is how many of the best settings have their surroundings tried.
	explored = 3
	// fewSeeds is the least from which a paired difference's own noise is believed.
	fewSeeds = 4
	// Before that, a rival is dropped only if it is dearer by this many of the leader's standard deviations, and by
	// this share of the leader's value.
	clearSpreads, clearShare = 4, 0.05
	// mostMisses is how many settings get every seed in the search for the closest miss.
	mostMisses = 5
)

// race spends runs until none is in doubt, and returns the answer or, if every setting fails, the closest miss.
func (s *sizer) race(ctx context.Context) (*setting, error) {
	for {
		before := s.runs
		for _, step := range []func(context.Context) error{s.explore, s.settleLead, s.runNeighbours, s.settleSmallest} {
			if err := step(ctx); err != nil {
				return nil, err
			}
			if s.runs > before {
				break
			}
		}
		if s.runs == before {
			return s.answer(), nil
		}
	}
}

// explore tries the gaps of the lattice around the best settings.
func (s *sizer) explore(ctx context.Context) error {
	best := append([]*setting{s.answer()}, lo.Slice(s.contenders(), 0, explored)...)
	return s.screen(ctx, lo.FlatMap(best, func(c *setting, _ int) []point { return s.grid.around(c.at) }))
}

// settleLead gives more seeds to the leader and, once it has them all, to its rivals.
func (s *sizer) settleLead(ctx context.Context) error {
	contenders := s.contenders()
	if len(contenders) == 0 {
		return s.extend(ctx, []*setting{s.closestMiss()}, s.allSeeds)
	}
	least := contenders[0]
	if len(least.trials) < s.Seeds {
		return s.extend(ctx, []*setting{least}, s.moreSeeds)
	}
	// Of the settings that might tie, only the first can be the answer.
	answer := s.answer()
	next := answer
	for _, c := range contenders {
		if slices.Compare(c.at, next.at) < 0 && s.mayTie(c, least) {
			next = c
		}
	}
	if len(next.trials) < s.Seeds {
		return s.extend(ctx, []*setting{next}, s.moreSeeds)
	}
	rivals := lo.Filter(contenders, func(c *setting, _ int) bool { return s.mayBeat(c, least) })
	return s.extend(ctx, rivals, s.moreSeeds)
}

// runNeighbours shows the trade-off: the settings next to the answer get every seed, and those next to them a few.
func (s *sizer) runNeighbours(ctx context.Context) error {
	at := s.answer().at
	if err := s.extendAt(ctx, s.grid.neighbours(at, 1), s.Seeds); err != nil {
		return err
	}
	return s.extendAt(ctx, s.grid.neighbours(at, 2), fewSeeds)
}

// settleSmallest finds, on a single axis of amounts, the smallest value that passes, which may not be the cheapest.
func (s *sizer) settleSmallest(ctx context.Context) error {
	smallest := s.smallest()
	if smallest == nil {
		return nil
	}
	if err := s.screen(ctx, s.grid.around(smallest.at)); err != nil {
		return err
	}
	return s.extend(ctx, []*setting{s.smallest()}, s.moreSeeds)
}

// smallest is the first setting that has not failed. It is nil if there is none, or if the settings have no order.
func (s *sizer) smallest() *setting {
	if !slices.Equal(s.grid.ordered, []bool{true}) {
		return nil
	}
	return lo.MinBy(s.contenders(), func(a, b *setting) bool { return a.at[0] < b.at[0] })
}

// contenders are the settings that have not failed, from the least of the measure. A rollout that was left unfinished
// costs less for that alone, so such settings count only if there is no other.
func (s *sizer) contenders() []*setting {
	standing := lo.Filter(s.tried, func(c *setting, _ int) bool { return len(c.trials) > 0 && !c.failed(s.Seeds) })
	if finished := lo.Reject(standing, func(c *setting, _ int) bool { return c.unfinished() }); len(finished) > 0 {
		standing = finished
	}
	// Each is measured against the one with the most seeds, so that a cheap seed favours none.
	reference := lo.MaxBy(standing, func(a, b *setting) bool { return len(a.trials) > len(b.trials) })
	above := lo.SliceToMap(standing, func(c *setting) (*setting, float64) {
		d := differenceOf(c, reference)
		return c, lo.Ternary(len(c.values()) > 0, d.mean, math.Inf(1))
	})
	slices.SortStableFunc(standing, func(a, b *setting) int { return cmp.Compare(above[a], above[b]) })
	return standing
}

// answer is the first setting that ties with the least, or else the closest miss.
func (s *sizer) answer() *setting {
	contenders := s.contenders()
	if len(contenders) == 0 {
		return s.closestMiss()
	}
	least := contenders[0]
	tied := lo.Filter(contenders, func(c *setting, _ int) bool { return c == least || s.ties(c, differenceOf(c, least)) })
	return slices.MinFunc(tied, func(a, b *setting) int { return slices.Compare(a.at, b.at) })
}

// lowerBound is the least that a setting may yet prove to be above the leader.
func lowerBound(d difference, leader *setting) float64 {
	if d.seeds >= fewSeeds {
		return d.mean - d.margin
	}
	return d.mean - max(clearSpreads*leader.spread(), clearShare*math.Abs(lo.Mean(leader.values())))
}

// mayTie reports whether more seeds could show that a setting is no dearer than the leader.
func (s *sizer) mayTie(c, leader *setting) bool {
	d := differenceOf(c, leader)
	return len(c.trials) < s.Seeds && d.seeds > 0 && lowerBound(d, leader) <= d.negligible
}

// mayBeat reports whether more seeds could show that a setting is cheaper than the leader. One that has given the
// leader's own value twice, as a limit that is never reached does, is taken to make no difference.
func (s *sizer) mayBeat(c, leader *setting) bool {
	d := differenceOf(c, leader)
	same := d.mean == 0 && d.margin == 0
	return len(c.trials) < s.Seeds && d.seeds > 0 && !same && lowerBound(d, leader) < -d.negligible
}

// closestMiss is the setting that is nearest to its limits. Once a few have had every seed, it is one of those.
func (s *sizer) closestMiss() *setting {
	among := lo.Filter(s.tried, func(c *setting, _ int) bool { return len(c.trials) > 0 })
	if whole := lo.Filter(among, func(c *setting, _ int) bool { return len(c.trials) == s.Seeds }); len(whole) >= mostMisses {
		among = whole
	}
	// The mean of equal misses may differ in its last bits with their number.
	const precision = 1e9
	return lo.MinBy(among, func(a, b *setting) bool {
		return math.Round(a.distance()*precision) < math.Round(b.distance()*precision)
	})
}

// ties reports whether a setting's difference from another is a tie. A wide margin from a few seeds is no sign of one.
func (s *sizer) ties(c *setting, d difference) bool {
	return d.seeds > 0 && (math.Abs(d.mean) <= d.negligible || len(c.trials) == s.Seeds && d.tied())
}

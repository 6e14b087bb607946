package tune

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/sim/internal/freeze"
)

const (
	// shortestOpening is the least time on end that a freeze must leave for drift to start in. One that leaves less
	// is shortened until it leaves easedOpening.
	shortestOpening = 5 * time.Minute
	easedOpening    = time.Hour
)

// closing is how one NodePool is closed to drift for its freezes.
type closing struct {
	freezes []freeze.Freeze
	eased   bool // they are shorter than those asked for, which leave no time
	lead    time.Duration
	frozen  *freeze.Week
	closed  *freeze.Week // with the lead
}

// closings has each NodePool with a freeze, by name.
type closings map[string]closing

func readFreezes(s *spec.Scenario, texts []string) ([]freeze.Freeze, error) {
	return lo.MapErr(texts, func(text string, _ int) (freeze.Freeze, error) {
		f, err := freeze.Parse(text)
		if err == nil && f.Pool != "" && poolNamed(&s.Objects, f.Pool) == nil {
			names := lo.Map(s.Objects.NodePools, func(pool *karpv1.NodePool, _ int) string { return pool.Name })
			err = fmt.Errorf("the freeze %.80q names no NodePool of the manifests, which have %s", text, tree.Enumerate(names, 8))
		}
		return f, err
	})
}

func freezesOf(freezes []freeze.Freeze, pool string) []freeze.Freeze {
	return lo.Filter(freezes, func(f freeze.Freeze, _ int) bool { return f.Pool == "" || f.Pool == pool })
}

// closingsFor closes each pool that has some of the freezes by its lead. One in which nothing drifts has no drains
// to go by, and takes the longest.
func (t *tuner) closingsFor(freezes []freeze.Freeze, leads map[string]time.Duration) closings {
	all, start := closings{}, t.today.Scenario.Start
	for _, pool := range t.today.Scenario.Objects.NodePools {
		c := closing{freezes: freezesOf(freezes, pool.Name), lead: lo.ValueOr(leads, pool.Name, lo.Max(lo.Values(leads)))}
		if len(c.freezes) == 0 {
			continue
		}
		opening := func(freezes []freeze.Freeze) time.Duration {
			return freeze.Cover(freezes, start).Early(c.lead).LongestOpening()
		}
		c.eased = opening(c.freezes) < shortestOpening
		if c.eased {
			c.freezes = freeze.Nearest(c.freezes, func(shorter []freeze.Freeze) bool { return opening(shorter) >= easedOpening })
		}
		c.frozen = freeze.Cover(c.freezes, start)
		c.closed = c.frozen.Early(c.lead)
		all[pool.Name] = c
	}
	return all
}

func (all closings) pools() []string { return slices.Sorted(maps.Keys(all)) }

func (all closings) eased() bool {
	return lo.SomeBy(lo.Values(all), func(c closing) bool { return c.eased })
}

// addTo gives a pool's pacing the budgets of its freezes, if it has any.
func (all closings) addTo(p pacing, pool string) pacing {
	if c, frozen := all[pool]; frozen {
		p.freeze = c.frozen.Budgets(c.lead)
	}
	return p
}

// frozenSettings are the --set values that pace the pools of some picks, and freeze those and any others.
func (p *planner) frozenSettings(picks []*candidate, all closings) (settings []string) {
	for _, pick := range picks {
		for _, pool := range pick.group.pools {
			settings = append(settings, settingsFor(p.manifests, pool, all.addTo(pick.pacing(pool), pool))...)
		}
	}
	for _, pool := range lo.Without(all.pools(), lo.Keys(p.poolNodes)...) {
		settings = append(settings, settingsFor(p.manifests, pool, all.addTo(pacing{}, pool))...)
	}
	return settings
}

// brokenBy reports whether a run evicted for drift in a pool's frozen hours, by the local clock.
func (c closing) brokenBy(t *trial, pool string) bool {
	return slices.ContainsFunc(t.drains[pool].Evictions, func(at time.Time) bool {
		return slices.ContainsFunc(c.freezes, func(f freeze.Freeze) bool { return f.Holds(at) })
	})
}

// keptBy reports whether a run kept the freezes that were asked for.
func (all closings) keptBy(t *trial) bool {
	if len(all) > 0 && t.drains == nil { // it is one of the real controllers'
		return t.Summary.FrozenEvictions == 0
	}
	return !all.eased() && !slices.ContainsFunc(all.pools(), func(pool string) bool { return all[pool].brokenBy(t, pool) })
}

// waitsIn has the seconds for which each pool of a run had nodes left to choose, and was closed.
func (all closings) waitsIn(t *trial) map[string]float64 {
	return lo.MapValues(all, func(c closing, pool string) float64 {
		return c.closed.ClosedBetween(t.drains[pool].FirstDrifted, t.drains[pool].LastChosen).Seconds()
	})
}

// openSeconds is how long the group's pools took in a run, but for their waits for a freeze to end. Settings are
// ranked by it, since those waits say more of the hour at which the AMI came than of the setting.
func (g *poolGroup) openSeconds(t *trial) (longest float64) {
	for _, name := range g.pools {
		longest = max(longest, t.openSecondsOf(name))
	}
	return longest
}

func (t *trial) openSecondsOf(pool string) float64 {
	return max(0, t.secondsOf(pool)-t.frozenSeconds[pool])
}

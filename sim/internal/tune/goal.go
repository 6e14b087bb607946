package tune

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// shareSlack keeps a share that equals its goal from missing it by a rounding error.
const shareSlack = 1e-9

type goal result.Goal

func newGoal(s *spec.Scenario, opts Options) (goal, error) {
	g := goal{MinAvailable: map[string]float64{}, MaxExtraNodes: opts.MaxExtraNodes}
	if opts.Deadline != 0 {
		g.DeadlineSeconds = new(opts.Deadline.Seconds())
	}
	if opts.Deadline < 0 || opts.MaxExtraNodes != nil && *opts.MaxExtraNodes < 0 {
		return g, errors.New("the deadline or the cap on extra nodes is negative; give 0 or more")
	}
	for _, share := range append(slices.Collect(maps.Values(opts.Workloads)), opts.MinAvailable) {
		if !(share >= 0 && share <= 1) {
			return g, fmt.Errorf("a goal of %v is not a share; give one from 0 to 1", share)
		}
	}
	services := servicesOf(s)
	if len(services) == 0 {
		return g, errors.New("there is no Deployment or StatefulSet to keep available; add their manifests to the inputs")
	}
	for key, m := range services {
		g.MinAvailable[key] = *cmp.Or(m.MinAvailable, &opts.MinAvailable)
	}
	named := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(opts.Workloads)) {
		key, err := findService(services, name)
		if err != nil {
			return g, err
		}
		if named[key] != "" {
			return g, fmt.Errorf("%q and %q both give a goal for %s; keep one", named[key], name, key)
		}
		g.MinAvailable[key], named[key] = opts.Workloads[name], name
	}
	maps.DeleteFunc(g.MinAvailable, func(_ string, share float64) bool { return share == 0 })
	if len(g.MinAvailable) == 0 {
		return g, errors.New("no workload has a goal; give one such as --min-available 90%, " +
			"or workloads[].minAvailable in the Scenario")
	}
	return g, nil
}

// servicesOf has the workloads that can have a goal, those that events add included, by key.
func servicesOf(s *spec.Scenario) map[string]*cluster.Manifest {
	all := lo.FlatMap(s.AllObjects(), func(o *spec.Objects, _ int) []*cluster.Manifest { return o.Workloads })
	services := map[string]*cluster.Manifest{}
	for _, m := range all {
		if m.Serves() {
			services[m.Key()] = m
		}
	}
	return services
}

func findService(services map[string]*cluster.Manifest, name string) (key string, err error) {
	if services[name] != nil {
		return name, nil
	}
	keys := slices.Sorted(maps.Keys(services))
	matches := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		m := services[key]
		return !slices.Contains([]string{m.Name, m.Ref(), strings.ToLower(m.KindName()) + "/" + m.Name}, name)
	})
	switch len(matches) {
	case 0:
		return "", fmt.Errorf("the goal for %q matches no Deployment or StatefulSet; name one such as %s",
			name, strings.Join(keys[:min(len(keys), 8)], ", "))
	case 1:
		return matches[0], nil
	}
	return "", fmt.Errorf("the goal for %q matches several workloads; write one of %s", name, strings.Join(matches, ", "))
}

// spareSeeds is how many of so many seeds may miss, for 95% to hold.
func spareSeeds(seeds int) int { return seeds * 5 / 100 }

// p95 is the nearest-rank p95 of a figure over the planned runs. With fewer runs
// than planned, it is the lowest that this can still come to.
func p95(runs []result.Run, planned int, figure func(*result.Run) float64) float64 {
	values := make([]float64, len(runs))
	for i := range runs {
		values[i] = figure(&runs[i])
	}
	slices.Sort(values)
	return values[len(values)-1-spareSeeds(planned)]
}

func rolloutTime(run *result.Run) float64 {
	return *cmp.Or(run.Summary.RolloutSeconds, new(math.Inf(1)))
}

func extraNodes(run *result.Run) float64 {
	return float64(run.Summary.PeakNodes - run.Summary.StartingNodes)
}

func warmShare(run *result.Run, workload string) float64 {
	if w, measured := run.Workloads[workload]; measured {
		return w.MinWarmShare
	}
	return 1 // the run ended before the event that adds it
}

// leastWarm is the warm share that a workload keeps on 95% of the runs.
func leastWarm(runs []result.Run, workload string) float64 {
	return -p95(runs, len(runs), func(run *result.Run) float64 { return -warmShare(run, workload) })
}

// shortfall sums over the workloads, so that one that nothing can save does not hide what becomes of the rest.
func (g goal) shortfall(run *result.Run) (sum float64) {
	for _, workload := range slices.Sorted(maps.Keys(g.MinAvailable)) {
		if gap := g.MinAvailable[workload] - warmShare(run, workload); gap > shareSlack {
			sum += gap
		}
	}
	return math.Round(sum/shareSlack) * shareSlack
}

func (g goal) overCap(run *result.Run) float64 {
	if g.MaxExtraNodes == nil {
		return 0
	}
	return max(0, extraNodes(run)-float64(*g.MaxExtraNodes))
}

func (g goal) kept(runs []result.Run) (n int) {
	for i := range runs {
		run := &runs[i]
		if rolloutTime(run) <= *cmp.Or(g.DeadlineSeconds, new(math.MaxFloat64)) && g.shortfall(run) == 0 &&
			g.overCap(run) == 0 {
			n++
		}
	}
	return n
}

// rank orders settings: those that meet the goal by time, then the others by how near they come.
type rank struct {
	fails bool
	// order holds, lowest best: nodes left by an unfinished run, shortfall, nodes
	// over the cap, whether it fails, and the rollout time to the second.
	order [5]float64
}

func (r rank) compare(other rank) int { return slices.Compare(r.order[:], other.order[:]) }

func (g goal) rank(runs []result.Run, planned int) rank {
	var left, failed float64
	for i := range runs {
		if s := &runs[i].Summary; s.RolloutSeconds == nil {
			left = max(left, float64(s.NodesOutdated), 1)
		}
	}
	if left > 0 || len(runs)-g.kept(runs) > spareSeeds(planned) {
		failed = 1
	}
	return rank{failed > 0, [...]float64{
		left, p95(runs, planned, g.shortfall), p95(runs, planned, g.overCap), failed,
		math.Round(p95(runs, planned, rolloutTime)),
	}}
}

// standing leaves the settings and the verdict to its caller.
func (g goal) standing(runs []result.Run) result.Standing {
	s := result.Standing{Seeds: len(runs), Kept: g.kept(runs), ExtraNodes: int(p95(runs, len(runs), extraNodes))}
	if seconds := p95(runs, len(runs), rolloutTime); !math.IsInf(seconds, 1) {
		s.RolloutSeconds = &seconds
	}
	margin := math.Inf(1)
	for _, workload := range slices.Sorted(maps.Keys(g.MinAvailable)) {
		if share := leastWarm(runs, workload); share-g.MinAvailable[workload] < margin {
			s.Workload, s.WarmShare, margin = workload, share, share-g.MinAvailable[workload]
		}
	}
	return s
}

package tune

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
)

// defaultShare is what a workload without a goal keeps warm, unless one pod is more than that spares.
const defaultShare = 0.9

// shareSlack keeps a share that equals its goal from missing it by a rounding error.
const shareSlack = 1e-9

func below(share, goal float64) bool { return share < goal-shareSlack }

// goal is what the user asks of a rollout.
type goal struct {
	shares    map[string]float64 // the least warm share, by workload
	workloads []string           // those that have one, in order
	// byDefault are those that were given none. Each may also lose one pod at a time.
	byDefault       map[string]bool
	deadlineSeconds *float64
	maxExtraNodes   *int
}

func newGoal(s *spec.Scenario, opts Options) (goal, error) {
	g := goal{shares: map[string]float64{}, byDefault: map[string]bool{}, maxExtraNodes: opts.MaxExtraNodes}
	if opts.Deadline != 0 {
		g.deadlineSeconds = new(opts.Deadline.Seconds())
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
		g.shares[key] = lo.FromPtrOr(m.MinAvailable, cmp.Or(opts.MinAvailable, defaultShare))
		g.byDefault[key] = m.MinAvailable == nil && opts.MinAvailable == 0
		if g.byDefault[key] && opts.OnlyGivenGoals {
			g.shares[key] = 0
		}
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
		g.shares[key], g.byDefault[key], named[key] = opts.Workloads[name], false, name
	}
	maps.DeleteFunc(g.shares, func(_ string, share float64) bool { return share == 0 })
	g.workloads = slices.Sorted(maps.Keys(g.shares))
	if len(g.shares) == 0 {
		return g, errors.New("no workload has a goal above 0%; give one such as --min-available 90%, or leave the flag out")
	}
	return g, nil
}

// unpacedShare is the least warm share of a workload, at the moments that its goal judges and slower drift would not change.
func (g goal) unpacedShare(t *trial, workload string) float64 {
	dip := t.dips[workload]
	switch {
	case dip == nil:
		return 1
	case g.byDefault[workload]:
		return dip.OneNode
	}
	return min(dip.OnePod, dip.OneNode)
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

package sim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	pdbAxis          = "pdb"
	doNotDisruptAxis = "doNotDisrupt"
	unchanged        = "unchanged" // the first value of both
)

var (
	tuneBudgets   = []string{"1", "2", "3", "4", "5%", "10%", "15%", "25%", "50%", "100%"}
	tuneIntervals = []string{"0s", "2m", "3m", "5m", "10m", "15m", "30m", "1h"}
)

// withoutWhatIfs returns the settings that make the scenario's Karpenter a stock one.
func (t *tuner) withoutWhatIfs(s *spec.Scenario) (settings []string) {
	if names := s.Karpenter.WhatIfs(); len(names) > 0 {
		t.warn("Tuning leaves out what a stock Karpenter cannot do, from today's settings too: %s.", strings.Join(names, ", "))
		settings = []string{"karpenter.pollInterval=null", "karpenter.recheckInterval=null"}
	}
	if s.Karpenter.Pacing != karpenter.Window {
		settings = append(settings, "karpenter.pacing=null", "karpenter.driftInterval=null", "sweep=null")
	}
	return settings
}

// withoutWindows takes out the intervals that an earlier tuning left in the
// NodePools. They would stay as blocking windows, and hide every shorter one.
func withoutWindows(s *spec.Scenario) (settings, intervals []string) {
	for _, pool := range s.Objects.NodePools {
		written := pool.Spec.Disruption.Budgets
		rest := slices.Clone(written)
		for _, interval := range karpenter.WindowIntervals() {
			window := karpenter.Settings{Pacing: karpenter.Window, DriftInterval: interval}.Budgets(nil)[0]
			if isWindow := func(b karpv1.Budget) bool { return reflect.DeepEqual(b, window) }; slices.ContainsFunc(rest, isWindow) {
				rest, intervals = slices.DeleteFunc(rest, isWindow), append(intervals, hoursAndMinutes(interval))
			}
		}
		if len(rest) < len(written) {
			text, _ := json.Marshal(asResult(rest)) // strings cannot fail
			settings = append(settings, "nodepool/"+pool.Name+":spec.disruption.budgets="+string(text))
		}
	}
	return settings, intervals
}

// layGrid makes the candidates. The scenario is the user's, what-ifs and all.
func (t *tuner) layGrid(scenario *scenarios.Scenario, start layout, opts TuneOptions) error {
	s, sizes := scenario.Spec(), map[string]int{}
	for _, n := range start {
		if !n.grouped {
			sizes[n.pool]++
		}
	}
	t.warnOfTheUntuned(s)
	cleared, deployed := withoutWindows(s)
	if len(opts.Budgets) == 0 {
		opts.Budgets = defaultBudgets(s, sizes)
	}
	if len(opts.Intervals) == 0 {
		opts.Intervals = defaultIntervals(slices.Concat(s.Sweep.Intervals, deployed, []string{s.Karpenter.DriftInterval.String()}))
	}
	pacing := []result.Axis{{Name: budgetAxis, Values: opts.Budgets}, {Name: intervalAxis, Values: opts.Intervals}}
	variants, axes, err := t.variants(opts)
	if err != nil {
		return err
	}
	t.axes = slices.Concat(pacing, axes)
	cells := len(opts.Budgets) * len(opts.Intervals) * len(variants)
	if cells > maxRuns/t.Seeds {
		return fmt.Errorf("%d settings of %d seeds each are above the limit of %d runs; try fewer values or seeds", cells, t.Seeds, maxRuns)
	}
	t.candidates = make([]*candidate, cells)
	for v, variant := range variants {
		settings := slices.Concat(t.today.settings, cleared, variant.settings)
		edited, err := scenario.With(settings...)
		if err != nil {
			return err
		}
		paced, err := expand(edited, pacing)
		if err != nil {
			return err
		}
		for i, c := range paced {
			maps.Copy(c.values, variant.values)
			c.settings = slices.Concat(settings, c.settings)
			t.candidates[i*len(variants)+v] = &candidate{
				cell: c, pdbs: variant.pdbs, doNotDisrupt: variant.doNotDisrupt,
				harshness: harshness(c.scenario.Karpenter, len(variant.settings), sizes),
			}
		}
	}
	return nil
}

func (t *tuner) warnOfTheUntuned(s *spec.Scenario) {
	if len(s.Sweep.Vary) > 0 {
		t.warn("Tuning leaves out sweep.vary. To tune for one of its values, give it with --set.")
	}
	if i := slices.IndexFunc(s.Events, spec.Event.IsFault); i >= 0 {
		t.warn("The goal also counts the pods that the %s event at %v costs, and no budget or interval holds those back. Tune without it to see the rollout alone.",
			s.Events[i].Name, s.Events[i].At)
	}
	for _, e := range s.Events {
		for _, edited := range e.Applied().NodePools {
			if !slices.ContainsFunc(s.Objects.NodePools, func(pool *karpv1.NodePool) bool {
				return pool.Name == edited.Name && reflect.DeepEqual(pool.Spec.Disruption.Budgets, edited.Spec.Disruption.Budgets)
			}) {
				t.warn("The event at %v gives NodePool %s other budgets. The tuned budget and interval apply to those too, so edit them alike.", e.At, edited.Name)
			}
		}
	}
}

// harshness puts first the setting that edits the fewest manifests, then the smaller
// budget, then the longer interval. Yet no interval comes before any: a window that
// costs no time holds nothing back, and would only delay a rollout that begins outside it.
func harshness(k karpenter.Settings, edits int, sizes map[string]int) []int {
	return []int{edits, allowedNodes(k.DriftBudget, sizes), -int(cmp.Or(k.DriftInterval, engine.Never) / time.Minute)}
}

// allowedNodes is how many starting nodes a valid budget lets drift at once.
func allowedNodes(budget string, sizes map[string]int) (nodes int) {
	for _, size := range sizes {
		n, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(budget)), size, true)
		nodes += min(n, size)
	}
	return nodes
}

// defaultBudgets are those in use or in the scenario's sweep, and of the usual ones each that allows another number of nodes.
func defaultBudgets(s *spec.Scenario, sizes map[string]int) []string {
	budgets := slices.Clone(s.Sweep.Budgets)
	for _, pool := range s.Objects.NodePools {
		for _, b := range s.Karpenter.Budgets(pool.Spec.Disruption.Budgets) {
			if karpenter.Covers(b, karpv1.DisruptionReasonDrifted) {
				// The CRD lets leading zeros through, which a setting does not.
				budgets = appendNew(budgets, []string{strings.TrimLeft(b.Nodes, "0")})
			}
		}
	}
	budgets = slices.DeleteFunc(budgets, func(nodes string) bool { return karpenter.Blocks(karpv1.Budget{Nodes: nodes}) })
	byNodes := func(a, b string) int { return cmp.Compare(allowedNodes(a, sizes), allowedNodes(b, sizes)) }
	for _, usual := range tuneBudgets {
		// A percentage grows with the pool, so it does not stand in for the gentlest of all.
		if !slices.ContainsFunc(budgets, func(b string) bool { return b == usual || usual != "1" && byNodes(b, usual) == 0 }) {
			budgets = append(budgets, usual)
		}
	}
	slices.SortStableFunc(budgets, func(a, b string) int {
		return cmp.Or(byNodes(a, b), cmp.Compare(strings.Count(a, "%"), strings.Count(b, "%")))
	})
	return budgets
}

// defaultIntervals adds to the usual ones those of the scenario's that a window can keep.
func defaultIntervals(written []string) []string {
	intervals := []string{tuneIntervals[0]}
	for _, fitting := range karpenter.WindowIntervals() {
		if slices.ContainsFunc(slices.Concat(tuneIntervals, written), func(text string) bool {
			d, _ := units.ParseDuration(text)
			return d == fitting
		}) {
			intervals = append(intervals, hoursAndMinutes(fitting))
		}
	}
	return intervals
}

// variants crosses the changes to manifests that were asked for. They have no scenario yet.
func (t *tuner) variants(opts TuneOptions) (variants []candidate, axes []result.Axis, err error) {
	variants = []candidate{{cell: cell{values: map[string]string{}}}}
	for _, lever := range []struct {
		axis   string
		values []string
		pull   func(*candidate, string) error
	}{{pdbAxis, opts.PDBSizes, t.resizePDBs}, {doNotDisruptAxis, opts.DoNotDisrupt, t.protectPods}} {
		if len(lever.values) == 0 {
			continue
		}
		axis := result.Axis{Name: lever.axis, Values: appendNew([]string{unchanged}, lever.values)}
		var crossed []candidate
		for _, variant := range variants {
			for _, value := range axis.Values {
				next := variant
				next.values, next.settings = maps.Clone(variant.values), slices.Clone(variant.settings)
				if next.values[axis.Name] = value; value != unchanged {
					if err := lever.pull(&next, value); err != nil {
						return nil, nil, err
					}
				}
				crossed = append(crossed, next)
			}
		}
		variants, axes = crossed, append(axes, axis)
	}
	return variants, axes, nil
}

func (t *tuner) resizePDBs(c *candidate, size string) error {
	c.pdbs = map[string]string{}
	for _, w := range t.subjects {
		for _, pdb := range w.PDBs {
			c.pdbs[pdb.Manifest.Namespace+"/"+pdb.Manifest.Name] = size
		}
	}
	if len(c.pdbs) == 0 {
		return errors.New("no workload with a goal has a PDB whose size could be tuned; add one to the manifests")
	}
	for _, key := range slices.Sorted(maps.Keys(c.pdbs)) {
		c.settings = append(c.settings, "pdb/"+key+":spec.minAvailable=null", "pdb/"+key+":spec.maxUnavailable="+size)
	}
	return nil
}

// protectPods leaves alone the pods that are protected for good, since their owner means it.
func (t *tuner) protectPods(c *candidate, duration string) error {
	// Karpenter ignores what it cannot read, which would pass for a duration that does not help.
	if d, err := time.ParseDuration(duration); err != nil || d <= 0 {
		return fmt.Errorf("%q is not a do-not-disrupt duration; write one such as 5m or 1h30m", duration)
	}
	c.doNotDisrupt = map[string]string{}
	for _, w := range t.subjects {
		if w.Template.Annotations[karpv1.DoNotDisruptAnnotationKey] != "true" {
			c.doNotDisrupt[w.Ref()] = duration
			c.settings = append(c.settings, fmt.Sprintf("%s:spec.template.metadata.annotations[%q]=%s", w.Ref(), karpv1.DoNotDisruptAnnotationKey, duration))
		}
	}
	return nil
}

package tune

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

// lever is a kind of setting that a tuning may change.
type lever struct {
	axis string
	// defaults gives the values to try if the user names none. A lever without it is pulled
	// only on request, and then leaving things unchanged is tried too.
	defaults func(t *tuner, s *spec.Scenario) []string
	// edit is the change that a value makes to the scenario.
	edit func(t *tuner, value string) (batch.Edit, error)
	// preference, if set, settles ties between settings: the least wins.
	preference func(t *tuner, s *spec.Scenario) int
	// recommend, if set, adds to a recommendation what its Settings and Set leave out.
	recommend func(t *tuner, value string, rec *result.Recommendation)
}

// levers are in the order of the grid's axes, and of their say in ties.
var levers = []lever{budgetLever, intervalLever, pdbLever, doNotDisruptLever}

// unchanged is the first value of a lever that is pulled on request.
const unchanged = "unchanged"

// layGrid makes the candidates. The scenario is the user's, what-ifs and all.
func (t *tuner) layGrid(scenario *scenarios.Scenario, asked map[string][]string) error {
	s, size := scenario.Spec(), 1
	t.warnOfTheUntuned(s)
	for _, l := range levers {
		values := asked[l.axis]
		switch {
		case l.defaults == nil && len(values) == 0:
			continue
		case l.defaults == nil:
			values = lo.Union([]string{unchanged}, values)
		case len(values) == 0:
			values = l.defaults(t, s)
		}
		t.Axes = append(t.Axes, result.Axis{Name: l.axis, Values: values})
		size *= len(values)
	}
	if size > batch.MaxRuns/t.Seeds {
		return fmt.Errorf("%d settings of %d seeds each are above the limit of %d runs; try fewer values or seeds",
			size, t.Seeds, batch.MaxRuns)
	}
	cleared, _ := withoutWindows(s)
	common := slices.Concat(t.today.Set, cleared)
	stock, err := scenario.With(common...)
	if err != nil {
		return err
	}
	cells, err := batch.Cross(stock, t.Axes, t.edit, t.today.StartsAs)
	if err != nil {
		return err
	}
	for _, c := range cells {
		pacing, manifests := lo.FilterReject(c.Set, func(set string, _ int) bool {
			return strings.HasPrefix(set, "karpenter.")
		})
		c.Set = slices.Concat(common, manifests, pacing)
		order := []int{len(manifests)} // a tie goes first to the setting that edits the fewest manifests
		for _, l := range levers {
			if l.preference != nil {
				order = append(order, l.preference(t, c.Scenario))
			}
		}
		t.candidates = append(t.candidates, &candidate{Cell: c, preferenceOrder: order})
	}
	return nil
}

func (t *tuner) edit(axis, value string) (batch.Edit, error) {
	l, _ := lo.Find(levers, func(l lever) bool { return l.axis == axis })
	if l.defaults == nil && value == unchanged {
		return batch.Edit{Text: unchanged}, nil
	}
	return l.edit(t, value)
}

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

func (t *tuner) warnOfTheUntuned(s *spec.Scenario) {
	if len(s.Sweep.Vary) > 0 {
		t.warn("Tuning leaves out sweep.vary. To tune for one of its values, give it with --set.")
	}
	if i := slices.IndexFunc(s.Events, spec.Event.IsFault); i >= 0 {
		t.warn("The goal also counts the pods that the %s event at %v costs, "+
			"and no budget or interval holds those back. Tune without it to see the rollout alone.",
			s.Events[i].Name, s.Events[i].At)
	}
	for _, e := range s.Events {
		for _, edited := range e.Applied().NodePools {
			if !slices.ContainsFunc(s.Objects.NodePools, func(pool *karpv1.NodePool) bool {
				return pool.Name == edited.Name && reflect.DeepEqual(pool.Spec.Disruption.Budgets,
					edited.Spec.Disruption.Budgets)
			}) {
				t.warn("The event at %v gives NodePool %s other budgets. "+
					"The tuned budget and interval apply to those too, so edit them alike.", e.At, edited.Name)
			}
		}
	}
}

package fix

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/diagnose"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// The bound on a search. It counts simulations and their work, never time, so that a result is the same on any machine.
const (
	maxTrials = 60
	// maxWork is in the units of batch.Diagnosis.Work, and comes to about a second.
	maxWork = 1_500_000
	// A run with a finding that cannot be lived with gets more work, and some trials whatever their work.
	graveWork, graveTrials = 4 * maxWork, 4
	// lastingOverload is the seconds from which an overload is such a finding, and no dip while pods warm up.
	lastingOverload = 15 * 60
)

// trial is a simulation of the scenario with some settings.
type trial struct {
	*result.Run
	findings []diagnose.Finding // with their edits
	work     int
	set      []string
}

// Search holds the simulations that are made for one run.
type Search struct {
	ctx      context.Context
	scenario *scenarios.Scenario
	base     *trial
	trials   map[string]*trial // by their settings; nil for those that the scenario does not take

	allowed        int // work
	granted        int // simulations that are made whatever their work
	work, lastWork int
	refusals       int // simulations that the bound ruled out
	err            error
}

// NewSearch starts from a run of the scenario, which the search's methods add to.
func NewSearch(ctx context.Context, scenario *scenarios.Scenario, run *result.Run, d batch.Diagnosis) *Search {
	base := &trial{Run: run, findings: d.Findings, work: d.Work}
	s := &Search{ctx: ctx, scenario: scenario, base: base, trials: map[string]*trial{}, lastWork: base.work, allowed: maxWork}
	grave := func(f diagnose.Finding) bool {
		return f.Holds() || f.Harm == result.HarmForced || f.Harm == result.HarmOverload && f.Cost.Seconds >= lastingOverload
	}
	if slices.ContainsFunc(base.findings, grave) {
		s.allowed, s.granted = graveWork, graveTrials
	}
	return s
}

// spent reports whether one more simulation like the last would pass the bound.
func (s *Search) spent() bool {
	return s.err != nil || len(s.trials) >= maxTrials || len(s.trials) >= s.granted && s.work+s.lastWork > s.allowed
}

// simulate runs the scenario with some edits. It returns nil if they are not valid, or if the bound is reached.
func (s *Search) simulate(edits []amend.Edit) *trial {
	var set []string
	for _, edit := range edits {
		// A setting that two edits share is made once, in the later one's place.
		set = slices.DeleteFunc(set, func(setting string) bool { return slices.Contains(edit.Set, setting) })
		set = append(set, edit.Set...)
	}
	key := strings.Join(slices.Sorted(slices.Values(set)), "\n")
	if known, found := s.trials[key]; found {
		return known
	}
	if s.spent() {
		s.refusals++
		return nil
	}
	t, err := s.run(set)
	var internal *result.InternalError
	if errors.As(err, &internal) || s.ctx.Err() != nil {
		s.err = err
	}
	if t != nil {
		s.lastWork = t.work
	}
	s.work += s.lastWork
	s.trials[key] = t
	return t
}

func (s *Search) run(set []string) (*trial, error) {
	edited, err := s.scenario.With(set...)
	if err != nil {
		return nil, err
	}
	t := &trial{set: set}
	job := batch.Job{
		Trial:       world.Trial{Scenario: edited.Spec(), Engine: world.Fast, Seed: s.base.Seed, Settings: set},
		OnDiagnosis: func(_ int64, d batch.Diagnosis) { t.findings, t.work = d.Findings, d.Work },
	}
	t.Run, err = job.Run(s.ctx)
	if err != nil {
		return nil, err
	}
	return t, nil
}

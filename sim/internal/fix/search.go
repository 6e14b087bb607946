package fix

import (
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/internal/diagnose"
	"github.com/driftsim/driftsim/sim/result"
)

// attempt is some edits, their numbers filled in, and what they gave together.
type attempt struct {
	edits []amend.Edit
	*trial
}

// with simulates more edits on top of those of an attempt. It returns nil if that cannot be done.
func (s *Search) with(a *attempt, more ...amend.Edit) *attempt {
	edits := slices.Concat(a.edits, more)
	t := s.simulate(edits)
	if t == nil {
		return nil
	}
	return &attempt{edits, t}
}

// mend returns an attempt that begins with the edit and helps with the finding, or nil if there is none.
func (s *Search) mend(f diagnose.Finding, edit amend.Edit) *attempt {
	start := &attempt{trial: s.base}
	a := s.nearest(start, edit, func(t *trial) bool { return s.cures(t, f) })
	if a != nil && !f.Holds() && !s.cures(a.trial, f) && s.helps(a.trial, f) {
		// No number cures it, and a nearer one may do about as well as the farthest.
		goal := aboutAsWell * a.left(f)
		a = s.nearest(start, edit, func(t *trial) bool { return s.helps(t, f) && t.left(f) <= goal })
	}
	if a != nil && f.Holds() && !a.has(f) {
		a = s.freeOfOthers(a, f)
	}
	if a == nil || !s.helps(a.trial, f) {
		return nil
	}
	return a
}

// nearest adds an edit to an attempt, with the number nearest to its From that is good enough. It takes ever longer
// strides until one is, and then halves the gap. If none is good enough it returns the farthest that it simulated.
func (s *Search) nearest(from *attempt, edit amend.Edit, enough func(*trial) bool) *attempt {
	direction := lo.Ternary(edit.To < edit.From, -1, 1)
	span := (edit.To - edit.From) * direction
	at := func(distance int) *attempt { return s.with(from, edit.With(edit.From+distance*direction)) }

	short, far := -1, 0
	best := at(far)
	for best != nil && !enough(best.trial) {
		if far == span {
			return best
		}
		short, far = far, min(2*far+1, span)
		next := at(far)
		if next == nil {
			return best
		}
		best = next
	}
	for best != nil && far-short > 1 {
		middle := (short + far) / 2
		a := at(middle)
		if a != nil && enough(a.trial) {
			best, far = a, middle
		} else {
			short = middle
		}
	}
	return best
}

// freeOfOthers goes on to mend whatever else holds the run, also what shows only once the rest is mended.
// It stops if the first finding comes back, which another had then only hidden.
func (s *Search) freeOfOthers(a *attempt, first diagnose.Finding) *attempt {
	handled := map[string]bool{}
	for a.Outcome != result.Settled && !a.has(first) {
		others := lo.Filter(a.findings, func(f diagnose.Finding, _ int) bool {
			return f.Holds() && len(f.Edits) > 0 && !handled[f.Key()]
		})
		if len(others) == 0 {
			break
		}
		next, mended := s.mendAtOnce(a, others)
		if next == nil {
			next, mended = s.mendAlone(a, others[0]), others[:1]
		}
		for _, f := range mended {
			handled[f.Key()] = true
		}
		a = next
	}
	return a
}

// mendAtOnce tries the likeliest edit of each finding in one simulation, and keeps those that worked.
func (s *Search) mendAtOnce(a *attempt, findings []diagnose.Finding) (*attempt, []diagnose.Finding) {
	likeliest := func(f diagnose.Finding, _ int) amend.Edit { return f.Edits[0].With(f.Edits[0].From) }
	all := s.with(a, lo.Map(findings, likeliest)...)
	if all == nil {
		return nil, nil
	}
	mended := lo.Reject(findings, func(f diagnose.Finding, _ int) bool { return all.has(f) })
	if len(mended) == 0 {
		return nil, nil
	}
	return s.with(a, lo.Map(mended, likeliest)...), mended
}

// mendAlone adds the first of a finding's edits that rids the run of it, if any does.
func (s *Search) mendAlone(a *attempt, f diagnose.Finding) *attempt {
	for _, edit := range f.Edits {
		next := s.nearest(a, edit, func(t *trial) bool { return !t.has(f) })
		if next != nil && !next.has(f) {
			return next
		}
	}
	return a
}

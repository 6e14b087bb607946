package tune

import (
	"context"
	"slices"
	"sort"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// shortRound is the seeds on which edits are first tried, and mostShortRounds how often they may be.
	shortRound, mostShortRounds = 4, 7
	// mostFullRounds is how often edits may be tried on all the seeds.
	mostFullRounds = 2
)

// attempt is the search for the edit that protects one workload.
type attempt struct {
	*editor
	out  *result.Unprotected
	left []workloadEdit // the first is being tried
	// finishes is set once that edit has been in a round whose runs all finished.
	finishes bool
}

// giveUp moves on to the next edit.
func (a *attempt) giveUp() {
	a.out.Tried = append(a.out.Tried, a.left[0].Text)
	a.left, a.finishes = a.left[1:], false
}

// goal is the share that the workload has to keep with the edit.
func (a *attempt) goal() float64 {
	if n := float64(a.left[0].replicas); a.byDefault {
		return min(a.share, (n-1)/n)
	}
	return a.share
}

func (a *attempt) keptBy(t *trial) bool {
	dip := t.dips[a.Key()]
	severalLost := below(dip.OneNode, a.share) ||
		slices.ContainsFunc(dip.Overlaps, func(o measure.Overlap) bool { return below(o.Share, a.share) })
	return !severalLost && !below(warmShare(t, a.Key()), a.goal())
}

// holds reports whether a run ended waiting for the workload.
func (a *attempt) holds(t *trial) bool {
	return slices.ContainsFunc(t.Blockers, func(b result.Blocker) bool {
		return b.Object == a.Ref() || b.Object == "pdb/"+a.Key() || len(a.PDBs) > 0 && b.Object == a.PDBs[0].Ref()
	})
}

// protect gives each unprotected workload the mildest edit that keeps it at its goal under the chosen setting. The
// edits share their runs, since each is judged by its own workload. Short rounds weed them out, until a round has no
// failure; what is offered has held on all the seeds of a full one.
func (p *planner) protect(ctx context.Context, in *world.World, tuning *result.Tuning) error {
	var attempts []*attempt
	for i := range tuning.Unprotected {
		u := &tuning.Unprotected[i]
		if e := p.editorOf(in, u.Workload); e != nil {
			u.Consolidated = len(e.consolidatedIn) > 0
			attempts = append(attempts, &attempt{editor: e, out: u, left: e.protections()})
		}
	}
	shortRounds, fullRounds, settled := 0, 0, false
	for fullRounds < mostFullRounds {
		var c *cell
		attempts, c = p.nextEdits(attempts)
		if len(attempts) == 0 {
			return nil
		}
		full, seeds := settled || shortRounds == mostShortRounds, seedRange(0, p.Seeds)
		if full {
			fullRounds++
		} else {
			seeds = seedRange(shortRounds*shortRound%(p.Seeds-shortRound+1), shortRound)
			shortRounds++
		}
		trials, err := p.run(ctx, c, seeds)
		if err != nil {
			return err
		}
		failed := failures(attempts, trials)
		if full && !slices.ContainsFunc(trials, unfinished) {
			p.offer(tuning, lo.Without(attempts, failed...), c)
		}
		for _, a := range failed {
			a.giveUp()
		}
		settled = len(failed) == 0
		if full && settled {
			break
		}
	}
	return nil
}

// failures are the attempts whose edits did not hold in a round or, if it did not finish, may have held it up.
func failures(attempts []*attempt, trials []*trial) []*attempt {
	if stuck, found := lo.Find(trials, unfinished); found {
		named := lo.Filter(attempts, func(a *attempt, _ int) bool { return a.holds(stuck) })
		failing := lo.Filter(attempts, func(a *attempt, _ int) bool { return !a.finishes && !a.keptBy(stuck) })
		unproven := lo.Filter(attempts, func(a *attempt, _ int) bool { return !a.finishes })
		return lo.CoalesceSliceOrEmpty(named, failing, unproven, attempts)
	}
	for _, a := range attempts {
		a.finishes = true
	}
	return lo.Filter(attempts, func(a *attempt, _ int) bool {
		return len(trials)-lo.CountBy(trials, a.keptBy) > spareSeeds(len(trials))
	})
}

// offer puts in the result the edits that held in a full round, in place of those of an earlier one.
func (p *planner) offer(tuning *result.Tuning, held []*attempt, c *cell) {
	if len(held) == 0 {
		return
	}
	for i := range tuning.Unprotected {
		tuning.Unprotected[i].Edit = nil
	}
	trials := c.searched()
	for _, a := range held {
		a.out.Edit = &result.Protection{
			WorkloadEdit: a.left[0].WorkloadEdit, Goal: a.goal(), Kept: lo.CountBy(trials, a.keptBy), Seeds: len(trials),
		}
	}
	startingNodes := func(t *trial) float64 { return float64(t.Summary.StartingNodes) }
	tuning.Protected = &result.Protected{
		Standing:   p.promiseOf(p.chosen).standing(c, trials),
		AddedNodes: int(median(trials, startingNodes) - median(p.chosen.searched(), startingNodes)),
	}
}

// nextEdits returns the attempts that have an edit left, and the chosen setting with those edits. It passes over
// edits that the scenario refuses, as its list of nodes may.
func (p *planner) nextEdits(attempts []*attempt) ([]*attempt, *cell) {
	for {
		attempts = lo.Filter(attempts, func(a *attempt, _ int) bool { return len(a.left) > 0 })
		edits := lo.Map(attempts, func(a *attempt, _ int) workloadEdit { return a.left[0] })
		c, refused := p.withEdits(edits)
		if c != nil || len(attempts) == 0 {
			return attempts, c
		}
		attempts[refused].left = attempts[refused].left[1:]
	}
}

// withEdits is the chosen setting with some edits, or else nil and the index of the first that the scenario refuses.
func (p *planner) withEdits(edits []workloadEdit) (c *cell, refused int) {
	with := func(edits []workloadEdit) *cell {
		set := slices.Concat(p.chosen.Set, setOf(edits))
		edited, err := p.scenario.With(set...)
		if err != nil {
			return nil
		}
		s := edited.Spec()
		c := &cell{Cell: &batch.Cell{Values: p.chosen.Values, Set: set, Scenario: s, StartsAs: s}, seeds: p.Seeds}
		if p.Job(c.Cell, 0).CheckListedNodes() != nil {
			return nil
		}
		return c
	}
	if c := with(edits); c != nil {
		return c, 0
	}
	return nil, sort.Search(len(edits)-1, func(last int) bool { return with(edits[:last+1]) == nil })
}

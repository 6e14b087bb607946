package batch

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
	"github.com/driftsim/driftsim/sim/internal/diagnose"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// VerifySeeds is the number of seeds in a verification, unless more or fewer are asked for.
const VerifySeeds = 3

// unlimited is more reads than any run makes.
const unlimited = math.MaxInt64

// verifier gathers a cell's runs on both engines, seed by seed.
type verifier struct {
	*Batch
	cell  *Cell
	seeds []*verifiedSeed
}

type verifiedSeed struct {
	fast, real *result.Run // real is nil if the limit stopped it
	checkers   []*plan.DecisionChecker
	limit      *readLimit
}

// VerifyCell runs a cell on both engines, from the starting clusters of the batch's, which must be the fast one.
func (b *Batch) VerifyCell(ctx context.Context, c *Cell, seeds int) (_ *result.Verification, err error) {
	v := b.newVerifier(c)
	defer v.trial().Catch(&err)
	if err := v.addSeeds(ctx, seeds, unlimited); err != nil {
		return nil, err
	}
	return v.verification(), nil
}

func (b *Batch) newVerifier(c *Cell) *verifier {
	b.update(func(p *progress) { p.Progress = result.Progress{Confirming: true} })
	return &verifier{Batch: b, cell: c}
}

func (b *Batch) realEngine() world.Engine { return *cmp.Or(b.Real, &world.Real) }

// trial names the verification in the error that a panic becomes. Each run catches its own panic, and this is
// for one in comparing them.
func (v *verifier) trial() *world.Trial {
	return &world.Trial{Engine: v.realEngine(), Seed: v.FirstSeed, Settings: v.cell.Set}
}

// addSeeds runs so many more seeds, and stops the real controllers on each after so many reads.
func (v *verifier) addSeeds(ctx context.Context, count int, maxReads int64) error {
	var jobs []*Job
	for range count {
		seed := &verifiedSeed{limit: &readLimit{most: maxReads}}
		quick, real := v.Job(v.cell, len(v.seeds)), v.Job(v.cell, len(v.seeds))
		quick.uncounted = true
		quick.Done = func(run *result.Run) { seed.fast = run }
		real.Done = func(run *result.Run) {
			seed.real = run
			v.Finished()
		}
		real.Engine, real.limit, real.Options.OnRead = v.realEngine(), seed.limit, seed.limit.add
		real.Observer = func(f *karpenter.Fleet) karpenter.DecisionObserver {
			checker := plan.NewDecisionChecker(f)
			seed.checkers = append(seed.checkers, checker)
			return checker
		}
		v.seeds, jobs = append(v.seeds, seed), append(jobs, quick, real)
	}
	v.update(func(p *progress) { p.Total += count })
	return v.Run(ctx, jobs)
}

// verification compares the decisions of all the seeds, and the runs of those before any that was stopped.
func (v *verifier) verification() *result.Verification {
	var fastRuns, realRuns []result.Run
	for _, seed := range v.seeds {
		if seed.real == nil {
			break
		}
		fastRuns, realRuns = append(fastRuns, *seed.fast), append(realRuns, *seed.real)
	}
	c := v.cell
	out := &result.Verification{
		APIVersion: result.APIVersion, Scenario: v.Name, Karpenter: c.Result(realRuns), Fast: c.Result(fastRuns),
		KarpenterVersion: c.Scenario.KarpenterVersion(),
		Questions:        []result.Question{}, MapOrderTies: diagnose.MapOrderTies(c.Scenario), Warnings: Warnings(fastRuns),
	}
	v.addDecisions(out)
	judge(out)
	return out
}

func judge(v *result.Verification) {
	real, quick := v.Karpenter.Stats["rolloutSeconds"].P50, v.Fast.Stats["rolloutSeconds"].P50
	if real != nil && quick != nil {
		v.RolloutDifference = new(math.Round(1e5*(*quick-*real)/max(*real, 1e-3)) / 1e5)
	}
	endAlike := slices.EqualFunc(v.Karpenter.Runs, v.Fast.Runs,
		func(a, b result.Run) bool { return a.Outcome == b.Outcome })
	timesAlike := real == nil && quick == nil ||
		v.RolloutDifference != nil && math.Abs(*v.RolloutDifference) <= result.Tolerance
	v.Agree = v.Differences == 0 && endAlike && timesAlike
}

func (v *verifier) addDecisions(out *result.Verification) {
	asked, acted := map[string]int{}, map[string]int{}
	for _, seed := range v.seeds {
		for i, checker := range seed.checkers {
			for topic, count := range checker.Compared {
				asked[topic] += count
				acted[topic] += checker.Acted[topic]
			}
			if d := checker.First; d != nil && out.FirstDifference == nil {
				out.FirstDifference = &result.Difference{
					Seed: seed.fast.Seed, Seconds: d.At.Seconds(), Question: d.Question, Karpenter: d.Real, Fast: d.Fast,
				}
				if i < len(seed.checkers)-1 { // in the world of its own in which the start is built
					out.FirstDifference.Seconds = -world.LeadIn.Seconds()
				}
			}
			out.Differences += checker.Differences
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(asked)) {
		out.Questions = append(out.Questions, result.Question{Topic: topic, Asked: asked[topic], Acted: acted[topic]})
	}
}

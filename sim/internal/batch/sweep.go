package batch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/result"
)

// Store keeps runs from one sweep to the next, as sim.Checkpoint describes.
type Store interface {
	Load(cell int, seed int64) *result.Run
	Save(cell int, run *result.Run)
}

// Sweep makes a shard's runs, but for those that the store, if any, has already. It goes seed by seed,
// so that a sweep cut short still covers its grid. Such a sweep is marked Interrupted, and is no error.
func (b *Batch) Sweep(ctx context.Context, shard Shard, store Store) (*result.Sweep, error) {
	runs := lo.Times(len(b.Cells), func(int) []*result.Run { return make([]*result.Run, b.Seeds) })
	shardOf := deal(len(b.Cells), b.Seeds, shard.Count)
	var jobs []*Job
	stored := 0
	for s := range b.Seeds {
		for i, c := range b.Cells {
			if shardOf(i, s) != shard.Index {
				continue
			}
			job := b.Job(c, s)
			if store != nil {
				runs[i][s] = store.Load(i, job.Seed)
			}
			if runs[i][s] != nil {
				runs[i][s].Scenario = c.Scenario.Name // it may come from a path, which the fingerprint leaves out
				stored++
				continue
			}
			if b.OnEvent != nil {
				job.OnEvent = func(e result.Event) { b.OnEvent(i, job.Seed, e) }
			}
			job.label = func() string { return b.describe([]*Cell{c}) }
			job.Done = func(run *result.Run) {
				runs[i][s] = run
				if store != nil {
					store.Save(i, run)
				}
				b.Finished()
			}
			jobs = append(jobs, job)
		}
	}
	b.update(func(p *progress) { p.Done, p.Total = stored, stored+len(jobs) })
	if err := b.Run(ctx, jobs); err != nil && ctx.Err() == nil {
		return nil, err
	}

	out := b.Result()
	out.Interrupted = b.progress.Done < b.progress.Total
	var assumptions, warnings [][]string
	for i, c := range b.Cells {
		done := c.Result(lo.FromSlicePtr(lo.Compact(runs[i])))
		out.Cells = append(out.Cells, done)
		assumptions = append(assumptions, c.Scenario.Assumptions)
		warnings = append(warnings, slices.Concat(c.Scenario.Warnings, Warnings(done.Runs)))
	}
	out.Assumptions, out.Warnings = b.attribute(assumptions), b.attribute(warnings)
	return out, nil
}

// Result is the batch's result, with no cells yet.
func (b *Batch) Result() *result.Sweep {
	return &result.Sweep{
		APIVersion: result.APIVersion, Engine: b.Engine.Name, Scenario: b.Name, Axes: b.Axes, Seeds: b.Seeds,
		KarpenterVersion: strings.Join(b.versions(), ", "), Unconfirmed: unconfirmedVersions(b.versions()...),
	}
}

// attribute merges the cells' warnings or assumptions. One that does not hold for every cell names those for which it does.
func (b *Batch) attribute(byCell [][]string) []string {
	lines, holders := []string{}, map[string][]*Cell{}
	for i, ofCell := range byCell {
		for _, line := range lo.Uniq(ofCell) {
			if holders[line] == nil {
				lines = append(lines, line)
			}
			holders[line] = append(holders[line], b.Cells[i])
		}
	}
	for i, line := range lines {
		if len(holders[line]) < len(b.Cells) {
			lines[i] = "With " + b.describe(holders[line]) + ": " + line
		}
	}
	return lines
}

// describe names some of the cells: by the values that set them apart if they are all that have those, or else one by one.
func (b *Batch) describe(some []*Cell) string {
	var parts []string
	crossed := 1
	for _, axis := range b.Axes {
		values := slices.DeleteFunc(slices.Clone(axis.Values), func(value string) bool {
			return !slices.ContainsFunc(some, func(c *Cell) bool { return c.Values[axis.Name] == value })
		})
		crossed *= len(values)
		if len(values) < len(axis.Values) {
			parts = append(parts, axis.Name+" "+strings.Join(values, " or "))
		}
	}
	if crossed == len(some) {
		return strings.Join(parts, ", ")
	}
	const named = 3
	parts = nil
	for i := range min(len(some), named) {
		parts = append(parts, b.describe(some[i:i+1]))
	}
	if len(some) > named {
		parts = append(parts, fmt.Sprintf("%d more", len(some)-named))
	}
	return strings.Join(parts, "; or ")
}

package compare

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// mergeSeeds is how often the rollout that a change itself begins is simulated.
const mergeSeeds = 3

// simulateMerge applies the new NodePools, node classes and PDBs to the base's cluster.
func (g *gate) simulateMerge(ctx context.Context, nodesDeleted int) (*result.Merge, error) {
	merge := &result.Merge{StartingNodes: g.experiments[0].baseRuns[0].Summary.StartingNodes, NodesDeleted: nodesDeleted}
	if !slices.ContainsFunc(g.edits, mayDriftNodes) {
		return merge, nil
	}
	merging, err := g.base.Merging(g.next.Scenario)
	if err != nil {
		// The error would quote whole manifests, with any secret in them.
		merge.Unknown = "the new NodePools and node classes cannot be applied over the base's, as when a field is immutable"
		return merge, nil
	}
	alreadyDrifted := lo.SumBy(g.base.Spec().Nodes, func(n spec.Nodes) int { return lo.Ternary(n.Drifted, n.Count, 0) })
	seeds := min(mergeSeeds, len(g.experiments[0].baseRuns))
	g.Plan(seeds)
	// The first seed shows whether there is a rollout to follow.
	for _, round := range [][]int{{0}, lo.RangeFrom(1, seeds-1)} {
		runs, err := g.run(ctx, round, merging)
		if err != nil {
			return nil, err
		}
		g.extraLeft -= len(round)
		merge.Runs = append(merge.Runs, runs[0]...)
		first := merge.Runs[0].Summary
		merge.NodesDrifted = min(max(first.NodesReplaced+first.NodesOutdated-alreadyDrifted, 0), merge.StartingNodes)
		if merge.NodesDrifted+merge.NodesDeleted == 0 {
			merge.Runs = nil
			return merge, nil
		}
	}
	times := lo.Map(merge.Runs, func(run result.Run, _ int) float64 { return run.Measures()["rolloutSeconds"] })
	slices.Sort(times)
	if median := times[(len(times)-1)/2]; merge.NodesDrifted > 0 && !math.IsInf(median, 1) {
		merge.RolloutSeconds = &median
	}
	merge.Harms = harmsBeyond(g.experiments[0].baseRuns, merge.Runs)
	return merge, nil
}

// mayDriftNodes is false for an edit that Karpenter does not compare nodes with.
func mayDriftNodes(e result.Edit) bool {
	kind, _, _ := strings.Cut(e.Object, "/")
	ofTemplate := e.Path == "" || strings.HasPrefix(e.Path, "spec.template")
	return kind == "nodepool" && ofTemplate || kind == "ec2nodeclass" || kind == "nodeclass"
}

// deletedPools counts the starting nodes of each NodePool that has some and is removed.
func (g *gate) deletedPools(ctx context.Context) (map[string]int, error) {
	removed := lo.FilterMap(g.edits, func(e result.Edit, _ int) (string, bool) {
		name, isPool := strings.CutPrefix(e.Object, "nodepool/")
		return name, isPool && e.Kind == result.Removed && e.Path == ""
	})
	if len(removed) == 0 {
		return nil, nil
	}
	start, err := g.Job(g.Cells[0], 0).BuildStart(ctx)
	gone := lo.Filter(start, func(n world.StartingNode, _ int) bool { return !n.Grouped && slices.Contains(removed, n.Pool) })
	return lo.CountValuesBy(gone, func(n world.StartingNode) string { return n.Pool }), err
}

// harmsBeyond lists what the runs of a merge do that the base's own rollout does not. There are too few of them for an
// interval, so it counts only what all of them show and none of the base's does.
func harmsBeyond(usual, merged []result.Run) (harms []string) {
	onlyInMerge := func(shows func(result.Run) bool) bool {
		return lo.EveryBy(merged, shows) && !slices.ContainsFunc(usual, shows)
	}
	if onlyInMerge(func(run result.Run) bool { return endingOf(&run).unfinished }) {
		harms = append(harms, "That rollout never finishes.")
	} else if onlyInMerge(func(run result.Run) bool { return endingOf(&run).unsettled }) {
		harms = append(harms, "The cluster never settles afterwards.")
	}
	if onlyInMerge(func(run result.Run) bool { return run.Summary.ForcedDeletions > 0 }) {
		harms = append(harms, "It deletes pods past a PDB or do-not-disrupt.")
	}
	down := lo.Filter(slices.Sorted(maps.Keys(merged[0].Workloads)), func(key string, _ int) bool {
		return onlyInMerge(func(run result.Run) bool { return run.Workloads[key].OutageSeconds > 0 })
	})
	if len(down) > 0 {
		harms = append(harms, fmt.Sprintf("It takes down %s, which an AMI rollout of the base does not.", tree.Enumerate(down, 3)))
	}
	return harms
}

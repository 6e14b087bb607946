package resolve

import (
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/internal/tree"
)

// These tables and docs/scenario.md say how a Scenario is laid over an earlier one. Other mappings merge
// field by field, and other lists are replaced.
var (
	// appended are the lists whose later entries win as it is.
	appended = []string{"workloads", "cloud.latencyOverrides"}
	// keyed are the lists whose entries merge if they agree in these fields.
	keyed = map[string][]string{
		"cloud.instanceTypes":          {"name"},
		"cloud.startupTaints":          {"key"},
		"clusterAutoscaler.nodeGroups": {"name"},
		"expect":                       {"measure", "workload", "stat"},
	}
	// indivisible are the mappings whose fields mean something only together, as those of a distribution do.
	indivisible      = []string{"karpenter.thinkTime", "cloud.spotInterruptions", "sweep.vary"}
	distributionKeys = []string{"p50", "p95", "min", "max", "samples"}
)

// WithScenarios returns the input with the documents merged into its Scenario, the later winning.
// Every value keeps its place.
func (in Input) WithScenarios(documents []*tree.Node) Input {
	for _, later := range documents {
		if in.Scenario == nil {
			in.Scenario = later
			continue
		}
		earlier := in.Scenario
		in.Warnings = slices.Concat(in.Warnings, replacedLists(earlier, later))
		for _, ends := range [][2]string{{"timeout", "duration"}, {"duration", "timeout"}} {
			if given(later.Child(ends[0])) {
				earlier = earlier.Without(ends[1])
			}
		}
		in.Scenario = mergeFields("", earlier, later)
	}
	return in
}

func given(n *tree.Node) bool { return n != nil && n.Kind != tree.Null }

// replacedLists warns of what someone wrote and may expect to be added to.
func replacedLists(earlier, later *tree.Node) (warnings []string) {
	for _, key := range []string{"events", "demand", "nodes"} {
		old, replacement := earlier.Child(key), later.Child(key)
		if !given(old) || !given(replacement) || len(old.Items) == 0 {
			continue
		}
		text := string(old.JSON())
		if text != string(replacement.JSON()) && text != string(defaultScenario.Child("events").JSON()) {
			warnings = append(warnings, fmt.Sprintf("`%s` at %v replaces that at %v; to have both, write them in one list.",
				key, replacement.Place, old.Place))
		}
	}
	return warnings
}

func merge(path string, earlier, later *tree.Node) *tree.Node {
	switch {
	case earlier == nil || earlier.Kind != later.Kind:
		return later
	case later.Kind == tree.List:
		return mergeLists(path, earlier, later)
	case later.Kind == tree.Map && !slices.Contains(indivisible, path) && !isDistribution(later):
		return mergeFields(path+".", earlier, later)
	}
	return later
}

func isDistribution(n *tree.Node) bool {
	return slices.ContainsFunc(n.Keys, func(key string) bool { return slices.Contains(distributionKeys, key) })
}

func mergeFields(prefix string, earlier, later *tree.Node) *tree.Node {
	merged := *earlier
	merged.Place = later.Place
	out := &merged
	for i, key := range later.Keys {
		value := later.Items[i]
		// A key with nothing after it, as when its entries are commented out, changes nothing.
		if blank := value.Kind == tree.Null && value.Text == ""; !blank || out.Child(key) == nil {
			out = out.With(merge(prefix+key, out.Child(key), value), key)
		}
	}
	return out
}

func mergeLists(path string, earlier, later *tree.Node) *tree.Node {
	keys, isKeyed := keyed[path]
	if !isKeyed && !slices.Contains(appended, path) {
		return later
	}
	out := *later
	out.Items = slices.Clone(earlier.Items)
	unmatched := slices.Clone(earlier.Items)
	for _, entry := range later.Items {
		i := slices.IndexFunc(unmatched, func(other *tree.Node) bool { return isKeyed && agree(other, entry, keys) })
		if i < 0 {
			out.Items = append(out.Items, entry)
			continue
		}
		out.Items[i], unmatched[i] = mergeFields(path+"[].", earlier.Items[i], entry), &tree.Node{}
	}
	return &out
}

// agree reports whether two mappings have the same values for the keys.
func agree(a, b *tree.Node, keys []string) bool {
	differs := func(key string) bool {
		return tree.Read(a, "", nil).Get(key).Text != tree.Read(b, "", nil).Get(key).Text
	}
	return a.Kind == tree.Map && b.Kind == tree.Map && !slices.ContainsFunc(keys, differs)
}

package resolve

import (
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/tree"
)

// WithScenarios returns the input with the documents merged into its Scenario, the later winning.
// Every value keeps its place.
func (in Input) WithScenarios(documents []*tree.Node) Input {
	for _, later := range documents {
		if in.Scenario == nil {
			in.Scenario = later
			continue
		}
		in.Warnings = slices.Concat(in.Warnings, replacedLists(in.Scenario, later))
		in.Scenario = document.Merge(in.Scenario, later)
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

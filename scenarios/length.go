package scenarios

import "github.com/driftsim/driftsim/internal/tree"

// Length counts the entries of a list in the Scenario document, such as
// "cloud", "latencyOverrides". It is the index at which [Scenario.With] appends.
func (s *Scenario) Length(path ...string) int {
	if s.input.Scenario == nil {
		return 0
	}
	return len(tree.Read(s.input.Scenario, "", &tree.Faults{}).Get(path...).List())
}

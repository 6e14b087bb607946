package scenarios

import (
	"fmt"
	"reflect"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// EditsSince lists how the scenario differs from an earlier one, in what is simulated. The order of files, documents
// and keys makes no difference, and nor do comments.
func (s *Scenario) EditsSince(base *Scenario) []result.Edit {
	edits := s.input.EditsSince(base.input)
	if len(edits) == 0 && !reflect.DeepEqual(s.loads(), base.loads()) { // they may come from files of their own
		edits = append(edits, result.Edit{Object: result.ScenarioObject, Kind: result.Changed, Path: "demand"})
	}
	return edits
}

func (s *Scenario) loads() map[string]map[string]*cluster.Load {
	return lo.SliceToMap(s.spec.Objects.Workloads, func(m *cluster.Manifest) (string, map[string]*cluster.Load) {
		return m.Ref(), m.Loads
	})
}

// WithObjectOf returns a copy of the scenario in which one object of an Edit is as another scenario has it.
func (s *Scenario) WithObjectOf(other *Scenario, object string) (*Scenario, error) {
	var faults tree.Faults
	mixed := &Scenario{input: s.input.WithObjectOf(other.input, object), vars: s.vars}
	mixed.spec = mixed.input.Resolve(&faults)
	if faults.Len() > 0 {
		return nil, joined(faults)
	}
	return mixed, nil
}

// Merging returns a copy of the scenario in which nothing happens but that the NodePools, node classes and PDBs of
// a later one are applied at 0s.
func (s *Scenario) Merging(next *Scenario) (*Scenario, error) {
	return s.With("events="+s.input.EventsThatMerge(next.input), "expect=null")
}

// WithRollout returns a copy of the scenario in which every NodePool also drifts at 0s.
func (s *Scenario) WithRollout() (*Scenario, error) {
	return s.With(fmt.Sprintf("events[%d]={at: 0s, drift: {}}", s.input.CountEvents()), "expect=null")
}

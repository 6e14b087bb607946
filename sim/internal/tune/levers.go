package tune

import (
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

// lever is an edit to the workloads' manifests that the user may ask to try.
type lever struct {
	axis string
	// edit is the change that a value makes to the scenario.
	edit func(t *tuner, value string) (batch.Edit, error)
	// recommend adds to a recommendation what its Settings and Set leave out.
	recommend func(t *tuner, value string, rec *result.Recommendation)
}

var levers = []lever{pdbLever, doNotDisruptLever}

// unchanged is the first value of each lever that is asked for.
const unchanged = "unchanged"

// variant is one version of the manifests.
type variant struct {
	values map[string]string // by the lever's axis
	edits  []string          // as Scenario.With takes them
}

// variants has every combination of the levers' values. The first changes nothing.
func (t *tuner) variants() ([]variant, error) {
	variants := []variant{{}}
	for _, l := range levers {
		if len(t.asked[l.axis]) == 0 {
			continue
		}
		edits, err := lo.MapErr(lo.Union([]string{unchanged}, t.asked[l.axis]), func(value string, _ int) (batch.Edit, error) {
			if value == unchanged {
				return batch.Edit{Text: unchanged}, nil
			}
			edit, err := l.edit(t, value)
			if err == nil {
				_, err = t.scenario.With(edit.Set...)
			}
			return edit, err
		})
		if err != nil {
			return nil, err
		}
		variants = lo.CrossJoinBy2(variants, edits, func(v variant, e batch.Edit) variant {
			return variant{lo.Assign(v.values, map[string]string{l.axis: e.Text}), slices.Concat(v.edits, e.Set)}
		})
	}
	return variants, nil
}

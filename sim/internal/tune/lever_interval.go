package tune

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/measure"
)

// intervalLever is the time between two starts of drift, which a window in the budgets keeps.
var intervalLever = lever{
	axis:     batch.IntervalAxis,
	defaults: defaultIntervals,
	edit:     func(_ *tuner, d string) (batch.Edit, error) { return batch.SweepEdit(batch.IntervalAxis, d), nil },
	// The longer interval wins a tie. Yet no interval comes before any: a window that costs
	// no time holds nothing back, and would only delay a rollout that begins outside it.
	preference: func(_ *tuner, s *spec.Scenario) int {
		return -int(cmp.Or(s.Karpenter.DriftInterval, engine.Never) / time.Minute)
	},
}

var usualIntervals = []string{"0s", "2m", "3m", "5m", "10m", "15m", "30m", "1h"}

// defaultIntervals adds to the usual ones those of the scenario's that a window can keep.
func defaultIntervals(_ *tuner, s *spec.Scenario) []string {
	_, wanted := withoutWindows(s)
	wanted = append(wanted, s.Karpenter.DriftInterval)
	for _, text := range slices.Concat(usualIntervals, s.Sweep.Intervals) {
		d, _ := units.ParseDuration(text) // validated on the way in
		wanted = append(wanted, d)
	}
	intervals := []string{"0s"}
	for _, fitting := range karpenter.WindowIntervals() {
		if slices.Contains(wanted, fitting) {
			intervals = append(intervals, units.Short(fitting))
		}
	}
	return intervals
}

// withoutWindows takes out the intervals that an earlier tuning left in the
// NodePools. They would stay as blocking windows, and hide every shorter one.
func withoutWindows(s *spec.Scenario) (settings []string, intervals []time.Duration) {
	for _, pool := range s.Objects.NodePools {
		written := pool.Spec.Disruption.Budgets
		rest := slices.Clone(written)
		for _, interval := range karpenter.WindowIntervals() {
			window := karpenter.Settings{Pacing: karpenter.Window, DriftInterval: interval}.Budgets(nil)[0]
			isWindow := func(b karpv1.Budget) bool { return reflect.DeepEqual(b, window) }
			if slices.ContainsFunc(rest, isWindow) {
				rest, intervals = slices.DeleteFunc(rest, isWindow), append(intervals, interval)
			}
		}
		if len(rest) < len(written) {
			text, _ := json.Marshal(measure.AsWritten(rest)) // strings cannot fail
			settings = append(settings, "nodepool/"+pool.Name+":spec.disruption.budgets="+string(text))
		}
	}
	return settings, intervals
}

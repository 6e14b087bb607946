package calibrate

import (
	"math"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/karpenterlog"
	"github.com/driftsim/driftsim/sim/result"
)

// longestPause with no drifted node known to be waiting ends a rollout.
const longestPause = 2 * time.Hour

// rollout is the nodes that were disrupted for drift, in the order of their starts.
type rollout []*life

func disruptedForDrift(all []*life) rollout {
	r := slices.DeleteFunc(slices.Clone(all), func(l *life) bool { return !l.Drift })
	slices.SortStableFunc(r, func(a, b *life) int { return a.firstTried.Compare(b.firstTried.Time) })
	return r
}

// split cuts at long pauses.
func (r rollout) split() (parts []rollout) {
	var busyUntil time.Time
	for i, l := range r {
		waitingSince := l.at[karpenterlog.Drifted]
		waitingSince.fill(l.firstTried)
		if i == 0 || waitingSince.Sub(busyUntil) > longestPause {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], l)
		busyUntil = lo.Latest(busyUntil, l.at[karpenterlog.Disrupted].Time, l.at[karpenterlog.Gone].Time)
	}
	return parts
}

func (r rollout) start() time.Time { return r[0].firstTried.Time }

// end is the last that is heard of the rollout.
func (r rollout) end() (end time.Time) {
	for _, l := range r {
		end = lo.Latest(end, l.at[karpenterlog.Disrupted].Time, l.at[karpenterlog.Gone].Time)
	}
	return end
}

// findRollout picks the largest, and of equals the latest. It is nil if nothing drifted.
func findRollout(ls *lives, notes *notes) (rollout, *result.LoggedRollout) {
	parts := disruptedForDrift(ls.all).split()
	if len(parts) == 0 {
		return nil, nil
	}
	slices.Reverse(parts)
	r := slices.MaxFunc(parts, func(a, b rollout) int { return len(a) - len(b) })
	if len(parts) > 1 {
		notes.add("The log has %d rollouts, over %g hours apart, and the largest is shown. For another, cut the log to it.",
			len(parts), longestPause.Hours())
	}
	logged := &result.LoggedRollout{Start: r.start()}
	end, others := r.end(), 0
	logged.Unfinished = lo.CountBy(r, func(l *life) bool { return !l.at[karpenterlog.Gone].known() })
	for _, l := range ls.all {
		switch marked, left := l.at[karpenterlog.Drifted], l.at[karpenterlog.Gone]; {
		case l.Drift:
		case marked.known() && !left.known() && marked.Before(end) && r.start().Sub(marked.Time) < longestPause:
			logged.Unfinished++
		case left.After(r.start()) && left.Before(end):
			others++
		}
	}
	if others > 0 {
		notes.add("Nodes that went during the rollout with no drift disruption in the log are not counted: %d. "+
			"They were consolidated, expired or interrupted, or the log begins too late.", others)
	}
	for i, value := range r.measure(logged.Unfinished == 0) {
		logged.Measures = append(logged.Measures, result.RolloutMeasure{Name: measureNames[i], Actual: finite(value)})
	}
	return r, logged
}

var measureNames = []string{"nodesReplaced", "firstStartToLastGoneSeconds", "mostAtOnce", "gapSeconds", "replacementSeconds",
	"removalSeconds"}

// measure gives the values of measureNames: NaN for one that is not seen,
// and infinity for the time of a rollout that did not end.
func (r rollout) measure(finished bool) []float64 {
	var gaps, replacements, removals []sample
	var starts, ends []time.Time
	add := func(to *[]sample, from, until moment) {
		if from.known() && until.known() {
			*to = append(*to, sample{seconds: until.Sub(from.Time).Seconds()})
		}
	}
	for i, l := range r {
		if i > 0 {
			add(&gaps, r[i-1].firstTried, l.firstTried)
		}
		add(&replacements, l.at[karpenterlog.Disrupted], l.at[karpenterlog.Draining])
		add(&removals, l.at[karpenterlog.Draining], l.at[karpenterlog.Gone])
		starts = append(starts, l.at[karpenterlog.Disrupted].Time)
		if l.at[karpenterlog.Gone].known() {
			ends = append(ends, l.at[karpenterlog.Gone].Time)
		}
	}
	slices.SortFunc(starts, time.Time.Compare)
	slices.SortFunc(ends, time.Time.Compare)
	most := 0
	for i, start := range starts {
		over, _ := slices.BinarySearchFunc(ends, start.Add(1), time.Time.Compare)
		most = max(most, i+1-over)
	}
	took := math.Inf(1)
	if finished && len(r) > 0 {
		took = r.end().Sub(r.start()).Seconds()
	}
	return []float64{float64(len(ends)), took, float64(most), median(gaps), median(replacements), median(removals)}
}

func median(samples []sample) float64 {
	if len(samples) == 0 {
		return math.NaN()
	}
	return quantile(0.5, sorted(samples))
}

func finite(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return new(math.Round(v*1000) / 1000)
}

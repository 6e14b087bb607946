package cluster

import (
	"sort"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
)

// The names in Manifest.Loads that are not an HPA's own metric.
const (
	CPULoad    = "cpu"         // cores
	MemoryLoad = "memory"      // bytes
	Arrivals   = "jobsPerHour" // of a Job or CronJob
)

// rampStep is how often a load moves on its way from one point to the next.
const rampStep = time.Minute

// Load is a quantity that changes with time, whatever the cluster does.
type Load struct {
	Points []LoadPoint // in order of time; at least one
	// Ramps joins the points with straight lines. Otherwise each holds until the next.
	Ramps bool
	// Period, a day or a week, repeats the points. Their times are then those on
	// the clocks of Zone, from midnight or from Monday's.
	Period time.Duration
	Zone   *time.Location
	Start  time.Time // the calendar time of 0s
}

// LoadPoint is a load's value at one time.
type LoadPoint struct {
	At    time.Duration
	Value float64
}

// At gives the load at t, which is that of 0s before then, and when it may next change.
func (l *Load) At(t time.Duration) (value float64, until time.Duration) {
	t = max(t, 0)
	own, until := t, engine.Never
	if l.Period > 0 {
		local := l.Start.Add(t).In(l.Zone)
		hour, minute, second := local.Clock()
		hour += 24 * ((int(local.Weekday()) + 6) % 7)
		own = (time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(local.Nanosecond())) % l.Period
		if _, shift := local.ZoneBounds(); shift.After(local) {
			until = shift.Sub(l.Start)
		}
	}
	next := sort.Search(len(l.Points), func(i int) bool { return l.Points[i].At > own })
	if l.Period == 0 && next == len(l.Points) {
		return l.Points[next-1].Value, engine.Never
	}
	from, to := l.point(next-1), l.point(next)
	if !l.Ramps || from.Value == to.Value {
		return from.Value, min(until, t+to.At-own)
	}
	gone := (own - from.At).Truncate(rampStep)
	value = from.Value + float64((to.Value-from.Value)*(float64(gone)/float64(to.At-from.At)))
	return value, min(until, t+min(from.At+gone+rampStep, to.At)-own)
}

// point continues the points by one at either end.
func (l *Load) point(i int) LoadPoint {
	switch first, last := l.Points[0], l.Points[len(l.Points)-1]; {
	case i < 0 && l.Period == 0:
		return first
	case i < 0:
		return LoadPoint{last.At - l.Period, last.Value}
	case i == len(l.Points):
		return LoadPoint{first.At + l.Period, first.Value}
	}
	return l.Points[i]
}

// End is the time of the last point, or Never for a load that repeats.
func (l *Load) End() time.Duration {
	if l.Period > 0 {
		return engine.Never
	}
	return l.Points[len(l.Points)-1].At
}

// Peak is the highest value.
func (l *Load) Peak() (peak float64) {
	for _, p := range l.Points {
		peak = max(peak, p.Value)
	}
	return peak
}

// Times returns the load with every value multiplied.
func (l *Load) Times(factor float64) *Load {
	scaled := *l
	scaled.Points = lo.Map(l.Points, func(p LoadPoint, _ int) LoadPoint { return LoadPoint{p.At, p.Value * factor} })
	return &scaled
}

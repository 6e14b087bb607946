package karpenter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const (
	// MaxBudgets is the most budgets that the NodePool's CRD accepts.
	MaxBudgets = 50

	day           = 24 * time.Hour
	minutesPerDay = int(day / time.Minute)
)

// Openings let drift start for one minute in each interval, counted from midnight UTC and the offset. Each opening
// is on the nearest whole minute, and what is left of a day lengthens its last gap.
type Openings struct {
	Interval, Offset time.Duration
}

// FitsASchedule reports whether budgets can keep an interval: it is from 2m to a day, and is whole minutes or
// divides an hour. Such an interval takes at most 25 budgets.
func FitsASchedule(interval time.Duration) bool {
	return interval >= 2*time.Minute && interval <= day && (interval%time.Minute == 0 || time.Hour%interval == 0)
}

// minutes lists the minutes of the day that are open, in order.
func (o Openings) minutes() []int {
	minutes := lo.Times(int(day/o.Interval), func(i int) int {
		return int((time.Duration(i)*o.Interval+o.Offset).Round(time.Minute)/time.Minute) % minutesPerDay
	})
	slices.Sort(minutes)
	return minutes
}

// After is the first opening that begins after a time.
func (o Openings) After(t time.Time) time.Time {
	midnight, minutes := t.Truncate(day), o.minutes()
	i, _ := slices.BinarySearch(minutes, int(t.Sub(midnight)/time.Minute)+1)
	return midnight.Add(time.Duration(append(minutes, minutes[0]+minutesPerDay)[i]) * time.Minute)
}

// Budgets are those of 0 that block drift between the openings. Gaps of one length share a budget if they begin at
// the same minutes of their hours.
func (o Openings) Budgets() (budgets []karpv1.Budget) {
	if o.Interval == 0 {
		return nil
	}
	open := o.minutes()
	beginnings := map[int][]int{} // by the gap's length
	for i, minute := range open {
		length := (open[(i+1)%len(open)] - minute - 1 + minutesPerDay) % minutesPerDay
		beginnings[length] = append(beginnings[length], (minute+1)%minutesPerDay)
	}
	for _, length := range slices.Sorted(maps.Keys(beginnings)) {
		for _, schedule := range dailySchedules(beginnings[length]) {
			budgets = append(budgets, karpv1.Budget{
				Nodes: "0", Reasons: onlyDrift, Schedule: &schedule,
				Duration: &metav1.Duration{Duration: time.Duration(length) * time.Minute},
			})
		}
	}
	return budgets
}

// dailySchedules are the cron schedules that fire at some minutes of each day.
func dailySchedules(minutesOfDay []int) []string {
	var byHour [24][]int
	for _, minute := range slices.Sorted(slices.Values(minutesOfDay)) {
		byHour[minute/60] = append(byHour[minute/60], minute%60)
	}
	used := lo.Filter(lo.Range(24), func(hour, _ int) bool { return len(byHour[hour]) > 0 })
	alike := lo.PartitionBy(used, func(hour int) string { return fmt.Sprint(byHour[hour]) })
	return lo.Map(alike, func(hours []int, _ int) string {
		return cronField(byHour[hours[0]], 60) + " " + cronField(hours, 24) + " * * *"
	})
}

// cronField writes some of the numbers below size, with a step if they are evenly spaced all round.
func cronField(values []int, size int) string {
	step := size / len(values)
	even := size%len(values) == 0 && slices.Equal(values, lo.RangeWithSteps(values[0], size, step))
	switch {
	case len(values) == size:
		return "*"
	case !even || len(values) == 1:
		return strings.Join(lo.Map(values, func(value, _ int) string { return strconv.Itoa(value) }), ",")
	case values[0] == 0:
		return fmt.Sprintf("*/%d", step)
	}
	return fmt.Sprintf("%d-%d/%d", values[0], size-1, step)
}

// gap is some minutes in which a budget blocks drift every day.
type gap struct{ budget, from, length int }

func (g gap) holds(other gap) bool {
	return g.budget != other.budget && (other.from-g.from+minutesPerDay)%minutesPerDay+other.length <= g.length
}

// WithoutOpenings takes out the budgets that together leave drift one minute at a time, as those of Openings do. It
// also returns their typical interval, or 0 if there are none. Any other budget stays, such as a daily freeze.
func WithoutOpenings(written []karpv1.Budget) (rest []karpv1.Budget, interval time.Duration) {
	var gaps []gap
	for i, b := range written {
		gaps = append(gaps, dailyGaps(i, b)...)
	}
	freezes := lo.FilterMap(gaps, func(g gap, _ int) (int, bool) { return g.budget, slices.ContainsFunc(gaps, g.holds) })
	gaps = slices.DeleteFunc(gaps, func(g gap) bool { return slices.Contains(freezes, g.budget) })
	slices.SortFunc(gaps, func(a, b gap) int { return cmp.Compare(a.from, b.from) })
	for i, g := range gaps {
		if (g.from+g.length+1)%minutesPerDay != gaps[(i+1)%len(gaps)].from {
			return slices.Clone(written), 0
		}
	}
	rest = lo.Reject(written, func(_ karpv1.Budget, i int) bool {
		return slices.ContainsFunc(gaps, func(g gap) bool { return g.budget == i })
	})
	switch {
	case len(gaps) == 0:
		return rest, 0
	case len(gaps)%24 == 0 && FitsASchedule(day/time.Duration(len(gaps))):
		return rest, day / time.Duration(len(gaps))
	}
	shortest := slices.MinFunc(gaps, func(a, b gap) int { return a.length - b.length })
	return rest, time.Duration(shortest.length+1) * time.Minute
}

// dailyGaps lists the gaps of a budget that blocks only drift, and does so alike on every day.
func dailyGaps(index int, b karpv1.Budget) (gaps []gap) {
	if !Blocks(b) || !slices.Equal(b.Reasons, onlyDrift) || b.Schedule == nil || b.Duration == nil ||
		b.Duration.Duration >= day || !strings.HasSuffix(*b.Schedule, " * * *") {
		return nil
	}
	schedule, err := ParseSchedule(*b.Schedule)
	if err != nil {
		return nil
	}
	midnight := time.Unix(0, 0).UTC()
	for t := schedule.Next(midnight.Add(-time.Second)); !t.IsZero() && t.Sub(midnight) < day; t = schedule.Next(t) {
		gaps = append(gaps, gap{index, int(t.Sub(midnight) / time.Minute), int(b.Duration.Duration / time.Minute)})
	}
	return gaps
}

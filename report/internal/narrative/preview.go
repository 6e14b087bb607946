package narrative

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Preview tells what a valid scenario holds, its drift budgets and its assumptions.
func Preview(preview *result.Preview) *page.Page {
	var p page.Page
	p.Line(fmt.Sprintf("Scenario %s is valid: %s", preview.Scenario,
		words.Joined(", on ", preview.Contents, words.Karpenter(preview.KarpenterVersion))))
	for _, week := range preview.Weeks {
		heading := fmt.Sprintf("Drift budget of NodePool %s (%s), in the week from %s, UTC",
			week.NodePool, words.Count(week.Nodes, "node"), week.Allowances[0].From.Format(time.DateOnly))
		p.Section(heading, page.Table{Rows: weekRows(week.Allowances)})
	}
	p.List("Assumptions", preview.Assumptions)
	return &p
}

// weekRows has the rows of each day, once for days in a row that are alike.
func weekRows(allowances []result.Allowance) (rows [][]string) {
	var (
		first string
		last  [][]string
	)
	for _, ofDay := range lo.PartitionBy(allowances, func(a result.Allowance) int { return a.From.YearDay() }) {
		name, day := ofDay[0].From.Weekday().String()[:3], dayRows(ofDay)
		if slices.EqualFunc(day, last, func(a, b []string) bool { return slices.Equal(a[1:], b[1:]) }) {
			last[0][0] = first + "-" + name
		} else {
			first, last, day[0][0] = name, day, name
			rows = append(rows, day...)
		}
	}
	return rows
}

// dayRows gives the times of each allowance or, if they are many, the total of each size.
func dayRows(day []result.Allowance) (rows [][]string) {
	const mostListed = 7
	if len(day) == 1 {
		return [][]string{{"", "all day", atOnce(day[0])}}
	}
	var sizes []string
	total, times, midnight := map[string]time.Duration{}, map[string]int{}, day[0].From
	clock := func(t time.Time) string {
		return fmt.Sprintf("%02d:%02d", int(t.Sub(midnight).Hours()), t.Minute())
	}
	for _, a := range day {
		size := atOnce(a)
		rows, sizes = append(rows, []string{"", clock(a.From) + "-" + clock(a.Until), size}), append(sizes, size)
		total[size] += a.Until.Sub(a.From)
		times[size]++
	}
	if len(rows) <= mostListed {
		return rows
	}
	rows = nil
	for _, size := range lo.Uniq(sizes) {
		daily := fmt.Sprintf("%s a day, in %s", units.Rounded(total[size].Seconds()), words.Count(times[size], "window"))
		rows = append(rows, []string{"", daily, size})
	}
	return rows
}

func atOnce(a result.Allowance) string {
	switch {
	case a.Nodes == nil:
		return "no limit"
	case *a.Nodes == 0:
		return "no drift"
	}
	return words.Count(*a.Nodes, "node") + " at once"
}

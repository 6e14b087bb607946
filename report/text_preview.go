package report

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/driftsim/driftsim/sim/result"
)

// PreviewText writes what a valid scenario holds, its drift budgets and its assumptions.
func PreviewText(w io.Writer, preview *result.Preview) error {
	var p page
	p.line(fmt.Sprintf("Scenario %s is valid: %s", preview.Scenario, preview.Contents))
	for _, week := range preview.Weeks {
		p.heading(fmt.Sprintf("Drift budget of NodePool %s (%s), in the week from %s, UTC",
			week.NodePool, count(week.Nodes, "node"), week.Allowances[0].From.Format(time.DateOnly)))
		p.table(weekRows(week.Allowances))
	}
	p.assumptions(preview.Assumptions)
	return p.writeTo(w)
}

// weekRows has the rows of each day, once for days in a row that are alike.
func weekRows(allowances []result.Allowance) (rows [][]string) {
	var (
		first string
		last  [][]string
	)
	for len(allowances) > 0 {
		weekday, n := allowances[0].From.Weekday(), 1
		for n < len(allowances) && allowances[n].From.Weekday() == weekday {
			n++
		}
		name, day := weekday.String()[:3], dayRows(allowances[:n])
		if slices.EqualFunc(day, last, func(a, b []string) bool { return slices.Equal(a[1:], b[1:]) }) {
			last[0][0] = first + "-" + name
		} else {
			first, last, day[0][0] = name, day, name
			rows = append(rows, day...)
		}
		allowances = allowances[n:]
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
		rows, sizes = append(rows, []string{"", clock(a.From) + "-" + clock(a.Until), size}), appendNew(sizes, size)
		total[size] += a.Until.Sub(a.From)
		times[size]++
	}
	if len(rows) <= mostListed {
		return rows
	}
	rows = nil
	for _, size := range sizes {
		rows = append(rows, []string{"", fmt.Sprintf("%s a day, in %s", span(total[size].Seconds()), count(times[size], "window")), size})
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
	return count(*a.Nodes, "node") + " at once"
}

package figures

import (
	"strconv"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/chart"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	mostPodCharts = 6  // keeps a page small at any size of cluster
	mostEvents    = 12 // as many numbers as fit along a chart
)

// Course draws the charts of a course, for a page without its script. The nodes are those of the course.
func Course(course html.Course, nodes []result.NodeLife) []html.Part {
	var p page.Page
	c := chart.Clock{End: max(course.ActiveSeconds, 1)}
	c.Origin, _ = time.Parse(time.RFC3339, course.Start) // it is zero without a start
	if course.ActiveSeconds < course.Seconds {
		p.Say("These charts stop early, since nothing in them changes from %s until the run ends at %s.",
			units.Rounded(course.ActiveSeconds), units.Rounded(course.Seconds))
	}
	workloads := lo.Filter(course.Workloads, func(w html.Workload, _ int) bool { return len(w.Charts) > 0 })
	if len(workloads) > mostPodCharts {
		p.Say("Pods are charted for the %d hardest hit of %d workloads.", mostPodCharts, len(workloads))
		workloads = workloads[:mostPodCharts]
	}
	c.Events = scripted(&p, c, course.Events)
	charts := append(lo.FlatMap(workloads, func(w html.Workload, _ int) []html.Chart { return w.Charts }), course.Charts...)
	charts = lo.UniqBy(charts, func(of html.Chart) string { return of.Title })
	drawn := lo.Map(charts, func(of html.Chart, _ int) chart.Figure { return timelines(c, of) })
	parts := append([]html.Part{html.Blocks(p.Blocks())}, nodeFigures(c, nodes)...)
	return append(parts, html.Figures(drawn))
}

// Waits draws where a run's time went, if it waited.
func Waits(run *result.Run) (parts []html.Part) {
	waits := html.Shares{Title: "Where the time went", Caption: "Each moment of the rollout is put down to one cause."}
	if len(run.Budgets) > 1 {
		waits.Caption += " Times are summed over NodePools."
	}
	for _, w := range narrative.Waits(*run) {
		waits.Bars = append(waits.Bars,
			html.Share{Label: w.Cause, Value: units.Rounded(w.Seconds) + ", " + words.Percent(w.Share), Share: w.Share})
	}
	if len(waits.Bars) > 0 {
		parts = append(parts, waits)
	}
	return parts
}

// scripted numbers the moments of a run's script for its charts, and lists them on the page.
// A lone event at 0s is the start of the experiment, and needs no mark.
func scripted(p *page.Page, c chart.Clock, script []html.Event) (events []chart.Event) {
	if len(script) == 0 || len(script) == 1 && script[0].Seconds == 0 {
		return nil
	}
	table := page.NewTable("MARK", "TIME", "SCRIPTED EVENT")
	for i, e := range lo.Slice(script, 0, mostEvents) {
		mark := strconv.Itoa(i + 1)
		table.Add(mark, c.When(e.Seconds), e.Text)
		events = append(events, chart.Event{X: e.Seconds, Label: mark, Tip: c.When(e.Seconds) + ": " + e.Text})
	}
	p.Add(table)
	if more := len(script) - mostEvents; more > 0 {
		p.Say("Events at %s are not marked; the event log has them.", words.Count(more, "later time"))
	}
	return events
}

func timelines(c chart.Clock, of html.Chart) chart.Figure {
	q := chart.Quantity{
		Unit:     lo.Ternary(of.Unit == html.InUSD, result.USD, result.Count),
		LowIsBad: of.Watch == html.Dips, BothExtremes: of.Watch == html.PeaksAndDips,
	}
	lines := lo.Map(of.Series, func(s html.Series, _ int) chart.Timeline {
		steps := lo.ZipBy2(s.Seconds, s.Values, func(at, value float64) result.Step { return result.Step{Seconds: at, Value: value} })
		return chart.Timeline{Name: s.Name, Steps: steps}
	})
	return c.Timelines(of.Title, of.Note, q, lines...)
}

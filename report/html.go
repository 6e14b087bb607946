package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

var (
	//go:embed html.tmpl
	htmlSource string
	//go:embed html.css
	htmlStyle string

	htmlTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(htmlStyle) },
		"text":   Printable,
		"quoted": quoted,
		"pc":     func(share float64) string { return coordinate(100*share) + "%" },
	}).Parse(htmlSource))
)

// Origin says how a result was made.
type Origin struct {
	Command  string // the line that reproduces it
	Stdin    bool   // the command read its standard input
	Live     bool   // the command read a live cluster
	Versions string // of driftsim and Karpenter
}

// document is what a page says, in the order in which it says it.
type document struct {
	Origin
	Scenario, Engine      string
	Planning              bool // no run had a rollout
	Verdict               []block
	Grid                  *gridView
	Details               []block
	Run                   *runView
	Assumptions, Warnings []string
}

// RunHTML writes a run as one page that needs no other file and has no script.
// It charts the run's course if the run has a Timeline.
func RunHTML(w io.Writer, run *result.Run, origin Origin) error {
	d := document{Origin: origin, Scenario: run.Scenario, Engine: run.Engine, Assumptions: run.Assumptions, Warnings: run.Warnings}
	d.Run = newRunView(*run)
	d.Verdict, d.Run.Opening = d.Run.Opening, nil
	if d.Planning = !run.Summary.Triggered; !d.Planning {
		d.addHarm("", *run)
	}
	return htmlTemplate.Execute(w, d)
}

// SweepHTML writes a sweep or a tuning as RunHTML writes a run. shown is the run
// that ChosenRun names, made again with a Timeline, or nil to do without.
func SweepHTML(w io.Writer, sweep *result.Sweep, shown *result.Run, origin Origin) error {
	d := document{Origin: origin, Scenario: sweep.Scenario, Engine: sweep.Engine, Assumptions: sweep.Assumptions, Warnings: sweep.Warnings}
	var p page
	if sweep.Tuning != nil {
		p.tuning(sweep)
	} else {
		p.sweep(sweep)
	}
	d.Verdict, d.Details = p.split()
	d.Planning = planning(sweep)
	if len(sweep.Axes) > 0 {
		d.Grid = newGridView(sweep)
	}
	c, why, found := chosenCell(sweep)
	if sweep.Tuning == nil && c.rollout.P50 != nil {
		lead := ""
		if len(sweep.Axes) > 0 {
			lead = "With the fastest setting,"
		}
		d.addHarm(lead, c.Runs...)
	}
	if found && shown != nil {
		d.Run = newRunView(*shown)
		d.Run.Which = fmt.Sprintf("This is seed %d, the median of %s", shown.Seed, count(len(c.Runs), "seed"))
		if len(sweep.Axes) > 0 {
			d.Run.Which += fmt.Sprintf(" of %s: %s", why, c.label(sweep))
		}
		d.Run.Which += "."
		if sweep.Engine != fastEngine {
			d.Run.Which += " It was run again for these charts, and the real controllers do not always repeat themselves."
		}
	}
	return htmlTemplate.Execute(w, d)
}

// addHarm gives the other half of a verdict that speaks of speed, if any workload lost a warm pod.
func (d *document) addHarm(lead string, runs ...result.Run) {
	lowest, sentence := 1.0, ""
	for _, run := range runs {
		for _, name := range slices.Sorted(maps.Keys(run.Workloads)) {
			if share := run.Workloads[name].MinWarmShare; share < lowest {
				lowest, sentence = share, fmt.Sprintf("%s falls to %s warm", name, result.Percent(share))
			}
		}
	}
	if sentence == "" {
		return
	}
	if len(runs) > 1 {
		sentence += " on the worst seed"
	}
	d.Verdict = slices.Insert(d.Verdict, 1, block{Prose: Printable(joined(" ", lead, sentence)) + "."})
}

// ChosenRun names the run whose course a sweep's page shows: the median seed of
// a tuning's recommendation or closest miss, or else of the fastest cell or, with no
// rollout, the cheapest. There is none if nothing was run.
func ChosenRun(sweep *result.Sweep) (of result.Cell, seed int64, found bool) {
	c, _, found := chosenCell(sweep)
	if !found {
		return of, 0, false
	}
	return c.Cell, medianRun(c.Runs).Seed, true
}

func chosenCell(sweep *result.Sweep) (chosen cell, why string, found bool) {
	cells := slices.DeleteFunc(cellsOf(sweep), func(c cell) bool { return len(c.Runs) == 0 })
	if len(cells) == 0 {
		return chosen, "", false
	}
	if i := slices.IndexFunc(cells, func(c cell) bool { return isRecommended(sweep, c) }); i >= 0 {
		return cells[i], "the recommended setting", true
	}
	if t := sweep.Tuning; t != nil && t.ClosestMiss != nil {
		if i := slices.IndexFunc(cells, func(c cell) bool { return maps.Equal(c.Settings, t.ClosestMiss.Settings) }); i >= 0 {
			return cells[i], "the setting that came closest to the goal", true
		}
	}
	if planning(sweep) {
		return slices.MinFunc(cells, byCost), "the cheapest setting", true
	}
	timed := slices.DeleteFunc(slices.Clone(cells), func(c cell) bool { return c.rollout.P50 == nil })
	if len(timed) == 0 {
		return cells[0], "the first setting, as none has a median rollout time", true
	}
	return slices.MinFunc(timed, func(a, b cell) int { return cmp.Compare(*a.rollout.P50, *b.rollout.P50) }), "the fastest setting", true
}

func isRecommended(sweep *result.Sweep, c cell) bool {
	return sweep.Recommendation != nil && len(c.Runs) > 0 && maps.Equal(sweep.Recommendation.Settings, c.Settings)
}

// quoted pairs each stretch of prose with the code in backticks that follows it, if any.
func quoted(prose string) [][]string {
	if strings.Count(prose, "`")%2 == 1 {
		return [][]string{{prose}}
	}
	return slices.Collect(slices.Chunk(strings.Split(prose, "`"), 2))
}

package report

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	rolloutTime = "rolloutSeconds"
	totalCost   = "costUSD"
	mostPlotted = 200
)

// planningMeasures are charted, unless others are asked for, when there is no rollout.
var planningMeasures = []string{totalCost, "peakNodes", "cpuUtilization", "pendingP95Seconds"}

// planning tells a sweep that is about capacity, since none of its runs had a rollout.
func planning(sweep *result.Sweep) bool {
	ran := false
	for _, c := range sweep.Cells {
		for i := range c.Runs {
			if ran = true; c.Runs[i].Summary.Triggered {
				return false
			}
		}
	}
	return ran
}

func sweeps(sweep *result.Sweep, axis string) bool {
	return slices.ContainsFunc(sweep.Axes, func(a result.Axis) bool { return a.Name == axis })
}

// plottable reports whether a chart against the axis has few enough values and series to be drawn.
func plottable(sweep *result.Sweep, axis string) bool {
	return !slices.ContainsFunc(sweep.Axes, func(a result.Axis) bool {
		return a.Name == axis && max(len(a.Values), len(sweep.Cells)/len(a.Values)) > mostPlotted
	})
}

// chartsOf lists those that a sweep asks for or else its defaults, after the two that every rollout has.
func chartsOf(sweep *result.Sweep) (charts []result.Chart) {
	measures, asked := planningMeasures, sweep.Charts
	if !planning(sweep) {
		measures = []string{rolloutTime}
		charts = []result.Chart{{Measure: rolloutTime, Axis: budgetAxis}, {Measure: rolloutTime, Axis: intervalAxis}}
	}
	if len(asked) == 0 && sweep.Tuning == nil {
		for _, axis := range sweep.Axes {
			for _, m := range measures {
				if len(axis.Values) > 1 || len(sweep.Cells) == 1 {
					asked = append(asked, result.Chart{Measure: m, Axis: axis.Name})
				}
			}
		}
	}
	for _, chart := range asked {
		if !slices.Contains(charts, chart) && plottable(sweep, chart.Axis) {
			charts = append(charts, chart)
		}
	}
	return charts
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// fileName is safe on any system, and differs from those before it by more than case.
func fileName(of result.Chart, before []Chart) string {
	safe := func(text string) string {
		text = unsafeInName.ReplaceAllString(text, "-")
		return cmp.Or(strings.Trim(text[:min(len(text), 100)], "-"), "axis")
	}
	if of.Measure == rolloutTime {
		of.Measure = "rollout"
	}
	stem := safe(of.Measure) + "-vs-" + safe(of.Axis)
	name := stem
	for n := 2; slices.ContainsFunc(before, func(c Chart) bool { return strings.EqualFold(c.Name, name) }); n++ {
		name = fmt.Sprint(stem, "-", n)
	}
	return name
}

// measure is one of a run or of one workload.
type measure struct {
	result.Measure
	key string // in a cell's Stats
}

func measureOf(key string) measure {
	m, _ := result.MeasureNamed(key) // scenarios has validated it
	return measure{m, key}
}

func (m measure) title() string {
	if _, workload, found := strings.Cut(m.key, ":"); found {
		return m.Label + " of " + workload
	}
	return m.Label
}

func (m measure) nothingToPlot() string {
	if m.key == rolloutTime {
		return "No run has a rollout time to plot."
	}
	return "No run has a value to plot."
}

// showing readies a cell for a plot. Whatever the measure, a rollout that did not finish stays marked.
func (c cell) showing(m measure) cell {
	if c.shown = c.Stats[m.key]; m.key != rolloutTime {
		c.seeds[finished] += c.seeds[notTriggered]
		c.seeds[notTriggered], c.seeds[unmeasured] = 0, len(c.Runs)-c.shown.N+c.shown.Unfinished
	}
	return c
}

func (m measure) median(c cell) string {
	switch median := c.Stats[m.key].P50; {
	case median != nil:
		return amount(m.Unit, *median)
	case m.key == rolloutTime:
		return c.median()
	}
	return "-"
}

// spread is p5 to p95, or empty if they read the same.
func (m measure) spread(c cell) string {
	s := c.Stats[m.key]
	switch {
	case s.P5 == nil || s.P95 != nil && amount(m.Unit, *s.P5) == amount(m.Unit, *s.P95):
		return ""
	case s.P95 == nil:
		return amount(m.Unit, *s.P5) + " to unfinished"
	}
	return amount(m.Unit, *s.P5) + " to " + amount(m.Unit, *s.P95)
}

// figure is the median, with p5 to p95 in brackets.
func (m measure) figure(c cell) string {
	if spread := m.spread(c); spread != "" {
		return m.median(c) + " (" + spread + ")"
	}
	return m.median(c)
}

func (m measure) tip(sweep *result.Sweep, c cell) string {
	if m.key == rolloutTime {
		return c.tip(sweep)
	}
	return c.label(sweep) + ": " + joined("; ", m.figure(c), c.notes())
}

// caution says what keeps the cells' values from being compared at face value.
func (m measure) caution(cells []cell) string {
	var sentences []string
	if n := countCells(cells, func(c cell) bool { return c.seeds[neverFinishes]+c.seeds[outOfTime] > 0 }); n > 0 && m.key != rolloutTime {
		sentences = append(sentences, fmt.Sprintf("With %d of %s a rollout was left unfinished, so the value is that of a part of one.", n, count(len(cells), "setting")))
	}
	if m.key == totalCost || m.key == "nodeHours" {
		sentences = append(sentences, unequalLengths(cells))
	}
	return joined(" ", sentences...)
}

// unequalLengths is empty if every run covers the same time, as sums over time must to be compared.
func unequalLengths(cells []cell) string {
	shortest, longest := math.Inf(1), 0.0
	for _, c := range cells {
		for i := range c.Runs {
			shortest, longest = min(shortest, c.Runs[i].Summary.SimulatedSeconds), max(longest, c.Runs[i].Summary.SimulatedSeconds)
		}
	}
	if longest <= 1.001*shortest {
		return ""
	}
	return fmt.Sprintf("The runs last from %s to %s, and a longer one costs more; set `duration` to compare equal spans.", span(shortest), span(longest))
}

// sizeReaders each read one way of writing a size.
var sizeReaders = []func(string) (float64, error){
	func(text string) (float64, error) { return strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64) },
	func(text string) (float64, error) {
		days, rest, found := strings.Cut(text, "d")
		if !found {
			days, rest = "0", text
		}
		whole, badDays := time.ParseDuration(days + "h")
		d, err := time.ParseDuration(cmp.Or(rest, "0"))
		return (24*whole + d).Seconds(), cmp.Or(badDays, err)
	},
	func(text string) (float64, error) {
		q, err := resource.ParseQuantity(text)
		return q.AsApproximateFloat64(), err
	},
}

// sizesOf reads an axis as numbers, durations or quantities, whichever most of its values
// are: 500m is minutes beside 1h, and half a CPU beside 2. A name, such as Never, is infinite.
func sizesOf(values []string) (best []float64) {
	mostRead := -1
	for _, reader := range sizeReaders {
		sizes, read := make([]float64, len(values)), 0
		for i, value := range values {
			sizes[i] = math.Inf(1)
			if size, err := reader(strings.Trim(value, `"`)); err == nil {
				sizes[i], read = size, read+1
			}
		}
		if read > mostRead {
			best, mostRead = sizes, read
		}
	}
	return best
}

package figures

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/chart"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// searchesOf is empty for a sweep, and for a tuning that ran a whole grid.
func searchesOf(sweep *result.Sweep) []result.PoolSearch {
	if sweep.Tuning == nil {
		return nil
	}
	return lo.Filter(sweep.Tuning.Searches, func(s result.PoolSearch, _ int) bool { return len(s.Tried) > 0 })
}

// searchParts has two figures and a table for each pool, the largest first, and speed against safety if one setting
// serves all pools.
func searchParts(sweep *result.Sweep) (parts []html.Part) {
	searches := searchesOf(sweep)
	slices.SortStableFunc(searches, func(a, b result.PoolSearch) int { return b.Nodes - a.Nodes })
	for _, s := range searches {
		parts = append(parts,
			html.Figures{searchFigure(sweep, digest.BudgetAxis, s), searchFigure(sweep, digest.IntervalAxis, s)},
			html.Blocks{page.Heading("The settings tried for " + poolsName(s)), trialTable(sweep, s)})
	}
	if trades, left := tradesOf(sweep); len(searches) == 1 && len(trades) > 0 {
		parts = append(parts, html.Figure{Figure: tradeFigure(sweep, trades, left), Listed: true})
	}
	return parts
}

func poolsName(s result.PoolSearch) string {
	return lo.Ternary(len(s.NodePools) == 1, "NodePool ", "NodePools ") + tree.Enumerate(s.NodePools, 3)
}

func trialTable(sweep *result.Sweep, s result.PoolSearch) page.Table {
	table := page.NewTable("BUDGET", "INTERVAL", "MEDIAN ROLLOUT", "RUNS MISSED", "OUTCOME", "BELOW THEIR GOAL")
	for _, t := range s.Tried {
		table.Add(t.Budget, t.Interval, words.TimeOrUnfinished(t.MedianSeconds), fmt.Sprintf("%d/%d", t.Missed, t.Runs), trialOutcome(sweep, t),
			tree.Enumerate(t.Workloads, 2))
	}
	return table
}

func chosenWord(sweep *result.Sweep) string {
	return lo.Ternary(sweep.Recommendation != nil, "recommended", "closest miss")
}

func trialOutcome(sweep *result.Sweep, t result.PoolTrial) string {
	if t.Chosen {
		return chosenWord(sweep)
	}
	return judgements[t.Verdict]
}

// ruledOut goes by the runs for the setting of a closest miss, which may have kept the goal in its own pools.
func ruledOut(sweep *result.Sweep, t result.PoolTrial) bool {
	if t.Chosen {
		return sweep.Recommendation == nil && t.Missed > 0
	}
	return t.Verdict != result.Meets && t.Verdict != result.Slower
}

// searchPlot is a figure of the settings that were tried, while it is built.
type searchPlot struct {
	chart.Figure
	sweep      *result.Sweep
	axis       string
	searches   []result.PoolSearch
	columns    []category
	unfinished []chart.BandMark
}

// searchFigure draws each pool's own time against the budgets or the intervals that were tried for it.
func searchFigure(sweep *result.Sweep, axis string, searches ...result.PoolSearch) chart.Figure {
	p := searchPlot{sweep: sweep, axis: axis, searches: searches}
	p.Height, p.Title = 280, "Rollout time of each NodePool"
	p.Notes = []string{"Each marker is the median of one setting, with its " +
		lo.Ternary(axis == digest.BudgetAxis, "interval", "budget") + " beside it where there is room. " +
		"A hollow one missed the goal. A filled one met it, or was dropped as slower after a few runs."}
	if len(searches) == 1 {
		p.Title = "Rollout time of " + poolsName(searches[0])
	}
	p.Title += " against " + strings.ToLower(axisTitles[axis])
	if chosen, _, found := digest.Chosen(sweep); found && len(sweep.Axes) > 2 {
		p.Title += ", with " + chosen.Name(sweep.Axes[2:])
	}
	p.setAxes()
	for n := range searches {
		p.addSearch(n)
	}
	p.thinLabels()
	p.Series = append(p.Series, chart.Series{Label: chosenWord(sweep), Look: chosenLook})
	if len(p.unfinished) > 0 {
		p.Bands = []chart.Band{{Label: "unfinished", Colour: bandColours[digest.NeverFinishes], Marks: p.unfinished}}
	}
	return p.Figure
}

func (p *searchPlot) setAxes() {
	var seconds []float64
	for _, s := range p.searches {
		for _, t := range s.Tried {
			p.columns = append(p.columns, p.columnOf(t))
			if t.MedianSeconds != nil {
				seconds = append(seconds, *t.MedianSeconds)
			}
		}
	}
	p.columns = lo.Uniq(p.columns)
	slices.SortStableFunc(p.columns, func(a, b category) int { return cmp.Compare(a.rank, b.rank) })
	title := axisTitles[p.axis] + lo.Ternary(p.axis == digest.BudgetAxis, budgetMeaning, " (not to scale)")
	p.X = chart.Categories(title,
		lo.Map(p.columns, func(v category, _ int) chart.Tick { return chart.Tick{Label: v.value, Gloss: v.gloss} }))
	if len(seconds) == 0 {
		p.Height, p.Cautions = 20, []string{"No setting has a rollout time to plot."}
		return
	}
	p.Y = chart.TimeAxis(seconds...)
	p.Y.Title = "Rollout time"
}

// columnOf ranks a percentage by the nodes that it makes in the largest pool.
func (p *searchPlot) columnOf(t result.PoolTrial) category {
	if p.axis == digest.IntervalAxis {
		interval, _ := units.ParseDuration(t.Interval) // the tuning wrote it
		return category{value: t.Interval, rank: interval.Seconds(), gloss: lo.Ternary(interval == 0, "(none)", "")}
	}
	digits, isShare := strings.CutSuffix(t.Budget, "%")
	v := category{value: t.Budget}
	v.rank, _ = strconv.ParseFloat(digits, 64)
	if isShare {
		nodes := lo.Max(lo.Map(p.searches, func(s result.PoolSearch, _ int) int { return s.Nodes }))
		v.rank = math.Ceil(v.rank * float64(nodes) / 100)
	}
	return v
}

// addSearch sets the pools side by side within a column.
func (p *searchPlot) addSearch(n int) {
	const shareOfColumn = 0.7
	s, pools := p.searches[n], float64(len(p.searches))
	offset := shareOfColumn / pools * (float64(n) - (pools-1)/2)
	kept := chart.Series{Label: "met the goal, or was slower", Look: chart.Look{Pen: chart.FilledPen(n), Symbol: chart.Marker}}
	missed := chart.Series{Label: "missed the goal", Look: kept.Look}
	missed.Hollow = true
	chosen := chart.Series{Look: chosenLook}
	if len(p.searches) > 1 {
		kept.Label, missed.Label = poolsName(s), ""
	}
	for _, t := range s.Tried {
		series := lo.Ternary(ruledOut(p.sweep, t), &missed, &kept)
		column := slices.Index(p.columns, p.columnOf(t))
		setting := fmt.Sprintf("budget %s, interval %s", t.Budget, t.Interval)
		tip := fmt.Sprintf("%s: %s; median %s; missed in %d of %s; %s", poolsName(s), setting, words.TimeOrUnfinished(t.MedianSeconds), t.Missed,
			words.Count(t.Runs, "run"), trialOutcome(p.sweep, t))
		if t.Chosen {
			p.Notes = append(p.Notes, fmt.Sprintf("%s, %s: %s, median %s.", poolsName(s), chosenWord(p.sweep), setting, words.TimeOrUnfinished(t.MedianSeconds)))
		}
		if t.MedianSeconds == nil {
			p.unfinished = append(p.unfinished, chart.BandMark{Look: series.Look, Category: column, Tip: tip})
			continue
		}
		mark := chart.Mark{Point: chart.Point{X: float64(column) + offset, Y: *t.MedianSeconds}, Tip: tip}
		mark.Beside = lo.Ternary(p.axis == digest.BudgetAxis, t.Interval, t.Budget)
		if t.Chosen {
			chosen.Marks = []chart.Mark{mark}
			mark.Beside = ""
		}
		series.Marks = append(series.Marks, mark)
	}
	p.Series = append(p.Series, missed, kept, chosen)
}

// thinLabels keeps the labels that would touch no marker and no other label. Those of chosen settings give way last.
func (p *searchPlot) thinLabels() {
	const lineOfText, labelWidth = 0.05, 0.11 // shares of the plot's height and width
	labelInColumns := max(0.8, labelWidth*float64(len(p.columns)))
	var marks []*chart.Mark
	chosen, others := lo.FilterReject(p.Series, func(s chart.Series, _ int) bool { return s.Look == chosenLook })
	for _, s := range slices.Concat(others, chosen) {
		for i := range s.Marks {
			marks = append(marks, &s.Marks[i])
		}
	}
	for _, m := range marks {
		touches := func(other *chart.Mark) bool {
			inTheWay := other.X > m.X && other.X < m.X+labelInColumns || other.X == m.X && other.Beside != ""
			return other != m && inTheWay && p.Y.Between(other.Y, m.Y) < lineOfText
		}
		if slices.ContainsFunc(marks, touches) {
			m.Beside = ""
		}
	}
}

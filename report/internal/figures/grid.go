package figures

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// grid is the cells of a sweep, with a column for each value of one axis and a row for each of the other settings.
type grid struct {
	sweep    *result.Sweep
	cells    []digest.Cell
	axis     string
	columns  []category
	rows     []row
	rowTitle string // empty unless there is just one other axis
	scope    string // ends a title, if the grid has only some of the cells
}

type row struct {
	label string
	cells []digest.Cell // one for each column
}

var axisTitles = map[string]string{digest.BudgetAxis: "Drift budget", digest.IntervalAxis: "Drift interval"}

func newGrid(sweep *result.Sweep, axis string) grid {
	g := grid{sweep: sweep, cells: digest.CellsOf(sweep), axis: axis, columns: []category{{value: "as configured"}}}
	axes := sweep.Axes
	// A tuning keeps to the chosen cell's changes to manifests, which follow the budget and the interval.
	// A line for each combination of those too would leave none to be seen.
	if chosen, _, found := digest.Chosen(sweep); found && sweep.Tuning != nil && len(axes) > 2 {
		changes := axes[2:]
		axes, g.scope = axes[:2], ", with "+chosen.Name(changes)
		g.cells = slices.DeleteFunc(g.cells, func(c digest.Cell) bool {
			return slices.ContainsFunc(changes,
				func(a result.Axis) bool { return c.Settings[a.Name] != chosen.Settings[a.Name] })
		})
	}
	// A sizing keeps to the lines through its answer, which are the ones that it tried closely.
	if chosen, _, found := digest.Chosen(sweep); found && sweep.Sizing != nil && len(axes) > 1 && sweeps(sweep, axis) {
		fixed := lo.Reject(axes, func(a result.Axis, _ int) bool { return a.Name == axis })
		g.cells = lo.Filter(g.cells, func(c digest.Cell, _ int) bool { return c.Name(fixed) == chosen.Name(fixed) })
		values := lo.Map(g.cells, func(c digest.Cell, _ int) string { return c.Settings[axis] })
		axes, g.scope = []result.Axis{{Name: axis, Values: values}}, ", with "+chosen.Name(fixed)
	}
	var others []string
	values := map[string][]category{}
	for _, a := range axes {
		values[a.Name] = categoriesOf(a, g.cells)
		if a.Name == axis {
			g.columns = values[axis]
		} else {
			others = append(others, a.Name)
		}
	}
	place := func(c digest.Cell, axis string) int {
		return max(0, slices.IndexFunc(values[axis], func(v category) bool { return v.value == c.Settings[axis] }))
	}
	slices.SortStableFunc(g.cells, func(a, b digest.Cell) (order int) {
		for _, other := range others {
			order = cmp.Or(order, cmp.Compare(place(a, other), place(b, other)))
		}
		return order
	})
	for _, c := range g.cells {
		label := strings.Join(lo.Map(others,
			func(other string, _ int) string { return other + " " + c.Settings[other] }), ", ")
		if len(others) == 1 {
			g.rowTitle, label = cmp.Or(axisTitles[others[0]], others[0]), values[others[0]][place(c, others[0])].String()
		}
		if len(g.rows) == 0 || g.rows[len(g.rows)-1].label != label {
			g.rows = append(g.rows, row{label, make([]digest.Cell, len(g.columns))})
		}
		g.rows[len(g.rows)-1].cells[place(c, axis)] = c
	}
	g.markWhatIfs()
	return g
}

// markWhatIfs marks the columns that are what-ifs throughout, then the rows with a what-if that those marks leave out.
func (g grid) markWhatIfs() {
	marked := make([]bool, len(g.columns))
	for i := range g.columns {
		marked[i] = lo.EveryBy(g.rows, func(r row) bool { return len(r.cells[i].WhatIf) > 0 })
		if marked[i] {
			g.columns[i].gloss = words.Joined(" ", g.columns[i].gloss, "(what-if)")
		}
	}
	for n, r := range g.rows {
		for i, c := range r.cells {
			if len(c.WhatIf) > 0 && !marked[i] {
				g.rows[n].label = r.label + " (what-if)"
			}
		}
	}
}

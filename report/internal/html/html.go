// Package html writes a document as one web page, which needs no other file. The template makes a whole report
// of the document's Sections. The script, in the folder script, then lets a reader explore its Data.
package html

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/chart"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Document is what a report says, in the order in which it says it.
type Document struct {
	Subject, Scenario string
	Verdict           []page.Block
	Warnings          int // how many the section "warnings" has, to which the verdict then links
	Sections          []Section
	Data              Data // for the page's script
}

// Section is a titled part of a document. One with no parts is left out.
type Section struct {
	ID, Title string
	Parts     []Part
}

// Part is a piece of a section.
//
//sumtype:decl
type Part interface{ part() }

type (
	// Blocks are words, as in the text report.
	Blocks []page.Block
	// Figures stand side by side where there is room.
	Figures []chart.Figure
	// Figure has the whole width, and its legend is a list if Listed.
	Figure struct {
		chart.Figure
		Listed bool
	}
	// HeatMap is a table whose cells are shaded by their value.
	HeatMap struct {
		Title, Caption, RowTitle, ColumnTitle string
		Columns                               []string
		Rows                                  []HeatRow
	}
	// Shares are labelled bars, each a share of one whole.
	Shares struct {
		Title, Caption string
		Bars           []Share
	}
	// Command is a line for a shell.
	Command string
)

func (Blocks) part()  {}
func (Figures) part() {}
func (Figure) part()  {}
func (HeatMap) part() {}
func (Shares) part()  {}
func (Command) part() {}

// HeatRow is a row of a HeatMap.
type HeatRow struct {
	Label string
	Cells []HeatCell
}

// HeatShades is how many shades a HeatMap has.
const HeatShades = 6

// HeatCell is a cell of a HeatMap.
type HeatCell struct {
	Value, Warm, Note, Tip string
	Shade                  int // from 1, the lightest; 0 leaves a cell with no value blank, and hatches another
	Chosen                 bool
}

// Share is a bar of Shares.
type Share struct {
	Label, Value string
	Share        float64
}

var (
	//go:embed page.tmpl
	source string

	pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
		"assets":  sync.OnceValue(loadAssets),
		"text":    words.Printable,
		"quoted":  quoted,
		"percent": func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) },
		"kind":    func(v any) string { return reflect.TypeOf(v).Name() }, // of a Part or a page.Block
		"unknown": func(v any) (string, error) { return "", fmt.Errorf("the report cannot show a %T", v) },
		"string":  fmt.Sprint,
	}).Parse(source))
)

// Write writes the document.
func (d Document) Write(w io.Writer) error { return pageTemplate.Execute(w, d) }

// Grave reports whether the verdict tells of a failed gate, or of a run that did harm or did not end.
func (d Document) Grave() bool {
	var findings []Finding
	switch {
	case d.Data.Comparison != nil:
		return !d.Data.Comparison.Passed
	case d.Data.Sweep == nil:
		findings = lo.FirstOrEmpty(d.Data.Courses).Findings
	case slices.ContainsFunc(d.Verdict, isPoints): // It lists the findings of all settings.
		findings = lo.FlatMap(d.Data.Sweep.Settings, func(s Setting, _ int) []Finding { return s.Findings })
	case d.Data.Sweep.Chosen != None:
		findings = d.Data.Sweep.Settings[d.Data.Sweep.Chosen].Findings
	}
	grave := []result.Harm{result.HarmOutage, result.HarmOverload, result.HarmForced, result.HarmStuck}
	return slices.ContainsFunc(findings, func(f Finding) bool { return slices.Contains(grave, result.Harm(f.Harm)) })
}

func isPoints(b page.Block) bool {
	_, is := b.(page.Points)
	return is
}

// quoted pairs each stretch of prose with the code in backticks that follows it, if any.
func quoted(prose string) [][]string {
	if strings.Count(prose, "`")%2 == 1 {
		return [][]string{{prose}}
	}
	return slices.Collect(slices.Chunk(strings.Split(prose, "`"), 2))
}

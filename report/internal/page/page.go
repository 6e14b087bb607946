// Package page holds a page as typed blocks, and writes it as terminal text or Markdown.
// Blocks hold users' text as it came, and each format makes it inert.
package page

import (
	"fmt"
	"slices"
)

// Page is an answer and what lies behind it. Markdown folds the details away, and HTML puts charts before them.
type Page struct {
	Verdict, Details []Block
	inDetails        bool
}

// Block is a piece of a page.
//
//sumtype:decl
type Block interface{ block() }

type (
	// Heading is the title of what follows.
	Heading string
	// Prose is one or more sentences.
	Prose struct {
		Text     string
		OneLine  bool // a terminal does not wrap it, so that a script can find it
		Indented bool // it belongs to the table above
	}
	// Field is a labelled text. Those in a row line up.
	Field struct{ Label, Text string }
	// List has a bullet for each item.
	List []string
	// Points are numbered, from 1.
	Points []Point
	// Table has rows of equal length. Its Header may be nil.
	Table struct {
		Header []string
		Rows   [][]string
	}
	// YAML is lines to paste.
	YAML []string
	// Break is an empty line in a terminal. Other formats set every block apart anyway.
	Break struct{}
)

// Point is a statement, with what can be done about it.
type Point struct {
	Text    string
	Options []Option
}

// Option is a thing to do. Its Command, if it has one, is a line to paste into a shell, and never wraps.
type Option struct{ Text, Command string }

func (Heading) block() {}
func (Prose) block()   {}
func (Field) block()   {}
func (List) block()    {}
func (Points) block()  {}
func (Table) block()   {}
func (YAML) block()    {}
func (Break) block()   {}

// NewTable starts a table with a header.
func NewTable(header ...string) Table { return Table{Header: header} }

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Blocks is the whole page, in order.
func (p *Page) Blocks() []Block { return slices.Concat(p.Verdict, p.Details) }

// Add appends to the verdict or, once that has ended, to the details.
func (p *Page) Add(blocks ...Block) {
	if p.inDetails {
		p.Details = append(p.Details, blocks...)
	} else {
		p.Verdict = append(p.Verdict, blocks...)
	}
}

// EndVerdict makes all that follows a detail.
func (p *Page) EndVerdict() { p.inDetails = true }

// Prose adds sentences, unless there are none.
func (p *Page) Prose(text string) {
	if text != "" {
		p.Add(Prose{Text: text})
	}
}

// Say adds formatted prose.
func (p *Page) Say(format string, args ...any) { p.Prose(fmt.Sprintf(format, args...)) }

// Line adds a sentence that never wraps.
func (p *Page) Line(text string) { p.Add(Prose{Text: text, OneLine: true}) }

// Paragraph adds prose that starts a new topic.
func (p *Page) Paragraph(format string, args ...any) {
	p.Add(Break{}, Prose{Text: fmt.Sprintf(format, args...)})
}

// Note adds prose that explains the table above it.
func (p *Page) Note(text string) {
	if text != "" {
		p.Add(Prose{Text: text, Indented: true})
	}
}

// Section adds a table under a heading, or nothing if it has no rows.
func (p *Page) Section(heading string, table Table) {
	if len(table.Rows) > 0 {
		p.Add(Heading(heading), table)
	}
}

// List adds items under a heading, or nothing if there are none.
func (p *Page) List(heading string, items []string) {
	if len(items) > 0 {
		p.Add(Heading(heading), List(items))
	}
}

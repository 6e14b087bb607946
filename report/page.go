package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

// pageWidth is where prose wraps. Tables and YAML never do.
const pageWidth = 100

// page builds text for a terminal, and the same words as blocks for the HTML
// report, so that the two cannot differ. All that it is given passes through Printable.
type page struct {
	text   strings.Builder
	blocks []block
	// opening is how many blocks make the answer: those before the first gap,
	// or up to the last advice or YAML to deploy that comes before any table.
	opening int
}

// block is a piece of a page. One of its fields is set.
type block struct {
	Heading, Prose, Item string
	YAML                 []string
	Table                *table
}

type table struct {
	Header []string // nil if it has none
	Rows   [][]string
}

func (p *page) add(b block) {
	p.blocks = append(p.blocks, b)
	if (b.YAML != nil || b.Item != "") && !slices.ContainsFunc(p.blocks, func(b block) bool { return b.Table != nil }) {
		p.opening = len(p.blocks)
	}
}

func (p *page) split() (opening, rest []block) {
	end := cmp.Or(p.opening, len(p.blocks))
	return slices.Clip(p.blocks[:end]), p.blocks[end:]
}

func (p *page) write(line string) {
	p.text.WriteString(strings.TrimRight(Printable(line), " ") + "\n")
}

// line is a sentence that never wraps.
func (p *page) line(s string) {
	p.write(s)
	p.add(block{Prose: Printable(s)})
}

// prose wraps s after a prefix, and indents its further lines to match.
func (p *page) prose(prefix, s string) {
	p.wrap(prefix, s)
	switch s = Printable(s); {
	case s == "":
	case prefix == "  - ":
		p.add(block{Item: s})
	default:
		p.add(block{Prose: strings.TrimSpace(prefix + s)})
	}
}

func (p *page) wrap(prefix, s string) {
	line, empty := prefix, true
	for word := range strings.FieldsSeq(Printable(s)) {
		if !empty && utf8.RuneCountInString(line+word) > pageWidth {
			p.write(line)
			line = strings.Repeat(" ", len(prefix))
		}
		line, empty = line+word+" ", false
	}
	if !empty {
		p.write(line)
	}
}

func (p *page) say(format string, args ...any) { p.prose("", fmt.Sprintf(format, args...)) }

func (p *page) gap() {
	p.write("")
	p.opening = cmp.Or(p.opening, len(p.blocks))
}

// heading starts a section, with a title or with a sentence.
func (p *page) heading(s string) {
	if p.gap(); strings.ContainsAny(s, ".:") {
		p.prose("", s)
	} else {
		p.wrap("", s)
		p.add(block{Heading: Printable(s)})
	}
}

// snippet is YAML to paste.
func (p *page) snippet(lines ...string) {
	p.gap()
	for _, line := range lines {
		p.write(line)
	}
	p.add(block{YAML: printables(lines)})
}

// table aligns rows of equal length. The first is a header if it is in capitals.
func (p *page) table(rows [][]string) {
	var aligned strings.Builder
	w, t := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0), &table{}
	for _, row := range rows {
		t.Rows = append(t.Rows, printables(row))
		_, _ = io.WriteString(w, strings.Join(printables(row), "\t")+"\t\n")
	}
	_ = w.Flush() // a strings.Builder cannot fail
	for row := range strings.Lines(aligned.String()) {
		p.write("  " + strings.TrimSuffix(row, "\n"))
	}
	if len(rows) > 0 && slices.ContainsFunc(rows[0], isColumnName) {
		t.Header, t.Rows = t.Rows[0], t.Rows[1:]
	}
	p.add(block{Table: t})
}

// isColumnName goes by capitals, in which only a failed check's verdict is written too.
func isColumnName(text string) bool {
	return text != "FAIL" && len(text) > 2 && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ ") == ""
}

func printables(texts []string) (safe []string) {
	for _, text := range texts {
		safe = append(safe, Printable(text))
	}
	return safe
}

func (p *page) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, p.text.String())
	return err
}

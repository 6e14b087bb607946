package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

// pageWidth is where prose wraps. Tables and YAML never do.
const pageWidth = 100

// page builds text for a terminal. All that it is given passes through Printable.
type page struct{ text strings.Builder }

func (p *page) line(s string) {
	p.text.WriteString(strings.TrimRight(Printable(s), " ") + "\n")
}

// prose wraps s after a prefix, and indents its further lines to match.
func (p *page) prose(prefix, s string) {
	line, empty := prefix, true
	for word := range strings.FieldsSeq(Printable(s)) {
		if !empty && utf8.RuneCountInString(line+word) > pageWidth {
			p.line(line)
			line = strings.Repeat(" ", len(prefix))
		}
		line, empty = line+word+" ", false
	}
	if !empty {
		p.line(line)
	}
}

func (p *page) say(format string, args ...any) { p.prose("", fmt.Sprintf(format, args...)) }

func (p *page) gap() { p.line("") }

func (p *page) heading(s string) {
	p.gap()
	p.prose("", s)
}

// table aligns rows of equal length.
func (p *page) table(rows [][]string) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = io.WriteString(w, Printable(cell)+"\t")
		}
		_, _ = io.WriteString(w, "\n")
	}
	_ = w.Flush() // a strings.Builder cannot fail
	for row := range strings.Lines(aligned.String()) {
		p.line("  " + strings.TrimSuffix(row, "\n"))
	}
}

func (p *page) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, p.text.String())
	return err
}

package page

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/words"
)

// width is where prose wraps. Tables and YAML never do.
const width = 100

// WriteText writes the page for a terminal.
func (p *Page) WriteText(w io.Writer) error { return WriteLines(w, p.Lines()) }

// WriteLines makes each line printable, and ends it.
func WriteLines(w io.Writer, lines []string) error {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimRight(words.Printable(line), " ") + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// Lines lays the page out for WriteLines.
func (p *Page) Lines() []string {
	return lo.FlatMap(p.Blocks(), func(b Block, _ int) []string { return linesOf(b) })
}

func linesOf(block Block) (lines []string) {
	switch b := block.(type) {
	case Heading:
		return append([]string{""}, Wrap("", string(b))...)
	case Prose:
		if b.OneLine {
			return []string{b.Text}
		}
		return Wrap(lo.Ternary(b.Indented, "  ", ""), b.Text)
	case Field:
		return Wrap(fmt.Sprintf("  %-16s", b.Label), b.Text)
	case List:
		return lo.FlatMap(b, func(item string, _ int) []string { return Wrap("  - ", item) })
	case Points:
		return b.numbered()
	case Table:
		return b.aligned()
	case YAML:
		return append([]string{""}, b...)
	case Break:
		return []string{""}
	}
	return nil
}

// Wrap breaks text into lines after a prefix, and indents the further lines to match.
func Wrap(prefix, text string) (lines []string) {
	for word := range strings.FieldsSeq(words.Printable(text)) {
		last := len(lines) - 1
		switch {
		case last < 0:
			lines = append(lines, prefix+word)
		case utf8.RuneCountInString(lines[last]+" "+word) > width:
			lines = append(lines, strings.Repeat(" ", len(prefix))+word)
		default:
			lines[last] += " " + word
		}
	}
	return lines
}

func (points Points) numbered() (lines []string) {
	for i, point := range points {
		number := fmt.Sprintf("%3d. ", i+1)
		indent := strings.Repeat(" ", len(number))
		lines = append(lines, Wrap(number, point.Text)...)
		for _, option := range point.Options {
			lines = append(lines, Wrap(indent, option.Text)...)
			if option.Command != "" {
				lines = append(lines, indent+"  "+option.Command)
			}
		}
	}
	return lines
}

func (t Table) aligned() (lines []string) {
	rows := t.Rows
	if t.Header != nil {
		rows = append([][]string{t.Header}, rows...)
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(printable(row), "\t")+"\t")
	}
	_ = w.Flush() // a strings.Builder cannot fail
	for line := range strings.Lines(text.String()) {
		lines = append(lines, "  "+strings.TrimSuffix(line, "\n"))
	}
	return lines
}

func printable(texts []string) []string {
	return lo.Map(texts, func(text string, _ int) string { return words.Printable(text) })
}

package page

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/words"
)

const (
	// commentBytes is under the 65,536 characters of a GitHub comment, with room for a job's own lines.
	commentBytes = 60_000
	commentRows  = 30
	// widestPadding is the width up to which a column is lined up, for those who read the raw text.
	widestPadding = 40
)

// WriteMarkdown writes the page as a comment for a pull request, with the details folded away. A page tells the worst
// news first, so one that is too long loses its end. No one text is long enough to push the others out.
func (p *Page) WriteMarkdown(w io.Writer, title string) error {
	var c comment
	c.text.WriteString("### " + inline(strings.TrimSuffix(title, ".")) + "\n")
	c.add(p.Verdict)
	if len(p.Details) > 0 && !c.cut {
		c.text.WriteString("\n<details><summary>Details</summary>\n")
		c.add(p.Details)
		c.text.WriteString("\n</details>\n")
	}
	if c.cut {
		c.text.WriteString("\nThe rest is too long for a comment. `--format text` has it all.\n")
	}
	_, err := io.WriteString(w, c.text.String())
	return err
}

// comment takes blocks until it is full.
type comment struct {
	text strings.Builder
	cut  bool
}

func (c *comment) add(blocks []Block) {
	lead := "" // a heading waits for what follows it, so that a cut never leaves it alone
	for _, block := range blocks {
		pieces := markdownOf(block)
		if len(pieces) == 0 {
			continue
		}
		pieces[0] = lead + "\n" + pieces[0]
		lead = ""
		if _, isHeading := block.(Heading); isHeading {
			lead = pieces[0]
			continue
		}
		for _, piece := range pieces {
			if c.text.Len()+len(piece) > commentBytes {
				c.cut = true
				return
			}
			c.text.WriteString(piece)
		}
	}
}

// markdownOf writes a block in pieces, between which a comment that is too long may be cut.
func markdownOf(block Block) []string {
	switch b := block.(type) {
	case Heading:
		return []string{"#### " + inline(string(b)) + "\n"}
	case Prose:
		return []string{inline(b.Text) + "\n"}
	case Field:
		if b.Text != "" {
			return []string{inline(b.Label+" "+b.Text) + "\n"}
		}
	case List:
		return lo.Map(b, func(item string, _ int) string { return "- " + inline(item) + "\n" })
	case Points:
		return lo.Map(b, func(point Point, i int) string { return point.markdown(i + 1) })
	case Table:
		if len(b.Rows) > 0 {
			return b.markdown()
		}
	case YAML:
		return []string{fenced("", "yaml", b)}
	case Break:
	}
	return nil
}

// fenced writes lines as a block of code that they cannot end.
func fenced(indent, language string, lines []string) string {
	code := strings.Join(printable(lines), "\n"+indent)
	fence := fenceFor(code, "```")
	return indent + fence + language + "\n" + indent + code + "\n" + indent + fence + "\n"
}

func (point Point) markdown(number int) string {
	marker := fmt.Sprintf("%d. ", number)
	indent := strings.Repeat(" ", len(marker))
	text := marker + inline(point.Text) + "\n"
	for _, option := range point.Options {
		text += indent + "- " + inline(option.Text) + "\n"
		if option.Command != "" {
			text += fenced(indent+"  ", "sh", []string{option.Command})
		}
	}
	return text
}

// markdown writes a piece for each row. The first has the header too.
func (t Table) markdown() []string {
	header := t.Header
	if header == nil {
		header = make([]string, len(t.Rows[0]))
	}
	rows := slices.Concat([][]string{header}, t.Rows[:min(len(t.Rows), commentRows)])
	widths := slices.Repeat([]int{3}, len(header))
	for i, row := range rows {
		rows[i] = make([]string, len(row))
		for column, text := range row {
			rows[i][column] = strings.ReplaceAll(inline(text), "|", `\|`) // which would end a cell even within code
			widths[column] = max(widths[column], min(utf8.RuneCountInString(rows[i][column]), widestPadding))
		}
	}
	line := func(cells []string, _ int) (text string) {
		for column, cell := range cells {
			text += fmt.Sprintf("| %-*s ", widths[column], cell)
		}
		return text + "|\n"
	}
	rule := lo.Map(widths, func(width, _ int) string { return strings.Repeat("-", width) })
	pieces := lo.Map(rows[1:], line)
	pieces[0] = line(rows[0], 0) + line(rule, 0) + pieces[0]
	if more := len(t.Rows) - commentRows; more > 0 {
		pieces = append(pieces, fmt.Sprintf("\nAnd %s, which `--format text` shows.\n", words.Count(more, "more row")))
	}
	return pieces
}

// fenceFor lengthens a run of backticks until the code has none as long.
func fenceFor(code, fence string) string {
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fence
}

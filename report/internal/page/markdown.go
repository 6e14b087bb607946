package page

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/words"
)

const (
	// commentBytes is under the 65,536 characters of a GitHub comment, with room for a job's own lines.
	commentBytes = 60_000
	commentRows  = 30
)

// WriteMarkdown writes the page as a comment for a pull request, with the details folded away.
func (p *Page) WriteMarkdown(w io.Writer, title string) error {
	var b strings.Builder
	cut := false
	add := func(blocks []Block) {
		for _, block := range blocks {
			for i, piece := range markdownOf(block) {
				if i == 0 {
					piece = "\n" + piece
				}
				cut = cut || b.Len()+len(piece) > commentBytes
				if !cut {
					b.WriteString(piece)
				}
			}
		}
	}
	b.WriteString("### " + inline(fmt.Sprintf("%.300s", strings.TrimSuffix(title, "."))) + "\n")
	add(p.Verdict)
	if len(p.Details) > 0 && !cut {
		b.WriteString("\n<details><summary>Details</summary>\n")
		add(p.Details)
		b.WriteString("\n</details>\n")
	}
	if cut {
		b.WriteString("\nThe rest is too long for a comment. `--format text` has it all.\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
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
			return []string{b.markdown()}
		}
	case YAML:
		return []string{fenced("", "yaml", b)}
	case Break:
	}
	return nil
}

// fenced writes lines as a block of code that they cannot end.
func fenced(indent, language string, lines []string) string {
	code, fence := strings.Join(printable(lines), "\n"+indent), "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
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

func (t Table) markdown() string {
	row := func(cells []string) (line string) {
		for _, text := range cells {
			line += "| " + inline(text) + " "
		}
		return line + "|\n"
	}
	header := t.Header
	if header == nil {
		header = make([]string, len(t.Rows[0]))
	}
	text := row(header) + strings.Repeat("|---", len(header)) + "|\n"
	for _, cells := range t.Rows[:min(len(t.Rows), commentRows)] {
		text += row(cells)
	}
	if more := len(t.Rows) - commentRows; more > 0 {
		text += fmt.Sprintf("\nAnd %s, which `--format text` shows.\n", words.Count(more, "more row"))
	}
	return text
}

var (
	// plainWord matches what neither Markdown nor GitHub gives a meaning, but for those of autolinked.
	plainWord  = regexp.MustCompile(`^[(+-]*(\$\d|<\d)?[\pL\pN(),.;%/+'"=-]*:?([\pL\pN/.-]+[,.]?)?$`)
	autolinked = regexp.MustCompile(`(?i)www\.|://|\bgh-\d`)
	startsList = regexp.MustCompile(`^(\d+[.)]|[-+]+)$`)

	wordOrCommand = regexp.MustCompile("`[^`]*`\\S*|\\S+")
	escapeAmounts = strings.NewReplacer("<", "&lt;", "$", `\$`)
)

// inline keeps text as text. A backslash does not stop GitHub from making a mention or a link,
// but code does; and within it, only entities are safe from both tables and Markdown.
func inline(text string) string {
	parts := wordOrCommand.FindAllString(words.Printable(text), -1)
	for i, word := range parts {
		if plainWord.MatchString(word) && !autolinked.MatchString(word) && (i > 0 || !startsList.MatchString(word)) {
			parts[i] = escapeAmounts.Replace(word)
			continue
		}
		var code strings.Builder
		for _, r := range word {
			if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-/, ", r) {
				code.WriteRune(r)
			} else {
				fmt.Fprintf(&code, "&#%d;", r)
			}
		}
		parts[i] = "<code>" + code.String() + "</code>"
	}
	return strings.Join(parts, " ")
}

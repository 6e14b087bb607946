package report

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	// commentBytes is under the 65,536 characters of a GitHub comment, with room for a job's own lines.
	commentBytes = 60_000
	commentRows  = 30
)

// RunMarkdown writes a run as a comment for a pull request: the verdict and the answer, with the rest folded away.
func RunMarkdown(w io.Writer, run *result.Run) error {
	var p page
	p.runAnswer(run)
	p.waits(*run)
	p.runFigures(run)
	return p.writeFolded(w, checksVerdict(run.Scenario, run.Checks), checkRows(failures(run.Checks)), run.Warnings, run.Assumptions)
}

// SweepMarkdown is RunMarkdown for a sweep or a tuning.
func SweepMarkdown(w io.Writer, sweep *result.Sweep) error {
	var p page
	title, failed := checksVerdict(sweep.Scenario, sweep.Checks()), checkRows(failures(sweep.Checks()))
	if sweep.Tuning != nil {
		p.tuning(sweep)
	} else if p.sweep(sweep); len(sweep.Axes) > 0 {
		failed = nil
		for _, c := range cellsOf(sweep) {
			for _, row := range checkRows(failures(c.Checks)) {
				failed = append(failed, slices.Insert(row, 1, c.name(sweep.Axes)))
			}
		}
	}
	switch {
	case sweep.Interrupted:
		title = "INTERRUPTED: " + sweep.Scenario + " has partial results"
	case sweep.Tuning != nil && sweep.Recommendation == nil:
		title = "FAIL: no setting meets the goal for " + sweep.Scenario
	case sweep.Tuning != nil && len(failed) == 0:
		title = "PASS: a setting meets the goal for " + sweep.Scenario
	}
	if inDoubt(sweep) {
		title += ", NOT CONFIRMED on the real controllers"
	}
	return p.writeFolded(w, title, failed, sweep.Warnings, sweep.Assumptions)
}

// ComparisonMarkdown writes a comparison as a comment for a pull request.
func ComparisonMarkdown(w io.Writer, c *result.Comparison) error {
	var p page
	p.comparison(c)
	verdict, rest, _ := strings.Cut(p.blocks[0].Prose, ". ")
	p.blocks[0].Prose = rest
	if c.Passed && len(changesOf(c, result.Unclear)) == 0 {
		opening, details := p.split()
		return writeComment(w, verdict, opening, details)
	}
	return writeComment(w, verdict, p.blocks, nil)
}

func checksVerdict(scenario string, checks []result.Check) string {
	switch failed := len(failures(checks)); {
	case failed > 0:
		return fmt.Sprintf("FAIL: %s fails %d of %s", scenario, failed, count(len(checks), "check"))
	case len(checks) > 0:
		return fmt.Sprintf("PASS: %s passes %s", scenario, count(len(checks), "check"))
	}
	return scenario + " (no checks)"
}

func (p *page) writeFolded(w io.Writer, title string, failed [][]string, warnings, assumptions []string) error {
	opening, _ := p.split()
	if len(failed) > 0 {
		opening = append(opening, block{Table: &table{Rows: failed}})
	}
	shown := len(opening) - min(len(failed), 1)
	if len(warnings) > 0 {
		p.heading("Warnings")
		for _, warning := range warnings {
			p.prose("  - ", warning)
		}
	}
	p.assumptions(assumptions)
	return writeComment(w, title, opening, p.blocks[shown:])
}

func writeComment(w io.Writer, title string, shown, folded []block) error {
	var b strings.Builder
	cut := false
	add := func(text string) {
		if cut = cut || b.Len()+len(text) > commentBytes; !cut {
			b.WriteString(text)
		}
	}
	addAll := func(blocks []block) {
		for i, next := range blocks {
			if i > 0 && next.Item != "" && blocks[i-1].Item != "" {
				add(next.markdown())
			} else if text := next.markdown(); text != "" {
				add("\n" + text)
			}
		}
	}
	add("### " + inline(fmt.Sprintf("%.300s", strings.TrimSuffix(title, "."))) + "\n")
	addAll(shown)
	if len(folded) > 0 && !cut {
		b.WriteString("\n<details><summary>Details</summary>\n")
		addAll(folded)
		b.WriteString("\n</details>\n")
	}
	if cut {
		b.WriteString("\nThe rest is too long for a comment. `--format text` has it all.\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (b block) markdown() string {
	switch {
	case b.Heading != "":
		return "#### " + inline(b.Heading) + "\n"
	case b.Item != "":
		return "- " + inline(b.Item) + "\n"
	case b.YAML != nil:
		code, fence := strings.Join(b.YAML, "\n"), "```"
		for strings.Contains(code, fence) {
			fence += "`"
		}
		return fence + "yaml\n" + code + "\n" + fence + "\n"
	case b.Table != nil && len(b.Table.Rows) > 0:
		return b.Table.markdown()
	case b.Prose != "":
		return inline(b.Prose) + "\n"
	}
	return ""
}

func (t *table) markdown() string {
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
		text += fmt.Sprintf("\nAnd %s, which `--format text` shows.\n", count(more, "more row"))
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
	words := wordOrCommand.FindAllString(Printable(text), -1)
	for i, word := range words {
		if plainWord.MatchString(word) && !autolinked.MatchString(word) && (i > 0 || !startsList.MatchString(word)) {
			words[i] = escapeAmounts.Replace(word)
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
		words[i] = "<code>" + code.String() + "</code>"
	}
	return strings.Join(words, " ")
}

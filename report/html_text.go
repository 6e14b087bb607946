package report

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// block is a piece of a text report. One of its fields is set.
//
// A page takes its words and tables from the text report itself, so that what is
// attached to a change request cannot differ from what the terminal said.
type block struct {
	Heading, Prose, Item string
	YAML                 []string
	Table                *table
}

// quoted pairs each stretch of prose with the code in backticks that follows it, if any.
func quoted(prose string) [][]string {
	if strings.Count(prose, "`")%2 == 1 {
		return [][]string{{prose}}
	}
	return slices.Collect(slices.Chunk(strings.Split(prose, "`"), 2))
}

type table struct {
	Header []string // nil if it has none
	Rows   [][]string
}

// readText undoes the layout of a page. The opening runs to the first blank line,
// or on to the end of the advice or the YAML to deploy, if that comes before any table.
func readText(text string) (opening, rest []block) {
	var blocks []block
	end, tabled := 0, false
	for passage := range strings.SplitSeq(strings.Trim(text, "\n"), "\n\n") {
		read := readPassage(strings.Split(passage, "\n"))
		blocks = append(blocks, read...)
		tabled = tabled || slices.ContainsFunc(read, func(b block) bool { return b.Table != nil })
		if end == 0 || !tabled && slices.ContainsFunc(read, func(b block) bool { return b.YAML != nil || b.Item != "" }) {
			end = len(blocks)
		}
	}
	return slices.Clip(blocks[:end]), blocks[end:]
}

func readPassage(lines []string) (blocks []block) {
	for len(lines) > 0 {
		var b block
		n := leading(lines, isRow)
		switch {
		case strings.HasPrefix(lines[0], "# "):
			b.YAML, n = lines, len(lines)
		case n > 0:
			b.Table = readTable(lines[:n])
		default:
			for n = 1; n < len(lines) && wraps(lines[n-1], lines[n]); {
				n++
			}
			words := strings.Join(strings.Fields(strings.Join(lines[:n], " ")), " ")
			if item, is := strings.CutPrefix(words, "- "); is {
				b.Item = item
			} else if n == 1 && len(lines) > 1 && strings.HasPrefix(lines[1], "  ") && !strings.ContainsAny(words, ".:") {
				b.Heading = words
			} else {
				b.Prose = words
			}
		}
		blocks, lines = append(blocks, b), lines[n:]
	}
	return blocks
}

func leading(lines []string, matches func(string) bool) (n int) {
	for n < len(lines) && matches(lines[n]) {
		n++
	}
	return n
}

// isRow relies on prose having no two spaces together.
func isRow(line string) bool {
	return strings.HasPrefix(line, "  ") && strings.Contains(strings.TrimSpace(line), "  ")
}

// wraps tells whether the next line's first word was put there for want of room. After
// a full stop that is in doubt, and a break between sentences does less harm than a join.
func wraps(line, next string) bool {
	word, _, _ := strings.Cut(strings.TrimSpace(next), " ")
	return !isRow(next) && word != "-" && word != "#" && !strings.HasSuffix(line, ".") && utf8.RuneCountInString(line+" "+word) > pageWidth
}

// readTable starts a column wherever some row has text after two spaces that all rows share.
func readTable(lines []string) *table {
	var rows [][]rune
	var used []bool
	for _, line := range lines {
		row := []rune(line)
		rows, used = append(rows, row), append(used, make([]bool, max(0, len(row)-len(used)))...)
		for i, r := range row {
			used[i] = used[i] || r != ' '
		}
	}
	t := &table{Rows: make([][]string, len(rows))}
	for end, i := len(used), len(used)-1; i >= 2; i-- {
		if used[i] && !used[i-1] && !used[i-2] {
			for n, row := range rows {
				t.Rows[n] = slices.Insert(t.Rows[n], 0, strings.TrimSpace(string(row[min(i, len(row)):min(end, len(row))])))
			}
			end = i
		}
	}
	if slices.ContainsFunc(t.Rows[0], isColumnName) {
		t.Header, t.Rows = t.Rows[0], t.Rows[1:]
	}
	return t
}

// isColumnName goes by capitals, in which only a failed check's verdict is written too.
func isColumnName(text string) bool {
	return text != "FAIL" && len(text) > 2 && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ ") == ""
}

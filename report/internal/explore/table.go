package explore

import (
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
)

// sortKeys give, by a column's header, the number by which a row sorts. It is nil for a row that has none.
type sortKeys[Row any] map[string]func(Row) *float64

func number[N int | int64 | float64](n N) *float64 { return new(float64(n)) }

// sortable turns a table that has a line for each of the rows into columns.
func sortable[Row any](title string, table page.Table, rows []Row, keys sortKeys[Row]) html.Table {
	sorted := columnsOf(title, table)
	for i, column := range sorted.Columns {
		if key := keys[column.Title]; key != nil {
			sorted.Columns[i].Values = lo.Map(rows, func(row Row, _ int) *float64 { return key(row) })
		}
	}
	return sorted
}

func columnsOf(title string, table page.Table) html.Table {
	turned := html.Table{Title: words.Printable(title)}
	if len(table.Rows) == 0 {
		return turned
	}
	for i := range table.Rows[0] {
		column := html.Column{Texts: lo.Map(table.Rows, func(row []string, _ int) string { return words.Printable(row[i]) })}
		if table.Header != nil {
			column.Title = words.Printable(table.Header[i])
		}
		turned.Columns = append(turned.Columns, column)
	}
	return turned
}

// tablesOf gives the tables among some blocks, each with the heading above it and the prose below.
func tablesOf(blocks []page.Block) (tables []html.Table) {
	heading := ""
	for _, block := range blocks {
		if title, is := block.(page.Heading); is {
			heading = string(title)
		}
		if table, is := block.(page.Table); is {
			tables = append(tables, columnsOf(heading, table))
		}
		if prose, is := block.(page.Prose); is && len(tables) > 0 {
			last := &tables[len(tables)-1]
			last.Note = words.Joined(" ", last.Note, words.Printable(prose.Text))
		}
	}
	return tables
}

// paragraphsOf gives the prose among some blocks, and the items of their lists.
func paragraphsOf(blocks []page.Block) (paragraphs []string) {
	heading := ""
	for _, block := range blocks {
		if title, is := block.(page.Heading); is {
			heading = string(title)
		}
		if prose, is := block.(page.Prose); is {
			paragraphs = append(paragraphs, prose.Text)
		}
		items, _ := block.(page.List)
		for _, item := range items {
			paragraphs = append(paragraphs, words.Joined(": ", heading, item))
		}
	}
	return printable(paragraphs)
}

func printable(texts []string) []string {
	return lo.Map(texts, func(text string, _ int) string { return words.Printable(text) })
}

// index numbers things in the order in which they are first met.
type index[T comparable] struct {
	all    []T
	places map[T]int
}

func indexOf[T comparable](all []T) *index[T] {
	x := &index[T]{places: map[T]int{}}
	for _, each := range all {
		x.add(each)
	}
	return x
}

// add gives a thing's number, which is a new one the first time.
func (x *index[T]) add(thing T) int {
	if _, known := x.places[thing]; !known {
		x.places[thing] = len(x.all)
		x.all = append(x.all, thing)
	}
	return x.places[thing]
}

// find gives the numbers of those of the things that have one.
func (x *index[T]) find(things []T) []int {
	return lo.FilterMap(things, func(thing T, _ int) (int, bool) {
		place, known := x.places[thing]
		return place, known
	})
}

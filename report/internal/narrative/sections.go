package narrative

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// tableRows caps the tables that grow with the cluster. JSON has every row.
const tableRows = 10

func capped[T any](most int, rows []T) []T { return rows[:min(most, len(rows))] }

// advice lists the first pieces of advice, and counts the rest.
func (p *story) advice(heading string, all []string) {
	most := lo.Ternary(p.summedUp, summaryRows, p.rows())
	if more := len(all) - most; more > 0 {
		all = append(slices.Clone(capped(most, all)), fmt.Sprintf("JSON has %d more.", more))
	}
	p.List(heading, all)
}

func (p *story) whatIf(settings []string) {
	if len(settings) > 0 {
		p.Say("This is a %s. Karpenter has no such setting.", words.WhatIfLabel(settings))
	}
}

// checkValue keeps every digit, since rounding can make a failure look equal to its limit.
func checkValue(measure string, v float64) string {
	if strings.HasSuffix(measure, "Seconds") && v >= 60 {
		return fmt.Sprintf("%s (%s)", words.Number(v), units.Rounded(v))
	}
	return words.Number(v)
}

// CheckWords says what a check measured, the value that it found and its limit.
func CheckWords(c result.Check) (what, value, limit string) {
	value = "no value"
	if c.Value != nil {
		value = checkValue(c.Measure, *c.Value)
	}
	var limits []string
	if c.Min != nil {
		limits = append(limits, "at least "+checkValue(c.Measure, *c.Min))
	}
	if c.Max != nil {
		limits = append(limits, "at most "+checkValue(c.Measure, *c.Max))
	}
	return words.Joined(" ", c.Stat, c.Measure, c.Workload), value, "limit: " + words.List(limits)
}

func checkTable(checks []result.Check) (table page.Table) {
	for _, c := range checks {
		what, value, limit := CheckWords(c)
		table.Add(lo.Ternary(c.Passed, "pass", "FAIL"), what, value, limit)
	}
	return table
}

// failuresByCell lists only the checks that failed: a grid has too many passes to read.
func failuresByCell(axes []result.Axis, cells []digest.Cell) (table page.Table) {
	for _, c := range cells {
		for _, row := range checkTable(result.Failures(c.Checks)).Rows {
			table.Add(slices.Insert(row, 1, c.Name(axes))...)
		}
	}
	return table
}

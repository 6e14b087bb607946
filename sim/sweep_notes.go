package sim

import (
	"fmt"
	"slices"
	"strings"
)

// attribute merges the cells' warnings or assumptions. One that does not hold for every cell names those for which it does.
func (b *batch) attribute(byCell [][]string) []string {
	lines, holders := []string{}, map[string][]cell{}
	for i, ofCell := range byCell {
		for _, line := range appendNew(nil, ofCell) {
			if holders[line] == nil {
				lines = append(lines, line)
			}
			holders[line] = append(holders[line], b.cells[i])
		}
	}
	for i, line := range lines {
		if len(holders[line]) < len(b.cells) {
			lines[i] = "With " + b.describe(holders[line]) + ": " + line
		}
	}
	return lines
}

// describe names some of the cells: by the values that set them apart if they are all that have those, or else one by one.
func (b *batch) describe(some []cell) string {
	var parts []string
	crossed := 1
	for _, axis := range b.axes {
		values := slices.DeleteFunc(slices.Clone(axis.Values), func(value string) bool {
			return !slices.ContainsFunc(some, func(c cell) bool { return c.values[axis.Name] == value })
		})
		if crossed *= len(values); len(values) < len(axis.Values) {
			parts = append(parts, axis.Name+" "+strings.Join(values, " or "))
		}
	}
	if crossed == len(some) {
		return strings.Join(parts, ", ")
	}
	const named = 3
	parts = nil
	for i := range min(len(some), named) {
		parts = append(parts, b.describe(some[i:i+1]))
	}
	if len(some) > named {
		parts = append(parts, fmt.Sprintf("%d more", len(some)-named))
	}
	return strings.Join(parts, "; or ")
}

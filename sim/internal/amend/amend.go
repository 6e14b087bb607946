// Package amend writes edits to manifests, as --set takes them. Package diagnose proposes them for a run's findings,
// and package tune for the workloads that budgets cannot protect. It reads the world and simulates nothing.
package amend

import (
	"strconv"
	"strings"

	"github.com/samber/lo"
)

// Edit is a change to the input that may mend a fault.
type Edit struct {
	// Text says it to an operator, and Set as --set takes it. In both, {n} stands for a number that is searched for.
	Text string
	Set  []string
	// From and To bound that number. The one nearest to From that helps is offered.
	From, To int
	// Risk says what safety the edit gives up, if any.
	Risk string
}

// With returns the edit with its number filled in.
func (e Edit) With(n int) Edit {
	fill := func(text string, _ int) string { return strings.ReplaceAll(text, "{n}", strconv.Itoa(n)) }
	return Edit{Text: fill(e.Text, 0), Set: lo.Map(e.Set, fill), Risk: fill(e.Risk, 0)}
}

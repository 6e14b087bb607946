package narrative

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// neighboursShown is how many values on each side of the answer the table has.
	neighboursShown = 2
	// allShown is the most settings of which the table has every one.
	allShown = 12
)

// sizing is the result of a sizing, seen from its answer or its closest miss.
type sizing struct {
	*result.Sweep
	measure digest.Measure
	cell    digest.Cell
	lead    result.Sized
}

func sizingOf(sweep *result.Sweep) sizing {
	s := sizing{Sweep: sweep, measure: digest.MeasureOf(sweep.Sizing.Minimize)}
	s.cell, _, _ = digest.Chosen(sweep)
	s.lead, _ = lo.Find(sweep.Sizing.Tried, s.leads)
	return s
}

func (s sizing) leads(c result.Sized) bool { return maps.Equal(c.Settings, s.cell.Settings) }

// sizing tells the least setting that passes or else the closest miss, and then the settings around it.
func (p *story) sizing(sweep *result.Sweep) {
	s := sizingOf(sweep)
	p.leadWithDoubt(sweep)
	if sweep.Recommendation != nil {
		p.sizeFound(s)
	} else {
		p.Line("No setting passes every expect.")
		p.Say("The closest is %s, which %s. %s.", s.name(s.lead), failing(s.lead), s.value(s.lead))
		p.Prose(s.atEdge("may pass"))
	}
	p.whatIf(s.cell.WhatIf)
	p.Say("%s; %s, in %s.", words.Simulated(sweep.Scenario, sweep.KarpenterVersion, sweep.Engine), s.coverage(),
		words.Count(sweep.Sizing.Runs, "run"))
	if sweep.Recommendation != nil {
		p.Paragraph("To simulate it:")
		p.Add(page.YAML(lo.Map(s.lead.Set, func(set string, _ int) string { return tree.SetFlags(set) })))
	}
	p.EndVerdict()
	p.settingsAround(s)
	p.Section("Checks of "+s.name(s.lead), checkTable(s.cell.Checks))
	p.dispute(sweep)
}

func (p *story) sizeFound(s sizing) {
	rec := s.Recommendation
	p.Prose(strings.Join(newsOf(digest.HarmOf(s.cell.Runs...), nil, s.cell.Runs, underRecommendation), " "))
	if s.lead.Unfinished {
		p.Say("No setting that passes finishes its rollout on every seed.")
	}
	p.Line(fmt.Sprintf("Recommended: %s.", s.name(s.lead)))
	p.Say("%s, the least of the settings that pass every expect.", s.value(s.lead))
	held := fmt.Sprintf("Every limit held on %d of %s", rec.Search.Kept, words.Count(rec.Search.Seeds, "seed"))
	if s.Interrupted {
		p.Say("%s so far.", held)
	} else {
		p.Say("%s, and on %d of %d fresh ones.", held, rec.Fresh.Kept, rec.Fresh.Seeds)
	}
	p.Prose(s.ties())
	for _, c := range s.failingNeighbours() {
		p.Say("With %s it %s.", s.change(c), failing(c))
	}
	p.Prose(s.smallest())
	p.Prose(s.today())
	p.Prose(s.atEdge("may do better"))
	if s.measure.Key == digest.TotalCost || s.measure.Key == "nodeHours" {
		p.Prose(digest.UnequalLengths(digest.CellsOf(s.Sweep)))
	}
	if !s.Interrupted && !InDoubt(s.Sweep) && (s.Verification != nil || s.Unconfirmed != "") {
		p.Prose(Confirmation(s.Sweep))
	}
}

func (s sizing) name(c result.Sized) string { return digest.SettingName(s.Axes, c.Settings) }

// changed are the axes on which a setting differs from the lead.
func (s sizing) changed(c result.Sized) []result.Axis {
	return lo.Filter(s.Axes, func(axis result.Axis, _ int) bool { return c.Settings[axis.Name] != s.lead.Settings[axis.Name] })
}

// change names a setting by what sets it apart from the lead. With one axis, the value says it all.
func (s sizing) change(c result.Sized) string {
	if len(s.Axes) == 1 {
		return c.Settings[s.Axes[0].Name]
	}
	return digest.SettingName(s.changed(c), c.Settings)
}

// places is how far a setting is from the lead. It is the most there can be if they differ on several axes.
func (s sizing) places(c result.Sized) int {
	changed := s.changed(c)
	if len(changed) != 1 {
		return lo.Ternary(len(changed) == 0, 0, math.MaxInt)
	}
	axis := changed[0]
	by := slices.Index(axis.Values, c.Settings[axis.Name]) - slices.Index(axis.Values, s.lead.Settings[axis.Name])
	return max(by, -by)
}

func (s sizing) amount(v float64) string { return words.Amount(s.measure.Unit, v) }

func (s sizing) value(c result.Sized) string {
	if c.Mean == nil {
		return s.measure.Title() + " has no value"
	}
	return fmt.Sprintf("%s: %s on average", s.measure.Title(), s.amount(*c.Mean))
}

// failing says how often a setting misses, and by how much.
func failing(c result.Sized) string {
	where := map[result.Verdict]string{result.MissesFreshSeeds: "fresh seed", result.MissesOnKarpenter: "real Karpenter run"}
	return fmt.Sprintf("fails on %d of %s: %s", c.Seeds-c.Kept, words.Count(c.Seeds, lo.ValueOr(where, c.Verdict, "seed")),
		missedLimits(c.Failed))
}

func missedLimits(checks []result.Check) string {
	const named = 2
	parts := lo.Map(capped(named, checks), func(c result.Check, _ int) string {
		if neverFinishes(c) {
			return "the rollout does not finish"
		}
		if c.Value != nil {
			c.Value = new(roundedOffLimits(c))
		}
		what, value, limit := CheckWords(c)
		return fmt.Sprintf("%s %s %s, %s", what, lo.Ternary(c.Value == nil, "has", "is"), value, limit)
	})
	if len(checks) > named {
		parts = append(parts, fmt.Sprintf("and %d more", len(checks)-named))
	}
	return strings.Join(parts, "; ")
}

func neverFinishes(c result.Check) bool { return c.Measure == digest.RolloutTime && c.Value == nil }

// roundedOffLimits shortens a check's value, unless it would then seem to pass.
func roundedOffLimits(c result.Check) float64 {
	rounded := math.Round(*c.Value*100) / 100
	if c.Min != nil && rounded < *c.Min || c.Max != nil && rounded > *c.Max {
		return rounded
	}
	return *c.Value
}

func (s sizing) failingNeighbours() []result.Sized {
	return capped(fewNames, lo.Filter(s.Sizing.Tried, func(c result.Sized, _ int) bool {
		return s.places(c) == 1 && c.Verdict.Failed()
	}))
}

func (s sizing) ties() string {
	tied := lo.Filter(s.Sizing.Tried, func(c result.Sized, _ int) bool { return c.Tied && !c.Verdict.Failed() && !c.Unfinished })
	if len(tied) == 0 {
		return ""
	}
	names := lo.Map(capped(fewNames, tied), func(c result.Sized, _ int) string { return s.change(c) })
	if len(tied) > fewNames {
		names = append(names, fmt.Sprintf("%d more", len(tied)-fewNames))
	}
	return fmt.Sprintf("By that measure it cannot be told apart from %s; a tie goes to the smaller or earlier value.",
		lo.Ternary(len(s.Axes) == 1, words.List(names), strings.Join(names, "; ")))
}

// smallest tells of a smaller value that passes, and warns if the answer is a lone dip among dearer ones.
func (s sizing) smallest() string {
	smallest := s.Sizing.Smallest
	if smallest == nil || smallest.Difference == nil {
		return ""
	}
	sentence := fmt.Sprintf("The smallest that passes is %s, which takes %s more.", s.change(*smallest),
		s.amount(*smallest.Difference))
	dearer := lo.CountBy(s.Sizing.Tried, func(c result.Sized) bool {
		return s.places(c) == 1 && !c.Tied && lo.FromPtr(c.Difference) > *smallest.Difference
	})
	if dearer == 2 {
		sentence += " Both neighbours of the answer take more still, so its lead may hang on the exact load."
	}
	return sentence
}

func (s sizing) today() string {
	today := s.Sizing.Today
	if today == nil {
		return ""
	}
	sentence := "As written, the scenario " + lo.Ternary(today.Verdict.Failed(), failing(*today), "passes too") + "."
	switch {
	case today.Difference == nil:
		return sentence
	case today.Unfinished:
		return sentence + " It leaves its rollout unfinished."
	case today.Tied:
		return sentence + " The measure is no different there."
	}
	return fmt.Sprintf("%s The answer takes %s %s than that.", sentence, s.amount(math.Abs(*today.Difference)),
		lo.Ternary(*today.Difference > 0, "less", "more"))
}

// atEdge points out the axes of amounts on which the lead is the first or the last value.
func (s sizing) atEdge(hope string) string {
	var edges []string
	for _, axis := range s.Axes {
		_, amounts := units.Ascending(axis.Values)
		value := s.lead.Settings[axis.Name]
		zero := strings.HasPrefix(value, "0") && !strings.ContainsAny(value, "123456789")
		if !amounts || len(axis.Values) < 2 || zero || s.Interrupted {
			continue
		}
		// Where no value helps, the first is the closest only by the rule for ties.
		if value == axis.Values[0] && s.Recommendation != nil {
			edges = append(edges, fmt.Sprintf("%s below %s", axis.Name, value))
		} else if value == axis.Values[len(axis.Values)-1] {
			edges = append(edges, fmt.Sprintf("%s above %s", axis.Name, value))
		}
	}
	if len(edges) == 0 {
		return ""
	}
	return fmt.Sprintf("That is the end of what was tried: %s %s.", strings.Join(edges, " or "), hope)
}

func (s sizing) coverage() string {
	tried, all := len(s.Sizing.Tried), s.Sizing.Settings
	if tried == all {
		return words.Count(all, "setting") + " tried"
	}
	return fmt.Sprintf("%d of %d settings tried%s", tried, all, lo.Ternary(s.Interrupted, "", ", most closely around the best"))
}

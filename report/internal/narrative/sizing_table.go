package narrative

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/sim/result"
)

// shown are the rows of the table: the lead's neighbours, the next best, the least of all, and where passing begins.
func (s sizing) shown() []result.Sized {
	tried := s.Sizing.Tried
	if len(tried) <= allShown {
		return tried
	}
	ranked := lo.Filter(tried, func(c result.Sized, _ int) bool { return c.Difference != nil })
	slices.SortStableFunc(ranked, func(a, b result.Sized) int { return cmp.Compare(*a.Difference, *b.Difference) })
	passing := lo.Reject(ranked, func(c result.Sized, _ int) bool { return c.Verdict.Failed() })
	notable := slices.Concat(capped(1, ranked), capped(fewNames, passing))
	if smallest := s.Sizing.Smallest; smallest != nil {
		i := slices.IndexFunc(tried, func(c result.Sized) bool { return maps.Equal(c.Settings, smallest.Settings) })
		notable = append(notable, lo.Slice(tried, i-1, i+1)...)
	}
	return lo.Filter(tried, func(c result.Sized, _ int) bool {
		return s.places(c) <= neighboursShown ||
			slices.ContainsFunc(notable, func(other result.Sized) bool { return maps.Equal(other.Settings, c.Settings) })
	})
}

func (p *story) settingsAround(s sizing) {
	table := page.NewTable(append(axisHeaders(s.Axes), strings.ToUpper(s.measure.Label), "DIFFERENCE", "HELD", "")...)
	for _, c := range s.shown() {
		row := lo.Map(s.Axes, func(axis result.Axis, _ int) string { return c.Settings[axis.Name] })
		mean := "-"
		if c.Mean != nil {
			mean = s.amount(*c.Mean)
		}
		table.Add(append(row, mean, s.difference(c), strconv.Itoa(c.Kept)+"/"+strconv.Itoa(c.Seeds), s.remark(c))...)
	}
	p.Section("The trade-off", table)
	p.Add(page.Break{})
	p.Note(fmt.Sprintf("Figures are means. A difference is from the %s on the same seeds, with its 95%% margin. "+
		"Held counts the seeds within every limit; a setting that could not be the answer got few.",
		lo.Ternary(s.Recommendation != nil, "answer", "closest")))
}

func (s sizing) difference(c result.Sized) string {
	if c.Difference == nil {
		return "-"
	}
	text := s.amount(math.Abs(*c.Difference))
	if text != s.amount(0) {
		text = lo.Ternary(*c.Difference < 0, "-", "+") + text
	}
	if c.Margin != nil && s.amount(*c.Margin) != s.amount(0) {
		text += " ± " + s.amount(*c.Margin)
	}
	return text
}

func (s sizing) remark(c result.Sized) string {
	var remarks []string
	if s.leads(c) {
		remarks = append(remarks, lo.Ternary(s.Recommendation != nil, "recommended", "closest"))
	}
	if c.Verdict.Failed() {
		where := map[result.Verdict]string{result.MissesFreshSeeds: " on fresh seeds", result.MissesOnKarpenter: " on real Karpenter"}
		remarks = append(remarks, "fails"+where[c.Verdict]+": "+missedLimits(c.Failed))
	} else if c.Tied {
		remarks = append(remarks, "tied")
	}
	if c.Unfinished && !slices.ContainsFunc(c.Failed, neverFinishes) {
		remarks = append(remarks, "rollout unfinished")
	}
	return strings.Join(remarks, "; ")
}

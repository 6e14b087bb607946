package narrative

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Calibration is the lines of a Scenario that holds the fitted values. The logged
// rollout and the notes are comments, so that the whole text loads.
func Calibration(c *result.Calibration) (lines []string) {
	if c.Rollout != nil {
		var p story
		p.loggedRollout(c.Rollout)
		lines = append(commented(p.Lines()), "")
	}
	lines = append(lines, "apiVersion: "+c.APIVersion, "kind: Scenario")
	if len(c.Latency) > 0 {
		lines = slices.Concat(lines, []string{"cloud:", "  latency:"}, fitLines("    ", c.Latency),
			fitGroupLines("  ", "latencyOverrides", c.Overrides), fitGroupLines("  ", "startupTaints", c.StartupTaints))
	}
	lines = append(lines, fitGroupLines("", "workloads", c.Workloads)...)
	lines = append(lines, "events:", "  - {at: 0s, drift: {}}")
	if len(c.Notes) > 0 {
		lines = append(lines, "")
	}
	for _, note := range c.Notes {
		lines = append(lines, commented(page.Wrap("- ", note))...)
	}
	return lines
}

func commented(lines []string) []string {
	return lo.Map(lines, func(line string, _ int) string { return "# " + line })
}

func fitLines(indent string, fits []result.Fit) (lines []string) {
	for _, fit := range fits {
		remarks := append([]string{words.Count(fit.Samples, "sample")}, fit.Caveats...)
		lines = append(lines, fmt.Sprintf("%s%s: %s  # %s", indent, fit.Field, fit.Value, strings.Join(remarks, "; ")))
	}
	return lines
}

func fitGroupLines(indent, field string, groups []result.FitGroup) (lines []string) {
	if len(groups) > 0 {
		lines = append(lines, indent+field+":")
	}
	for _, group := range groups {
		lines = append(lines, fmt.Sprintf("%s  - %s: %q", indent, group.Key, group.Name))
		lines = append(lines, fitLines(indent+"    ", group.Fits)...)
	}
	return lines
}

var rolloutLabels = map[string]string{
	"nodesReplaced":               "Nodes replaced",
	"firstStartToLastGoneSeconds": "First start to last node gone",
	"mostAtOnce":                  "Most nodes under way at once",
	"gapSeconds":                  "Median gap between starts",
	"replacementSeconds":          "Median wait for a replacement",
	"removalSeconds":              "Median drain and termination",
}

func (p *story) loggedRollout(r *result.LoggedRollout) {
	p.Say("The log has a drift rollout that began at %s.", r.Start.Format(time.RFC3339))
	table := page.NewTable("", "ACTUAL")
	if r.Seeds > 0 {
		table.Header = append(table.Header, "PREDICTED")
	}
	for _, m := range r.Measures {
		format := words.Number
		if strings.HasSuffix(m.Name, "Seconds") {
			format = units.Rounded
		}
		row := []string{rolloutLabels[m.Name], "-"}
		if m.Actual != nil {
			row[1] = format(*m.Actual)
		}
		if r.Seeds > 0 {
			row = append(row, predicted(m.Predicted, format))
		}
		table.Add(row...)
	}
	p.Add(page.Break{}, table, page.Break{})
	if r.Unfinished > 0 {
		p.Say("The log ends with %s still there, so it does not give the rollout's time.",
			words.Count(r.Unfinished, "drifted node"))
	}
	if r.Seeds == 0 {
		p.Say("To set a prediction beside it, also give the scenario or manifests.")
		return
	}
	p.Prose(rolloutVerdict(r))
	p.Say("Predicted is the median and range of %s of %s on the %s, with the values below. "+
		"The fit and the check share their data, so agreement supports the model of the rollout, "+
		"not the latencies of the next one.",
		words.Count(r.Seeds, "seed"), r.Scenario,
		words.Joined(" for ", r.Engine+" engine", words.Karpenter(r.KarpenterVersion)))
}

func predicted(s *result.Stats, format func(float64) string) string {
	switch {
	case s == nil:
		return "-"
	case s.P50 == nil:
		return "unfinished"
	}
	return words.Joined(" ", format(*s.P50), extent(*s, format))
}

// rolloutVerdict compares times only where they are of the same work.
func rolloutVerdict(r *result.LoggedRollout) string {
	measure := func(name string) result.RolloutMeasure {
		return r.Measures[slices.IndexFunc(r.Measures, func(m result.RolloutMeasure) bool { return m.Name == name })]
	}
	nodes, took := measure("nodesReplaced"), measure("firstStartToLastGoneSeconds")
	switch {
	case took.Actual == nil || *took.Actual == 0:
		return ""
	case took.Predicted.P50 == nil:
		return "The simulated rollout does not finish; `driftsim run` says why."
	case *nodes.Actual < *nodes.Predicted.Min || *nodes.Actual > *nodes.Predicted.Max:
		return "The numbers of nodes differ, so the times do not compare. " +
			"Either the log lacks part of the rollout, or the scenario starts from other nodes or drifts other pools."
	}
	off, way, where := *took.Predicted.P50 / *took.Actual - 1, "above", "within"
	if off < 0 {
		off, way = -off, "below"
	}
	if *took.Actual < *took.Predicted.Min || took.Predicted.Max != nil && *took.Actual > *took.Predicted.Max {
		where = "outside"
	}
	return fmt.Sprintf("The predicted time is %.1f%% %s the actual one, which lies %s the seeds' range.", 100*off, way,
		where)
}

package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/sim/result"
)

// CalibrationText writes a Scenario that holds the fitted values. The logged
// rollout and the notes are comments, so that the whole text loads.
func CalibrationText(w io.Writer, c *result.Calibration) error {
	var p, before, after page
	if c.Rollout != nil {
		before.loggedRollout(c.Rollout)
		p.comment(&before)
		p.gap()
	}
	p.write("apiVersion: " + c.APIVersion)
	p.write("kind: Scenario")
	if len(c.Latency) > 0 {
		p.write("cloud:")
		p.write("  latency:")
		p.fits("    ", c.Latency)
		p.fitGroups("  ", "latencyOverrides", c.Overrides)
		p.fitGroups("  ", "startupTaints", c.StartupTaints)
	}
	p.fitGroups("", "workloads", c.Workloads)
	p.write("events:")
	p.write("  - {at: 0s, drift: {}}")
	if len(c.Notes) > 0 {
		for _, note := range c.Notes {
			after.prose("- ", note)
		}
		p.gap()
		p.comment(&after)
	}
	return p.writeTo(w)
}

func (p *page) comment(text *page) {
	for line := range strings.Lines(text.text.String()) {
		p.write("# " + strings.TrimSuffix(line, "\n"))
	}
}

func (p *page) fits(indent string, fits []result.Fit) {
	for _, fit := range fits {
		p.write(fmt.Sprintf("%s%s: %s  # %s", indent, fit.Field, fit.Value, strings.Join(append([]string{count(fit.Samples, "sample")}, fit.Caveats...), "; ")))
	}
}

func (p *page) fitGroups(indent, field string, groups []result.FitGroup) {
	if len(groups) > 0 {
		p.write(indent + field + ":")
	}
	for _, group := range groups {
		p.write(fmt.Sprintf("%s  - %s: %q", indent, group.Key, group.Name))
		p.fits(indent+"    ", group.Fits)
	}
}

var rolloutLabels = map[string]string{
	"nodesReplaced":               "Nodes replaced",
	"firstStartToLastGoneSeconds": "First start to last node gone",
	"mostAtOnce":                  "Most nodes under way at once",
	"gapSeconds":                  "Median gap between starts",
	"replacementSeconds":          "Median wait for a replacement",
	"removalSeconds":              "Median drain and termination",
}

func (p *page) loggedRollout(r *result.LoggedRollout) {
	p.say("The log has a drift rollout that began at %s.", r.Start.Format(time.RFC3339))
	rows := [][]string{{"", "ACTUAL"}}
	if r.Seeds > 0 {
		rows[0] = append(rows[0], "PREDICTED")
	}
	for _, m := range r.Measures {
		format := number
		if strings.HasSuffix(m.Name, "Seconds") {
			format = span
		}
		row := []string{rolloutLabels[m.Name], "-"}
		if m.Actual != nil {
			row[1] = format(*m.Actual)
		}
		if r.Seeds > 0 {
			row = append(row, predicted(m.Predicted, format))
		}
		rows = append(rows, row)
	}
	p.gap()
	p.table(rows)
	p.gap()
	if r.Unfinished > 0 {
		p.say("The log ends with %s still there, so it does not give the rollout's time.", count(r.Unfinished, "drifted node"))
	}
	if r.Seeds == 0 {
		p.say("To set a prediction beside it, also give the scenario or manifests.")
		return
	}
	p.prose("", rolloutVerdict(r))
	p.say("Predicted is the median and range of %s of %s on the %s engine, with the values below. The fit and the check share their data, so agreement supports the model of the rollout, not the latencies of the next one.",
		count(r.Seeds, "seed"), r.Scenario, r.Engine)
}

func predicted(s *result.Stats, format func(float64) string) string {
	switch {
	case s == nil:
		return "-"
	case s.P50 == nil:
		return "unfinished"
	}
	return joined(" ", format(*s.P50), extent(*s, format))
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
		return "The numbers of nodes differ, so the times do not compare. Either the log lacks part of the rollout, or the scenario starts from other nodes or drifts other pools."
	}
	off, way, where := *took.Predicted.P50 / *took.Actual - 1, "above", "within"
	if off < 0 {
		off, way = -off, "below"
	}
	if *took.Actual < *took.Predicted.Min || took.Predicted.Max != nil && *took.Actual > *took.Predicted.Max {
		where = "outside"
	}
	return fmt.Sprintf("The predicted time is %.1f%% %s the actual one, which lies %s the seeds' range.", 100*off, way, where)
}

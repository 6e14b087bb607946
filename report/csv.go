package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// RunCSV writes a header and the run's one row, in the columns of SweepCSV.
func RunCSV(w io.Writer, run *result.Run) error {
	return SweepCSV(w, &result.Sweep{Cells: []result.Cell{{Runs: []result.Run{*run}}}})
}

// SweepCSV writes a row for each run: its settings, outcome, summary, each
// workload's measures, each pool's concurrency and Karpenter's version. A null is an empty cell.
func SweepCSV(w io.Writer, sweep *result.Sweep) error {
	seen, drifted := map[string]result.Workload{}, map[string]result.Concurrency{}
	for _, run := range digest.RunsOf(sweep) {
		maps.Copy(seen, run.Workloads)
		maps.Copy(drifted, run.Concurrency)
	}
	workloads, pools := slices.Sorted(maps.Keys(seen)), slices.Sorted(maps.Keys(drifted))

	var header []string
	for _, axis := range sweep.Axes {
		header = append(header, axis.Name)
	}
	for _, f := range runFields(result.Run{}, workloads, pools) {
		header = append(header, f.column)
	}
	rows := [][]string{header}
	for _, c := range sweep.Cells {
		for _, run := range c.Runs {
			var row []string
			for _, axis := range sweep.Axes {
				row = append(row, c.Settings[axis.Name])
			}
			for _, f := range runFields(run, workloads, pools) {
				row = append(row, f.value)
			}
			rows = append(rows, row)
		}
	}
	return writeCSV(w, rows)
}

type field struct{ column, value string }

func runFields(run result.Run, workloads, pools []string) []field {
	s := run.Summary
	fields := []field{
		{"scenario", run.Scenario},
		{"engine", run.Engine},
		{"seed", strconv.FormatInt(run.Seed, 10)},
		{"outcome", string(run.Outcome)},
		{"whatIf", words.WhatIfLabel(run.WhatIf)},
		{"triggered", strconv.FormatBool(s.Triggered)},
		{"simulatedSeconds", words.Number(s.SimulatedSeconds)},
		{"startingNodes", strconv.Itoa(s.StartingNodes)},
		{"nodesOutdated", strconv.Itoa(s.NodesOutdated)},
	}
	values := run.Measures()
	measured := func(measures []result.Measure, suffix string) (fields []field) {
		for _, m := range measures {
			f := field{column: m.Name}
			if value, has := values[m.Name+suffix]; has && !math.IsInf(value, 1) {
				f.value = words.Number(value)
			}
			fields = append(fields, f)
		}
		return fields
	}
	fields = append(fields, measured(result.SummaryMeasures(), "")...)
	addFor := func(name string, present bool, measures []field) {
		for _, f := range measures {
			if !present {
				f.value = ""
			}
			fields = append(fields, field{f.column + ":" + name, f.value})
		}
	}
	for _, name := range workloads {
		w, present := run.Workloads[name]
		if strings.Count(name, "/") == 2 { // job/namespace/name
			addFor(name, present, append([]field{{"state", cmp.Or(w.Job, &result.Job{}).State}},
				measured(result.JobMeasures(), ":"+name)...))
		} else {
			addFor(name, present, append([]field{{"replicas", strconv.Itoa(w.Replicas)}},
				measured(result.ServiceMeasures(), ":"+name)...))
		}
	}
	for _, name := range pools {
		c, present := run.Concurrency[name]
		addFor(name, present, []field{
			{"peakConcurrency", strconv.Itoa(c.Peak)},
			{"peakAllowed", strconv.Itoa(c.PeakAllowed)},
			{"meanConcurrency", words.Number(c.Mean)},
			{"meanAllowed", words.Number(c.MeanAllowed)},
		})
	}
	return append(fields, field{"karpenterVersion", run.KarpenterVersion})
}

// EventsCSV writes an event log, with times to the millisecond.
func EventsCSV(w io.Writer, events []result.Event) error {
	rows := [][]string{{"t_seconds", "kind", "name", "event", "detail"}}
	for _, e := range events {
		rows = append(rows, []string{strconv.FormatFloat(e.Seconds, 'f', 3, 64), e.Kind, e.Name, e.Event, e.Detail})
	}
	return writeCSV(w, rows)
}

func writeCSV(w io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i, text := range row {
			row[i] = inert(text)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

var plainNumber = regexp.MustCompile(`^[-+]?\d+(\.\d+)?$`)

// inert marks as text, with an apostrophe, what a spreadsheet would take for a formula.
func inert(text string) string {
	text = words.Printable(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 && !plainNumber.MatchString(text) {
		return "'" + text
	}
	return text
}

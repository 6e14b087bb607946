package report

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/driftsim/driftsim/sim/result"
)

// JSON writes a result in full, indented.
func JSON[R *result.Run | *result.Sweep | *result.Verification | *result.Comparison | *result.Calibration |
	*result.Explanation](w io.Writer, r R) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// RunBaseline is SweepBaseline for one run.
func RunBaseline(w io.Writer, run *result.Run) error {
	return SweepBaseline(w, &result.Sweep{
		APIVersion: run.APIVersion, Engine: run.Engine, Scenario: run.Scenario, Axes: []result.Axis{}, Seeds: 1,
		KarpenterVersion: run.KarpenterVersion,
		Cells:            []result.Cell{{Settings: map[string]string{}, Budgets: run.Budgets, Runs: []result.Run{*run}}},
	})
}

// SweepBaseline writes only the part of the JSON that a comparison reads, with a line for each run: a file to commit.
func SweepBaseline(w io.Writer, sweep *result.Sweep) error {
	type run struct {
		Seed      int64                      `json:"seed"`
		Outcome   result.Outcome             `json:"outcome"`
		Summary   result.Summary             `json:"summary"`
		Workloads map[string]result.Workload `json:"workloads"`
		result.Autoscaling
	}
	type cell struct {
		Settings map[string]string          `json:"settings"`
		Budgets  map[string][]result.Budget `json:"budgets,omitempty"`
		Runs     []run                      `json:"runs"`
	}
	cells := make([]cell, len(sweep.Cells))
	for i, c := range sweep.Cells {
		cells[i].Settings, cells[i].Budgets = c.Settings, c.Budgets
		for _, r := range c.Runs {
			cells[i].Runs = append(cells[i].Runs, run{r.Seed, r.Outcome, r.Summary, r.Workloads, r.Autoscaling})
		}
	}
	text, err := json.Marshal(struct {
		APIVersion     string                 `json:"apiVersion"`
		Engine         string                 `json:"engine"`
		Karpenter      string                 `json:"karpenterVersion"`
		Scenario       string                 `json:"scenario"`
		Axes           []result.Axis          `json:"axes"`
		Seeds          int                    `json:"seeds"`
		Interrupted    bool                   `json:"interrupted,omitempty"`
		Recommendation *result.Recommendation `json:"recommendation,omitempty"`
		Tuning         *result.Tuning         `json:"tuning,omitempty"`
		Sizing         *result.Sizing         `json:"sizing,omitempty"`
		Cells          []cell                 `json:"cells"`
	}{sweep.APIVersion, sweep.Engine, sweep.KarpenterVersion, sweep.Scenario, sweep.Axes, sweep.Seeds, sweep.Interrupted,
		sweep.Recommendation, sweep.Tuning, sweep.Sizing, cells})
	if err == nil {
		// Within a string these quotes would be escaped, so no name can match.
		_, err = w.Write(append(bytes.ReplaceAll(text, []byte(`{"seed":`), []byte("\n"+`{"seed":`)), '\n'))
	}
	return err
}

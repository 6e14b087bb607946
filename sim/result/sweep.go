package result

// Sweep is the result of a grid of settings, each on the same seeds.
type Sweep struct {
	APIVersion string `json:"apiVersion"`
	Engine     string `json:"engine"`
	// KarpenterVersion is that of the runs. If they differ in it, it lists them with ", " between.
	KarpenterVersion string `json:"karpenterVersion"`
	Scenario         string `json:"scenario"`
	// Shard is set if this is only a part of the sweep.
	Shard *Shard `json:"shard,omitempty"`
	// Axes are the settings that cells give a value: "budget", "interval", and the paths
	// and axes of variants from `sweep.vary`. There are none for the seeds of a single run.
	Axes  []Axis `json:"axes"`
	Seeds int    `json:"seeds"` // planned for each cell
	// Interrupted is set when the sweep was stopped early. Cells then hold the
	// runs that had finished, which may be none.
	Interrupted bool   `json:"interrupted,omitempty"`
	Cells       []Cell `json:"cells"` // the last axis varies fastest
	// Today is the scenario as it is written, in a tuning or a sizing. It is kept for a report, and not saved.
	Today *Cell `json:"-"`
	// Charts are those that `sweep.chart` asks for.
	Charts []Chart `json:"charts,omitempty"`
	// Unconfirmed says why a sweep on the fast engine has no Verification, unless none was wanted.
	// It also names the versions of Karpenter that cannot have one.
	Unconfirmed string `json:"unconfirmed,omitempty"`
	// ConfirmationError is set if the confirmation was tried and failed. The cells are whole all the same.
	ConfirmationError string `json:"confirmationError,omitempty"`
	// Verification, if made, is of one cell on its first seeds.
	Verification *Verification `json:"verification,omitempty"`
	// PartialVerification stands in its place if the real controllers were stopped early. Unconfirmed tells of it.
	PartialVerification *PartialVerification `json:"partialVerification,omitempty"`
	// Recommendation is a tuning's answer. It is absent from a plain sweep, and if nothing meets the goal.
	Recommendation *Recommendation `json:"recommendation,omitempty"`
	// Tuning is absent from a plain sweep. With it, the axes may include "pdb" and
	// "doNotDisrupt", and a cell that was dropped early has fewer runs than Seeds.
	Tuning *Tuning `json:"tuning,omitempty"`
	// Sizing is set in place of Tuning by a search for the least of a measure.
	Sizing      *Sizing  `json:"sizing,omitempty"`
	Assumptions []string `json:"assumptions"`
	Warnings    []string `json:"warnings"`
}

// Axis is a swept setting and its values.
type Axis struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// Chart names a measure, by its key in Cell.Stats, and the axis to draw it against.
type Chart struct {
	Measure string `json:"measure"`
	Axis    string `json:"axis"`
}

// Cell is one combination of settings.
type Cell struct {
	Settings map[string]string `json:"settings"`
	// Set turns the scenario into this cell, as Scenario.With takes it. It is not saved.
	Set []string `json:"-"`
	// IntervalSeconds is the cell's drift interval, whether swept or not.
	IntervalSeconds float64             `json:"intervalSeconds"`
	Budgets         map[string][]Budget `json:"budgets"`
	WhatIf          []string            `json:"whatIf,omitempty"`
	Runs            []Run               `json:"runs"`
	// Stats has each measure of Summary that expectations can name, by its
	// JSON name, and each of Workload as "minReady:namespace/name".
	Stats  map[string]Stats `json:"stats"`
	Checks []Check          `json:"checks,omitempty"`
	// Standing is the cell's against a tuning's goal. It is absent from a plain sweep.
	Standing *Standing `json:"standing,omitempty"`
}

// Stats summarises a measure over seeds. Unfinished runs rank as infinite.
// Quantiles are nearest-rank, and null when they land on one.
type Stats struct {
	N          int      `json:"n"`
	Unfinished int      `json:"unfinished"`
	Min        *float64 `json:"min"`
	P5         *float64 `json:"p5"`
	P50        *float64 `json:"p50"`
	P95        *float64 `json:"p95"`
	Max        *float64 `json:"max"`
}

// UnconfirmedWithoutInput is in a merged sweep's Unconfirmed if only the lack of its scenario prevented the confirmation.
const UnconfirmedWithoutInput = "No setting was confirmed on the real controllers, which need the sweep's input; " +
	"`driftsim merge --input` gives it."

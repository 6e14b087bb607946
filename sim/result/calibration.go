package result

import "time"

// Calibration holds the times fitted to a real cluster's log and objects.
type Calibration struct {
	APIVersion string `json:"apiVersion"`
	// Latency has the steps of cloud.latency that could be fitted.
	Latency []Fit `json:"latency"`
	// Overrides are the entries of cloud.latencyOverrides, in order.
	Overrides []FitGroup `json:"latencyOverrides"`
	// StartupTaints are the entries of cloud.startupTaints.
	StartupTaints []FitGroup `json:"startupTaints"`
	Workloads     []FitGroup `json:"workloads"`
	// Rollout is null if the log shows no drift.
	Rollout *LoggedRollout `json:"rollout"`
	// Notes say what was left out or could not be fitted, and why.
	Notes []string `json:"notes"`
}

// FitGroup is an entry of a list in a Scenario: the field that selects, as in
// "amiFamily: AL2", and the fitted ones.
type FitGroup struct {
	Key  string `json:"key"`
	Name string `json:"name"`
	Fits []Fit  `json:"fits"`
}

// Fit is one field of a Scenario.
type Fit struct {
	Field   string `json:"field"`
	Value   string `json:"value"` // a distribution, as YAML
	Samples int    `json:"samples"`
	// MeanSeconds is that of the samples, less the waits that the simulator adds itself.
	MeanSeconds float64  `json:"meanSeconds"`
	Caveats     []string `json:"caveats,omitempty"`
}

// LoggedRollout is a drift rollout found in a log.
type LoggedRollout struct {
	Start time.Time `json:"start"` // of its first disruption, by the log
	// Unfinished counts the drifted nodes whose end the log does not show.
	Unfinished int `json:"unfinished"`
	// Engine, KarpenterVersion, Scenario and Seeds are set if the rollout was also simulated.
	Engine           string           `json:"engine,omitempty"`
	KarpenterVersion string           `json:"karpenterVersion,omitempty"`
	Scenario         string           `json:"scenario,omitempty"`
	Seeds            int              `json:"seeds,omitempty"`
	Measures         []RolloutMeasure `json:"measures"`
}

// RolloutMeasure is taken in the same way from the log and from each simulated run.
type RolloutMeasure struct {
	Name      string   `json:"name"`
	Actual    *float64 `json:"actual"` // null if the log does not show it
	Predicted *Stats   `json:"predicted,omitempty"`
}

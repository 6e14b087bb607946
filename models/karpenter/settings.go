package karpenter

import (
	"time"

	"github.com/driftsim/driftsim/models/karpenter/release"
)

// Pacing is a way to impose a drift interval, which Karpenter itself lacks.
type Pacing string

const (
	// Window lets drift start only in the first minute of each interval. It is
	// an ordinary budget, so it can be deployed.
	Window Pacing = "window"
	// Cooldown allows at most the budget's number of starts in any interval.
	// Karpenter cannot do this: it is a what-if.
	Cooldown Pacing = "cooldown"
)

// Settings are the controller's options, and the knobs that a sweep turns.
type Settings struct {
	// Behavior is that of the user's version.
	Behavior release.Behavior

	// DriftBudget, if set, overrides every pool's drift budget: "3" or "10%".
	DriftBudget   string
	DriftInterval time.Duration
	Pacing        Pacing

	PollInterval    time.Duration // a constant upstream
	RecheckInterval time.Duration // a constant upstream

	// ThinkScale multiplies the time that Karpenter's own passes take: see Think.
	ThinkScale float64

	BatchIdle         time.Duration
	BatchMax          time.Duration
	IgnorePreferences bool // --preference-policy=Ignore
	RelaxMinValues    bool // --min-values-policy=BestEffort
	InterruptionQueue bool // --interruption-queue is set

	SpotToSpotConsolidation bool
	StaticCapacity          bool
	NodeRepair              bool
	TerminateFirstDrift     bool
}

// Defaults are the settings of a stock Karpenter.
func Defaults() Settings {
	return Settings{
		Behavior: release.For(release.Linked),
		Pacing:   Window, PollInterval: 10 * time.Second, RecheckInterval: 5 * time.Minute,
		ThinkScale: 1, BatchIdle: time.Second, BatchMax: 10 * time.Second, InterruptionQueue: true,
	}
}

// WhatIfs names the settings in use that a real Karpenter does not have.
func (s Settings) WhatIfs() (names []string) {
	stock := Defaults()
	if s.Pacing == Cooldown && s.DriftInterval > 0 {
		names = append(names, "cooldown pacing")
	}
	if s.PollInterval != stock.PollInterval {
		names = append(names, "pollInterval")
	}
	if s.RecheckInterval != stock.RecheckInterval {
		names = append(names, "recheckInterval")
	}
	return names
}

// Options say how an engine is to run. They are not the user's to set.
type Options struct {
	// ProvisionOnly switches off disruption and expiry, to build a starting cluster.
	// Otherwise both begin at 0s.
	ProvisionOnly bool
	// EveryPoll runs the polls at which nothing can have changed, to show that
	// skipping them changes no result.
	EveryPoll bool
	// Horizon is the end of the run. Expiry from then on does not keep it from being stuck.
	Horizon time.Duration
	// Observer, if set, is shown the real controllers' decisions.
	Observer DecisionObserver
	// OnRead, if set, is told how many objects or instance types the real controllers have just listed, which
	// measures their work without a clock. They may call it concurrently.
	OnRead func(objects int)
}

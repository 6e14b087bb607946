package document

import "time"

// Karpenter is `karpenter`.
type Karpenter struct {
	Source
	// The Helm chart's, from 1.0 to 1.15. Default: that of the controller's Deployment in the input, or else 1.14.1.
	Version Field[string] `key:"version"`
	// Replaces `nodes` for Drifted in each budget that is not zero. Default: as in the NodePools.
	Budget Field[Budget] `key:"budget"`
	// Paces drift, as `pacing` says. A window's is from 2m to 24h, and is whole minutes or divides an hour.
	DriftInterval Field[time.Duration] `key:"driftInterval" default:"0s"`
	// window: drift starts only in each interval's first minute, by budgets that can be deployed.
	// cooldown, a what-if: at most one budget of starts per pool in any interval.
	Pacing Field[string] `key:"pacing" default:"window" enum:"window,cooldown"`
	// A what-if for the period of the disruption loop.
	PollInterval Field[time.Duration] `key:"pollInterval" default:"10s" range:"1s..1h"`
	// A what-if for the period at which drift is checked again.
	RecheckInterval Field[time.Duration] `key:"recheckInterval" default:"5m" range:"1s..1h"`
	// Karpenter's own time, from your metrics; or 0s for none. Default: published figures.
	ThinkTime ThinkTime `key:"thinkTime" merge:"replace"`
	// The quiet time that closes a batch of pending pods.
	BatchIdleDuration Field[time.Duration] `key:"batchIdleDuration" default:"1s" range:"1ms..1h"`
	// The longest that a batch stays open.
	BatchMaxDuration Field[time.Duration] `key:"batchMaxDuration" default:"10s" range:"1ms..1h"`
	// Whether Karpenter heeds pods' preferences.
	PreferencePolicy Field[string] `key:"preferencePolicy" default:"Respect" enum:"Respect,Ignore"`
	// Whether it may relax minValues.
	MinValuesPolicy Field[string] `key:"minValuesPolicy" default:"Strict" enum:"Strict,BestEffort"`
	// Whether it hears of spot interruptions.
	InterruptionQueue Field[bool] `key:"interruptionQueue" default:"true"`
	// The share of memory that it expects a node to lack. Default: as in its Deployment, or 0.075.
	VMMemoryOverheadPercent Field[float64] `key:"vmMemoryOverheadPercent" range:"0..0.5"`
	// The network interfaces that give pods no addresses. Default: as in its Deployment, or 0.
	ReservedENIs Field[int64] `key:"reservedENIs" range:"0..100"`
	// Its feature gates, off unless a default is given.
	FeatureGates FeatureGates `key:"featureGates"`
}

// ThinkTime is `karpenter.thinkTime`.
type ThinkTime struct {
	Source
	None Field[time.Duration] `form:"short"`
	// The size of the cluster that was measured.
	Nodes Field[int] `key:"nodes" need:"900" range:"1..100000"`
	// How long one evaluation of drift took there.
	DriftEvaluation Field[time.Duration] `key:"driftEvaluation" need:"2s" range:"0s..1h"`
}

// FeatureGates is `karpenter.featureGates`.
type FeatureGates struct {
	Source
	// Replace spot nodes with cheaper ones.
	SpotToSpotConsolidation Field[bool] `key:"SpotToSpotConsolidation"`
	// Allow NodePools with spec.replicas.
	StaticCapacity Field[bool] `key:"StaticCapacity"`
	// From 1.15: a static pool at its limit ends a drifted node before replacing it.
	TerminateFirstDrift Field[bool] `key:"TerminateFirstDrift"`
	// From 1.15. Not modelled.
	PodDeletionCostManagement Field[bool] `key:"PodDeletionCostManagement"`
	// Replace nodes that stay unhealthy.
	NodeRepair Field[bool] `key:"NodeRepair"`
	// Launch into the capacity reservations that classes select. Default: on from Karpenter 1.6.
	ReservedCapacity Field[bool] `key:"ReservedCapacity"`
	// Apply NodeOverlays.
	NodeOverlay Field[bool] `key:"NodeOverlay"`
	// Must be false.
	CapacityBuffer Field[bool] `key:"CapacityBuffer"`
}

package release

// Feature is something that Karpenter has from one minor version on.
type Feature struct{ since int }

// What manifests and settings can ask for.
var (
	NodeRepair               = Feature{1}
	CapacityReservations     = Feature{3}
	PreferencePolicy         = Feature{4}
	MinValuesPolicy          = Feature{6}
	NodeOverlays             = Feature{7}
	StaticCapacity           = Feature{8}
	InclusiveBounds          = Feature{9} // the requirement operators Gte and Lte
	BalancedPolicy           = Feature{14}
	OptionalConsolidateAfter = Feature{15}
	UnhealthyBudgets         = Feature{15}
	AnyKubeletField          = Feature{15}
	PodDeletionCosts         = Feature{15}
	TerminateFirstDrift      = Feature{15}
)

// What the fast engine takes every version to have.
var (
	SpreadPolicies      = Feature{3} // matchLabelKeys, nodeAffinityPolicy and nodeTaintsPolicy
	DaemonSetHostPorts  = Feature{4}
	PodLevelResources   = Feature{8}
	SpreadAcrossVolumes = Feature{9} // a volume's zone narrows the node, and not the zones that a spread counts
)

// RepairWithinBudgets makes NodeRepair a method of disruption. The fast engine takes no version to have it.
var RepairWithinBudgets = Feature{15}

// Since is the first version with the feature, such as 1.8.
func (f Feature) Since() Version { return Version{f.since, lastPatch} }

// Has reports whether the version has the feature.
func (v Version) Has(f Feature) bool { return v.Minor >= f.since }

// RefusesSomeSpreads marks the one version that could not schedule some topology spreads. It is not modelled.
func (v Version) RefusesSomeSpreads() bool { return v == Version{8, 4} }

// MinValuesCountsAllowedOnly marks the versions in which minValues leaves out the values that a claim's
// requirements rule out. It is not modelled.
func (v Version) MinValuesCountsAllowedOnly() bool { return !v.before(14, 2) }

package result

// Capacity holds the measures by which a cluster is sized.
type Capacity struct {
	NodeHours float64 `json:"nodeHours"` // each instance from its launch until it is gone, as it is billed
	PeakVCPUs int     `json:"peakVCPUs"`
	// CPUUtilization and MemoryUtilization are what pods requested, DaemonSets included,
	// as a share of what the billed instances had allocatable. They are not usage.
	CPUUtilization    float64 `json:"cpuUtilization"`
	MemoryUtilization float64 `json:"memoryUtilization"`
	// The time from a pod's creation until it had a node, or was deleted, or the
	// run ended. Every new pod counts, if it waited or not, but those of DaemonSets.
	PendingP50Seconds float64 `json:"pendingP50Seconds"`
	PendingP95Seconds float64 `json:"pendingP95Seconds"`
	PendingMaxSeconds float64 `json:"pendingMaxSeconds"`
	// NodesRemoved counts the instances that ended.
	NodesRemoved int `json:"nodesRemoved"`
}

// Usage divides a run's instances in three ways.
type Usage struct {
	ByPool         map[string]Use `json:"byPool"` // NodePools and node groups
	ByInstanceType map[string]Use `json:"byInstanceType"`
	ByCapacityType map[string]Use `json:"byCapacityType"`
	// Removals divides Summary.NodesRemoved by the reason.
	Removals map[string]int `json:"removals"`
}

// Use is what some of the instances came to.
type Use struct {
	NodeHours float64 `json:"nodeHours"`
	CostUSD   float64 `json:"costUSD"`
	PeakNodes int     `json:"peakNodes"`
	PeakVCPUs int     `json:"peakVCPUs"`
}

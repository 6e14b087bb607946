package clusterautoscaler

import "time"

// Version is the release whose behaviour and defaults the model follows.
const Version = "1.36"

// Settings are the flags of the same names.
type Settings struct {
	ScanInterval         time.Duration
	FrequentLoopsEnabled bool

	Expanders                    []Expander
	BalanceSimilarNodeGroups     bool
	NewPodScaleUpDelay           time.Duration
	ExpendablePodsPriorityCutoff int
	MaxNodesPerScaleUp           int
	MaxNodesTotal                int // 0 for no limit
	MaxNodeProvisionTime         time.Duration
	InitialNodeGroupBackoff      time.Duration
	MaxNodeGroupBackoff          time.Duration
	NodeGroupBackoffReset        time.Duration
	OKTotalUnreadyCount          int
	MaxTotalUnreadyPercentage    int

	ScaleDownEnabled            bool
	UtilizationThreshold        float64
	GPUUtilizationThreshold     float64
	IgnoreDaemonSetsUtilization bool
	UnneededTime, UnreadyTime   time.Duration
	DelayAfterAdd               time.Duration
	DelayAfterDelete            time.Duration
	UnremovableNodeRecheck      time.Duration
	MaxScaleDownParallelism     int
	MaxDrainParallelism         int
	MaxBulkSoftTaintCount       int
	MaxGracefulTermination      time.Duration
	MaxPodEvictionTime          time.Duration
	NodeDeleteDelayAfterTaint   time.Duration
	SkipNodesWithSystemPods     bool
	SkipNodesWithLocalStorage   bool

	EnableProvisioningRequests bool
	InitialRequestBackoff      time.Duration
	MaxRequestBackoff          time.Duration
	// ExpireConsumedBookings is no flag, but a change that upstream made after Version.
	ExpireConsumedBookings bool
}

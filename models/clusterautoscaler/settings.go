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

// Defaults are upstream's, except that ProvisioningRequests are on.
func Defaults() Settings {
	return Settings{
		ScanInterval: 10 * time.Second, FrequentLoopsEnabled: true,
		Expanders: []Expander{LeastWaste}, ExpendablePodsPriorityCutoff: -10, MaxNodesPerScaleUp: 1000, MaxNodeProvisionTime: 15 * time.Minute,
		InitialNodeGroupBackoff: 5 * time.Minute, MaxNodeGroupBackoff: 30 * time.Minute, NodeGroupBackoffReset: 3 * time.Hour,
		OKTotalUnreadyCount: 3, MaxTotalUnreadyPercentage: 45,
		ScaleDownEnabled: true, UtilizationThreshold: 0.5, GPUUtilizationThreshold: 0.5,
		UnneededTime: 10 * time.Minute, UnreadyTime: 20 * time.Minute, DelayAfterAdd: 10 * time.Minute, UnremovableNodeRecheck: 5 * time.Minute,
		MaxScaleDownParallelism: 10, MaxDrainParallelism: 1, MaxBulkSoftTaintCount: 10,
		MaxGracefulTermination: 10 * time.Minute, MaxPodEvictionTime: 2 * time.Minute, NodeDeleteDelayAfterTaint: 5 * time.Second,
		SkipNodesWithSystemPods: true, SkipNodesWithLocalStorage: true,
		EnableProvisioningRequests: true, InitialRequestBackoff: time.Minute, MaxRequestBackoff: 10 * time.Minute,
	}
}

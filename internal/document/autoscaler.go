package document

import "time"

// ClusterAutoscaler is `clusterAutoscaler`. The defaults are upstream's, except that ProvisioningRequests are on.
type ClusterAutoscaler struct {
	Source
	// Auto Scaling groups. With one, a scenario needs no NodePool.
	NodeGroups List[NodeGroup] `key:"nodeGroups" merge:"name"`

	// The period of its loop.
	ScanInterval Field[time.Duration] `key:"scanInterval" default:"10s" range:"1s..1h"`
	// Scan again at once after acting.
	FrequentLoopsEnabled Field[bool] `key:"frequentLoopsEnabled" default:"true"`
	// How it chooses among groups: least-waste, priority, most-pods, least-nodes or random. Later names break ties.
	Expander List[Field[Expanders]] `key:"expander" default:"least-waste" form:"single"`
	// Split a scale-up among like groups.
	BalanceSimilarNodeGroups Field[bool] `key:"balanceSimilarNodeGroups" default:"false"`
	// Younger pods cause no scale-up.
	NewPodScaleUpDelay Field[time.Duration] `key:"newPodScaleUpDelay" default:"0s"`
	// Pods below this priority neither get nor keep a node.
	ExpendablePodsPriorityCutoff Field[int] `key:"expendablePodsPriorityCutoff" default:"-10" range:"-2147483648..2147483647"`
	// The most in one scale-up.
	MaxNodesPerScaleup Field[int] `key:"maxNodesPerScaleup" default:"1000" range:"1..10000"`
	// The most in the cluster; 0 for no limit.
	MaxNodesTotal Field[int] `key:"maxNodesTotal" default:"0" range:"0..10000"`
	// The wait for a new node.
	MaxNodeProvisionTime Field[time.Duration] `key:"maxNodeProvisionTime" default:"15m" range:"1s.."`
	// A group's rest after its first failure.
	InitialNodeGroupBackoffDuration Field[time.Duration] `key:"initialNodeGroupBackoffDuration" default:"5m" range:"1s.."`
	// The longest such rest.
	MaxNodeGroupBackoffDuration Field[time.Duration] `key:"maxNodeGroupBackoffDuration" default:"30m" range:"1s.."`
	// When failures are forgotten.
	NodeGroupBackoffResetTimeout Field[time.Duration] `key:"nodeGroupBackoffResetTimeout" default:"3h"`
	// This many unready nodes never stop it.
	OKTotalUnreadyCount Field[int] `key:"okTotalUnreadyCount" default:"3" range:"0..2147483647"`
	// It stops above this percentage.
	MaxTotalUnreadyPercentage Field[int] `key:"maxTotalUnreadyPercentage" default:"45" range:"0..100"`

	// Whether it removes nodes.
	ScaleDownEnabled Field[bool] `key:"scaleDownEnabled" default:"true"`
	// A node may go if less of it is requested.
	ScaleDownUtilizationThreshold Field[float64] `key:"scaleDownUtilizationThreshold" default:"0.5" range:"0..1"`
	// The same, for GPUs.
	ScaleDownGPUUtilizationThreshold Field[float64] `key:"scaleDownGpuUtilizationThreshold" default:"0.5" range:"0..1"`
	// Leave DaemonSets out of that share.
	IgnoreDaemonSetsUtilization Field[bool] `key:"ignoreDaemonsetsUtilization" default:"false"`
	// How long a node is unneeded before it goes.
	ScaleDownUnneededTime Field[time.Duration] `key:"scaleDownUnneededTime" default:"10m"`
	// The same, for an unready node.
	ScaleDownUnreadyTime Field[time.Duration] `key:"scaleDownUnreadyTime" default:"20m"`
	// The pause after a scale-up.
	ScaleDownDelayAfterAdd Field[time.Duration] `key:"scaleDownDelayAfterAdd" default:"10m"`
	// The pause after a removal.
	ScaleDownDelayAfterDelete Field[time.Duration] `key:"scaleDownDelayAfterDelete" default:"0s"`
	// When a node that had to stay is looked at again.
	UnremovableNodeRecheckTimeout Field[time.Duration] `key:"unremovableNodeRecheckTimeout" default:"5m"`
	// Nodes being removed at once.
	MaxScaleDownParallelism Field[int] `key:"maxScaleDownParallelism" default:"10" range:"1..10000"`
	// Nodes being drained at once.
	MaxDrainParallelism Field[int] `key:"maxDrainParallelism" default:"1" range:"1..10000"`
	// Soft taints added in one scan.
	MaxBulkSoftTaintCount Field[int] `key:"maxBulkSoftTaintCount" default:"10" range:"0..10000"`
	// The longest grace period in a drain.
	MaxGracefulTerminationSec Field[int] `key:"maxGracefulTerminationSec" default:"600" range:"0..2592000"`
	// How long a refused eviction is tried.
	MaxPodEvictionTime Field[time.Duration] `key:"maxPodEvictionTime" default:"2m"`
	// From tainting a node to removing it.
	NodeDeleteDelayAfterTaint Field[time.Duration] `key:"nodeDeleteDelayAfterTaint" default:"5s"`
	// Keep nodes with pods of kube-system.
	SkipNodesWithSystemPods Field[bool] `key:"skipNodesWithSystemPods" default:"true"`
	// Keep nodes with pods that use their disk.
	SkipNodesWithLocalStorage Field[bool] `key:"skipNodesWithLocalStorage" default:"true"`

	// Serve ProvisioningRequests, which upstream does only if asked.
	EnableProvisioningRequests Field[bool] `key:"enableProvisioningRequests" default:"true"`
	// The wait before a request's second try.
	ProvisioningRequestInitialBackoffTime Field[time.Duration] `key:"provisioningRequestInitialBackoffTime" default:"1m" range:"1s.."`
	// The longest such wait.
	ProvisioningRequestMaxBackoffTime Field[time.Duration] `key:"provisioningRequestMaxBackoffTime" default:"10m" range:"1s.."`
	// End a booking once its consumers have a place, as upstream does after 1.36.
	ExpireConsumedBookings Field[bool] `key:"expireConsumedBookings" default:"false"`
}

// unmodelled are flags that are refused by name, so that nobody takes them for misspelt.
func (ClusterAutoscaler) unmodelled() []string {
	return []string{
		"coresTotal", "memoryTotal", "gpuTotal", "enforceNodeGroupMinSize", "minReplicaCount", "scaleDownDelayAfterFailure",
		"scaleDownDelayTypeLocal", "skipNodesWithCustomControllerPods", "balancingIgnoreLabel", "balancingLabel",
		"startupTaint", "statusTaint", "ignoreTaint", "maxNodeStartupTime", "daemonsetEvictionForEmptyNodes",
		"daemonsetEvictionForOccupiedNodes", "cordonNodeBeforeTerminating", "scaleDownUnreadyEnabled",
		"checkCapacityBatchProcessing", "checkCapacityProcessorInstance", "scaleDownNonEmptyCandidatesCount",
	}
}

// NodeGroup is an entry of `clusterAutoscaler.nodeGroups`.
type NodeGroup struct {
	Source
	// A name that no NodePool has.
	Name Field[string] `key:"name" need:"batch"`
	// The type of its nodes.
	InstanceType Field[string] `key:"instanceType" need:"m5.xlarge"`
	// How they are bought.
	CapacityType Field[string] `key:"capacityType" default:"on-demand" enum:"on-demand,spot"`
	// Where it may launch. Default: all zones.
	Zones List[Field[string]] `key:"zones" form:"filled"`
	// An EC2NodeClass that decides what is allocatable. Default: as in a managed group of AL2023.
	NodeClass Field[string] `key:"nodeClass"`
	// The fewest nodes.
	Min Field[int] `key:"min" default:"0" range:"0..10000"`
	// The most nodes.
	Max Field[int] `key:"max" need:"10" range:"0..10000"`
	// The nodes at 0s. Default: min.
	Initial Field[int] `key:"initial" range:"0..10000"`
	// Its rank for the priority expander.
	Priority Field[int] `key:"priority" range:"-2147483648..2147483647"`
	// Its nodes' labels.
	Labels Map[Field[LabelValue]] `key:"labels"`
	// Its nodes' taints.
	Taints List[Taint] `key:"taints"`
}

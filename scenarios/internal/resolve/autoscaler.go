package resolve

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
	"github.com/driftsim/driftsim/models/nodegroup"
)

func readAutoscaler(written document.ClusterAutoscaler, h *history, groups []*nodegroup.Spec, notes *manifest.Notes) spec.Autoscaler {
	scales := slices.ContainsFunc(groups, func(g *nodegroup.Spec) bool { return !g.Fixed() })
	a := spec.Autoscaler{Settings: readFlags(written), Runs: scales || len(groups) > 0 && !h.hasKarpenter() && len(h.requests) > 0}
	if a.Runs {
		notes.Assume("The Cluster Autoscaler is modelled after version %s on AWS, not linked: none of its own code runs, on either engine.",
			clusterautoscaler.Version)
	} else if slices.ContainsFunc(written.Written().Keys, func(key string) bool { return key != "nodeGroups" }) {
		notes.Warn("The settings of clusterAutoscaler have no effect, since no node group has a max above its min.")
	}
	ranked := slices.ContainsFunc(groups, func(g *nodegroup.Spec) bool { return g.Priority != nil })
	if byPriority := slices.Contains(a.Expanders, clusterautoscaler.ByPriority); scales && byPriority != ranked {
		notes.Warn("Node groups are chosen by priority only if they have a `priority` and clusterAutoscaler.expander names " +
			"priority; one of the two is missing.")
	}
	checkRequests(&a, written.EnableProvisioningRequests.Given(), h, notes)
	return a
}

func readFlags(f document.ClusterAutoscaler) clusterautoscaler.Settings {
	return clusterautoscaler.Settings{
		ScanInterval:                 f.ScanInterval.Value,
		FrequentLoopsEnabled:         f.FrequentLoopsEnabled.Value,
		Expanders:                    readExpanders(f.Expander),
		BalanceSimilarNodeGroups:     f.BalanceSimilarNodeGroups.Value,
		NewPodScaleUpDelay:           f.NewPodScaleUpDelay.Value,
		ExpendablePodsPriorityCutoff: f.ExpendablePodsPriorityCutoff.Value,
		MaxNodesPerScaleUp:           f.MaxNodesPerScaleup.Value,
		MaxNodesTotal:                f.MaxNodesTotal.Value,
		MaxNodeProvisionTime:         f.MaxNodeProvisionTime.Value,
		InitialNodeGroupBackoff:      f.InitialNodeGroupBackoffDuration.Value,
		MaxNodeGroupBackoff:          f.MaxNodeGroupBackoffDuration.Value,
		NodeGroupBackoffReset:        f.NodeGroupBackoffResetTimeout.Value,
		OKTotalUnreadyCount:          f.OKTotalUnreadyCount.Value,
		MaxTotalUnreadyPercentage:    f.MaxTotalUnreadyPercentage.Value,

		ScaleDownEnabled:            f.ScaleDownEnabled.Value,
		UtilizationThreshold:        f.ScaleDownUtilizationThreshold.Value,
		GPUUtilizationThreshold:     f.ScaleDownGPUUtilizationThreshold.Value,
		IgnoreDaemonSetsUtilization: f.IgnoreDaemonSetsUtilization.Value,
		UnneededTime:                f.ScaleDownUnneededTime.Value,
		UnreadyTime:                 f.ScaleDownUnreadyTime.Value,
		DelayAfterAdd:               f.ScaleDownDelayAfterAdd.Value,
		DelayAfterDelete:            f.ScaleDownDelayAfterDelete.Value,
		UnremovableNodeRecheck:      f.UnremovableNodeRecheckTimeout.Value,
		MaxScaleDownParallelism:     f.MaxScaleDownParallelism.Value,
		MaxDrainParallelism:         f.MaxDrainParallelism.Value,
		MaxBulkSoftTaintCount:       f.MaxBulkSoftTaintCount.Value,
		MaxGracefulTermination:      time.Duration(f.MaxGracefulTerminationSec.Value) * time.Second,
		MaxPodEvictionTime:          f.MaxPodEvictionTime.Value,
		NodeDeleteDelayAfterTaint:   f.NodeDeleteDelayAfterTaint.Value,
		SkipNodesWithSystemPods:     f.SkipNodesWithSystemPods.Value,
		SkipNodesWithLocalStorage:   f.SkipNodesWithLocalStorage.Value,

		EnableProvisioningRequests: f.EnableProvisioningRequests.Value,
		InitialRequestBackoff:      f.ProvisioningRequestInitialBackoffTime.Value,
		MaxRequestBackoff:          f.ProvisioningRequestMaxBackoffTime.Value,
		ExpireConsumedBookings:     f.ExpireConsumedBookings.Value,
	}
}

func readExpanders(written document.List[document.Field[document.Expanders]]) (chain []clusterautoscaler.Expander) {
	for _, entry := range written.Items {
		for _, name := range entry.Value {
			if slices.Contains(chain, clusterautoscaler.Random) {
				entry.Fail("random leaves %s nothing to choose from; put random last", name)
			}
			chain = append(chain, clusterautoscaler.Expander(name))
		}
	}
	return chain
}

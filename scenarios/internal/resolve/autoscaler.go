package resolve

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
	"github.com/driftsim/driftsim/models/nodegroup"
)

// unmodelledFlags are refused by name, so that nobody takes them for misspelt.
var unmodelledFlags = []string{
	"coresTotal", "memoryTotal", "gpuTotal", "enforceNodeGroupMinSize", "minReplicaCount", "scaleDownDelayAfterFailure", "scaleDownDelayTypeLocal",
	"skipNodesWithCustomControllerPods", "balancingIgnoreLabel", "balancingLabel", "startupTaint", "statusTaint", "ignoreTaint", "maxNodeStartupTime",
	"daemonsetEvictionForEmptyNodes", "daemonsetEvictionForOccupiedNodes", "cordonNodeBeforeTerminating", "scaleDownUnreadyEnabled",
	"checkCapacityBatchProcessing", "checkCapacityProcessorInstance", "scaleDownNonEmptyCandidatesCount",
}

func (r *resolver) readAutoscaler(v tree.Value) {
	a := &r.out.Autoscaler
	a.Settings = clusterautoscaler.Defaults()
	flags := autoscalerFlags(&a.Settings)
	for _, key := range v.Keys {
		if slices.Contains(unmodelledFlags, key) {
			v.Get(key).Fail("this flag is not modelled; remove it")
		} else if read := flags[key]; read != nil && v.Get(key).Given() {
			read(v.Get(key))
		}
	}
	v.Fields(append(slices.Sorted(maps.Keys(flags)), "nodeGroups")...)

	scales := slices.ContainsFunc(r.out.Groups, func(g *nodegroup.Spec) bool { return !g.Fixed() })
	a.Runs = scales || len(r.out.Groups) > 0 && !r.out.HasKarpenter() && len(r.requests.byKey) > 0
	if a.Runs {
		r.assumptions.say("The Cluster Autoscaler is modelled after version %s on AWS, not linked: none of its own code runs, on either engine.", clusterautoscaler.Version)
	} else if slices.ContainsFunc(v.Keys, func(key string) bool { return key != "nodeGroups" }) {
		r.warnings.say("The settings of clusterAutoscaler have no effect, since no node group has a max above its min.")
	}
	ranked := slices.ContainsFunc(r.out.Groups, func(g *nodegroup.Spec) bool { return g.Priority != nil })
	if byPriority := slices.Contains(a.Expanders, clusterautoscaler.ByPriority); scales && byPriority != ranked {
		r.warnings.say("Node groups are chosen by priority only if they have a `priority` and clusterAutoscaler.expander names priority; one of the two is missing.")
	}
	r.checkRequests(v.Get("enableProvisioningRequests"))
}

// autoscalerFlags gives a reader for each flag, under its name in camelCase.
func autoscalerFlags(s *clusterautoscaler.Settings) map[string]func(tree.Value) {
	flag := func(to *bool) func(tree.Value) { return func(v tree.Value) { *to = v.Bool() } }
	count := func(to *int, low, high int64) func(tree.Value) {
		return func(v tree.Value) { *to = int(v.Int(low, high, low)) }
	}
	span := func(to *time.Duration, shortest time.Duration) func(tree.Value) {
		return func(v tree.Value) {
			if *to = v.Duration(0); *to < shortest {
				v.Fail("%s is too short; give at least %v", v.Text, shortest)
			}
		}
	}
	threshold := func(to *float64) func(tree.Value) {
		return func(v tree.Value) {
			if *to = v.Float(); *to < 0 || *to > 1 {
				v.Fail("%s is out of range; give 0 to 1, as in 0.5", v.Text)
			}
		}
	}
	return map[string]func(tree.Value){
		"scanInterval":                    func(v tree.Value) { s.ScanInterval = readPeriod(v, time.Second, 0) },
		"frequentLoopsEnabled":            flag(&s.FrequentLoopsEnabled),
		"expander":                        func(v tree.Value) { s.Expanders = readExpanders(v) },
		"balanceSimilarNodeGroups":        flag(&s.BalanceSimilarNodeGroups),
		"newPodScaleUpDelay":              span(&s.NewPodScaleUpDelay, 0),
		"expendablePodsPriorityCutoff":    count(&s.ExpendablePodsPriorityCutoff, math.MinInt32, math.MaxInt32),
		"maxNodesPerScaleup":              count(&s.MaxNodesPerScaleUp, 1, manifest.MaxNodes),
		"maxNodesTotal":                   count(&s.MaxNodesTotal, 0, manifest.MaxNodes),
		"maxNodeProvisionTime":            span(&s.MaxNodeProvisionTime, time.Second),
		"initialNodeGroupBackoffDuration": span(&s.InitialNodeGroupBackoff, time.Second),
		"maxNodeGroupBackoffDuration":     span(&s.MaxNodeGroupBackoff, time.Second),
		"nodeGroupBackoffResetTimeout":    span(&s.NodeGroupBackoffReset, 0),
		"okTotalUnreadyCount":             count(&s.OKTotalUnreadyCount, 0, math.MaxInt32),
		"maxTotalUnreadyPercentage":       count(&s.MaxTotalUnreadyPercentage, 0, 100),

		"scaleDownEnabled":                 flag(&s.ScaleDownEnabled),
		"scaleDownUtilizationThreshold":    threshold(&s.UtilizationThreshold),
		"scaleDownGpuUtilizationThreshold": threshold(&s.GPUUtilizationThreshold),
		"ignoreDaemonsetsUtilization":      flag(&s.IgnoreDaemonSetsUtilization),
		"scaleDownUnneededTime":            span(&s.UnneededTime, 0),
		"scaleDownUnreadyTime":             span(&s.UnreadyTime, 0),
		"scaleDownDelayAfterAdd":           span(&s.DelayAfterAdd, 0),
		"scaleDownDelayAfterDelete":        span(&s.DelayAfterDelete, 0),
		"unremovableNodeRecheckTimeout":    span(&s.UnremovableNodeRecheck, 0),
		"maxScaleDownParallelism":          count(&s.MaxScaleDownParallelism, 1, manifest.MaxNodes),
		"maxDrainParallelism":              count(&s.MaxDrainParallelism, 1, manifest.MaxNodes),
		"maxBulkSoftTaintCount":            count(&s.MaxBulkSoftTaintCount, 0, manifest.MaxNodes),
		"maxGracefulTerminationSec":        func(v tree.Value) { s.MaxGracefulTermination = time.Duration(v.Int(0, 30*86400, 0)) * time.Second },
		"maxPodEvictionTime":               span(&s.MaxPodEvictionTime, 0),
		"nodeDeleteDelayAfterTaint":        span(&s.NodeDeleteDelayAfterTaint, 0),
		"skipNodesWithSystemPods":          flag(&s.SkipNodesWithSystemPods),
		"skipNodesWithLocalStorage":        flag(&s.SkipNodesWithLocalStorage),

		"enableProvisioningRequests":            flag(&s.EnableProvisioningRequests),
		"provisioningRequestInitialBackoffTime": span(&s.InitialRequestBackoff, time.Second),
		"provisioningRequestMaxBackoffTime":     span(&s.MaxRequestBackoff, time.Second),
		"expireConsumedBookings":                flag(&s.ExpireConsumedBookings),
	}
}

// readExpanders takes a list, or names with commas between them as the flag does.
func readExpanders(v tree.Value) (chain []clusterautoscaler.Expander) {
	known := []string{
		string(clusterautoscaler.LeastWaste), string(clusterautoscaler.ByPriority), string(clusterautoscaler.MostPods),
		string(clusterautoscaler.LeastNodes), string(clusterautoscaler.Random),
	}
	entries := []tree.Value{v}
	if v.Kind == tree.List {
		entries = filled(v)
	}
	for _, entry := range entries {
		for name := range strings.SplitSeq(entry.Word(), ",") {
			switch name = strings.TrimSpace(name); {
			case name == "price" || name == "grpc":
				entry.Fail("the %s expander is not modelled; %s", name, tree.Suggest(name, known))
			case !slices.Contains(known, name):
				entry.Fail("%q is not an expander; %s", name, tree.Suggest(name, known))
			case slices.Contains(chain, clusterautoscaler.Random):
				entry.Fail("random leaves %s nothing to choose from; put random last", name)
			}
			chain = append(chain, clusterautoscaler.Expander(name))
		}
	}
	return chain
}

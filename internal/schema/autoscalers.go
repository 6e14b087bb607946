package schema

import "math"

func budget(about string) node {
	n := countOrPercentage(about, 0, 999_999_999)
	n.Pattern = `^((100|[1-9]?[0-9]) *%|[0-9]+)$` // Karpenter takes no fraction of a percent
	return n
}

func karpenter() node {
	think := object("Karpenter's own time, from your metrics; or 0s for none. Default: published figures.", fields{
		"nodes":           whole("The size of the cluster that was measured.", 1, 100_000),
		"driftEvaluation": duration("How long one evaluation of drift took there."),
	}, "nodes", "driftEvaluation")
	think.Type, think.Pattern, think.Minimum, think.Maximum = append(think.Type, "string", "number"), `^0 *[a-z]*$`, new(0.0), new(0.0)
	return object("Karpenter's settings, and the pacing of drift.", fields{
		"budget":            budget("Replaces `nodes` for Drifted in each NodePool's budgets that are not zero."),
		"driftInterval":     duration("Paces drift, as `pacing` says."),
		"pacing":            oneOf("window: drift starts only in each interval's first minute. cooldown, a what-if: at most one budget of starts in any interval.", "window", "cooldown"),
		"pollInterval":      duration("A what-if for the period of the disruption loop."),
		"recheckInterval":   duration("A what-if for the period at which drift is checked again."),
		"batchIdleDuration": duration("The quiet time that closes a batch of pending pods."),
		"batchMaxDuration":  duration("The longest that a batch stays open."),
		"preferencePolicy":  oneOf("Whether Karpenter heeds pods' preferences.", "Respect", "Ignore"),
		"minValuesPolicy":   oneOf("Whether Karpenter may relax minValues.", "Strict", "BestEffort"),
		"interruptionQueue": flag("Whether Karpenter hears of spot interruptions. Default: true."),
		"thinkTime":         think,
		"featureGates": object("Karpenter's feature gates, all off by default.", fields{
			"SpotToSpotConsolidation": flag("Replace spot nodes with cheaper spot nodes."),
			"StaticCapacity":          flag("Allow NodePools with spec.replicas."),
			"NodeRepair":              flag("Replace nodes that stay unhealthy."),
			"ReservedCapacity":        flag("Has no effect here."),
			"NodeOverlay":             flag("Not modelled: must be false."),
			"CapacityBuffer":          flag("Not modelled: must be false."),
		}),
	})
}

func nodeGroups() node {
	return list("Auto Scaling groups. With one, a scenario needs no NodePool.", object("", fields{
		"name":         text("Its name, which no NodePool may have.", "batch"),
		"instanceType": instanceType("The type of its nodes."),
		"capacityType": capacityType("Default: on-demand."),
		"zones":        list("Where it may launch. Default: all zones.", zone("")),
		"nodeClass":    text("An EC2NodeClass that decides what is allocatable."),
		"min":          whole("The fewest nodes. Default: 0.", 0, maxNodes),
		"max":          whole("The most nodes.", 0, maxNodes),
		"initial":      whole("The nodes at 0s. Default: min.", 0, maxNodes),
		"priority":     whole("Its rank for the priority expander.", math.MinInt32, math.MaxInt32),
		"labels":       labels("Its nodes' labels."),
		"taints":       taints("Its nodes' taints."),
	}, "name", "instanceType", "max"))
}

func clusterAutoscaler() node {
	const name = `\s*(least-waste|priority|most-pods|least-nodes|random)\s*`
	expander := node{
		Type: []string{"string"}, Pattern: "^" + name + "(," + name + ")*$", PatternRemedy: "Names of expanders, joined by commas.",
		Examples: []string{"least-waste", "priority", "most-pods", "least-nodes", "random"},
	}
	return object("Node groups, and the Cluster Autoscaler's flags in camel case.", fields{
		"nodeGroups": nodeGroups(),

		"scanInterval":                    duration("The period of its loop."),
		"frequentLoopsEnabled":            flag("Scan again at once when there may be more to do."),
		"expander":                        oneOrList("How it chooses among groups. Later names break ties.", expander),
		"balanceSimilarNodeGroups":        flag("Split a scale-up among groups that are alike."),
		"newPodScaleUpDelay":              duration("Younger pods cause no scale-up."),
		"expendablePodsPriorityCutoff":    whole("Pods below this priority neither get nor keep a node.", math.MinInt32, math.MaxInt32),
		"maxNodesPerScaleup":              whole("The most nodes in one scale-up.", 1, maxNodes),
		"maxNodesTotal":                   whole("The most nodes in the cluster; 0 for no limit.", 0, maxNodes),
		"maxNodeProvisionTime":            duration("How long it waits for a new node."),
		"initialNodeGroupBackoffDuration": duration("How long a group rests after its first failure."),
		"maxNodeGroupBackoffDuration":     duration("The longest such rest."),
		"nodeGroupBackoffResetTimeout":    duration("When a group's failures are forgotten."),
		"okTotalUnreadyCount":             whole("This many unready nodes never stop it.", 0, math.MaxInt32),
		"maxTotalUnreadyPercentage":       whole("It stops above this percentage of unready nodes.", 0, 100),

		"scaleDownEnabled":                 flag("Whether it removes nodes."),
		"scaleDownUtilizationThreshold":    number("A node may go if less than this share of it is requested.", 0, 1),
		"scaleDownGpuUtilizationThreshold": number("The same, for a node's GPUs.", 0, 1),
		"ignoreDaemonsetsUtilization":      flag("Leave DaemonSets' pods out of that share."),
		"scaleDownUnneededTime":            duration("How long a node is unneeded before it goes."),
		"scaleDownUnreadyTime":             duration("The same, for an unready node."),
		"scaleDownDelayAfterAdd":           duration("No scale-down for this long after a scale-up."),
		"scaleDownDelayAfterDelete":        duration("No scale-down for this long after a node's removal."),
		"unremovableNodeRecheckTimeout":    duration("When a node that had to stay is looked at again."),
		"maxScaleDownParallelism":          whole("The most nodes being removed at once.", 1, maxNodes),
		"maxDrainParallelism":              whole("The most nodes being drained at once.", 1, maxNodes),
		"maxBulkSoftTaintCount":            whole("The most unneeded nodes that get a soft taint in one scan.", 0, maxNodes),
		"maxGracefulTerminationSec":        whole("The longest grace period in a drain, in seconds.", 0, 30*86400),
		"maxPodEvictionTime":               duration("How long a refused eviction is tried."),
		"nodeDeleteDelayAfterTaint":        duration("The wait between tainting a node and removing it."),
		"skipNodesWithSystemPods":          flag("Keep nodes with pods of kube-system."),
		"skipNodesWithLocalStorage":        flag("Keep nodes whose pods have local storage."),

		"enableProvisioningRequests":            flag("Whether it serves ProvisioningRequests."),
		"provisioningRequestInitialBackoffTime": duration("The wait before a request's second try."),
		"provisioningRequestMaxBackoffTime":     duration("The longest wait between tries."),
		"expireConsumedBookings":                flag("End a booking once its consumers all have a place."),
	})
}

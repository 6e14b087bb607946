package release

// Behavior is what a version does. Each comment ends with where upstream has the rule, under pkg/controllers.
type Behavior struct {
	Version Version

	// BudgetHeldUntilInstanceGone keeps a node in its budget, and in the total that a percentage is taken of, while
	// EC2 shuts its instance down (disruption/helpers.go).
	BudgetHeldUntilInstanceGone bool
	// DriftBeforeEmptiness has a pass try drift first, and take in one command all the empty drifted nodes that
	// the budgets allow (disruption/controller.go, drift.go).
	DriftBeforeEmptiness bool
	// NoStaticDrift spares a pass the listing of that method's candidates (disruption/controller.go).
	NoStaticDrift bool
	// DriftSkipsEmptyNodes leaves them to emptiness, which may never take them (disruption/drift.go).
	DriftSkipsEmptyNodes bool
	// ChoosesNodesWithTwoPDBs judges each of a pod's PDBs alone, although the API will not evict such a pod
	// (pkg/utils/pdb).
	ChoosesNodesWithTwoPDBs bool
	// CommandPollBacksOff looks at a command's replacements after 1, 2, 4, 8 and then every 10 s, instead of every
	// second (disruption/orchestration/queue.go).
	CommandPollBacksOff bool
	// QueuesSleepWhenIdle has the one worker for evictions, and the one for commands, look at an empty queue only
	// once a second (node/termination/terminator/eviction.go, disruption/orchestration/queue.go).
	QueuesSleepWhenIdle bool

	// DrainWavesOverlap starts on a drain's next class of pods once the last has been asked to leave, without waiting
	// for it to be gone (node/termination/terminator/terminator.go).
	DrainWavesOverlap bool
	// EvictionsNeverBackOff tries a refused eviction again every 100 ms (node/termination/terminator/eviction.go).
	EvictionsNeverBackOff bool
	// TerminatingPodsKeepGrace lets a pod that is already terminating outlast its node's terminationGracePeriod
	// (node/termination/terminator/terminator.go).
	TerminatingPodsKeepGrace bool
	// NoMinimumDrain ends a drain as soon as no pod is left, instead of after 5 s or more
	// (node/termination/controller.go).
	NoMinimumDrain bool
	// IgnoresDoNotDisruptDurations heeds that annotation only as "true" (pkg/utils/pod/scheduling.go).
	IgnoresDoNotDisruptDurations bool

	// LaunchesForPodsThatStay plans capacity even for the pods of a leaving node that do-not-disrupt or a PDB of zero
	// will not let go (disruption/helpers.go).
	LaunchesForPodsThatStay bool
	// RepeatsExtendBatch restarts a batch's idle timer for a pod or node that is in it already
	// (provisioning/batcher.go).
	RepeatsExtendBatch bool
	// NoLaunchTimeout keeps a claim that cannot launch until the registration timeout
	// (nodeclaim/lifecycle/liveness.go).
	NoLaunchTimeout bool
	// ShortTypeLists puts 60 instance types in a claim, not 600 (provisioning/scheduling/nodeclaimtemplate.go).
	ShortTypeLists bool
	// PlansPastNodeLimit ignores limits.nodes in scheduling. A claim is then refused only if its pool is already
	// over the limit (provisioning/scheduling/scheduler.go, provisioning/provisioner.go).
	PlansPastNodeLimit bool
	// OneDaemonOverheadPerPool counts, on each of a pool's types, every DaemonSet that the pool's requirements allow,
	// but for those that select karpenter.sh/initialized or registered (provisioning/scheduling/scheduler.go).
	OneDaemonOverheadPerPool bool
	// NeverLearnsMemory plans with the estimate of a type's memory, whatever its nodes report (the AWS provider's
	// providers/instancetype/capacity).
	NeverLearnsMemory bool

	// ConsolidatesOntoRecentNodes may move pods to a node that is still within its consolidateAfter
	// (provisioning/scheduling/scheduler.go).
	ConsolidatesOntoRecentNodes bool
	// ConsolidatesLeastDisruptiveFirst orders candidates by their pods' eviction costs and their remaining life,
	// without regard to price (disruption/consolidation.go).
	ConsolidatesLeastDisruptiveFirst bool
	// EmptyMeansNoPods calls a node empty only if it has no pod to move, whatever the pods' eviction costs
	// (disruption/emptiness.go, types.go).
	EmptyMeansNoPods bool

	// IgnoresStatusChecks keeps an instance that fails EC2's status checks (the provider's interruption).
	IgnoresStatusChecks bool
	// DrainsImpairedInstances deletes such an instance's claim without force (the provider's interruption/utils.go).
	DrainsImpairedInstances bool
	// ReservedCapacityOff is the default of that feature gate (pkg/operator/options).
	ReservedCapacityOff bool
}

// For gives a version's behaviour.
func For(v Version) Behavior {
	sparesPodsThatStay := !v.before(4, 0) || v.patched(0, 10) || v.patched(1, 6) || v.patched(2, 4) || v.patched(3, 4)
	return Behavior{
		Version: v,

		BudgetHeldUntilInstanceGone: v.before(0, 6),
		DriftBeforeEmptiness:        v.before(5, 0),
		NoStaticDrift:               !v.Has(StaticCapacity),
		DriftSkipsEmptyNodes:        v.Minor == 5 && v.before(5, 4) || v.Minor == 6 && v.before(6, 3),
		ChoosesNodesWithTwoPDBs:     v.before(7, 0),
		CommandPollBacksOff:         v.before(6, 0),
		QueuesSleepWhenIdle:         v.before(6, 0),

		DrainWavesOverlap:            v.before(1, 0),
		EvictionsNeverBackOff:        v == Version{6, 0},
		TerminatingPodsKeepGrace:     v.before(6, 0),
		NoMinimumDrain:               v.before(10, 0),
		IgnoresDoNotDisruptDurations: v.before(12, 0),

		LaunchesForPodsThatStay:  !sparesPodsThatStay,
		RepeatsExtendBatch:       v.before(2, 0),
		NoLaunchTimeout:          v.before(7, 0),
		ShortTypeLists:           v.before(7, 0),
		PlansPastNodeLimit:       v.before(11, 0),
		OneDaemonOverheadPerPool: v.before(14, 0),
		NeverLearnsMemory:        v.before(1, 0),

		ConsolidatesOntoRecentNodes:      v.before(14, 0),
		ConsolidatesLeastDisruptiveFirst: v.before(14, 0),
		EmptyMeansNoPods:                 v.before(14, 0) || !v.before(15, 2),

		IgnoresStatusChecks:     v.before(12, 0),
		DrainsImpairedInstances: v.before(12, 2),
		ReservedCapacityOff:     v.before(6, 0),
	}
}

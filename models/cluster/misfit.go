package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Constraint is a kind of rule that can keep a pod off a node.
type Constraint int

// The constraints, in the order in which they are checked. So a later one means that the pod came closer to fitting.
const (
	NoTypes             Constraint = iota // the pool's own requirements leave no instance type
	UntoleratedTaint                      // Taint
	NodeLabel                             // Key, Wanted, Offered
	Requests                              // Resource, Room, and the type with that room in Offered
	VolumeZone                            // Wanted, Offered
	TemplateZone                          // Wanted, and in Offered the zones that a new node is taken to be in
	HostPort                              // Other
	TopologySpread                        // Key, Domains, Emptiest, BroughtBy
	PodAffinity                           // Key, Other
	PodAntiAffinity                       // Key, Domains
	AntiAffinityOfOther                   // Key, Other
	MinValues                             // Key
	NoCapacity                            // all that would do was lately refused, or is reserved and taken
	PoolLimits                            // Limits
	GroupMaximum                          // Why
	GroupClosed                           // Why
)

// Misfit is the constraint that rules out the last nodes that one pool or node group could give a pod.
// Each Constraint names the fields that it fills.
type Misfit struct {
	Constraint Constraint
	Pool       string // as Node.PoolRef

	Taint corev1.Taint
	// Key is a node label. Wanted is the pod's rule for it, and Offered the values that the pool has.
	Key     string
	Wanted  corev1.NodeSelectorRequirement
	Offered []string

	Resource Resource
	Room     int64 // the most that a new node has for pods, after its DaemonSets

	// Preferred marks a rule that the pod only prefers.
	Preferred bool
	// Other is the workload that the rule is about, or that has the rule. It is nil if there is none.
	Other *Workload
	// Domains are the values of Key, with the pods that the rule counts in each.
	Domains []DomainCount
	// Emptiest is the domain that a spread is measured from, and BroughtBy the pools that name or offer it.
	Emptiest  string
	BroughtBy []string

	Limits []Limit
	Why    string
}

// DomainCount is the number of pods in one domain of a topology.
type DomainCount struct {
	Name string
	Pods int
}

// Limit is one of a pool's limits that leaves no room for a node. Amounts are as in Resources.
type Limit struct {
	Name corev1.ResourceName
	// Used is what the pool's nodes take of it, and Node what the smallest node that would do takes.
	Used, Node int64
}

// Unplaced is a pod that fits nowhere, with a Misfit for each pool.
type Unplaced struct {
	Pod     *Pod
	Misfits []Misfit
}

// Stay is a reason for which an autoscaler does not remove or replace a node to save money.
type Stay struct {
	Reason StayReason
	// Object is the PDB, workload or pool that gives the reason.
	Object string
	// Workload and Misfit are set if the reason lies with pods.
	Workload *Workload
	Misfit   Misfit
	// Cheaper is an instance type that would cost less, if Count nodes of it could be had.
	Cheaper string
	Count   int
}

// StayReason names a Stay, as results do.
type StayReason string

// The reasons to keep a node.
const (
	StaysByPolicy         StayReason = "consolidationPolicy"
	StaysByDelay          StayReason = "consolidateAfter"
	StaysByBudget         StayReason = "budget"
	StaysByPDB            StayReason = "pdb"
	StaysByDoNotDisrupt   StayReason = "doNotDisrupt"
	StaysBySpotGate       StayReason = "spotToSpot"
	StaysByFewSpotTypes   StayReason = "fewSpotTypes"
	StaysByOneReplacement StayReason = "oneReplacement"
	StaysByTypes          StayReason = "noCheaperType"
	StaysByPodRule        StayReason = "podsKeptApart"
	StaysByMisfit         StayReason = "unschedulable"
	StaysByMinimum        StayReason = "minimum"
	StaysByScaleDownOff   StayReason = "scaleDownDisabled"
	StaysByThreshold      StayReason = "utilizationThreshold"
	StaysByNotSafeToEvict StayReason = "safeToEvict"
	StaysByLocalStorage   StayReason = "localStorage"
	StaysBySystemPod      StayReason = "systemPods"
)

// VolumeMisfit says that a pod's volumes are in none of the zones offered.
func VolumeMisfit(pod *Pod, offered []string) *Misfit {
	m := &Misfit{Constraint: VolumeZone, Key: corev1.LabelTopologyZone, Offered: offered}
	if pod.Zone() != "" {
		m.Wanted.Values = []string{pod.Zone()}
		return m
	}
	for _, term := range pod.Workload.Volumes.Allowed {
		m.Wanted.Values = slices.Concat(m.Wanted.Values, term.Names, term.IDs)
	}
	return m
}

// Closest is the Misfit of the pool that came nearest to taking the pod. There must be one.
func (u Unplaced) Closest() Misfit {
	return slices.MaxFunc(u.Misfits, func(a, b Misfit) int { return int(a.Constraint - b.Constraint) })
}

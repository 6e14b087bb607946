// Package spec is a scenario once it has been read, validated and resolved:
// what package scenarios hands to package sim. Runs share it and never change it.
package spec

import (
	"slices"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/hpa"
	"github.com/driftsim/driftsim/models/nodegroup"
	"github.com/driftsim/driftsim/sim/result"
)

// Scenario is one experiment, with every default filled in.
type Scenario struct {
	Name     string
	Start    time.Time     // calendar time of 0s; a whole second
	Dated    bool          // the input gives Start, which is otherwise a default
	Timeout  time.Duration // the run's last moment
	RunToEnd bool          // `duration` was given: do not stop once settled
	Seed     int64

	Priced     []string // the instance types whose prices the scenario replaces
	Cloud      ec2.Config
	ModelCache *ec2.ModelCache // that its runs share
	Karpenter  karpenter.Settings
	Groups     []*nodegroup.Spec // in the order written
	Autoscaler Autoscaler
	// DemandUntil is the last point of the loads that do not repeat. A run does not settle before it.
	DemandUntil time.Duration
	// Objects exist at 0s. Every NodePool's class is among them.
	Objects Objects
	// Namespaces gives the labels of each namespace that holds a workload, now
	// or after an event, kubernetes.io/metadata.name included.
	Namespaces map[string]map[string]string

	Nodes         []Nodes
	PodAgesByNode bool
	Events        []Event // in order of time, none after Timeout

	Sweep  Sweep
	Expect []Expectation

	Unread      []string // those of Warnings that tell of parts of the input that were passed over
	Warnings    []string // what is not modelled, or probably not meant
	Assumptions []string // defaults that bear on the result
	Defaults    Defaults
}

// Defaults says which of the facts that weigh most on a rollout the input leaves to a default.
type Defaults struct {
	Register bool // the time until a node registers, where that is the same for all
	PodAges  bool
	Startup  []string // the Refs of the workloads that serve and have no start-up time
	// WorkloadEntries is the length of the Scenario's `workloads`, and so the index at which a setting adds one.
	WorkloadEntries int
}

// Objects are manifests, each list in order of namespace and name. Their status
// is empty, and of their metadata only names, labels and annotations remain.
type Objects struct {
	NodeClasses  []*awsv1.EC2NodeClass // defaulted and validated by the CRD
	NodePools    []*karpv1.NodePool    // likewise; budgets as written, without Settings.Budgets
	PDBs         []*policyv1.PodDisruptionBudget
	Workloads    []*cluster.Manifest
	HPAs         []*hpa.Spec // at most one for each target
	PodTemplates []*cluster.Manifest
	Requests     []*clusterautoscaler.RequestSpec
}

// Autoscaler is the Cluster Autoscaler.
type Autoscaler struct {
	// Runs is false if it has no node group to look after.
	Runs bool
	clusterautoscaler.Settings
	// Held gives, by Ref, the parallelism of each suspended Job that starts once its request is Provisioned.
	Held map[string]int
}

// Nodes is a group of like nodes in the starting cluster.
type Nodes struct {
	Where        string // "file:line" of the entry, for faults that only placing the pods reveals
	NodePool     string
	InstanceType string
	CapacityType string // "on-demand", "spot", or "" for what a launch would choose
	Zone         string // "" spreads them over the pool's zones
	Count        int
	Age          *time.Duration // nil if not given
	Pods         []Pods         // on each node, in order of Workload
	Finished     []Pods         // on each node, those of Jobs that have succeeded

	// The rest is what sets these nodes apart from those that their pool would launch.
	Allocatable    cluster.Resources // 0 where not given
	MemoryCapacity int64             // likewise
	Labels         map[string]string
	Taints         []corev1.Taint // a cordon's included
	Drifted        bool
	DoNotDisrupt   bool
	Failure        cluster.NodeFailure // "" for sound nodes
}

// Pods is a number of one workload's pods.
type Pods struct {
	Workload string // cluster.Manifest.Ref
	Count    int
	Age      *time.Duration // nil if not given
	Ordinal  *int           // of a StatefulSet's pod, from 0; nil for the next that is free
	// Unready pods are the first to be among the workload's unhealthy ones. The rest of them are starting.
	Unready bool
}

// PodAgesListed reports whether `nodes` gives the age of any pod.
func (s *Scenario) PodAgesListed() bool {
	return slices.ContainsFunc(s.Nodes, func(n Nodes) bool {
		return slices.ContainsFunc(n.Pods, func(p Pods) bool { return p.Age != nil })
	})
}

// Sweep is the scenario's own grid. Values are in the form that Scenario.With takes.
type Sweep struct {
	Budgets   []string
	Intervals []string
	Vary      []Axis // in the order written
	Charts    []result.Chart
	Seeds     int // 0 if not given
}

// Axis is a setting's path and its values as YAML.
type Axis struct {
	Path   string
	Values []string
}

// Expectation bounds a measure over the seeds.
type Expectation struct {
	Measure  string // one of SummaryMeasures or, with Workload, of WorkloadMeasures or JobMeasures
	Workload string // cluster.Manifest.Key, or a Job's Ref
	Stat     string // "min", "p5", "p50", "p95", "max", or "" for every seed
	Min, Max *float64
}

// The words of an Expectation.
var (
	SummaryMeasures  = namesOf(result.SummaryMeasures())
	WorkloadMeasures = namesOf(result.ServiceMeasures())
	JobMeasures      = namesOf(result.JobMeasures())
)

func namesOf(measures []result.Measure) []string {
	return lo.Map(measures, func(m result.Measure, _ int) string { return m.Name })
}

// KarpenterVersion is the version that is simulated, as results name it.
func (s *Scenario) KarpenterVersion() string { return s.Karpenter.Behavior.Version.String() }

// Package spec is a scenario once it has been read, validated and resolved:
// what package scenarios hands to package sim. Runs share it and never change it.
package spec

import (
	"slices"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/result"
)

// Scenario is one experiment, with every default filled in.
type Scenario struct {
	Name     string
	Start    time.Time     // calendar time of 0s; a whole second
	Timeout  time.Duration // the run's last moment
	RunToEnd bool          // `duration` was given: do not stop once settled
	Seed     int64

	Priced     []string // the instance types whose prices the scenario replaces
	Cloud      ec2.Config
	Karpenter  karpenter.Settings
	Groups     Groups
	Autoscaler Autoscaler
	Demand     Demand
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

	Warnings    []string // what is not modelled, or probably not meant
	Assumptions []string // defaults that bear on the result
}

// Objects are manifests, each list in order of namespace and name. Their status
// is empty, and of their metadata only names, labels and annotations remain.
type Objects struct {
	NodeClasses []*awsv1.EC2NodeClass // defaulted and validated by the CRD
	NodePools   []*karpv1.NodePool    // likewise; budgets as written, without Settings.Budgets
	PDBs        []*policyv1.PodDisruptionBudget
	Workloads   []*cluster.Manifest
	DemandObjects
	RequestObjects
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

	// The rest is what sets these nodes apart from those that their pool would launch.
	Allocatable  cluster.Resources // 0 where not given
	Labels       map[string]string
	Taints       []corev1.Taint // a cordon's included
	Drifted      bool
	DoNotDisrupt bool
	Failure      cluster.NodeFailure // "" for sound nodes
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

// Event is a scripted change. Exactly one of its fields from Drift on is set.
type Event struct {
	At time.Duration
	// Action, Target and Detail describe it in the event log, for example
	// "scale", "web" and "Deployment web scaled to 12".
	Action, Target, Detail string

	// Drift names NodePools whose template is edited.
	Drift []string
	Cloud *CloudChange
	// Apply creates or replaces whole objects: scale, restart, patch and apply
	// all come to this. Of the workloads that exist, only Deployments change their template.
	Apply   *Objects
	OnNodes *NodeAction
	InEC2   *CloudFault
	Delete  *Deletion
}

// Selection picks nodes when an event plays. An empty field does not narrow it.
type Selection struct {
	Pool, Zone, InstanceType, CapacityType string
	Hosting                                string  // cluster.Manifest.Ref
	Count                                  int     // at most this many
	Share                                  float64 // or this share of them, rounded up
}

// CloudChange is a new AWS resource that node classes' selectors come to match.
type CloudChange struct {
	Resource    karpenter.CloudResource
	NodeClasses []string
	// DetectAfter overrides the time until Karpenter notices; nil leaves it to
	// the provider's caches.
	DetectAfter *engine.Dist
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
	Stat     string // one of Stats, or "" for every seed
	Min, Max *float64
}

// The words of an Expectation.
var (
	SummaryMeasures  = namesOf(result.SummaryMeasures())
	WorkloadMeasures = namesOf(result.ServiceMeasures())
	JobMeasures      = namesOf(result.JobMeasures())
	Stats            = []string{"min", "p5", "p50", "p95", "max"}
)

func namesOf(measures []result.Measure) (names []string) {
	for _, m := range measures {
		names = append(names, m.Name)
	}
	return names
}

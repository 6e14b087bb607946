package document

import (
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// APIVersion is the version of the format.
const APIVersion = "driftsim/v1"

// Scenario is the whole document.
type Scenario struct {
	Source
	// The version of this format.
	APIVersion Field[string] `key:"apiVersion" enum:"driftsim/v1"`
	// What the document is.
	Kind Field[string] `key:"kind" enum:"Scenario"`
	// Shown in results. Default: the file's name.
	Name Field[string] `key:"name"`
	// The calendar time of 0s, which schedules read: RFC 3339, or a date.
	// Default: a CSV load's first time, or Monday 2026-01-05.
	Start Field[string] `key:"start"`
	// The run stops once settled, and at the latest here.
	Timeout Field[time.Duration] `key:"timeout" default:"30d"`
	// Run exactly this long. Excludes timeout.
	Duration Field[time.Duration] `key:"duration"`
	// The first run's seed.
	Seed Field[int64] `key:"seed" default:"1" range:"0..9223372036854774807"`
	// Files and folders to read, relative to this file.
	Manifests List[Field[string]] `key:"manifests"`
	// mixed: unrelated to nodes, as after a deploy. byNode: as after a node rollout. This can halve a rollout's time.
	PodAges Field[string] `key:"podAges" default:"mixed" enum:"mixed,byNode"`
	// EC2, and the nodes' boot.
	Cloud Cloud `key:"cloud"`
	// Karpenter's settings, and the pacing of drift.
	Karpenter Karpenter `key:"karpenter"`
	// Node groups, and the Cluster Autoscaler's flags in camel case.
	ClusterAutoscaler ClusterAutoscaler `key:"clusterAutoscaler"`
	// What manifests cannot say of a workload. Later entries win, field by field.
	Workloads List[Workload] `key:"workloads" merge:"append"`
	// Load on workloads, and Jobs that arrive. Give each entry one of constant, steps, daily, weekly and csv.
	Demand List[Demand] `key:"demand"`
	// What happens: each entry has a time and one action. Events of one time happen in the order written.
	Events List[Event] `key:"events"`
	// The nodes at 0s, in groups of like ones. The scheduler fills them, and the autoscaler adds what the other pods need.
	Nodes List[Nodes] `key:"nodes"`
	// The settings that `driftsim sweep` compares.
	Sweep Sweep `key:"sweep"`
	// Checks on the result, each with min, max or both. If one fails, the exit status is 1.
	Expect List[Expectation] `key:"expect" merge:"measure,workload,stat"`
}

// Workload is an entry of `workloads`.
type Workload struct {
	Source
	// A workload, or "*" for all.
	Target Field[string] `key:"target" need:"deployment/web"`
	// What every pod takes from its binding until its sidecars or containers start, other init containers included. Default: 0s.
	ImagePull Distribution `key:"imagePull"`
	// Paid on top of imagePull until the node has the pod's images. Default: 0s.
	FirstPull Distribution `key:"firstPull"`
	// From the containers' start until they answer probes. Default: 0s.
	Startup Distribution `key:"startup"`
	// From passing the probes until Ready, whether or not the manifest has gates. Default: 0s.
	ReadinessGates Distribution `key:"readinessGates"`
	// From started and Ready until warm. Default: 0s.
	Warmup Distribution `key:"warmup"`
	// How long the preStop hook takes. Default: the longest plain sleep in the manifest.
	PreStop Field[time.Duration] `key:"preStop"`
	// From SIGTERM until exit. Default: 0s.
	Shutdown Distribution `key:"shutdown"`
	// From the start of a Job's containers until they succeed. A Job without one is left out.
	RunTime Distribution `key:"runTime"`
	// The share of the replicas that should stay warm, for belowTargetSeconds and `tune`.
	MinAvailable Field[Percentage] `key:"minAvailable"`
	// How many pods are never Ready, by reason. The replacement of one is as broken.
	Unhealthy Map[Field[int]] `key:"unhealthy" range:"0..250000" enum:"CrashLoopBackOff,NotReady,ImagePullBackOff,CreateContainerConfigError,ContainerCreating,Unschedulable,SchedulingGated,Missing"`
}

// Demand is an entry of `demand`.
type Demand struct {
	Source
	// A workload other than a DaemonSet.
	Target Field[string] `key:"target" need:"deployment/web"`
	// cpu, memory, jobsPerHour, or the name of an HPA's metric. Default: cpu.
	Metric Field[string] `key:"metric"`
	// A load that never changes.
	Constant Field[resource.Quantity] `key:"constant"`
	// The load by time of the run, such as {0s: 4, 10m: 12}.
	Steps Map[Field[resource.Quantity]] `key:"steps"`
	// By time of day, such as {"04:00": 4, "14:00": 12}.
	Daily Map[Field[resource.Quantity]] `key:"daily"`
	// By time of the week, such as {"Mon 04:00": 4, "Wed 14:00": 12}.
	Weekly Map[Field[resource.Quantity]] `key:"weekly"`
	// A file of times and values, relative to this one.
	CSV Field[string] `key:"csv"`
	// The heading of the file's column to read.
	Column Field[string] `key:"column"`
	// What the load does between two points. Default: hold for steps, otherwise ramp.
	Between Field[string] `key:"between" enum:"ramp,hold"`
	// The clocks of daily, weekly, or a file's times that have no offset. Default: UTC.
	TimeZone Field[string] `key:"timeZone"`
	// Multiplies the load.
	Times Field[resource.Quantity] `key:"times"`
	// The CPU that one unit of the load takes.
	CPUEach Field[resource.Quantity] `key:"cpuEach"`
}

// Sweep is the scenario's own grid.
type Sweep struct {
	Source
	// Values of karpenter.budget.
	Budget List[Field[Budget]] `key:"budget" form:"single"`
	// Values of karpenter.driftInterval.
	Interval List[Field[time.Duration]] `key:"interval" form:"single"`
	// Other axes: a setting's path with a list of values, or a name with variants that each hold settings.
	Vary Map[Raw] `key:"vary" merge:"replace"`
	// Runs for each cell.
	Seeds Field[int] `key:"seeds" range:"1..1000"`
	// The measures to chart, as MEASURE, MEASURE:WORKLOAD or MEASURE@AXIS.
	Chart List[Field[string]] `key:"chart" form:"single"`
}

// Expectation is an entry of `expect`.
type Expectation struct {
	Source
	// What is checked.
	Measure Field[Measure] `key:"measure" need:"rolloutSeconds"`
	// Whose measure it is, as namespace/name or job/name. Default: the whole run's.
	Workload Field[string] `key:"workload"`
	// The statistic over the seeds. Without it, every seed must pass.
	Stat Field[string] `key:"stat" enum:"min,p5,p50,p95,max"`
	// The lowest value that passes.
	Min Field[Limit] `key:"min"`
	// The highest value that passes.
	Max Field[Limit] `key:"max"`
}

package result

import (
	"math"
	"slices"
	"strings"
)

// Unit says how a measure is read.
type Unit uint8

// The units.
const (
	Count Unit = iota
	Seconds
	USD
	Share // from 0 to 1
)

// Measure describes one of the figures that Cell.Stats summarises and `expect` can bound.
type Measure struct {
	Name  string
	Label string // for people
	Unit  Unit
	// Worse is +1 if more is worse, -1 if less is, and 0 if neither.
	Worse int
}

// reading takes a measure from a part of a run. NaN says that it does not apply.
type reading[T any] struct {
	Measure
	of func(*T) float64
}

func orNever(seconds *float64) float64 {
	if seconds == nil {
		return math.Inf(1)
	}
	return *seconds
}

var ofSummary = []reading[Summary]{
	{Measure{"rolloutSeconds", "Rollout time", Seconds, 1}, func(s *Summary) float64 { return orNever(s.RolloutSeconds) }},
	{Measure{"settledSeconds", "Until every pod is Ready", Seconds, 1},
		func(s *Summary) float64 { return orNever(s.SettledSeconds) }},
	{Measure{"nodesReplaced", "Nodes replaced", Count, 0}, func(s *Summary) float64 { return float64(s.NodesReplaced) }},
	{Measure{"nodesLaunched", "Nodes launched", Count, 1}, func(s *Summary) float64 { return float64(s.NodesLaunched) }},
	{Measure{"peakNodes", "Peak nodes", Count, 1}, func(s *Summary) float64 { return float64(s.PeakNodes) }},
	{Measure{"finalNodes", "Nodes at the end", Count, 1}, func(s *Summary) float64 { return float64(s.FinalNodes) }},
	{Measure{"maxConcurrentDisruptions", "Most disrupted at once", Count, 0},
		func(s *Summary) float64 { return float64(s.MaxConcurrentDisruptions) }},
	{Measure{"maxStartsPerInterval", "Most starts in an interval", Count, 0}, func(s *Summary) float64 {
		if s.MaxStartsPerInterval == nil {
			return math.NaN()
		}
		return float64(*s.MaxStartsPerInterval)
	}},
	{Measure{"evictions", "Evictions", Count, 1}, func(s *Summary) float64 { return float64(s.Evictions) }},
	{Measure{"pendingPodSeconds", "Pending, summed over pods", Seconds, 1},
		func(s *Summary) float64 { return s.PendingPodSeconds }},
	{Measure{"costUSD", "Cost", USD, 1}, func(s *Summary) float64 { return s.CostUSD }},
	{Measure{"extraCostUSD", "Extra cost", USD, 1}, func(s *Summary) float64 { return s.ExtraCostUSD }},
	{Measure{"nodeHours", "Node-hours", Count, 1}, func(s *Summary) float64 { return s.NodeHours }},
	{Measure{"peakVCPUs", "Peak vCPUs", Count, 1}, func(s *Summary) float64 { return float64(s.PeakVCPUs) }},
	{Measure{"cpuUtilization", "CPU requested", Share, -1}, func(s *Summary) float64 { return s.CPUUtilization }},
	{Measure{"memoryUtilization", "Memory requested", Share, -1}, func(s *Summary) float64 { return s.MemoryUtilization }},
	{Measure{"pendingP50Seconds", "Wait for a node, median pod", Seconds, 1},
		func(s *Summary) float64 { return s.PendingP50Seconds }},
	{Measure{"pendingP95Seconds", "Wait for a node, p95 of pods", Seconds, 1},
		func(s *Summary) float64 { return s.PendingP95Seconds }},
	{Measure{"pendingMaxSeconds", "Longest wait for a node", Seconds, 1},
		func(s *Summary) float64 { return s.PendingMaxSeconds }},
	{Measure{"nodesRemoved", "Nodes removed", Count, 1}, func(s *Summary) float64 { return float64(s.NodesRemoved) }},
	{Measure{"taintDeletions", "Pods deleted by taints", Count, 1},
		func(s *Summary) float64 { return float64(s.TaintDeletions) }},
	{Measure{"preemptions", "Pods preempted", Count, 1}, func(s *Summary) float64 { return float64(s.Preemptions) }},
	{Measure{"nodeFailures", "Node failures", Count, 0}, func(s *Summary) float64 { return float64(s.NodeFailures) }},
	{Measure{"interruptions", "Spot interruptions", Count, 1}, func(s *Summary) float64 { return float64(s.Interruptions) }},
	{Measure{"failedLaunches", "Failed launches", Count, 1}, func(s *Summary) float64 { return float64(s.FailedLaunches) }},
	{Measure{"wastedLaunches", "Instances never in service", Count, 1},
		func(s *Summary) float64 { return float64(s.WastedLaunches) }},
	{Measure{"wastedCostUSD", "Cost of instances never in service", USD, 1},
		func(s *Summary) float64 { return s.WastedCostUSD }},
	{Measure{"forcedDeletions", "Pods deleted past a PDB or do-not-disrupt", Count, 1},
		func(s *Summary) float64 { return float64(s.ForcedDeletions) }},
	{Measure{"frozenEvictions", "Evictions for drift in a freeze", Count, 1},
		func(s *Summary) float64 { return float64(s.FrozenEvictions) }},
}

var ofRequests = []reading[[]ProvisioningRequest]{
	{Measure{"requestReadySeconds", "Longest wait of a request for its nodes", Seconds, 1},
		overRequests(func(longest float64, r *ProvisioningRequest) float64 {
			return max(longest, orNever(r.ReadyAfterSeconds))
		})},
	{Measure{"unusedBookedNodeHours", "Node-hours booked but unused", Count, 1},
		overRequests(func(sum float64, r *ProvisioningRequest) float64 { return sum + r.UnusedNodeHours })},
}

func overRequests(fold func(float64, *ProvisioningRequest) float64) func(*[]ProvisioningRequest) float64 {
	return func(requests *[]ProvisioningRequest) (value float64) {
		if len(*requests) == 0 {
			return math.NaN()
		}
		for i := range *requests {
			value = fold(value, &(*requests)[i])
		}
		return value
	}
}

var ofLostPods = []reading[Workload]{
	{Measure{"evictions", "Evictions", Count, 1}, func(w *Workload) float64 { return float64(w.Evictions) }},
	{Measure{"taintDeletions", "Pods deleted by taints", Count, 1},
		func(w *Workload) float64 { return float64(w.TaintDeletions) }},
	{Measure{"preemptions", "Pods preempted", Count, 1}, func(w *Workload) float64 { return float64(w.Preemptions) }},
}

var ofService = append([]reading[Workload]{
	{Measure{"minReady", "Fewest Ready pods", Count, -1}, func(w *Workload) float64 { return float64(w.MinReady) }},
	{Measure{"minWarm", "Fewest warm pods", Count, -1}, func(w *Workload) float64 { return float64(w.MinWarm) }},
	{Measure{"minWarmShare", "Lowest warm share", Share, -1}, func(w *Workload) float64 { return w.MinWarmShare }},
	{Measure{"belowTargetSeconds", "Time below target", Seconds, 1}, func(w *Workload) float64 { return w.BelowTargetSeconds }},
	{Measure{"outageSeconds", "Outage", Seconds, 1}, func(w *Workload) float64 { return w.OutageSeconds }},
	{Measure{"evictionsPerReplica", "Evictions per replica", Count, 1},
		func(w *Workload) float64 { return w.EvictionsPerReplica }},
	{Measure{"restarts", "Restarts", Count, 1}, func(w *Workload) float64 { return float64(w.Restarts) }},
	{Measure{"overloadSeconds", "Time overloaded", Seconds, 1}, ofLoad(func(l *Load) *float64 { return &l.OverloadSeconds })},
	{Measure{"minLoadCover", "Lowest cover of the load", Share, -1}, ofLoad(func(l *Load) *float64 { return l.MinLoadCover })},
}, ofLostPods...)

var ofJob = append([]reading[Workload]{
	{Measure{"lostWorkSeconds", "Lost work", Seconds, 1}, func(w *Workload) float64 { return w.Job.LostWorkSeconds }},
	{Measure{"failedRuns", "Jobs that failed", Count, 1}, ofRuns(func(r *JobRuns) float64 { return float64(r.Failed) })},
	{Measure{"skippedRuns", "Jobs skipped", Count, 1}, ofRuns(func(r *JobRuns) float64 { return float64(r.Skipped) })},
	{Measure{"waitP95Seconds", "Wait until running, p95", Seconds, 1},
		ofRuns(func(r *JobRuns) float64 { return r.WaitP95Seconds })},
}, ofLostPods...)

func ofLoad(of func(*Load) *float64) func(*Workload) float64 {
	return func(w *Workload) float64 {
		if w.Load == nil || of(w.Load) == nil {
			return math.NaN()
		}
		return *of(w.Load)
	}
}

func ofRuns(of func(*JobRuns) float64) func(*Workload) float64 {
	return func(w *Workload) float64 {
		if w.Job.Runs == nil {
			return math.NaN()
		}
		return of(w.Job.Runs)
	}
}

func measuresOf[T any](readings []reading[T]) (measures []Measure) {
	for _, r := range readings {
		measures = append(measures, r.Measure)
	}
	return measures
}

// SummaryMeasures lists the measures of a whole run.
func SummaryMeasures() []Measure { return append(measuresOf(ofSummary), measuresOf(ofRequests)...) }

// ServiceMeasures lists the measures of a Deployment or StatefulSet.
func ServiceMeasures() []Measure { return measuresOf(ofService) }

// JobMeasures lists the measures of a Job.
func JobMeasures() []Measure { return measuresOf(ofJob) }

// MeasureNamed describes a key of Run.Measures.
func MeasureNamed(key string) (m Measure, known bool) {
	name, _, ofWorkload := strings.Cut(key, ":")
	among := SummaryMeasures()
	if ofWorkload {
		among = slices.Concat(ServiceMeasures(), JobMeasures())
	}
	if i := slices.IndexFunc(among, func(m Measure) bool { return m.Name == name }); i >= 0 {
		return among[i], true
	}
	return m, false
}

// Measures lists a run's figures by the keys of Cell.Stats: a measure's name, and for a
// workload's a colon and the workload. A time that never came about is infinite.
func (r *Run) Measures() map[string]float64 {
	values := make(map[string]float64, len(r.Workloads)*len(ofService))
	read(values, ofSummary, &r.Summary, "")
	read(values, ofRequests, &r.ProvisioningRequests, "")
	for key, w := range r.Workloads {
		if w.Job != nil {
			read(values, ofJob, &w, ":"+key)
		} else {
			read(values, ofService, &w, ":"+key)
		}
	}
	return values
}

func read[T any](into map[string]float64, readings []reading[T], from *T, suffix string) {
	for _, r := range readings {
		if value := r.of(from); !math.IsNaN(value) {
			into[r.Name+suffix] = value
		}
	}
}

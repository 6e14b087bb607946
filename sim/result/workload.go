package result

import (
	"fmt"
	"strings"
)

// Workload holds the measures of one workload. A terminating pod is not Ready.
type Workload struct {
	Replicas int `json:"replicas"` // at the end
	MinReady int `json:"minReady"`
	MinWarm  int `json:"minWarm"`
	// MinWarmShare is the lowest ratio of warm pods to replicas, from 0 to 1. After
	// a scale-up, the added replicas count from when they have first been warm.
	MinWarmShare float64 `json:"minWarmShare"`
	// MinAvailable is the share that the scenario gives as this workload's target, if it does.
	MinAvailable *float64 `json:"minAvailable,omitempty"`
	// BelowTargetSeconds is the time with a warm share under MinAvailable, or else under 1.
	BelowTargetSeconds  float64 `json:"belowTargetSeconds"`
	OutageSeconds       float64 `json:"outageSeconds"` // with no started, Ready pod on a live node, while one is wanted
	Evictions           int     `json:"evictions"`
	EvictionsPerReplica float64 `json:"evictionsPerReplica"` // of the most replicas that it had
	// TaintDeletions and Preemptions count its pods that were deleted in those ways, past any PDB.
	TaintDeletions int `json:"taintDeletions"`
	Preemptions    int `json:"preemptions"`
	// Restarts counts the containers that a failing probe killed.
	Restarts int `json:"restarts"`
	// Load is set if the scenario gives the workload a CPU load.
	Load *Load `json:"load,omitempty"`
	// Job is set for a Job or CronJob, whose key is kind/namespace/name. It serves nothing, so of the rest
	// only the counts of lost pods apply.
	Job *Job `json:"job,omitempty"`
}

// Unhealthy counts the pods of one workload that are never Ready.
type Unhealthy struct {
	Workload string   `json:"workload"` // kind/namespace/name
	Pods     int      `json:"pods"`
	Reasons  []string `json:"reasons"` // such as CrashLoopBackOff
}

// String reads "deployment/shop/api has 1 pod that is not Ready (CrashLoopBackOff)".
func (u Unhealthy) String() string {
	pods := "pods that are"
	if u.Pods == 1 {
		pods = "pod that is"
	}
	return fmt.Sprintf("%s has %d %s not Ready (%s)", u.Workload, u.Pods, pods, strings.Join(u.Reasons, ", "))
}

// Job is how a Job stood at the end of the run.
type Job struct {
	// State is Running, Suspended, Complete, Deleted, or why it failed: BackoffLimitExceeded, DeadlineExceeded
	// or PodFailurePolicy.
	// It is Recurring if Runs is set.
	State        string   `json:"state"`
	EndedSeconds *float64 `json:"endedSeconds"` // null while it runs
	Succeeded    int      `json:"succeeded"`
	Failed       int      `json:"failed"` // pods that count towards its backoffLimit
	// LostWorkSeconds sums the time that its pods had run when they were stopped unfinished.
	LostWorkSeconds float64 `json:"lostWorkSeconds"`
	// Runs is set for a CronJob, and for a Job that is the template of arrivals. The counts above are then sums.
	Runs *JobRuns `json:"runs,omitempty"`
}

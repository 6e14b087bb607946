package result

// Demand is the part of a Run that changing demand gives.
type Demand struct {
	HPAs []HPA `json:"hpas,omitempty"`
}

// HPA is what one HorizontalPodAutoscaler did.
type HPA struct {
	Name           string `json:"name"`     // namespace/name
	Workload       string `json:"workload"` // a key of Run.Workloads
	FewestReplicas int    `json:"fewestReplicas"`
	MostReplicas   int    `json:"mostReplicas"`
	MaxReplicas    int    `json:"maxReplicas"` // its bound, at the end
	ScaleUps       int    `json:"scaleUps"`
	ScaleDowns     int    `json:"scaleDowns"`
	// CappedSeconds is the time in which its metrics called for more than maxReplicas.
	CappedSeconds float64 `json:"cappedSeconds"`
}

// Load holds a workload's CPU load against the CPU requests of its warm pods.
type Load struct {
	PeakCores float64 `json:"peakCores"`
	// OverloadSeconds is the time in which the load was above those requests.
	OverloadSeconds float64 `json:"overloadSeconds"`
	// MinLoadCover is the lowest ratio of those requests to the load, first reached at
	// MinLoadCoverAtSeconds. Below 1 is overload. It is null if there never was a load.
	MinLoadCover          *float64 `json:"minLoadCover"`
	MinLoadCoverAtSeconds float64  `json:"minLoadCoverAtSeconds"`
}

// JobRuns sums up the Jobs of a CronJob, or those that arrived.
type JobRuns struct {
	Created  int `json:"created"` // the sum of the next four
	Complete int `json:"complete"`
	Failed   int `json:"failed"`
	Deleted  int `json:"deleted"` // by concurrencyPolicy: Replace, or with their CronJob
	Running  int `json:"running"` // at the end
	Skipped  int `json:"skipped"` // due, but never made
	// The waits are from a Job's creation until its first pod runs. One that never ran counts until its end, or the run's.
	WaitP50Seconds float64 `json:"waitP50Seconds"`
	WaitP95Seconds float64 `json:"waitP95Seconds"`
	WaitMaxSeconds float64 `json:"waitMaxSeconds"`
}

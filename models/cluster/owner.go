package cluster

import (
	"slices"
	"time"
)

// Owner is what the revisions of one Deployment have in common. A workload of
// any other kind has one to itself.
type Owner struct {
	Wanted int // spec.replicas now; 0 for a DaemonSet or Job
	Ready  int // Ready and not terminating
	Warm   int
	// Deleted says that the object is gone for good, though its pods may not be yet.
	Deleted bool

	Revisions []*Workload // oldest first
	Latest    *Workload   // the one with the template that is wanted now

	Slots    []*Slot   // of a StatefulSet, by ordinal
	Progress JobStatus // of a workload that recurs, only the sums of its pods
	Runs     JobRuns

	unhealthy []Reason // see KeepUnhealthy
	shared    *volume  // see Volumes.Shared
}

// JobStatus is how far a Job has come.
type JobStatus struct {
	Succeeded int
	Failed    int // those that count towards the backoffLimit
	End       JobEnd
	EndedAt   time.Duration
}

// JobEnd is why a Job is over, in the words of its condition, or "" while it is not.
type JobEnd string

// The ends of a Job.
const (
	JobComplete          JobEnd = "Complete"
	BackoffLimitExceeded JobEnd = "BackoffLimitExceeded"
	DeadlineExceeded     JobEnd = "DeadlineExceeded"
	FailedByPolicy       JobEnd = "PodFailurePolicy"
	JobDeleted           JobEnd = "Deleted"
)

// Update replaces a workload's manifest. A template that it has not had before makes a new revision.
func (c *Cluster) Update(w *Workload, m *Manifest) {
	if i := slices.IndexFunc(w.Revisions, func(r *Workload) bool { return r.Revision == m.Revision }); i >= 0 {
		w.Latest, w.Revisions[i].Manifest = w.Revisions[i], m
	} else {
		c.addRevision(w.Owner, m, 0)
	}
	if m.KeepsReplicas {
		c.Scale(w.Latest, w.Wanted)
	} else {
		c.Scale(w.Latest, m.Replicas)
	}
}

// Scale sets spec.replicas. Sharing them among several revisions is left to the Deployment's controller.
func (c *Cluster) Scale(w *Workload, replicas int) {
	w.Wanted = replicas
	if len(w.Revisions) == 1 && w.Kind != Job {
		w.Size = replicas
	}
	c.emit(Event{Type: WorkloadScaled, Workload: w})
	for _, revision := range w.Revisions {
		c.syncPDBs(revision)
	}
}

// DeleteWorkload deletes a workload's object, and its controller then deletes its pods, as the garbage collector would.
func (c *Cluster) DeleteWorkload(w *Workload) {
	w.Deleted = true
	c.DeleteFinished(c.FinishedPods(w))
	for _, revision := range w.Revisions {
		c.Resize(revision, 0)
	}
	c.Scale(w, 0)
}

// Resize sets the number of pods that a ReplicaSet or Job aims for.
func (c *Cluster) Resize(w *Workload, size int) {
	if w.Size != size {
		w.Size = size
		c.emit(Event{Type: WorkloadScaled, Workload: w})
	}
}

// SetProgress records a Job's status.
func (c *Cluster) SetProgress(w *Workload, status JobStatus) {
	if w.Progress != status {
		w.Progress = status
		c.emit(Event{Type: WorkloadScaled, Workload: w})
	}
}

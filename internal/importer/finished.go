package importer

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/models/cluster"
)

// stopsPDB reports whether a pod is a Job's that has finished, and keeps a PDB from allowing any eviction.
func (m *importer) stopsPDB(p *corev1.Pod, o owner) bool {
	if o.kind != "Job" || live(p) || p.DeletionTimestamp != nil || m.nodeNamed[p.Spec.NodeName] == nil {
		return false
	}
	return slices.ContainsFunc(m.pdbs[p.Namespace], func(b *pdb) bool {
		return cluster.NeedsScale(&b.spec) && b.selector.Matches(labels.Set(p.Labels))
	})
}

// readFinishedJob leaves a Job nothing to do, and the rest of its ttlSecondsAfterFinished.
func (m *importer) readFinishedJob(w *workload) {
	w.as, w.workloadSpec = cluster.Job, workloadSpec{Completions: new(len(w.pods)), TTL: w.TTL}
	if w.TTL == nil {
		return
	}
	var status batchv1.JobStatus
	m.fail(w.object.Decode(w.object.Status, &status))
	for _, c := range status.Conditions {
		if (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue {
			*w.TTL = max(*w.TTL-int(m.age(c.LastTransitionTime.Time).Seconds()), 0)
		}
	}
}

func (m *importer) placeFinished(w *workload) {
	counts := map[*node]int{}
	for _, p := range w.pods {
		counts[m.nodeNamed[p.Spec.NodeName]]++
	}
	for n, count := range counts {
		n.pods[w.target()] = []document.PodGroup{{Count: document.Of(count), Finished: document.Of(true)}}
	}
}

// stoppedByJobs reports whether the model fails to work a PDB out as Kubernetes does, and for as long:
// it selects the pods of Jobs, and otherwise only those of controllers that have replicas.
func (m *importer) stoppedByJobs(b *pdb) (stopped bool) {
	for _, w := range m.workloads {
		if w.namespace != b.Namespace || !b.selector.Matches(labels.Set(w.Template.Labels)) {
			continue
		}
		if !modelled(w.kind) {
			return false
		}
		stopped = stopped || w.kind == "Job"
	}
	return stopped
}

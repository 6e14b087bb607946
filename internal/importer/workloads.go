package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/models/cluster"
)

// workloadSpec is what the simulator reads of a Deployment, a StatefulSet, a DaemonSet or a Job.
type workloadSpec struct {
	Replicas             *int                       `json:"replicas,omitempty"`
	MinReadySeconds      int                        `json:"minReadySeconds,omitempty"`
	Strategy             *appsv1.DeploymentStrategy `json:"strategy,omitempty"`
	Paused               bool                       `json:"paused,omitempty"`
	PodManagementPolicy  string                     `json:"podManagementPolicy,omitempty"`
	Ordinals             *struct{ Start int }       `json:"ordinals,omitempty"`
	VolumeClaimTemplates []volumeClaim              `json:"volumeClaimTemplates,omitempty"`
	Retention            map[string]string          `json:"persistentVolumeClaimRetentionPolicy,omitempty"`
	Parallelism          *int                       `json:"parallelism,omitempty"`
	Completions          *int                       `json:"completions,omitempty"`
	BackoffLimit         *int                       `json:"backoffLimit,omitempty"`
	Deadline             *int                       `json:"activeDeadlineSeconds,omitempty"`
	TTL                  *int                       `json:"ttlSecondsAfterFinished,omitempty"`
	PodFailurePolicy     *batchv1.PodFailurePolicy  `json:"podFailurePolicy,omitempty"`
	PodReplacementPolicy string                     `json:"podReplacementPolicy,omitempty"`
	Selector             *metav1.LabelSelector      `json:"selector,omitempty"`
	Template             corev1.PodTemplateSpec     `json:"template"`
}

type volumeClaim struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		StorageClassName string `json:"storageClassName,omitempty"`
	} `json:"spec"`
}

// owner is a controller as the cluster knows it.
type owner struct{ namespace, kind, name string }

func (o owner) ref() string { return kinds.Ref(cmp.Or(o.kind, "Pod"), o.namespace, o.name) }

type workload struct {
	owner
	workloadSpec
	as        cluster.Kind
	asName    string
	object    *dump.Object // nil if the dump lacks it
	pods      []*corev1.Pod
	ordinals  map[*corev1.Pod]int
	requests  cluster.Resources
	unhealthy map[cluster.Reason]int
	finished  bool // it is a Job, all of whose pods have
}

// written is the kind that the workload has in the scenario.
func (w *workload) written() kinds.Kind {
	name := string(w.as)
	if modelled(w.kind) {
		name = w.kind
	}
	kind, _ := kinds.Named(name) // both are in the table
	return kind
}

func (w *workload) target() string { return kinds.Ref(w.written().Name, w.namespace, w.asName) }

func live(p *corev1.Pod) bool {
	return p.DeletionTimestamp == nil && p.Status.Phase != corev1.PodSucceeded && p.Status.Phase != corev1.PodFailed
}

// modelled reports whether a kind of controller keeps its kind in the scenario. A CronJob owns no pods; its Jobs do.
func modelled(name string) bool {
	kind, known := kinds.Named(name)
	return known && kind.HasPods() && name != "CronJob"
}

// rolloutHashLabel is to an Argo Rollout's pods what pod-template-hash is to a Deployment's.
const rolloutHashLabel = "rollouts-pod-template-hash"

// ownerOf also finds a Rollout whose ReplicaSets are not at hand.
func (m *importer) ownerOf(p *corev1.Pod) owner {
	kind, name := m.OwnerOf(p)
	if rollout, hashed := strings.CutSuffix(name, "-"+p.Labels[rolloutHashLabel]); hashed && kind == "ReplicaSet" {
		kind, name = "Rollout", rollout
	}
	return owner{p.Namespace, kind, name}
}

// podsByOwner also holds the owners that have no pods.
func (m *importer) podsByOwner() map[owner][]*corev1.Pod {
	owned, finished := map[owner][]*corev1.Pod{}, map[owner][]*corev1.Pod{}
	for _, o := range m.Others {
		_, known := kinds.Of(o.APIVersion, o.Kind)
		if known && modelled(o.Kind) && o.Kind != "Job" && o.DeletionTimestamp == nil {
			owned[owner{o.Namespace, o.Kind, o.Name}] = nil
		}
	}
	for _, p := range m.Pods {
		o := m.ownerOf(p)
		switch {
		case m.stopsPDB(p, o):
			finished[o] = append(finished[o], p)
		case !live(p):
			m.remark("Finished and terminating pods of these are left out", o.ref())
			if m.leavesInTime(p) {
				m.leaving[o]++
			}
		case o.kind == "Node":
			m.remark("Static pods only take room from their nodes", kinds.Ref("Pod", p.Namespace, strings.TrimSuffix(p.Name, "-"+o.name)))
			if n := m.nodeNamed[p.Spec.NodeName]; n != nil {
				n.reserved.Add(new(requestsOf(&p.Spec)))
			}
		default:
			owned[o] = append(owned[o], p)
		}
	}
	// The pods of a Job that is still running stop the same PDBs.
	return lo.Assign(finished, owned)
}

func (m *importer) readWorkloads() {
	var all []*workload
	for o, pods := range m.podsByOwner() {
		all = append(all, &workload{owner: o, pods: pods, finished: len(pods) > 0 && !live(pods[0])})
	}
	slices.SortFunc(all, func(a, b *workload) int { return cmp.Compare(a.ref(), b.ref()) })
	for _, w := range all {
		parts := []*workload{w}
		if !modelled(w.kind) {
			parts = m.splitUnlike(w)
		}
		for _, part := range parts {
			part.unhealthy = map[cluster.Reason]int{}
			if m.readWorkload(part) {
				m.readTemplate(part)
				m.workloads = append(m.workloads, part)
			}
		}
	}
	m.nameWorkloads()
	m.nameImages()
}

// splitUnlike parts an operator's pods by their size, rules and PDBs, as it may run a primary and replicas.
func (m *importer) splitUnlike(w *workload) (parts []*workload) {
	byLikeness := map[string]*workload{}
	for _, p := range w.pods {
		key := m.likeness(p)
		if byLikeness[key] == nil {
			byLikeness[key] = &workload{owner: w.owner}
			parts = append(parts, byLikeness[key])
		}
		byLikeness[key].pods = append(byLikeness[key].pods, p)
	}
	return parts
}

// likeness is equal for pods that the simulator need not tell apart.
func (m *importer) likeness(p *corev1.Pod) string {
	rules, _ := json.Marshal(p.Spec.Tolerations) // plain data
	return fmt.Sprint(requestsOf(&p.Spec), p.Spec.NodeSelector, string(rules), ptr.Deref(p.Spec.Priority, 0),
		p.Annotations["karpenter.sh/do-not-disrupt"], m.pdbsOver(p.Namespace, p.Labels))
}

// readWorkload reports whether the workload is to be kept.
func (m *importer) readWorkload(w *workload) bool {
	total := len(w.pods)
	w.pods = slices.DeleteFunc(w.pods, func(p *corev1.Pod) bool { return m.fargate[p.Spec.NodeName] })
	if len(w.pods) < total {
		m.note("Fargate is left out, with the pods that these have on it", w.ref())
		if len(w.pods) == 0 {
			return false
		}
	}
	w.as = cluster.Kind(w.kind)
	if modelled(w.kind) {
		w.object = m.Find(w.kind, w.namespace, w.name)
		if w.object != nil {
			w.workloadSpec = specOf[workloadSpec](m, w.object)
		} else {
			m.note("These owners were not found, so they are rebuilt from their pods", w.ref())
		}
	}
	if w.kind == "Rollout" {
		m.readRollout(w)
	}
	replicas := ptr.Deref(w.Replicas, total) - (total - len(w.pods))
	switch {
	case w.kind == "DaemonSet":
		w.MinReadySeconds = 0
		return true
	case w.finished:
		m.readFinishedJob(w)
		return true
	case w.kind == "Job" || w.kind == "" || !modelled(w.kind) && runsToAnEnd(w.pods[0]):
		m.readJob(w)
		return true
	case replicas <= 0:
		m.remark("Workloads with no replicas are left out", w.ref())
		return false
	case !modelled(w.kind) && m.hasOwnVolumes(w):
		w.as, w.PodManagementPolicy = cluster.StatefulSet, "Parallel"
		m.note(operatorNote, w.ref())
	case !modelled(w.kind):
		w.as = cluster.Deployment
		m.note(operatorNote, w.ref())
	}
	w.Replicas = &replicas
	if w.as == cluster.StatefulSet {
		m.readOrdinals(w)
	}
	return true
}

const operatorNote = "An evicted pod of these is simply replaced; whatever else their operators do, such as a failover, is not modelled"

// runsToAnEnd is true of the pods of Spark, Argo Workflows and CI runners.
func runsToAnEnd(p *corev1.Pod) bool {
	return p.Spec.RestartPolicy == corev1.RestartPolicyNever || p.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
}

// readRollout drops the strategy, whose steps may name anything, and finds the template that a workloadRef stands for.
func (m *importer) readRollout(w *workload) {
	w.as, w.Strategy, w.Paused = cluster.Deployment, nil, false
	if w.object == nil {
		return
	}
	if w.Replicas == nil {
		w.Replicas = new(1)
	}
	ref := specOf[struct{ WorkloadRef struct{ Kind, Name string } }](m, w.object).WorkloadRef
	if source := m.Find(ref.Kind, w.namespace, ref.Name); source != nil {
		spec := specOf[workloadSpec](m, source)
		w.Template, w.Selector = spec.Template, cmp.Or(w.Selector, spec.Selector)
	}
	if len(w.pods) == 0 && len(w.Template.Spec.Containers) == 0 && *w.Replicas > 0 {
		m.alert("These have no pod, and their workloadRef was not found, so they are missing from the run", w.ref())
		w.Replicas = new(0)
	}
}

const (
	// forGood is the run time of a bare pod: longer than a run.
	forGood = 3650 * 24 * time.Hour
	// leastRunTime keeps a Job that has just begun from ending at once.
	leastRunTime = time.Minute
)

// readJob leaves a Job the work that it has yet to do.
func (m *importer) readJob(w *workload) {
	w.as, w.Selector, w.Parallelism = cluster.Job, nil, new(len(w.pods))
	if w.kind == "" {
		w.BackoffLimit, w.Completions = new(0), new(1)
		m.note("Pods without an owner are kept as Jobs that never finish and are not retried, so an evicted one is gone", w.ref())
		return
	}
	m.note("Jobs and other pods that end are taken to run for as long again as they have (workloads[].runTime)", w.ref())
	if w.kind != "Job" {
		w.Completions = new(len(w.pods))
	}
	var status batchv1.JobStatus
	if w.object != nil {
		m.fail(w.object.Decode(w.object.Status, &status))
	}
	if w.Completions != nil {
		*w.Completions = max(*w.Completions-int(status.Succeeded), len(w.pods))
	}
	if w.BackoffLimit != nil {
		*w.BackoffLimit = max(*w.BackoffLimit-int(status.Failed), 0)
	}
	if w.Deadline != nil && status.StartTime != nil {
		*w.Deadline = max(*w.Deadline-int(m.now.Sub(status.StartTime.Time)/time.Second), 1)
	}
}

func (m *importer) runTimeOf(w *workload) time.Duration {
	if w.kind == "" {
		return forGood
	}
	if w.finished {
		return leastRunTime // it has no pod left to run
	}
	return max(m.longestRunning(w), leastRunTime)
}

// longestRunning is the time since the first of a workload's pods started.
func (m *importer) longestRunning(w *workload) (longest time.Duration) {
	for _, p := range w.pods {
		if p.Status.StartTime != nil {
			longest = max(longest, m.now.Sub(p.Status.StartTime.Time))
		}
	}
	return longest
}

// readOrdinals counts from 0, whatever spec.ordinals says.
func (m *importer) readOrdinals(w *workload) {
	w.ordinals = map[*corev1.Pod]int{}
	for i, p := range w.pods {
		if ordinal, err := strconv.Atoi(strings.TrimPrefix(p.Name, w.name+"-")); err == nil && w.kind == "StatefulSet" {
			i = ordinal
			if w.Ordinals != nil {
				i -= w.Ordinals.Start
			}
		}
		w.ordinals[p] = i
	}
	w.Ordinals = nil
	if w.object == nil {
		for _, ordinal := range w.ordinals {
			*w.Replicas = max(*w.Replicas, ordinal+1)
		}
	}
}

// nameWorkloads gives a suffix to a name that is taken, since results go by namespace and name.
func (m *importer) nameWorkloads() {
	taken := map[string]bool{}
	for _, real := range []bool{true, false} {
		for _, w := range m.workloads {
			if modelled(w.kind) != real {
				continue
			}
			scope := w.namespace + "/"
			if w.as == cluster.DaemonSet || w.as == cluster.Job {
				scope += string(w.as)
			}
			w.asName = w.name
			for i := 2; taken[scope+w.asName]; i++ {
				w.asName = w.name + "-" + strconv.Itoa(i)
			}
			taken[scope+w.asName] = true
			if w.asName != w.name {
				m.remark("Renamed, since the name is taken or the owner's pods are of several sorts", w.ref()+" (as "+w.target()+")")
			}
		}
	}
}

func (m *importer) writeWorkloads() {
	for _, w := range m.workloads {
		m.cutLabels(w)
		entry := document.Workload{Target: document.Of(w.target())}
		if w.as == cluster.Job {
			entry.RunTime.Fixed = document.Of(m.runTimeOf(w))
		}
		for _, reason := range sortedKeys(w.unhealthy) {
			entry.Unhealthy.Add(string(reason), document.Of(w.unhealthy[reason]))
		}
		if w.as == cluster.Job || len(w.unhealthy) > 0 {
			m.scenario.Workloads.Add(entry)
		}
		if s := w.Strategy; s != nil && s.RollingUpdate != nil &&
			s.RollingUpdate.MaxSurge.String()+s.RollingUpdate.MaxUnavailable.String() == "25%25%" {
			w.Strategy = nil
		}
		if w.Retention["whenScaled"] != "Delete" {
			w.Retention = nil
		}
		m.write(w.written().APIVersion(), w.written().Name, w.namespace, w.asName, w.workloadSpec)
	}
}

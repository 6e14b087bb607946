package importer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/models/cluster"
)

func requestsOf(spec *corev1.PodSpec) cluster.Resources {
	requests := cluster.ResourcesOf(resourcehelpers.PodRequests(&corev1.Pod{Spec: *spec}, resourcehelpers.PodResourcesOptions{}))
	requests[cluster.Pods] = 1
	return requests
}

// readTemplate makes the template from a running pod, which has what webhooks and LimitRanges added.
func (m *importer) readTemplate(w *workload) {
	written := w.Template
	w.Template = corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      written.Labels,
			Annotations: keep(written.Annotations, readOfTemplates),
		},
		Spec: dump.CutPod(&written.Spec),
	}
	if len(w.pods) > 0 {
		p := m.typicalPod(w)
		w.Template.Labels, w.Template.Annotations, w.Template.Spec = maps.Clone(p.Labels), keep(p.Annotations, dump.Steers), *p.Spec.DeepCopy()
		w.Template.Annotations[kinds.AdmittedAnnotation] = "true"
		w.Template.Spec.RuntimeClassName = nil // the pod has the class's overhead and rules
	}
	pod := &w.Template.Spec
	if w.as == cluster.DaemonSet && w.object != nil { // its controller rewrites these in each pod
		pod.Affinity, pod.Tolerations = written.Spec.Affinity, written.Spec.Tolerations
	}
	m.cutNodeRules(w, pod)
	m.cutPodRules(pod)
	m.cutUnmodelled(w, pod)
	m.readVolumes(w, pod)
	m.shortenDeadline(w, pod)
	cutDefaults(pod)
	w.requests = requestsOf(pod)
}

// shortenDeadline leaves the pods of a Job the time that its oldest has left. No other kind can have a deadline.
func (m *importer) shortenDeadline(w *workload, pod *corev1.PodSpec) {
	switch deadline := pod.ActiveDeadlineSeconds; {
	case deadline == nil:
	case w.as == cluster.Job:
		pod.ActiveDeadlineSeconds = new(max(*deadline-int64(m.longestRunning(w).Seconds()), 1))
	default:
		m.note("The activeDeadlineSeconds of these pods are dropped", w.ref())
		pod.ActiveDeadlineSeconds = nil
	}
}

// nameImages numbers the images that workloads share, and drops the others, which the model takes to differ.
func (m *importer) nameImages() {
	lastUser, shared, names := map[string]*workload{}, map[string]bool{}, map[string]string{}
	for _, w := range m.workloads {
		for _, c := range containersOf(&w.Template.Spec) {
			if other := lastUser[c.Image]; c.Image != "" && other != nil && other != w {
				shared[c.Image] = true
			}
			lastUser[c.Image] = w
		}
	}
	for _, w := range m.workloads {
		for _, c := range containersOf(&w.Template.Spec) {
			if shared[c.Image] && names[c.Image] == "" {
				names[c.Image] = "image-" + strconv.Itoa(len(names)+1)
			}
			c.Image = names[c.Image]
		}
	}
}

func containersOf(pod *corev1.PodSpec) []*corev1.Container {
	return append(lo.ToSlicePtr(pod.InitContainers), lo.ToSlicePtr(pod.Containers)...)
}

// typicalPod is the newest of the most common sort.
func (m *importer) typicalPod(w *workload) *corev1.Pod {
	sorts, counts, revisions := map[*corev1.Pod]string{}, map[string]int{}, map[string]bool{}
	for _, p := range w.pods {
		sorts[p] = m.likeness(p)
		counts[sorts[p]]++
		revisions[p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]+p.Labels[appsv1.ControllerRevisionHashLabelKey]+p.Labels[rolloutHashLabel]] = true
	}
	if len(revisions) > 1 {
		m.note("These are in the middle of an update, which is taken as finished", w.ref())
	}
	if len(counts) > 1 {
		m.note("The pods of these differ in requests, node selectors, tolerations, priority, do-not-disrupt or PDBs, "+
			"and all become the most common sort", w.ref())
	}
	return slices.MaxFunc(w.pods, func(a, b *corev1.Pod) int {
		return cmp.Or(counts[sorts[a]]-counts[sorts[b]], a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
}

func (m *importer) cutNodeRules(w *workload, pod *corev1.PodSpec) {
	keeps := func(key string, operator corev1.NodeSelectorOperator) bool {
		if (key == corev1.LabelHostname || key == metav1.ObjectNameField) &&
			(operator == corev1.NodeSelectorOpIn || operator == corev1.NodeSelectorOpNotIn) {
			if w.as != cluster.DaemonSet || w.object != nil {
				m.note("Rules that name nodes are dropped, so these pods may run on others", w.ref())
			}
			return false
		}
		return m.keepsRequirement(w.ref(), key)
	}
	maps.DeleteFunc(pod.NodeSelector, func(key, _ string) bool { return !keeps(key, corev1.NodeSelectorOpIn) })
	if pod.Affinity == nil || pod.Affinity.NodeAffinity == nil {
		return
	}
	emptied := func(term *corev1.NodeSelectorTerm) bool {
		drops := func(r corev1.NodeSelectorRequirement) bool { return !keeps(r.Key, r.Operator) }
		had := len(term.MatchExpressions) + len(term.MatchFields)
		term.MatchExpressions, term.MatchFields = slices.DeleteFunc(term.MatchExpressions, drops), slices.DeleteFunc(term.MatchFields, drops)
		return had > 0 && len(term.MatchExpressions) == 0
	}
	a := pod.Affinity.NodeAffinity
	terms := ptr.Deref(a.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{}).NodeSelectorTerms
	for i := range terms {
		if emptied(&terms[i]) { // one term is enough, and this one now allows any node
			a.RequiredDuringSchedulingIgnoredDuringExecution = nil
		}
	}
	preferred := a.PreferredDuringSchedulingIgnoredDuringExecution
	a.PreferredDuringSchedulingIgnoredDuringExecution = nil
	for _, term := range preferred {
		if !emptied(&term.Preference) {
			a.PreferredDuringSchedulingIgnoredDuringExecution = append(a.PreferredDuringSchedulingIgnoredDuringExecution, term)
		}
	}
}

// cutPodRules undoes the API server's merging of matchLabelKeys, whose values the model makes anew.
func (m *importer) cutPodRules(pod *corev1.PodSpec) {
	read := func(topologyKey string, selector *metav1.LabelSelector, merged []string) {
		m.nodeKeys[topologyKey] = true
		if selector != nil {
			selector.MatchExpressions = slices.DeleteFunc(
				selector.MatchExpressions,
				func(r metav1.LabelSelectorRequirement) bool { return slices.Contains(merged, r.Key) },
			)
		}
		m.selectsBy(selector)
		for _, key := range merged {
			m.podKeys[key] = true
		}
	}
	for _, c := range pod.TopologySpreadConstraints {
		read(c.TopologyKey, c.LabelSelector, c.MatchLabelKeys)
	}
	for _, term := range podTerms(pod) {
		read(term.TopologyKey, term.LabelSelector, slices.Concat(term.MatchLabelKeys, term.MismatchLabelKeys))
	}
}

func podTerms(pod *corev1.PodSpec) []corev1.PodAffinityTerm {
	affinity := ptr.Deref(pod.Affinity, corev1.Affinity{})
	near, apart := ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}), ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{})
	terms := slices.Concat(near.RequiredDuringSchedulingIgnoredDuringExecution, apart.RequiredDuringSchedulingIgnoredDuringExecution)
	for _, weighted := range slices.Concat(near.PreferredDuringSchedulingIgnoredDuringExecution, apart.PreferredDuringSchedulingIgnoredDuringExecution) {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	return terms
}

func (m *importer) selectsBy(selector *metav1.LabelSelector) {
	for _, key := range keysOf(selector) {
		m.podKeys[key] = true
	}
}

func keysOf(selector *metav1.LabelSelector) []string {
	if selector == nil {
		return nil
	}
	keys := sortedKeys(selector.MatchLabels)
	for _, r := range selector.MatchExpressions {
		keys = append(keys, r.Key)
	}
	return keys
}

func (m *importer) cutUnmodelled(w *workload, pod *corev1.PodSpec) {
	lists := []corev1.ResourceList{pod.Overhead}
	if pod.Resources != nil {
		lists = append(lists, pod.Resources.Requests, pod.Resources.Limits)
	}
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		lists = append(lists, c.Resources.Requests)
	}
	for _, list := range lists {
		for name := range list {
			if !cluster.Modelled(name) {
				m.note("Requests for resources that are not modelled are dropped, so these pods fit more nodes than they should",
					w.ref()+" ("+string(name)+")")
				delete(list, name)
			}
		}
	}
	if len(pod.ResourceClaims) > 0 {
		m.note("Resource claims are dropped, so these pods do not wait for them", w.ref())
	}
	pod.SchedulingGates, pod.ResourceClaims, pod.NodeName = nil, nil, ""
}

// cutDefaults drops what admission will add again.
func cutDefaults(pod *corev1.PodSpec) {
	pod.Tolerations = slices.DeleteFunc(pod.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable) && ptr.Deref(t.TolerationSeconds, 0) == 300
	})
	if ptr.Deref(pod.TerminationGracePeriodSeconds, 0) == corev1.DefaultTerminationGracePeriodSeconds {
		pod.TerminationGracePeriodSeconds = nil
	}
	if pod.SchedulerName == corev1.DefaultSchedulerName {
		pod.SchedulerName = ""
	}
	if pod.RestartPolicy == corev1.RestartPolicyAlways {
		pod.RestartPolicy = ""
	}
}

// generatedLabels differ from pod to pod, or are made anew by the modelled controller.
var generatedLabels = []string{
	appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel,
	batchv1.JobCompletionIndexAnnotation, rolloutHashLabel,
}

// cutLabels keeps the labels that something selects by. It must follow the reading of all selectors.
func (m *importer) cutLabels(w *workload) {
	labels, own := w.Template.Labels, keysOf(w.Selector)
	before := m.pdbsOver(w.namespace, labels)
	maps.DeleteFunc(labels, func(key, _ string) bool {
		if !w.admitted() && kinds.ReadByAdmission(key) {
			return false
		}
		return modelled(w.kind) && slices.Contains(generatedLabels, key) || !m.podKeys[key] && !slices.Contains(own, key)
	})
	if !slices.Equal(before, m.pdbsOver(w.namespace, labels)) {
		m.alert("A PDB picks single pods or revisions of these, which is not modelled", w.ref())
	}
	if w.as == cluster.Job {
		return
	}
	if len(labels) == 0 {
		labels = map[string]string{"driftsim/workload": strings.ToLower(string(w.as))}
	}
	w.Template.Labels, w.Selector = labels, &metav1.LabelSelector{MatchLabels: labels}
}

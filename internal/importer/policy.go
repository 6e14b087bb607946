package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/internal/dump"
)

type pdb struct {
	*dump.Object
	spec     policyv1.PodDisruptionBudgetSpec
	selector labels.Selector
}

func (m *importer) readPDBs() {
	for _, o := range m.OfKind("PodDisruptionBudget") {
		b := &pdb{Object: o, spec: specOf[policyv1.PodDisruptionBudgetSpec](m, o)}
		var err error
		b.selector, err = metav1.LabelSelectorAsSelector(b.spec.Selector)
		if err != nil {
			m.fail(fmt.Errorf("%s: %s: spec.selector: %w; correct it", o.Where, o.Ref(), err))
		}
		m.selectsBy(b.spec.Selector)
		m.pdbs[o.Namespace] = append(m.pdbs[o.Namespace], b)
	}
}

func (m *importer) pdbsOver(namespace string, set labels.Set) (names []string) {
	for _, b := range m.pdbs[namespace] {
		if b.selector.Matches(set) {
			names = append(names, b.Name)
		}
	}
	return names
}

func (m *importer) writePDBs() {
	for _, namespace := range sortedKeys(m.pdbs) {
		for _, b := range m.pdbs[namespace] {
			var status policyv1.PodDisruptionBudgetStatus
			m.fail(b.Decode(b.Status, &status))
			failed := slices.ContainsFunc(status.Conditions, func(c metav1.Condition) bool { return c.Reason == policyv1.SyncFailedReason })
			if failed && !m.stoppedByJobs(b) {
				m.alert("Kubernetes cannot work these PDBs out (SyncFailed), so they allow no eviction and count as maxUnavailable: 0", b.Ref())
				b.spec.MinAvailable, b.spec.MaxUnavailable = nil, new(intstr.FromInt32(0))
			} else if m.miscounts(b, status) {
				m.remark("These PDBs count by an operator's replicas, so they become the number of Ready pods that they need now", b.Ref())
				b.spec.MinAvailable, b.spec.MaxUnavailable = new(intstr.FromInt32(status.DesiredHealthy)), nil
			}
			m.write("policy/v1", b.Kind, namespace, b.Name, b.spec)
		}
	}
}

// miscounts reports whether the model would take a PDB's maxUnavailable or percentage of
// another number than Kubernetes does, which asks an operator's object for its replicas.
func (m *importer) miscounts(b *pdb, status policyv1.PodDisruptionBudgetStatus) bool {
	if status.ExpectedPods == 0 || b.spec.MinAvailable != nil && b.spec.MinAvailable.Type == intstr.Int {
		return false
	}
	replicas, operated := 0, false
	for _, w := range m.workloads {
		if w.namespace == b.Namespace && b.selector.Matches(labels.Set(w.Template.Labels)) {
			replicas += ptr.Deref(w.Replicas, 0)
			operated = operated || !modelled(w.kind)
		}
	}
	return operated && replicas != int(status.ExpectedPods)
}

// writePriorities makes the classes from the priorities that admission gave the pods.
func (m *importer) writePriorities() {
	written := map[string]string{}
	for _, w := range m.workloads {
		pod := &w.Template.Spec
		name, value, policy := pod.PriorityClassName, pod.Priority, string(ptr.Deref(pod.PreemptionPolicy, ""))
		if class := m.Find("PriorityClass", "", name); class != nil && value == nil {
			m.fail(class.Decode(class.Value, &value))
			policy = class.PreemptionPolicy
		}
		if policy == string(corev1.PreemptLowerPriority) {
			policy = ""
		}
		pod.Priority, pod.PreemptionPolicy = nil, nil
		if value == nil || strings.HasPrefix(name, "system-") || name == "" && *value == 0 && policy == "" {
			continue
		}
		// A class that was made again with another value leaves pods of both.
		meaning := strings.ToLower(fmt.Sprint(*value, policy))
		if name == "" || cmp.Or(written[name], meaning) != meaning {
			name = cmp.Or(name, "priority") + "-" + meaning
		}
		pod.PriorityClassName = name
		if written[name] == "" {
			written[name] = meaning
			m.manifests = append(m.manifests, object{
				APIVersion: "scheduling.k8s.io/v1", Kind: "PriorityClass", Metadata: metadata{Name: name}, Value: value, PreemptionPolicy: policy,
			})
		}
	}
}

// scaler is an HPA and what it scales.
type scaler struct {
	*dump.Object
	target *workload
}

// holdToHPAs finds the HPAs' targets, and lowers replicas as an HPA is about to.
func (m *importer) holdToHPAs() {
	scaled := map[owner][]*workload{}
	for _, w := range m.workloads {
		scaled[w.owner] = append(scaled[w.owner], w)
	}
	for _, o := range m.OfKind("HorizontalPodAutoscaler") {
		spec := specOf[autoscalingv2.HorizontalPodAutoscalerSpec](m, o)
		targets := scaled[owner{o.Namespace, spec.ScaleTargetRef.Kind, spec.ScaleTargetRef.Name}]
		if len(targets) == 0 { // as when KEDA has scaled it to zero
			m.remark("HPAs whose target has no replicas are left out", o.Ref())
			continue
		}
		if len(targets) > 1 || targets[0].Replicas == nil {
			m.note("HPAs whose target did not become one workload are left out", o.Ref())
			continue
		}
		*targets[0].Replicas = min(*targets[0].Replicas, int(spec.MaxReplicas))
		m.scalers = append(m.scalers, scaler{o, targets[0]})
	}
}

// hpaSpec is an HPA's spec in autoscaling/v2, or in v1.
type hpaSpec struct {
	autoscalingv2.HorizontalPodAutoscalerSpec
	TargetCPU *int32 `json:"targetCPUUtilizationPercentage,omitempty"`
}

// writeHPAs keeps the name of a metric, by which a scenario gives it a load, and drops its selector, which may hold a query.
func (m *importer) writeHPAs() {
	for _, s := range m.scalers {
		spec, kind := specOf[hpaSpec](m, s.Object), s.target.written()
		spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{APIVersion: kind.APIVersion(), Kind: kind.Name, Name: s.target.asName}
		for _, metric := range spec.Metrics {
			if metric.External != nil {
				metric.External.Metric.Selector = nil
			}
			if metric.Pods != nil {
				metric.Pods.Metric.Selector = nil
			}
			if metric.Object != nil {
				metric.Object.Metric.Selector = nil
			}
		}
		m.write(s.APIVersion, s.Kind, s.Namespace, s.Name, spec)
	}
}

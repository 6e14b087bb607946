package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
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
		if b.selector, err = metav1.LabelSelectorAsSelector(b.spec.Selector); err != nil {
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
			if slices.ContainsFunc(status.Conditions, func(c metav1.Condition) bool { return c.Reason == policyv1.SyncFailedReason }) {
				m.note("Kubernetes cannot work these PDBs out (SyncFailed), so they allow no eviction and are written as maxUnavailable: 0", b.Ref())
				b.spec.MinAvailable, b.spec.MaxUnavailable = nil, new(intstr.FromInt32(0))
			}
			m.write("policy/v1", b.Kind, namespace, b.Name, b.spec)
		}
	}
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
		if pod.PriorityClassName = name; written[name] == "" {
			written[name] = meaning
			m.manifests = append(m.manifests, manifest{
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
		if len(targets) != 1 || targets[0].Replicas == nil {
			m.note("HPAs whose target did not become one workload are left out", o.Ref())
			continue
		}
		*targets[0].Replicas = min(*targets[0].Replicas, int(spec.MaxReplicas))
		m.scalers = append(m.scalers, scaler{o, targets[0]})
	}
}

func (m *importer) writeHPAs() {
	for _, s := range m.scalers {
		spec := specOf[map[string]json.RawMessage](m, s.Object)
		spec["scaleTargetRef"], _ = json.Marshal(autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: string(s.target.as), Name: s.target.asName})
		m.write(s.APIVersion, s.Kind, s.Namespace, s.Name, spec)
	}
}

// writeNamespaces keeps the labels that pods' affinities select namespaces by.
func (m *importer) writeNamespaces() {
	var keys []string
	for _, w := range m.workloads {
		for _, term := range podTerms(&w.Template.Spec) {
			own := slices.DeleteFunc(keysOf(term.NamespaceSelector), func(key string) bool { return key == corev1.LabelMetadataName })
			if keys = append(keys, own...); len(own) > 0 && m.Find("Namespace", "", w.namespace) == nil {
				m.note("These select namespaces by labels that the dump lacks; add namespaces to its kinds", w.ref())
			}
		}
	}
	for _, o := range m.OfKind("Namespace") {
		kept := maps.Clone(o.Labels)
		if maps.DeleteFunc(kept, func(key, _ string) bool { return !slices.Contains(keys, key) }); len(kept) > 0 {
			m.manifests = append(m.manifests, manifest{APIVersion: "v1", Kind: o.Kind, Metadata: metadata{Name: o.Name, Labels: kept}})
		}
	}
}

package importer

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/internal/document"
)

// entry is the node as a Scenario lists so many of them.
func (n *node) entry(count int) document.Nodes {
	entry := document.Nodes{
		NodePool: document.UnlessZero(n.NodePool), NodeGroup: document.UnlessZero(n.group),
		InstanceType: document.UnlessZero(n.InstanceType), CapacityType: document.UnlessZero(n.CapacityType), Zone: document.Of(n.Zone),
		Drifted: document.UnlessZero(n.Drifted), DoNotDisrupt: document.UnlessZero(n.DoNotDisrupt), Cordoned: document.UnlessZero(n.cordoned),
		Failed: document.UnlessZero(string(n.Failure)), Labels: labelsEntry(n.Labels), Taints: taintsEntry(n.Taints),
	}
	if count > 1 {
		entry.Count = document.Of(count)
	}
	if n.Age != nil {
		entry.Age = document.Of(*n.Age)
	}
	if n.MemoryCapacity > 0 {
		entry.MemoryCapacity = document.Of(*resource.NewQuantity(n.MemoryCapacity, resource.BinarySI))
	}
	allocatable := n.Allocatable.List()
	for _, name := range sortedKeys(allocatable) {
		if amount := allocatable[name]; !amount.IsZero() {
			entry.Allocatable.Add(string(name), document.Of(amount))
		}
	}
	for _, target := range sortedKeys(n.pods) {
		entry.Pods.Add(target, document.Pods{Listed: document.List[document.PodGroup]{Items: n.pods[target]}})
	}
	return entry
}

// addPod lists a pod on the node, with the one before it if the two are alike. The ordinal may be nil.
func (n *node) addPod(target string, age time.Duration, ordinal *int, ready bool) {
	pod := document.PodGroup{Age: document.Of(age)}
	if !ready {
		pod.Ready = document.Of(false)
	}
	listed := n.pods[target]
	if ordinal != nil {
		pod.Ordinal = document.Of(*ordinal)
	} else if i := len(listed) - 1; i >= 0 && listed[i].Age.Value == age && listed[i].Ready.Or(true) == ready {
		listed[i].Count = document.Of(listed[i].Count.Or(1) + 1)
		return
	}
	n.pods[target] = append(listed, pod)
}

func labelsEntry(labels map[string]string) (entry document.Map[document.Field[document.LabelValue]]) {
	for _, key := range sortedKeys(labels) {
		entry.Add(key, document.Of(document.LabelValue(labels[key])))
	}
	return entry
}

func taintsEntry(taints []corev1.Taint) (entry document.List[document.Taint]) {
	for _, t := range taints {
		entry.Add(document.Taint{TaintFields: document.TaintFields{
			Key: document.Of(t.Key), Value: document.UnlessZero(document.LabelValue(t.Value)), Effect: document.Of(string(t.Effect)),
		}})
	}
	return entry
}

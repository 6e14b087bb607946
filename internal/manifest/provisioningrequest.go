package manifest

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
)

const maxPodSets = 32

func (o *Object) readPodTemplate(v tree.Value) {
	var template corev1.PodTemplate
	if o.decode(v, &template) {
		o.readWorkload(v, nil, template.Template)
		o.PodTemplate, o.Workload = o.Workload, nil
	}
}

// provisioningRequest is declared here because the published type brings a code generator and a test framework with it.
type provisioningRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Class      string            `json:"provisioningClassName"`
		Parameters map[string]string `json:"parameters"`
		PodSets    []struct {
			Template corev1.LocalObjectReference `json:"podTemplateRef"`
			Count    int32                       `json:"count"`
		} `json:"podSets"`
	} `json:"spec"`
}

func (o *Object) readProvisioningRequest(v tree.Value) {
	var written provisioningRequest
	if !o.decode(v, &written) {
		return
	}
	spec, parameters := v.Get("spec"), written.Spec.Parameters
	request := &clusterautoscaler.RequestSpec{
		Namespace: o.Namespace, Name: o.Name, Class: written.Spec.Class,
		NoRetry: parameters["noRetry"] == "true", Elsewhere: parameters["processorInstance"] != "",
	}
	validName(spec.Need("provisioningClassName", clusterautoscaler.AtomicScaleUp), request.Class)
	sets := spec.Need("podSets", "[{podTemplateRef: {name: worker}, count: 4}]")
	if n := len(sets.Items); n == 0 || n > maxPodSets {
		sets.Fail("has %d entries; give 1 to %d", n, maxPodSets)
	}
	for _, set := range sets.List() {
		name := set.Get("podTemplateRef").Need("name", "worker")
		validName(name, name.Text)
		request.PodSets = append(
			request.PodSets,
			clusterautoscaler.PodSet{Template: name.Text, Count: int(set.Need("count", "4").Int(1, MaxPods, 1))},
		)
	}
	if request.Pods() > MaxPods {
		sets.Fail("asks for %d pods, above the limit of %d; ask for fewer", request.Pods(), MaxPods)
	}
	for _, key := range spec.Get("parameters").Keys {
		if read := key == "processorInstance" || key == "noRetry" && request.NoRetry; !read || request.Class == clusterautoscaler.AtomicScaleUp {
			o.Warnings = append(o.Warnings, Note{"These parameters have no effect on the Cluster Autoscaler: %s.", o.Ref() + " " + key})
		}
	}
	o.ProvisioningRequest = request
}

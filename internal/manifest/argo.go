package manifest

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

// rolloutReleaseFields say how an Argo Rollout goes from one template to the next, which is not modelled.
// Without them it is a Deployment, since between releases it keeps its pods through one ReplicaSet.
var rolloutReleaseFields = []string{"strategy", "analysis", "rollbackWindow", "restartAt", "progressDeadlineAbort"}

// readRollout leaves a Rollout with a workloadRef without a Workload, until Link follows that.
func (o *Object) readRollout(v tree.Value) {
	spec := v.Get("spec")
	if ref := spec.Get("workloadRef"); ref.Given() {
		ref.Fields("apiVersion", "kind", "name", "scaleDown")
		ref.Need("kind", "Deployment").Word()
		ref.Need("name", "web").Word()
		ref.Get("scaleDown").OneOf("never", "onsuccess", "progressively")
		return
	}
	var rollout appsv1.Deployment
	if o.decode(v, &rollout) {
		o.readWorkload(spec, rollout.Spec.Selector, rollout.Spec.Template)
		o.readReplicas(spec, rollout.Spec.Replicas)
		o.Workload.Kind, o.Workload.WrittenKind = cluster.Deployment, o.Kind
	}
}

// followWorkloadRef gives a Rollout the template of the Deployment that it names, and reports whether it could.
func followWorkloadRef(objects Catalog, in Set, rollout *Object, faults *tree.Faults) bool {
	delete(objects, rollout.Ref())
	spec := rollout.Value(faults).Get("spec")
	ref := spec.Get("workloadRef")
	deployment := in.Find("Deployment", rollout.Namespace, ref.Get("name").Text)
	if deployment == nil || ref.Get("kind").Text != deployment.Kind {
		return false
	}
	source := rollout.Source.Without("spec", "workloadRef").With(deployment.Template(nil).Node, "spec", "template")
	if !spec.Get("selector").Given() {
		source = source.With(deployment.Value(nil).Get("spec", "selector").Node, "spec", "selector")
	}
	put(objects, Decode(tree.Read(source, "", faults)))

	scaleDown := ref.Get("scaleDown").Text
	switch {
	case deployment.Workload.Replicas == 0 || scaleDown == "onsuccess" || scaleDown == "progressively":
		delete(objects, deployment.Ref())
	case deployment.Name == rollout.Name:
		// Both run pods, and results go by namespace and name.
		delete(objects, deployment.Ref())
		name := tree.Word(deployment.Source, deployment.Name+"-deployment")
		if renamed := Decode(tree.Read(deployment.Source.With(name, "metadata", "name"), "", faults)); renamed != nil {
			renamed.warn("A Rollout's workloadRef does not scale its Deployment down, so that runs pods too, under this name: %s.")
			put(objects, renamed)
		}
	}
	return true
}

// missingWorkloadRef is the note for a Rollout that has no template to run.
func missingWorkloadRef(rollout *Object) Note {
	ref := rollout.Value(nil).Get("spec", "workloadRef")
	return Note{
		MissingPods,
		rollout.Ref() + " (its workloadRef, " + kinds.Ref(ref.Get("kind").Text, "", ref.Get("name").Text) + ", is no Deployment of the input)",
	}
}

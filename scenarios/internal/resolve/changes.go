package resolve

import (
	"fmt"
	"slices"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
)

// keepingReplicas marks an edit as one that does not touch the replicas.
func keepingReplicas(e spec.Event) spec.Event {
	if e.Apply != nil {
		for _, m := range e.Apply.Workloads {
			m.KeepsReplicas = true
		}
	}
	return e
}

func (r *resolver) scale(v tree.Value) spec.Event {
	if !v.Fields("target", "replicas") {
		return spec.Event{}
	}
	target, replicas := v.Need("target", "deployment/web"), v.Need("replicas", "10")
	count := replicas.Int(0, manifest.MaxPods, 0)
	old := r.findLive(target, slices.Concat(manifest.ScalableKinds, []string{"NodePool"})...)
	if old == nil {
		return spec.Event{}
	}
	source := old.WithReplicas(int(count), replicas.Node)
	var scaled *manifest.Object
	if old.Workload != nil {
		scaled = old.Scaled(source, int(count))
	} else {
		scaled = old.Edited(tree.Read(source, "", r.faults))
	}
	return r.replace(v, fmt.Sprintf("scaled to %d", count), scaled)
}

var restartedAtPath = tree.Path{{Key: "spec"}, {Key: "template"}, {Key: "metadata"}, {Key: "annotations"}, {Key: "kubectl.kubernetes.io/restartedAt"}}

// restart stamps the pod template with the time, as kubectl does.
func (r *resolver) restart(v tree.Value, at time.Duration) spec.Event {
	if !v.Fields("target") {
		return spec.Event{}
	}
	target := v.Need("target", "deployment/web")
	old := r.findLive(target, "Deployment")
	if old == nil {
		return spec.Event{}
	}
	stamp := tree.FromJSON(fmt.Appendf(nil, "%q", r.out.Start.Add(at).Format(time.RFC3339)), target.Node)
	restarted := old.Edited(tree.Read(set(old.Source, restartedAtPath, tree.Read(stamp, "", r.faults)), "", r.faults))
	return keepingReplicas(r.replace(v, "restarted", restarted))
}

func (r *resolver) patch(v tree.Value) spec.Event {
	if !v.Fields("target", "merge") {
		return spec.Event{}
	}
	target, merge := v.Need("target", "nodepool/default"), v.Need("merge", "{spec: {weight: 10}}")
	old := r.findLive(target)
	if !merge.Mapping() || !merge.Given() || old == nil {
		return spec.Event{}
	}
	merged, err := jsonpatch.MergePatch(old.Source.JSON(), merge.JSON())
	if err != nil {
		merge.Fail("%v; write a JSON merge patch", err)
		return spec.Event{}
	}
	patched := old.Edited(tree.Read(tree.FromJSON(merged, merge.Node), merge.Path, r.faults))
	// The log names the fields and not their values, which may be secret.
	event := r.replace(merge, "patched: "+tree.Enumerate(patchedFields(tree.Read(merge.Node, "", nil)), 4), patched)
	if merge.Get("spec").Child("replicas") == nil {
		return keepingReplicas(event)
	}
	return event
}

func patchedFields(v tree.Value) (paths []string) {
	if len(v.Keys) == 0 {
		return []string{v.Path}
	}
	for _, key := range v.Keys {
		paths = append(paths, patchedFields(v.Get(key))...)
	}
	return paths
}

func (r *resolver) apply(v tree.Value) spec.Event {
	before := r.faults.Len()
	var objects []*manifest.Object
	for _, document := range manifest.Documents(v) {
		document.Node = manifest.InNamespace(document.Node, r.namespace)
		switch kind, role := document.Get("kind"), manifest.Classify(document); {
		case role == manifest.Refused:
		case role == manifest.Modelled:
			objects = append(objects, manifest.Decode(document))
		case kind.Text == "":
			kind.Fail("missing; give a whole manifest, with its apiVersion and kind")
		default:
			kind.Fail("applying a %s is not modelled; remove the event", kind.Text)
		}
	}
	if r.faults.Len() == before && len(objects) == 0 {
		v.Fail("is empty; give a manifest")
	}
	// kubectl leaves alone a field that neither this manifest nor the last one gives.
	silent := func(o *manifest.Object) bool {
		return o != nil && o.Workload != nil && !o.Value(nil).Get("spec", "replicas").Given()
	}
	kept := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return !silent(o) || !silent(r.current[o.Ref()]) })
	event := r.replace(v, "applied", objects...)
	for _, o := range kept {
		if event.Apply != nil {
			r.latest(o).KeepsReplicas = true
		}
	}
	return event
}

// replace makes the event that creates or replaces objects. A nil object is one that had a fault.
func (r *resolver) replace(v tree.Value, verb string, objects ...*manifest.Object) spec.Event {
	if slices.Contains(objects, nil) {
		return spec.Event{}
	}
	slices.SortStableFunc(objects, manifest.Compare)
	var subjects []string
	for i, o := range objects {
		if i > 0 && objects[i-1].Ref() == o.Ref() {
			v.Fail("%s is given twice; remove one", o.Ref())
		}
		r.checkChange(v, r.current[o.Ref()], o)
		r.current[o.Ref()] = o
		subjects = append(subjects, o.Kind+" "+o.Name)
	}
	event := spec.Event{Target: strings.Join(names(objects), ","), Detail: strings.Join(subjects, ", ") + " " + verb}
	for _, o := range objects {
		if class := r.current.ensureClass(o, r.faults); class != nil {
			objects = append(objects, class)
		}
	}
	slices.SortFunc(objects, manifest.Compare)
	event.Apply = new(r.admit(objects))
	return event
}

// changeable are the kinds that an event may create or change.
var changeable = slices.Concat(deletable, []string{"EC2NodeClass", "HorizontalPodAutoscaler"})

func (r *resolver) checkChange(v tree.Value, old, changed *manifest.Object) {
	spec := func(o *manifest.Object, key string) tree.Value { return o.Value(nil).Get("spec", key) }
	switch {
	case changed.ForOperator():
		v.Fail("a %s that changes during the run is not modelled; change the workload, PDB or HPA that its operator makes", changed.Kind)
	case !slices.Contains(changeable, changed.Kind):
		v.Fail("a %s that changes during the run is not modelled; put it among the manifests", changed.Kind)
	case changed.Kind == "Rollout" && changed.Workload == nil:
		v.Fail("a workloadRef is not followed during the run; give %s its own template", changed.Ref())
	case changed.Kubelet != nil:
		v.Fail("the kubelet settings of a v1beta1 NodePool are not converted during the run; apply %s as v1, with them in its EC2NodeClass", changed.Ref())
	case r.deleted[changed.Ref()] != nil:
		v.Fail("%s was deleted by an earlier event, and bringing it back is not modelled; apply it under another name", changed.Ref())
	case old == nil:
	case old.NodePool != nil && (old.NodePool.Spec.Replicas == nil) != (changed.NodePool.Spec.Replicas == nil):
		v.Fail("Karpenter does not let %s gain or lose spec.replicas; apply a new NodePool instead", old.Ref())
	case old.HPA != nil && old.HPA.Target != changed.HPA.Target:
		v.Fail("changes the target of %s, which is not modelled; apply an HPA of another name", old.Ref())
	case old.Workload == nil:
	case old.Kind == "CronJob":
		if !sameTemplate(old, changed) {
			v.Fail("changes the jobTemplate of %s, which is not modelled; suspend it, and apply a CronJob of another name", old.Ref())
		}
	case old.Kind == "Job":
		v.Fail("changes %s, and a Job that changes is not modelled; apply a Job of another name", old.Ref())
	case old.Kind != "Deployment" && !sameTemplate(old, changed):
		v.Fail("changes the pod template of %s, and only Deployments' rolling updates are modelled; change only its replicas, or apply a workload of another name", old.Ref())
	case old.Workload.Stateful.Parallel != changed.Workload.Stateful.Parallel ||
		!equality.Semantic.DeepEqual(old.Workload.ClaimTemplates, changed.Workload.ClaimTemplates) ||
		old.Workload.Stateful.FirstOrdinal != changed.Workload.Stateful.FirstOrdinal:
		v.Fail("changes the podManagementPolicy, volumeClaimTemplates or ordinals of %s; leave them as they are", old.Ref())
	case len(r.templates[old.Ref()]) >= maxRevisions && !sameTemplate(old, changed):
		v.Fail("gives %s more than the limit of %d pod templates; update it less often", old.Ref(), maxRevisions)
	case changed.Paused && (len(r.templates[old.Ref()]) > 1 || !sameTemplate(old, changed)):
		v.Fail("a rolling update of %s that is paused is not modelled; set spec.paused to false", old.Ref())
	case old.Kind != "DaemonSet" && !spec(changed, "replicas").Given() && old.Workload.Replicas != 1:
		v.Fail("leaves out the replicas of %s, which kubectl may keep at %d or reset to 1; give spec.replicas", old.Ref(), old.Workload.Replicas)
	}
}

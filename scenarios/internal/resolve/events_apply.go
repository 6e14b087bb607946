package resolve

import (
	"fmt"
	"slices"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
)

func (s *script) scale(a *document.Scale) spec.Event {
	old := s.findLive(a.Target, slices.Concat(manifest.ScalableKinds, []string{"NodePool"})...)
	if old == nil {
		return spec.Event{}
	}
	source, verb := old.WithReplicas(a.Replicas.Value, a.Replicas.Written().Node), fmt.Sprintf("scaled to %d", a.Replicas.Value)
	if old.Workload != nil {
		return s.replace(a.Source, verb, old.Scaled(source, a.Replicas.Value))
	}
	return s.replace(a.Source, verb, old.Edited(tree.Read(source, "", s.history.faults)))
}

// restart stamps the pod template with the time, as kubectl does.
func (s *script) restart(a *document.Restart, at time.Duration) spec.Event {
	old := s.findLive(a.Target, "Deployment")
	if old == nil {
		return spec.Event{}
	}
	stamp := tree.Word(a.Target.Written().Node, s.span.start.Add(at).Format(time.RFC3339))
	source := old.Source.With(stamp, "spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")
	return keepingReplicas(s.replace(a.Source, "restarted", old.Edited(tree.Read(source, "", s.history.faults))))
}

// keepingReplicas marks an edit as one that does not touch the replicas, which an HPA may have changed.
func keepingReplicas(e spec.Event) spec.Event {
	for _, m := range e.Applied().Workloads {
		m.KeepsReplicas = true
	}
	return e
}

func (s *script) patch(a *document.Patch) spec.Event {
	old, merge := s.findLive(a.Target), a.Merge.Written()
	if old == nil {
		return spec.Event{}
	}
	merged, err := jsonpatch.MergePatch(old.Source.JSON(), merge.JSON())
	if err != nil {
		merge.Fail("%v; write a JSON merge patch", err)
		return spec.Event{}
	}
	patched := old.Edited(tree.Read(tree.FromJSON(merged, merge.Node), merge.Path, merge.Faults()))
	// The log names the fields and not their values, which may be secret.
	event := s.replace(a.Merge.Source, "patched: "+tree.Enumerate(patchedFields(tree.Read(merge.Node, "", nil)), 4), patched)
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

func (s *script) apply(a *document.Apply) spec.Event {
	before := s.history.faults.Len()
	var objects []*manifest.Object
	poolPaths := map[string]string{}
	for _, v := range manifest.Documents(a.Written()) {
		v.Node = manifest.InNamespace(v.Node, s.namespace)
		switch kind, role := v.Get("kind"), manifest.Classify(v); {
		case role == manifest.Refused:
		case role == manifest.Modelled:
			objects = append(objects, manifest.Decode(v))
			if kind.Text == "NodePool" {
				poolPaths[v.Get("metadata", "name").Text] = v.Path
			}
		case kind.Text == "":
			kind.Fail("missing; give a whole manifest, with its apiVersion and kind")
		default:
			kind.Fail("applying a %s is not modelled; remove the event", kind.Text)
		}
	}
	if s.history.faults.Len() == before && len(objects) == 0 {
		a.Fail("is empty; give a manifest")
	}
	// kubectl leaves alone a field that neither this manifest nor the last one gives.
	lacksReplicas := func(o *manifest.Object) bool {
		return o != nil && o.Workload != nil && !o.Value(nil).Get("spec", "replicas").Given()
	}
	kept := map[string]bool{}
	for _, o := range objects {
		if lacksReplicas(o) && lacksReplicas(s.history.final[o.Ref()]) {
			kept[o.Ref()] = true
		}
	}
	event := s.replace(a.Source, "applied", objects...)
	for _, m := range event.Applied().Workloads {
		m.KeepsReplicas = kept[m.Ref()]
	}
	if applied, ok := event.Action.(spec.Apply); ok {
		applied.PoolPaths = poolPaths
		event.Action = applied
	}
	return event
}

// replace makes the event that creates or replaces objects. A nil object is one that had a fault.
func (s *script) replace(at document.Source, verb string, objects ...*manifest.Object) spec.Event {
	if slices.Contains(objects, nil) {
		return spec.Event{}
	}
	live := s.history.final
	slices.SortStableFunc(objects, manifest.Compare)
	var subjects []string
	for i, o := range objects {
		if i > 0 && objects[i-1].Ref() == o.Ref() {
			at.Fail("%s is given twice; remove one", o.Ref())
		}
		s.checkChange(at, live[o.Ref()], o)
		live[o.Ref()] = o
		subjects = append(subjects, o.Kind+" "+o.Name)
	}
	event := spec.Event{Target: strings.Join(manifest.Names(objects), ","), Detail: strings.Join(subjects, ", ") + " " + verb}
	for _, o := range objects {
		if class := live.EnsureClass(o, s.history.faults); class != nil {
			objects = append(objects, class)
		}
	}
	slices.SortFunc(objects, manifest.Compare)
	event.Action = spec.Apply{Objects: s.history.add(objects)}
	return event
}

// changeable are the kinds that an event may create or change.
var changeable = slices.Concat(deletable, []string{"EC2NodeClass", "HorizontalPodAutoscaler"})

// checkChange refuses a change that is not modelled, or that a cluster would refuse. Old is nil for a new object.
func (s *script) checkChange(at document.Source, old, changed *manifest.Object) {
	ref := changed.Ref()
	switch {
	case changed.ForOperator():
		at.Fail("a %s that changes during the run is not modelled; change the workload, PDB or HPA that its operator makes", changed.Kind)
	case !slices.Contains(changeable, changed.Kind):
		at.Fail("a %s that changes during the run is not modelled; put it among the manifests", changed.Kind)
	case changed.Kind == "Rollout" && changed.Workload == nil:
		at.Fail("a workloadRef is not followed during the run; give %s its own template", ref)
	case changed.Kubelet != nil:
		at.Fail("the kubelet settings of a v1beta1 NodePool are not converted during the run; apply %s as v1, "+
			"with them in its EC2NodeClass", ref)
	case s.deleted[ref] != nil:
		at.Fail("%s was deleted by an earlier event, and bringing it back is not modelled; apply it under another name", ref)
	case old == nil:
	case old.NodePool != nil && (old.NodePool.Spec.Replicas == nil) != (changed.NodePool.Spec.Replicas == nil):
		at.Fail("Karpenter does not let %s gain or lose spec.replicas; apply a new NodePool instead", ref)
	case old.HPA != nil && old.HPA.Target != changed.HPA.Target:
		at.Fail("changes the target of %s, which is not modelled; apply an HPA of another name", ref)
	case old.Workload != nil:
		checkWorkloadChange(at, old, changed, len(s.history.templates[ref]))
	}
}

func checkWorkloadChange(at document.Source, old, changed *manifest.Object, revisions int) {
	ref, was, is := old.Ref(), old.Workload, changed.Workload
	newTemplate := !sameTemplate(old, changed)
	switch {
	case old.Kind == "CronJob" && newTemplate:
		at.Fail("changes the jobTemplate of %s, which is not modelled; suspend it, and apply a CronJob of another name", ref)
	case old.Kind == "CronJob":
	case old.Kind == "Job":
		at.Fail("changes %s, and a Job that changes is not modelled; apply a Job of another name", ref)
	case old.Kind != "Deployment" && newTemplate:
		at.Fail("changes the pod template of %s, and only Deployments' rolling updates are modelled; "+
			"change only its replicas, or apply a workload of another name", ref)
	case was.Stateful.Parallel != is.Stateful.Parallel || was.Stateful.FirstOrdinal != is.Stateful.FirstOrdinal ||
		!equality.Semantic.DeepEqual(was.ClaimTemplates, is.ClaimTemplates):
		at.Fail("changes the podManagementPolicy, volumeClaimTemplates or ordinals of %s; leave them as they are", ref)
	case revisions >= maxRevisions && newTemplate:
		at.Fail("gives %s more than the limit of %d pod templates; update it less often", ref, maxRevisions)
	case changed.Paused && (revisions > 1 || newTemplate):
		at.Fail("a rolling update of %s that is paused is not modelled; set spec.paused to false", ref)
	case old.Kind != "DaemonSet" && !changed.Value(nil).Get("spec", "replicas").Given() && was.Replicas != 1:
		at.Fail("leaves out the replicas of %s, which kubectl may keep at %d or reset to 1; give spec.replicas", ref, was.Replicas)
	}
}

package resolve

import (
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
)

var deletable = slices.Concat(manifest.WorkloadKinds, []string{"PodDisruptionBudget", "NodePool", "ProvisioningRequest", "PodTemplate"})

func (s *script) delete(a *document.Delete) spec.Event {
	switch given := givenKeys(a.Source); {
	case len(given) == 0:
		a.Fail("names nothing; add `target: deployment/web`, `nodes: {count: 1}` or `pods: {of: deployment/web}`")
	case len(given) > 1:
		a.Fail("has both %s and %s; give each an event of its own", given[0], given[1])
	case a.Target.Given():
		return s.deleteObject(a.Target)
	case a.Pods.Given():
		return s.deletePods(a.Pods)
	default:
		nodes, words := s.selection(a.Nodes)
		return spec.Event{Target: "nodes", Detail: words + " deleted", Action: spec.DeleteNodes{Nodes: nodes}}
	}
	return spec.Event{}
}

// givenKeys lists a mapping's keys that are not null, in the order written.
func givenKeys(mapping document.Source) []string {
	v := mapping.Written()
	return slices.DeleteFunc(slices.Clone(v.Keys), func(key string) bool { return !v.Get(key).Given() })
}

func (s *script) deleteObject(target document.Field[string]) spec.Event {
	o := s.findLive(target, deletable...)
	if o == nil {
		return spec.Event{}
	}
	delete(s.history.final, o.Ref())
	if o.PDB == nil && o.PodTemplate == nil { // those two may be applied again
		s.deleted[o.Ref()] = o
	}
	event := spec.Event{Target: o.Name, Detail: o.Kind + " " + o.Name + " deleted"}
	switch {
	case o.PDB != nil:
		event.Action = spec.DeletePDB{Ref: "pdb/" + o.Namespace + "/" + o.Name}
	case o.NodePool != nil:
		event.Action = spec.DeleteNodePool{Name: o.Name}
	case o.Workload != nil:
		event.Action = spec.DeleteWorkload{Ref: o.Ref()}
	default:
		event.Action = spec.DeleteRequest{Ref: o.Ref()}
	}
	return event
}

func (s *script) deletePods(pods document.PodSelection) spec.Event {
	o := s.findLive(pods.Of, manifest.WorkloadKinds...)
	if o == nil {
		return spec.Event{}
	}
	some, which, how := "all", "pods", "deleted"
	if pods.Count.Given() {
		some = fmt.Sprintf("%d of the", pods.Count.Value)
	}
	if pods.Unready.Value {
		which = "unready pods"
	}
	if pods.Force.Value {
		how = "deleted by force"
	}
	return spec.Event{
		Target: o.Name, Detail: fmt.Sprintf("%s %s of %s %s %s", some, which, o.Kind, o.Name, how),
		Action: spec.DeletePods{Workload: o.Ref(), Count: pods.Count.Value, Unready: pods.Unready.Value, Force: pods.Force.Value},
	}
}

// findLive finds a target among the objects that exist when an event plays. It returns nil after a fault.
func (s *script) findLive(target document.Field[string], kinds ...string) *manifest.Object {
	live, quiet := s.history.final, tree.Read(target.Written().Node, "", &tree.Faults{})
	if o := s.deleted.Find(quiet, target.Value, kinds...); o != nil && live.Find(quiet, target.Value, kinds...) == nil {
		target.Fail("%s was deleted by an earlier event; move this event before that one, or remove it", o.Ref())
		return nil
	}
	return live.Find(target.Written(), target.Value, kinds...)
}

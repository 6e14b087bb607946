package resolve

import (
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
)

var deletable = slices.Concat(manifest.WorkloadKinds, []string{"PodDisruptionBudget", "NodePool", "ProvisioningRequest", "PodTemplate"})

func (r *resolver) delete(v tree.Value) spec.Event {
	before := r.faults.Len()
	if v.Fields("target", "nodes", "pods"); r.faults.Len() > before {
		return spec.Event{}
	}
	given := slices.DeleteFunc(slices.Clone(v.Keys), func(key string) bool { return !v.Get(key).Given() })
	switch {
	case len(given) == 0:
		v.Fail("names nothing; add `target: deployment/web`, `nodes: {count: 1}` or `pods: {of: deployment/web}`")
		return spec.Event{}
	case len(given) > 1:
		v.Fail("has both %s and %s; give each an event of its own", given[0], given[1])
		return spec.Event{}
	case given[0] == "target":
		return r.deleteObject(v.Get("target"))
	case given[0] == "pods":
		return r.deletePods(v.Get("pods"))
	}
	nodes, words := r.readSelection(v.Get("nodes"))
	return spec.Event{Target: "nodes", Detail: words + " deleted", Delete: &spec.Deletion{Nodes: &nodes}}
}

func (r *resolver) deleteObject(target tree.Value) spec.Event {
	o := r.findLive(target, deletable...)
	if o == nil {
		return spec.Event{}
	}
	delete(r.current, o.Ref())
	deletion := &spec.Deletion{}
	switch {
	case o.PDB != nil:
		deletion.PDB = "pdb/" + o.Namespace + "/" + o.Name
	case o.NodePool != nil:
		deletion.NodePool, r.deleted[o.Ref()] = o.Name, o
	case o.PodTemplate != nil:
		deletion.Request = o.Ref()
	case o.ProvisioningRequest != nil:
		deletion.Request, r.deleted[o.Ref()] = o.Ref(), o
	default:
		deletion.Workload, r.deleted[o.Ref()] = o.Ref(), o
	}
	return spec.Event{Target: o.Name, Detail: o.Kind + " " + o.Name + " deleted", Delete: deletion}
}

func (r *resolver) deletePods(v tree.Value) spec.Event {
	if !v.Fields("of", "count", "unready", "force") {
		return spec.Event{}
	}
	of := v.Need("of", "deployment/web")
	o := r.findLive(of, manifest.WorkloadKinds...)
	if o == nil {
		return spec.Event{}
	}
	pods := &spec.PodDeletion{
		Workload: o.Ref(), Count: int(v.Get("count").Int(1, manifest.MaxPods, 0)), Unready: v.Get("unready").Bool(), Force: v.Get("force").Bool(),
	}
	some, which, how := "all", "pods", "deleted"
	if pods.Count > 0 {
		some = fmt.Sprintf("%d of the", pods.Count)
	}
	if pods.Unready {
		which = "unready pods"
	}
	if pods.Force {
		how = "deleted by force"
	}
	return spec.Event{Target: o.Name, Detail: fmt.Sprintf("%s %s of %s %s %s", some, which, o.Kind, o.Name, how), Delete: &spec.Deletion{Pods: pods}}
}

// findLive is find among the objects that exist when an event plays.
func (r *resolver) findLive(target tree.Value, kinds ...string) *manifest.Object {
	name, quiet := target.Word(), tree.Read(target.Node, "", &tree.Faults{})
	if o := r.deleted.find(quiet, name, kinds...); o != nil && r.current.find(quiet, name, kinds...) == nil {
		target.Fail("%s was deleted by an earlier event; move this event before that one, or remove it", o.Ref())
		return nil
	}
	return r.current.find(target, name, kinds...)
}

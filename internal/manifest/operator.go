package manifest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
)

// What an operator makes is written as ordinary manifests, and read as any other. Each part that comes from the
// operator's object keeps its file and line, so that a fault in it points at what the user wrote.

// operatorWorkload describes the pods that an operator keeps running.
type operatorWorkload struct {
	kind, name string // a StatefulSet or a Deployment
	replicas   int64
	labels     map[string]string // that the operator gives the pods
	metadata   tree.Value        // the labels and annotations that the user gives them
	pod        *tree.Node        // their spec
	claims     []*tree.Node      // the spec of each of a pod's own volumes
}

// makeWorkload returns nil after a fault. A StatefulSet starts its pods in parallel, as these operators do.
func (o *Object) makeWorkload(v tree.Value, w operatorWorkload) *Object {
	own := labelsAt(v, w.labels)
	labels := own
	given := w.metadata.Get("labels")
	for _, key := range given.Keys {
		if own.Child(key) == nil {
			labels = labels.With(given.Child(key), key)
		}
	}
	spec := literal(v, "{replicas: %d}", w.replicas).
		With(own, "selector", "matchLabels").
		With(labels, "template", "metadata", "labels").
		With(w.metadata.Get("annotations").Node, "template", "metadata", "annotations").
		With(w.pod, "template", "spec")
	if w.kind == "StatefulSet" {
		var claims []*tree.Node
		for i, claim := range w.claims {
			claims = append(claims, literal(v, "{metadata: {name: data-%d}}", i).With(claim, "spec"))
		}
		spec = spec.With(literal(v, "Parallel"), "podManagementPolicy").With(listAt(v, claims...), "volumeClaimTemplates")
	}
	made := o.make(v, w.kind, w.name, spec)
	if made != nil {
		made.Assumptions = append(made.Assumptions, Note{
			"These are the pods that their operators make, with the operators' default probes and sidecars: " +
				"%s.", made.Ref() + " (" + o.ShortRef() + ")",
		})
	}
	return made
}

// makePDB returns nil after a fault.
func (o *Object) makePDB(v tree.Value, name string, minAvailable int64, selects map[string]string) *Object {
	spec := literal(v, "{minAvailable: %d}", minAvailable).With(labelsAt(v, selects), "selector", "matchLabels")
	return o.make(v, "PodDisruptionBudget", name, spec)
}

// make reads a manifest that the operator of o creates beside it. It returns nil after a fault.
func (o *Object) make(v tree.Value, kindName, name string, spec *tree.Node) *Object {
	kind, _ := kinds.Named(kindName)
	source := literal(v, "{apiVersion: %s, kind: %s, metadata: {name: %q, namespace: %q}}", kind.APIVersion(), kind.Name, name, o.Namespace)
	made := Decode(tree.Read(source.With(spec, "spec"), "", v.Faults()))
	if made != nil {
		made.MadeBy = o
	}
	return made
}

// literal is YAML that is placed where v is.
func literal(v tree.Value, format string, args ...any) *tree.Node {
	return tree.Literal(v.Node, fmt.Sprintf(format, args...))
}

func listAt(v tree.Value, items ...*tree.Node) *tree.Node {
	return &tree.Node{Place: v.Place, Kind: tree.List, Items: items}
}

func labelsAt(v tree.Value, labels map[string]string) *tree.Node {
	n := literal(v, "{}")
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		n = n.With(tree.Word(v.Node, labels[key]), key)
	}
	return n
}

// withFields copies those of the keys that from gives.
func withFields(n *tree.Node, from tree.Value, keys ...string) *tree.Node {
	for _, key := range keys {
		if value := from.Get(key); value.Given() {
			n = n.With(value.Node, key)
		}
	}
	return n
}

// podPlacement are the fields that operators copy from their objects into a pod's spec under the same names.
var podPlacement = []string{
	"nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "priorityClassName", "schedulerName",
	"hostNetwork", "terminationGracePeriodSeconds",
}

// claimOfClass is the spec of a volume claim with a StorageClass, or with the default one if class is null.
func claimOfClass(class tree.Value) *tree.Node {
	return literal(class, "{accessModes: [ReadWriteOnce]}").With(class.Node, "storageClassName")
}

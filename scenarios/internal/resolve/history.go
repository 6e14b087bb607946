package resolve

import (
	"maps"
	"reflect"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

const maxRevisions = 100

// history is the cluster's objects, from 0s through the events.
type history struct {
	initial manifest.Catalog
	// final has the last version of every object. Until the events have been read, it has those that exist so far.
	final    manifest.Catalog
	versions []*manifest.Object // every object at 0s, then each that an event applies
	// handedOut are the objects of 0s, and then those of each event that applies some.
	handedOut []*spec.Objects
	// workloads are the admitted copies in handedOut, by Ref. Later parts give them their loads and timing.
	workloads map[string][]*cluster.Manifest
	templates map[string][]*manifest.Object // by Ref, the first version to have each pod template
	requests  map[string]*manifest.Object   // ProvisioningRequests, by namespace and name
	pods      int                           // the replicas of all workloads so far

	admission      manifest.Set // what the admission of pods reads, which no event changes
	staticCapacity bool
	notes          *manifest.Notes
	faults         *tree.Faults
}

func newHistory(objects manifest.Catalog, settings karpenter.Settings, notes *manifest.Notes, faults *tree.Faults) *history {
	sorted := objects.Sorted()
	h := &history{
		initial: objects, final: maps.Clone(objects), admission: manifest.NewSet(sorted),
		workloads: map[string][]*cluster.Manifest{}, templates: map[string][]*manifest.Object{}, requests: map[string]*manifest.Object{},
		staticCapacity: settings.StaticCapacity, notes: notes, faults: faults,
	}
	h.add(sorted)
	return h
}

// add hands out objects, given in order, that now exist in the cluster.
func (h *history) add(objects []*manifest.Object) *spec.Objects {
	out := &spec.Objects{}
	h.handedOut, h.versions = append(h.handedOut, out), append(h.versions, objects...)
	for _, o := range objects {
		switch {
		case o.NodeClass != nil:
			out.NodeClasses = append(out.NodeClasses, o.NodeClass)
		case o.NodePool != nil:
			if o.NodePool.Spec.Replicas != nil && !h.staticCapacity {
				o.Value(h.faults).Get("spec", "replicas").Fail("a static NodePool needs a feature gate that is off; " +
					"set karpenter.featureGates.StaticCapacity to true in the Scenario")
			}
			out.NodePools = append(out.NodePools, o.NodePool)
		case o.PDB != nil:
			out.PDBs = append(out.PDBs, o.PDB)
		case o.Workload != nil:
			out.Workloads = append(out.Workloads, h.addWorkload(o))
		case o.HPA != nil:
			out.HPAs = append(out.HPAs, o.HPA)
		case o.PodTemplate != nil:
			out.PodTemplates = append(out.PodTemplates, manifest.Admit(h.admission, o.Template(h.faults), o.PodTemplate, h.notes))
		case o.ProvisioningRequest != nil:
			h.addRequest(o, out)
		}
	}
	return out
}

func (h *history) addWorkload(o *manifest.Object) *cluster.Manifest {
	workload := manifest.Admit(h.admission, o.Template(h.faults), o.Workload, h.notes)
	if len(h.workloads[o.Ref()]) > 0 {
		h.pods -= h.latest(o).Replicas
	}
	if h.pods+workload.Replicas > manifest.MaxPods && h.pods <= manifest.MaxPods {
		o.Value(h.faults).Get("spec", "replicas").Fail("brings the workloads to %d pods, above the limit of %d; simulate a part of the cluster",
			h.pods+workload.Replicas, manifest.MaxPods)
	}
	h.pods += workload.Replicas
	h.checkNamesakes(o)
	workload.Revision = h.revisionOf(o)
	h.workloads[o.Ref()] = append(h.workloads[o.Ref()], workload)
	return workload
}

func (h *history) addRequest(o *manifest.Object, out *spec.Objects) {
	request := o.ProvisioningRequest
	if earlier := h.requests[request.Key()]; earlier == nil {
		h.requests[request.Key()], out.Requests = o, append(out.Requests, request)
	} else if !reflect.DeepEqual(earlier.ProvisioningRequest, request) {
		o.Value(h.faults).Get("spec").Fail("the spec of a ProvisioningRequest cannot change; apply one of another name")
	}
}

// checkNamesakes refuses two workloads that results would give one name.
func (h *history) checkNamesakes(o *manifest.Object) {
	for _, kind := range manifest.ScalableKinds {
		if kind != o.Kind && o.Workload.Serves() && h.workloads[kinds.Ref(kind, o.Namespace, o.Name)] != nil {
			o.Value(h.faults).Get("metadata", "name").Fail("a %s and a %s are both called %s, which results cannot tell apart; rename one",
				min(kind, o.Kind), max(kind, o.Kind), o.Workload.Key())
		}
	}
}

// revisionOf numbers a workload's template. Going back to an earlier one revives its ReplicaSet.
func (h *history) revisionOf(o *manifest.Object) int {
	known := h.templates[o.Ref()]
	if i := slices.IndexFunc(known, func(earlier *manifest.Object) bool { return sameTemplate(earlier, o) }); i >= 0 {
		return i
	}
	if len(known) < maxRevisions { // more are refused
		h.templates[o.Ref()] = append(known, o)
	}
	return len(known)
}

// sameTemplate compares the sources, since a change to a field that plays no part here still replaces the pods.
func sameTemplate(a, b *manifest.Object) bool {
	holder := a.OfKind().Template[:2] // of a CronJob, the whole jobTemplate
	this, that := a.Value(nil).Get(holder...), b.Value(nil).Get(holder...)
	return this.Node == that.Node || jsonpatch.Equal(this.JSON(), that.JSON())
}

// latest is a workload as the last event so far leaves it.
func (h *history) latest(o *manifest.Object) *cluster.Manifest {
	versions := h.workloads[o.Ref()]
	return versions[len(versions)-1]
}

// admitted lists every version of every workload, with what admission has added.
func (h *history) admitted() (all []*cluster.Manifest) {
	for _, objects := range h.handedOut {
		all = append(all, objects.Workloads...)
	}
	return all
}

// pools lists every version of every NodePool so far.
func (h *history) pools() []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(h.versions), func(o *manifest.Object) bool { return o.NodePool == nil })
}

// hasKarpenter reports whether there has been a NodePool so far.
func (h *history) hasKarpenter() bool {
	return slices.ContainsFunc(h.handedOut, func(objects *spec.Objects) bool { return len(objects.NodePools) > 0 })
}

// leaveOut takes a workload out of the run, as if it had never been given.
func (h *history) leaveOut(o *manifest.Object) {
	ref := o.Ref()
	for _, objects := range h.handedOut {
		objects.Workloads = slices.DeleteFunc(objects.Workloads, func(m *cluster.Manifest) bool { return m.Ref() == ref })
	}
	h.versions = slices.DeleteFunc(h.versions, func(version *manifest.Object) bool { return version.Ref() == ref })
	delete(h.final, ref)
	delete(h.workloads, ref)
}

// namespaceLabels gives the labels of each namespace that ever holds pods.
func (h *history) namespaceLabels() map[string]map[string]string {
	byName := map[string]map[string]string{}
	for _, o := range h.versions {
		if o.Workload == nil && o.PodTemplate == nil || byName[o.Namespace] != nil {
			continue
		}
		labels := map[string]string{}
		if namespace := h.admission.Find("Namespace", "", o.Namespace); namespace != nil {
			maps.Copy(labels, namespace.NamespaceLabels)
		}
		labels[corev1.LabelMetadataName] = o.Namespace
		byName[o.Namespace] = labels
	}
	return byName
}

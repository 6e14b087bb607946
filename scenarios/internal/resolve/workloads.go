package resolve

import (
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
)

const maxRevisions = 100

// sameTemplate compares the sources, since a change to a field that plays no part here still replaces the pods.
func sameTemplate(a, b *manifest.Object) bool {
	holder := a.OfKind().Template[:2] // of a CronJob, the whole jobTemplate
	this, that := a.Value(nil).Get(holder...), b.Value(nil).Get(holder...)
	return this.Node == that.Node || jsonpatch.Equal(this.JSON(), that.JSON())
}

// revisionOf numbers a workload's template. Going back to an earlier one revives its ReplicaSet.
func (r *resolver) revisionOf(o *manifest.Object) int {
	known := r.templates[o.Ref()]
	if i := slices.IndexFunc(known, func(earlier *manifest.Object) bool { return sameTemplate(earlier, o) }); i >= 0 {
		return i
	}
	if len(known) < maxRevisions { // more are refused
		r.templates[o.Ref()] = append(known, o)
	}
	return len(known)
}

// checkNamesakes refuses two workloads that results would give one name.
func (r *resolver) checkNamesakes(o *manifest.Object) {
	for _, kind := range manifest.ScalableKinds {
		other := kinds.Ref(kind, o.Namespace, o.Name)
		if kind != o.Kind && o.Workload.Serves() && (r.current[other] != nil || r.deleted[other] != nil) {
			both := slices.Sorted(slices.Values([]string{kind, o.Kind}))
			o.Value(r.faults).Get("metadata", "name").Fail("a %s and a %s are both called %s, which results cannot tell apart; rename one",
				both[0], both[1], o.Workload.Key())
		}
	}
}

// leaveOutJob drops a Job that has no run time: whether it would still be running is anyone's guess.
func (r *resolver) leaveOutJob(o *manifest.Object) {
	r.warnings.about("Jobs without a workloads[].runTime are left out: %s.", o.Ref())
	r.dropObjects(func(objects *spec.Objects) {
		objects.Workloads = slices.DeleteFunc(objects.Workloads, func(m *cluster.Manifest) bool { return m.Ref() == o.Ref() })
	})
	delete(r.current, o.Ref())
	delete(r.workloads, o.Ref())
	r.versions = slices.DeleteFunc(r.versions, func(version *manifest.Object) bool { return version.Ref() == o.Ref() })
}

// dropObjects calls drop on the objects of 0s and on those of each event.
func (r *resolver) dropObjects(drop func(*spec.Objects)) {
	drop(&r.out.Objects)
	for _, e := range r.out.Events {
		if e.Apply != nil {
			drop(e.Apply)
		}
	}
}

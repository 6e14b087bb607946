package cluster

import (
	"slices"

	"github.com/samber/lo"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// PDB is a PodDisruptionBudget. Its status follows the pods at once, where the
// real controller lags by milliseconds.
type PDB struct {
	Manifest  *policyv1.PodDisruptionBudget
	Workloads []*Workload
	// Forbids says that the spec rules out every eviction, whatever the pods do.
	Forbids bool
	PDBStatus

	ref string
}

// PDBStatus is what the disruption controller computes.
type PDBStatus struct {
	Healthy, Desired, Allowed int
}

// Ref is "pdb/namespace/name".
func (b *PDB) Ref() string { return b.ref }

// AlwaysEvictsUnready reports whether unhealthyPodEvictionPolicy is AlwaysAllow.
func (b *PDB) AlwaysEvictsUnready() bool {
	policy := b.Manifest.Spec.UnhealthyPodEvictionPolicy
	return policy != nil && *policy == policyv1.AlwaysAllow
}

// ApplyPDB creates a PDB, or replaces the one of the same name.
func (c *Cluster) ApplyPDB(manifest *policyv1.PodDisruptionBudget) {
	is := func(amount *intstr.IntOrString, want intstr.IntOrString) bool {
		return amount != nil && *amount == want
	}
	spec := &manifest.Spec
	b := &PDB{Manifest: manifest, Forbids: is(spec.MaxUnavailable, intstr.FromInt32(0)) ||
		is(spec.MaxUnavailable, intstr.FromString("0%")) || is(spec.MinAvailable, intstr.FromString("100%"))}
	namespace := manifest.Namespace
	b.ref = "pdb/" + namespace + "/" + manifest.Name
	for _, old := range c.pdbsIn[namespace] {
		if old.Manifest.Name == manifest.Name {
			c.dropPDB(old)
			break
		}
	}
	c.PDBs, c.pdbsIn[namespace] = append(c.PDBs, b), append(c.pdbsIn[namespace], b)
	for _, w := range c.Selected(namespace, spec.Selector) {
		b.adopt(w)
	}
	b.PDBStatus = b.compute()
	c.emit(Event{Type: PDBChanged, PDB: b})
}

// DeletePDB deletes the PDB with this Ref, which must exist.
func (c *Cluster) DeletePDB(ref string) {
	b := lo.FindOrElse(c.PDBs, nil, func(b *PDB) bool { return b.Ref() == ref })
	c.dropPDB(b)
	c.emit(Event{Type: PDBDeleted, PDB: b})
}

func (c *Cluster) dropPDB(b *PDB) {
	namespace := b.Manifest.Namespace
	c.PDBs, c.pdbsIn[namespace] = without(c.PDBs, b), without(c.pdbsIn[namespace], b)
	for _, w := range b.Workloads {
		w.PDBs = without(w.PDBs, b)
	}
}

func (b *PDB) adopt(w *Workload) { b.Workloads, w.PDBs = append(b.Workloads, w), append(w.PDBs, b) }

func (c *Cluster) syncPDBs(w *Workload) {
	for _, b := range w.PDBs {
		if status := b.compute(); status != b.PDBStatus {
			b.PDBStatus = status
			c.emit(Event{Type: PDBChanged, PDB: b})
		}
	}
}

// NeedsScale reports whether a PDB counts by its pods' controllers' replicas, as all do but a whole minAvailable.
// Such a PDB allows nothing while it selects a pod of a Job or DaemonSet.
func NeedsScale(spec *policyv1.PodDisruptionBudgetSpec) bool {
	return spec.MaxUnavailable != nil || spec.MinAvailable != nil && spec.MinAvailable.Type == intstr.String
}

func (b *PDB) compute() (s PDBStatus) {
	pods, replicas, scalable := 0, 0, true
	for i, w := range b.Workloads {
		// The controller finds owners through their pods, and counts a Deployment once.
		if w.objects() == 0 && w.Finished == 0 {
			continue
		}
		s.Healthy += w.Healthy
		pods += w.objects()
		sameOwner := func(r *Workload) bool { return r.Owner == w.Owner && r.objects() > 0 }
		if len(w.Revisions) == 1 || !slices.ContainsFunc(b.Workloads[:i], sameOwner) {
			replicas += w.Wanted
		}
		scalable = scalable && !w.Daemon() && w.Kind != Job && !w.Deleted
	}
	spec, expected := &b.Manifest.Spec, 0
	switch {
	case spec.MinAvailable != nil && spec.MinAvailable.Type == intstr.Int:
		expected, s.Desired = pods, spec.MinAvailable.IntValue()
	case !scalable: // a DaemonSet, a Job or a deleted owner has no replica count, so the sync fails and nothing is allowed
	case spec.MinAvailable != nil:
		expected, s.Desired = replicas, roundedUp(spec.MinAvailable, replicas)
	case spec.MaxUnavailable != nil:
		expected, s.Desired = replicas, max(0, replicas-roundedUp(spec.MaxUnavailable, replicas))
	}
	if expected > 0 {
		s.Allowed = max(0, s.Healthy-s.Desired)
	}
	return s
}

func roundedUp(amount *intstr.IntOrString, of int) int {
	return lo.Must(intstr.GetScaledValueFromIntOrPercent(amount, of, true)) // amounts are validated on the way in
}

package compare

import (
	"slices"

	"github.com/samber/lo"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/world"
)

// side is the manifests of the base or the new side, with each workload linked to its PDBs.
type side struct {
	*scenarios.Scenario
	workloads []*cluster.Workload
	pdbs      []string // their Refs
}

func newSide(scenario *scenarios.Scenario) side {
	trial := world.Trial{Scenario: scenario.Spec(), Engine: world.Fast}
	pdbs := lo.Map(scenario.Spec().Objects.PDBs, func(pdb *policyv1.PodDisruptionBudget, _ int) string {
		return kinds.Ref("pdb", pdb.Namespace, pdb.Name)
	})
	return side{scenario, trial.Workloads(), pdbs}
}

func (s side) workload(ref string) *cluster.Workload {
	return lo.FindOrElse(s.workloads, nil, func(w *cluster.Workload) bool { return w.Ref() == ref })
}

func (s side) selectedBy(pdb string) []*cluster.Workload {
	return lo.Filter(s.workloads, func(w *cluster.Workload, _ int) bool {
		return slices.ContainsFunc(w.PDBs, func(b *cluster.PDB) bool { return b.Ref() == pdb })
	})
}

// objectsOf lists the objects that are a workload's own, by its key in a run or its Ref: itself, its PDBs and its HPA.
func (s side) objectsOf(workload string) (refs []string) {
	for _, w := range s.workloads {
		if w.Key() != workload && w.Ref() != workload {
			continue
		}
		refs = append(refs, w.Ref())
		for _, pdb := range w.PDBs {
			refs = append(refs, pdb.Ref())
		}
		for _, scaler := range s.Spec().Objects.HPAs {
			if scaler.Target == w.Ref() {
				refs = append(refs, kinds.Ref("hpa", scaler.Namespace, scaler.Name))
			}
		}
	}
	return refs
}

func (s side) consolidatingPools() (names []string) {
	for _, pool := range s.Spec().Objects.NodePools {
		if (&karpenter.Pool{Object: pool}).Consolidates() {
			names = append(names, pool.Name)
		}
	}
	return names
}

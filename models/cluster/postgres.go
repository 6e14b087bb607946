package cluster

import policyv1 "k8s.io/api/policy/v1"

// GuardsPostgresPrimary recognizes the PDB that CloudNativePG puts over a primary. No number of replicas makes it
// allow an eviction, and the operator undoes any edit to it, so the usual advice on PDBs does not hold for it.
func GuardsPostgresPrimary(pdb *policyv1.PodDisruptionBudget) bool {
	if pdb.Spec.Selector == nil {
		return false
	}
	selects := pdb.Spec.Selector.MatchLabels
	return selects["cnpg.io/cluster"] != "" && (selects["cnpg.io/instanceRole"] == "primary" || selects["role"] == "primary")
}

package eviction

import "github.com/driftsim/driftsim/models/cluster"

// Verdict is the API's answer.
type Verdict int

const (
	// Granted means that the pod is terminating, now or from before.
	Granted Verdict = iota
	// NoBudget is status 429: the pod's PDB allows no disruption now.
	NoBudget
	// SeveralPDBs is status 500: the API cannot spend from two budgets at once.
	SeveralPDBs
)

// Judge gives the answer that evicting the pod would get now.
func Judge(p *cluster.Pod) Verdict {
	budgets := p.Workload.PDBs
	if !p.Running || p.Terminating || len(budgets) == 0 {
		return Granted
	}
	if len(budgets) > 1 {
		return SeveralPDBs
	}
	b := budgets[0]
	// An unready pod is no loss, so it may go for free while the rest are enough.
	free := !p.Ready && (b.AlwaysEvictsUnready() || b.Desired > 0 && b.Healthy >= b.Desired)
	if free || b.Allowed > 0 {
		return Granted
	}
	return NoBudget
}

// Evict asks to evict the pod.
func Evict(c *cluster.Cluster, p *cluster.Pod) Verdict {
	verdict := Judge(p)
	if verdict == Granted && !p.Terminating {
		c.Evict(p)
	}
	return verdict
}

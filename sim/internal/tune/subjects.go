package tune

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/sim/internal/batch"
)

// subject is a workload with a goal, as the first seed starts it.
type subject struct {
	*cluster.Workload
	placed, mostOnANode int
}

// survey finds the subjects of a cell.
func (t *tuner) survey(ctx context.Context, c *batch.Cell) ([]subject, error) {
	job := t.Job(c, 0)
	start, err := t.SharedStart(ctx, job)()
	if err != nil {
		return nil, err
	}
	all := lo.Map(job.Workloads(), func(w *cluster.Workload, _ int) subject { return subject{Workload: w} })
	for _, n := range start {
		here := map[int]int{}
		for _, pod := range n.Pods {
			s := &all[pod.Workload]
			if !n.Grouped { // else no rollout takes them
				here[pod.Workload]++
			}
			s.placed, s.mostOnANode = s.placed+1, max(s.mostOnANode, here[pod.Workload])
		}
	}
	return lo.Filter(all, func(s subject, _ int) bool { return s.Serves() && t.goal.shares[s.Key()] > 0 }), nil
}

// warnOfUnprobedPDBs says why a PDB does less for the goal than its owner expects.
func (t *tuner) warnOfUnprobedPDBs() {
	var refs []string
	for _, s := range t.subjects {
		if len(s.PDBs) > 0 && s.readyEarly() {
			refs = append(refs, s.Ref())
		}
	}
	if len(refs) > 0 {
		t.warn("A PDB does not wait for pods that have no readiness probe, so budgets alone pace them here. "+
			"Add a readinessProbe to %s, and tune again.", strings.Join(refs, ", "))
	}
}

// readyEarly reports whether the pods are Ready before they have started.
func (w subject) readyEarly() bool {
	return w.Timing.Startup.Quantile(0.95) > 0 && !kubelet.ReadyOnceStarted(&w.Template.Spec)
}

// leftToChance reports whether nothing but the luck of placement keeps one drain from taking more pods than a default
// goal spares: no PDB holds the workload to that, and no rule keeps its pods on separate nodes.
func (w subject) leftToChance() bool {
	spare := max(1, int(float64(w.Replicas)*(1-defaultShare)+shareSlack))
	guarded := !w.readyEarly() && w.Timing.Warmup.Quantile(0.95) == 0 &&
		slices.ContainsFunc(w.PDBs, func(pdb *cluster.PDB) bool { return allowance(pdb) <= spare })
	apart := slices.ContainsFunc(w.Affinities, func(a cluster.Affinity) bool {
		return a.Anti && a.Weight == 0 && slices.Contains([]string{corev1.LabelHostname, corev1.LabelTopologyZone}, a.TopologyKey)
	})
	return w.mostOnANode > 0 && !guarded && !apart
}

// allowance is how many pods a PDB lets go at once from full health.
func allowance(pdb *cluster.PDB) int {
	replicas := lo.SumBy(pdb.Workloads, func(w *cluster.Workload) int { return w.Replicas })
	pods := func(amount *intstr.IntOrString) int {
		n, _ := intstr.GetScaledValueFromIntOrPercent(amount, replicas, true) // validated on the way in
		return n
	}
	switch {
	case pdb.Manifest.Spec.MaxUnavailable != nil:
		return pods(pdb.Manifest.Spec.MaxUnavailable)
	case pdb.Manifest.Spec.MinAvailable != nil:
		return replicas - pods(pdb.Manifest.Spec.MinAvailable)
	}
	return 0
}

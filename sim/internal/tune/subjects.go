package tune

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/diagnose"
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

func (w subject) warmsUp() bool { return w.Timing.Warmup.Quantile(0.95) > 0 }

// untilWarm is about the longest that a pod takes from being bound to being warm.
func (w subject) untilWarm() time.Duration {
	t := w.Timing
	return t.FirstPull.Quantile(0.95) + t.ImagePull.Quantile(0.95) + t.Startup.Quantile(0.95) + t.Gates.Quantile(0.95) +
		t.Warmup.Quantile(0.95)
}

// lacksPods says why the workload is short of pods before the rollout begins, or is empty.
func (w subject) lacksPods() string {
	switch {
	case len(w.Unhealthy) > 0:
		return diagnose.CountUnhealthy(w.Manifest).String()
	case w.placed < w.Replicas:
		return fmt.Sprintf("no node takes %d of its %d pods", w.Replicas-w.placed, w.Replicas)
	}
	return ""
}

// keptApart reports whether a rule keeps the pods on separate nodes.
func (w subject) keptApart() bool {
	return slices.ContainsFunc(w.Affinities, func(a cluster.Affinity) bool {
		return a.Anti && a.Weight == 0 && slices.Contains([]string{corev1.LabelHostname, corev1.LabelTopologyZone}, a.TopologyKey)
	})
}

// leftToChance reports whether nothing but the luck of placement keeps one drain from taking more pods than a default
// goal spares: no PDB holds the workload to that, and no rule keeps its pods on separate nodes.
func (w subject) leftToChance() bool {
	spare := sparePods(w.Replicas, defaultShare)
	guarded := !w.readyEarly() && !w.warmsUp() &&
		slices.ContainsFunc(w.PDBs, func(pdb *cluster.PDB) bool { return allowance(pdb) <= spare })
	return w.mostOnANode > 0 && !guarded && !w.keptApart()
}

// sparePods is how many of so many replicas a goal lets go at once, and at least one.
func sparePods(replicas int, share float64) int {
	return max(1, int(float64(replicas)*(1-share)+shareSlack))
}

// allowance is how many pods a PDB lets go at once from full health.
func allowance(pdb *cluster.PDB) int { return allowanceWith(pdb, 0) }

// allowanceWith is the same once some replicas have been added.
func allowanceWith(pdb *cluster.PDB, added int) int {
	replicas := added + lo.SumBy(pdb.Workloads, func(w *cluster.Workload) int { return w.Replicas })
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

package tune

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// workloadEdit is an edit that may be tried, with the fewest replicas that the workload then has.
type workloadEdit struct {
	result.WorkloadEdit
	replicas int
}

func setOf(edits []workloadEdit) []string {
	return lo.Uniq(lo.FlatMap(edits, func(e workloadEdit, _ int) []string { return e.Set }))
}

// editor writes the edits that may help one workload. Each is made of parts, and a part that the workload already
// has, or that its Karpenter lacks, is empty.
type editor struct {
	subject
	in        *world.World // at the start, under the chosen setting
	share     float64
	byDefault bool
	fewest    int // replicas, in the chosen setting's runs
	// consolidatedIn are the pools whose consolidation had a part in taking it below its goal.
	consolidatedIn []string
}

// editorOf returns nil for a workload that an event adds, or that lacks pods before the rollout begins.
func (p *planner) editorOf(in *world.World, key string) *editor {
	s, found := lo.Find(p.subjects, func(s subject) bool { return s.Key() == key })
	if !found || s.lacksPods() != "" {
		return nil
	}
	s.Workload = in.Workload(s.Ref())
	e := &editor{subject: s, in: in, share: p.goal.shares[key], byDefault: p.goal.byDefault[key], fewest: s.Replicas}
	for _, t := range p.chosen.allTrials() {
		dip := t.dips[key]
		if dip.OnePod < 1 {
			e.fewest = min(e.fewest, int(math.Round(1/(1-dip.OnePod))))
		}
		for _, o := range dip.Consolidations {
			if below(o.Share, e.share) {
				e.consolidatedIn = lo.Union(e.consolidatedIn, o.Pools)
			}
		}
	}
	slices.Sort(e.consolidatedIn)
	return e
}

// replicasToSpare is the fewest replicas, and no fewer than it has, of which the goal spares so many pods.
func (e *editor) replicasToSpare(pods int) int {
	if e.byDefault && pods == 1 {
		return max(e.fewest, 2)
	}
	return max(e.fewest, int(math.Ceil(float64(pods)/(1-e.share)-shareSlack)))
}

func (e *editor) spare(replicas int) int { return sparePods(replicas, e.share) }

// protections lists the edits that may keep the workload at its goal, the mildest first.
func (e *editor) protections() []workloadEdit {
	if e.share == 1 {
		return nil // Karpenter evicts a pod before its successor starts
	}
	n := e.replicasToSpare(1)
	guard := e.pdb(n, e.spare(n))
	// No PDB waits for warm-up. Unless the nodes are listed, such a workload would owe it to luck if one were enough.
	pdbCanDo := !e.warmsUp() || e.keptApart() || len(e.in.Scenario.Nodes) > 0
	var edits []workloadEdit
	if pdbCanDo {
		edits = append(edits, e.edit(n, guard))
	}
	if e.warmsUp() && e.spare(n) > 1 {
		edits = append(edits, e.delayed(n))
	}
	if pdbCanDo && len(e.consolidatedIn) > 0 {
		edits = append(edits, e.edit(n, guard, e.doNotDisrupt()), e.edit(n, guard, e.noConsolidation()))
	}
	edits = append(edits, e.edit(n, guard, e.apart(n)), e.edit(n, guard, e.apart(n), e.doNotDisrupt(), e.noConsolidation()))
	if more := e.replicasToSpare(2); more > n && more <= 2*n {
		edits = append(edits, e.edit(more, e.pdb(more, 2)), e.delayed(more))
	}
	edits = lo.Filter(edits, func(edit workloadEdit, _ int) bool { return len(edit.Set) > 0 })
	return lo.UniqBy(edits, func(edit workloadEdit) string { return edit.Text })
}

// selfPacing is the edit by which the workload holds drains back itself, so that its pools need not.
// It is empty if there is none. A PDB that the rollout waits for is loosened as far as the goal allows.
func (e *editor) selfPacing(waitedFor []string) workloadEdit {
	if e.share == 1 {
		return workloadEdit{}
	}
	n := e.replicasToSpare(1)
	if e.warmsUp() {
		if more := e.replicasToSpare(2); more <= 2*n {
			return e.delayed(more)
		}
		return workloadEdit{}
	}
	if len(e.PDBs) == 1 && slices.Contains(waitedFor, e.PDBs[0].Ref()) && len(e.PDBs[0].Workloads) == 1 &&
		allowance(e.PDBs[0]) < e.spare(n) {
		return e.edit(n, e.resizedPDB(e.spare(n)))
	}
	return e.edit(n, e.pdb(n, e.spare(n)))
}

// edit joins some parts to what every edit needs: the replicas, a probe for a PDB to go by, and safe updates.
func (e *editor) edit(replicas int, parts ...amend.Edit) workloadEdit {
	parts = slices.Concat([]amend.Edit{e.replicas(replicas), e.probe(), e.safeUpdates()}, parts)
	texts := lo.Compact(lo.Map(parts, func(part amend.Edit, _ int) string { return part.Text }))
	set := lo.Uniq(lo.FlatMap(parts, func(part amend.Edit, _ int) []string { return part.Set }))
	return workloadEdit{result.WorkloadEdit{Workload: e.Key(), Text: english.WordSeries(texts, "and"), Set: set}, replicas}
}

// delayed makes each pod wait to be Ready for as long as the one before takes to warm up. The PDB then bounds the
// cold pods as well as those that are not Ready, so it gets half of what the goal spares.
func (e *editor) delayed(replicas int) workloadEdit {
	var part amend.Edit
	delay := wholeMinutes(e.Timing.Warmup.Quantile(0.99))
	if delay > kubelet.Floor(&e.Template.Spec) {
		part = amend.Edit{Text: "a readiness delay of " + units.Short(delay), Set: amend.ReadinessDelay(e.Workload, delay)}
	}
	return e.edit(replicas, e.pdb(replicas, e.spare(replicas)/2), part)
}

func wholeMinutes(d time.Duration) time.Duration { return (d + time.Minute - 1).Truncate(time.Minute) }

func (e *editor) replicas(n int) amend.Edit {
	if n <= e.fewest {
		return amend.Edit{}
	}
	text := fmt.Sprintf("%d replicas", n)
	if h := amend.HPAOf(e.in, e.Workload); h != nil {
		text = fmt.Sprintf("%s: %d", amend.ScalerOf(h.Spec).Min, n)
	}
	return amend.Edit{Text: text, Set: amend.Replicas(e.in, e.Workload, n, n).With(n).Set}
}

func (e *editor) probe() amend.Edit {
	if !e.readyEarly() {
		return amend.Edit{}
	}
	return amend.Edit{Text: "a readiness probe", Set: []string{amend.ProbeOnFirstPort(e.Workload)}}
}

// safeUpdates is for a Deployment that an event updates, since no PDB or budget limits that.
func (e *editor) safeUpdates() amend.Edit {
	last := servicesOf(e.in.Scenario)[e.Key()]
	down, _ := intstr.GetScaledValueFromIntOrPercent(&last.Strategy.MaxUnavailable, e.Replicas, false)
	if e.Kind != cluster.Deployment || last.Revision == 0 || !last.Strategy.Recreate && down == 0 {
		return amend.Edit{}
	}
	return amend.Edit{Text: "rolling updates with maxUnavailable: 0", Set: []string{amend.SurgeFirst(e.Workload)}}
}

// pdb lets no more than so many pods of so many replicas go at once.
func (e *editor) pdb(replicas, pods int) amend.Edit {
	if slices.ContainsFunc(e.PDBs, func(pdb *cluster.PDB) bool { return allowanceWith(pdb, max(replicas-e.Replicas, 0)) <= pods }) {
		return amend.Edit{}
	}
	return e.resizedPDB(pods)
}

func (e *editor) resizedPDB(pods int) amend.Edit {
	text := lo.Ternary(len(e.PDBs) == 0, "a PDB with maxUnavailable: %d", "maxUnavailable: %d in the PDB")
	return amend.Edit{Text: fmt.Sprintf(text, pods), Set: amend.PDB(e.in, e.Workload, pods)}
}

// apart puts no more pods on a node than the goal spares.
func (e *editor) apart(replicas int) amend.Edit {
	switch spare := e.spare(replicas); {
	case e.keptApart():
		return amend.Edit{}
	case spare > 1:
		return amend.Edit{
			Text: fmt.Sprintf("a spread over nodes with maxSkew: %d", spare),
			Set:  []string{amend.Spread(e.in, e.Workload, corev1.LabelHostname, spare)},
		}
	}
	return amend.Edit{Text: "one pod per node", Set: []string{amend.OnePerNode(e.in, e.Workload)}}
}

// doNotDisrupt keeps a pod that has just moved from being moved again before it is warm.
func (e *editor) doNotDisrupt() amend.Edit {
	written := e.Template.Annotations[karpv1.DoNotDisruptAnnotationKey]
	has, _ := time.ParseDuration(written) // anything else lasts no time
	needs := wholeMinutes(2 * e.untilWarm())
	if e.in.Scenario.Karpenter.Behavior.IgnoresDoNotDisruptDurations || written == "true" || has >= needs {
		return amend.Edit{}
	}
	duration := units.Short(needs)
	return amend.Edit{Text: "do-not-disrupt: " + duration, Set: []string{amend.DoNotDisrupt(e.Workload, duration)}}
}

// noConsolidation is the one part that edits NodePools, and so comes after those that do not. It raises a whole
// pool's bill, which only a goal that the user gave is worth.
func (e *editor) noConsolidation() (part amend.Edit) {
	if e.byDefault {
		return part
	}
	for _, pool := range e.consolidatedIn {
		if next := len(writtenBudgets(e.in.Scenario, pool)); next < karpenter.MaxBudgets {
			part.Text = "a NodePool budget of 0 for Underutilized during the rollout"
			part.Set = append(part.Set,
				fmt.Sprintf(`%sspec.disruption.budgets[%d]={nodes: "0", reasons: [Underutilized]}`, poolPrefix(pool), next))
		}
	}
	return part
}

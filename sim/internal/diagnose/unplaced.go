package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
	"github.com/driftsim/driftsim/sim/result"
)

// unplaced is the pods of one workload that fit nowhere for the same reasons.
type unplaced struct {
	workload *cluster.Workload
	pods     int
	waited   time.Duration // by the oldest that is Pending
	seenAt   time.Duration // when they were Pending, or 0 if they are at the end
	// holdsNodes says that the pods still run, on drifted nodes that cannot go for their sake.
	holdsNodes bool
	misfits    []cluster.Misfit // the closest first
	why        string
}

// pendingPods asks the autoscalers why they add no node for the pods that are Pending.
func (d *diagnosis) pendingPods() []unplaced {
	var pods []cluster.Unplaced
	for _, w := range d.Workloads {
		for _, p := range w.Pods {
			if p.Unschedulable && p.Node == nil && !w.Daemon() {
				pods = append(pods, cluster.Unplaced{Pod: p})
			}
		}
	}
	if len(pods) == 0 {
		return nil
	}
	ignored := func(*cluster.Workload) bool { return false }
	if d.Scenario.HasKarpenter() {
		karpenter := plan.NewExplainer(d.Fleet)
		ignored = karpenter.Ignores
		pods = lo.Filter(pods, func(u cluster.Unplaced, _ int) bool { return ignored(u.Pod.Workload) })
		pods = append(pods, karpenter.Pending()...)
	}
	var groups *clusterautoscaler.Explainer
	if d.Autoscaler != nil {
		groups = d.Autoscaler.NewExplainer()
	}
	var found []unplaced
	for _, alike := range partitionAlike(pods) {
		pod := alike[0].Pod
		u, notes := d.tally(alike), []string{}
		if ignored(pod.Workload) {
			notes = append(notes, "Karpenter ignores them, since they rule out its nodes or select a label that it reserves.")
		}
		if groups != nil {
			misfits, note, refused := d.askAutoscaler(groups, pod)
			if !refused {
				continue
			}
			u.misfits, notes = slices.Concat(u.misfits, misfits), append(notes, note)
		}
		found = append(found, d.worded(u, notes...))
	}
	return found
}

// askAutoscaler reports whether the Cluster Autoscaler refuses a pod a node, and why.
func (d *diagnosis) askAutoscaler(groups *clusterautoscaler.Explainer,
	pod *cluster.Pod) (misfits []cluster.Misfit, note string, refused bool) {
	const addsNone = "The Cluster Autoscaler adds no node: %s."
	if why := d.Autoscaler.Ignores(pod.Workload); why != "" {
		return nil, fmt.Sprintf(addsNone, why), true
	}
	refusal, found := lo.Find(d.Autoscaler.Refusals(), func(r clusterautoscaler.Refusal) bool {
		return r.Workload == pod.Workload
	})
	if !found && d.run != nil { // at the start it has yet to scan
		return nil, "", false
	}
	if misfits, all := groups.Misfits(pod); all {
		return misfits, "", true
	}
	return nil, fmt.Sprintf(addsNone, refusal.Why), found
}

// podsHoldingNodes asks Karpenter which pods of drifted nodes would have no place, if that has held a rollout.
func (d *diagnosis) podsHoldingNodes() (found []unplaced) {
	blocked := func(cause cluster.Cause, pool string) bool {
		return slices.Contains(d.run.Blockers, result.Blocker{Cause: string(cause), Object: pool})
	}
	held := lo.Filter(d.Joined, func(n *cluster.Node, _ int) bool {
		return !n.Grouped && n.Drifted != "" &&
			n.Disruption == "" && !n.Reached(cluster.ClaimDeleting) && !d.Fleet.Pool(n.Pool).Static() &&
			(blocked(cluster.ByUnschedulable, n.PoolRef()) || blocked(cluster.ByLimits, n.PoolRef()))
	})
	if len(held) == 0 {
		return nil
	}
	karpenter := plan.NewExplainer(d.Fleet)
	pods := lo.FlatMap(held, func(n *cluster.Node, _ int) []cluster.Unplaced { return karpenter.Holding(n) })
	for _, alike := range partitionAlike(pods) {
		u := d.worded(d.tally(alike))
		u.holdsNodes, u.waited = true, 0
		// A pool's own limits are a blocker with a remedy of its own.
		closest := lo.FirstOrEmpty(u.misfits)
		if closest.Constraint != cluster.PoolLimits || !blocked(cluster.ByLimits, closest.Pool) {
			found = append(found, u)
		}
	}
	return found
}

func partitionAlike(pods []cluster.Unplaced) [][]cluster.Unplaced {
	type likeness struct {
		workload *cluster.Workload
		zone     string
	}
	return lo.PartitionBy(pods, func(u cluster.Unplaced) likeness { return likeness{u.Pod.Workload, u.Pod.Zone()} })
}

func (d *diagnosis) tally(alike []cluster.Unplaced) unplaced {
	u := unplaced{workload: alike[0].Pod.Workload, pods: len(alike), misfits: slices.Clone(alike[0].Misfits)}
	for _, each := range alike {
		u.waited = max(u.waited, d.Now()-max(0, each.Pod.CreatedAt))
	}
	return u
}

// worded ranks the misfits, and says them with the notes. Pools that have the same reason share a sentence.
func (d *diagnosis) worded(u unplaced, notes ...string) unplaced {
	const spelledOut = 4
	slices.SortStableFunc(u.misfits, func(a, b cluster.Misfit) int { return cmp.Compare(b.Constraint, a.Constraint) })
	reasons := lo.PartitionBy(u.misfits, func(m cluster.Misfit) string { return d.misfitText(u.workload, m) })
	var sentences []string
	for _, same := range reasons[:min(len(reasons), spelledOut)] {
		pools := lo.Map(same, func(m cluster.Misfit, _ int) string { return m.Pool })
		sentences = append(sentences, fmt.Sprintf("In %s, %s.", aFewOf(pools), d.misfitText(u.workload, same[0])))
	}
	if len(reasons) > spelledOut {
		sentences = append(sentences, "The other pools are further from a fit.")
	}
	u.why = cmp.Or(strings.Join(lo.Compact(append(sentences, notes...)), " "),
		"No node has room for them, and no NodePool or node group grows for pods.")
	return u
}

// aFewOf lists the first few names, and counts the rest.
func aFewOf(names []string) string { return tree.Series(names, 4) }

// holdsUpdate reports whether the pods are of a new revision, for which pods of an old one wait.
func (u unplaced) holdsUpdate() bool {
	w := u.workload
	return !u.holdsNodes && w == w.Latest && w.Kind == cluster.Deployment &&
		slices.ContainsFunc(w.Revisions, func(old *cluster.Workload) bool { return old != w && old.Active > 0 })
}

// blame gives the pods' harm, its cause, and the object to edit. Where several workloads have the same reasons,
// that is the pool rather than each of them.
func (u unplaced) blame(shared bool) Finding {
	f := Finding{Harm: result.HarmPending, Cause: cluster.ByUnschedulable, Object: u.workload.Ref(), Behind: true}
	if u.holdsNodes || u.holdsUpdate() {
		f.Harm = result.HarmStuck
	}
	if len(u.misfits) == 0 {
		return f
	}
	switch m := u.misfits[0]; {
	case m.Constraint == cluster.PoolLimits || m.Constraint == cluster.GroupMaximum:
		f.Cause, f.Object = cluster.ByLimits, m.Pool
	case m.Constraint == cluster.NoCapacity || m.Constraint == cluster.GroupClosed:
		f.Cause, f.Object = cluster.ByCapacity, m.Pool
	case len(m.BroughtBy) > 0:
		f.Object = m.BroughtBy[0]
	case shared || m.Constraint == cluster.NoTypes || m.Constraint == cluster.TemplateZone:
		f.Object = m.Pool
	}
	return f
}

// blamed is all the pods that have the same harm, cause and object.
type blamed struct {
	Finding
	all []unplaced
}

func groupByBlame(all []unplaced) []blamed {
	workloads := map[string][]*cluster.Owner{}
	for _, u := range all {
		workloads[u.why] = lo.Uniq(append(workloads[u.why], u.workload.Owner))
	}
	blame := func(u unplaced) Finding { return u.blame(len(workloads[u.why]) > 1) }
	groups := lo.PartitionBy(all, func(u unplaced) string { return blame(u).Key() })
	return lo.Map(groups, func(group []unplaced, _ int) blamed { return blamed{blame(group[0]), group} })
}

func (d *diagnosis) unplacedFinding(group blamed) Finding {
	f := group.Finding
	f.Text, f.Edits = unplacedText(group.all), d.unplacedEdits(group.all)
	for _, u := range group.all {
		f.Cost.Pods += u.pods
		f.Cost.Seconds = max(f.Cost.Seconds, u.waited.Round(time.Second).Seconds())
	}
	return f
}

// explainUnplaced gives the findings on pods that fit nowhere.
func (d *diagnosis) explainUnplaced(pending []unplaced) {
	for _, group := range groupByBlame(slices.Concat(d.podsHoldingNodes(), pending)) {
		f := d.unplacedFinding(group)
		overloads := lo.EveryBy(group.all, func(u unplaced) bool { return !u.holdsNodes && d.overloadOf(u.workload) != nil })
		switch {
		case f.Cause == cluster.ByCapacity && d.blames(cluster.ByCapacity):
		case overloads: // the finding on the overload has the cause and the edits
			d.advise("%s", f.Text)
		default:
			d.findings = append(d.findings, f)
		}
	}
}

func unplacedText(group []unplaced) string {
	const spelledOut = 2
	var sentences []string
	reasons := lo.PartitionBy(group, func(u unplaced) string { return fmt.Sprint(u.holdsNodes, u.why) })
	for _, same := range reasons[:min(len(reasons), spelledOut)] {
		sentences = append(sentences, plight(same), same[0].why)
	}
	if len(reasons) > spelledOut {
		sentences = append(sentences, plight(slices.Concat(reasons[spelledOut:]...)))
	}
	return strings.Join(sentences, " ")
}

// plight says whose pods fit nowhere, and what that holds up.
func plight(same []unplaced) string {
	count := lo.SumBy(same, func(u unplaced) int { return u.pods })
	names := aFewOf(lo.Uniq(lo.Map(same, func(u unplaced, _ int) string { return u.workload.Ref() })))
	pods := english.Plural(count, "pod", "") + " of " + names
	switch {
	case same[0].holdsNodes:
		return "Drifted nodes stay, since " + pods + " would fit on no other node, nor on any that can be launched."
	case same[0].seenAt > 0:
		return "At " + units.Rounded(same[0].seenAt.Seconds()) + " no node took " + pods + "."
	case same[0].holdsUpdate():
		return "The update waits for " + pods + " that no node takes."
	}
	return "No node takes " + pods + "."
}

// whyPending is a sentence or two on a workload's Pending pods, or "" if the autoscalers see a place for them.
func whyPending(all []unplaced, w *cluster.Workload) string {
	u, _ := lo.Find(all, func(u unplaced) bool { return u.workload.Owner == w.Owner && !u.holdsNodes })
	return u.why
}

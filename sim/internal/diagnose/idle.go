package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// mostlyIdle is the share of each of its resources under which a node's requests must stay to be called idle.
	mostlyIdle = 1.0 / 3
	// Idle nodes are worth a finding if they make this share of the bill, or cost this much an hour.
	notableShare, notableDollars = 0.05, 1.0
)

// explainIdle says why the nodes that are mostly idle at the end are still there, by pool and first reason.
func (d *diagnosis) explainIdle() {
	if d.run.Outcome == result.Stuck || d.run.Outcome == result.Timeout {
		return
	}
	notable := min(notableShare*priceOf(d.Joined), notableDollars)
	idle := lo.Filter(d.Joined, func(n *cluster.Node, _ int) bool {
		return n.Ready() && !n.Outdated && n.Disruption == "" && !n.Reached(cluster.ClaimDeleting) && fullness(n) < mostlyIdle
	})
	if len(idle) == 0 || priceOf(idle) < notable {
		return
	}
	stays := d.staysOf(idle)
	idle = lo.Filter(idle, func(n *cluster.Node, _ int) bool { return len(stays[n]) > 0 })
	key := func(n *cluster.Node) string { return n.PoolRef() + " " + string(stays[n][0].Reason) }
	for _, nodes := range lo.PartitionBy(idle, key) {
		if priceOf(nodes) >= notable {
			d.findings = append(d.findings, d.idleFinding(nodes, stays))
		}
	}
}

func priceOf(nodes []*cluster.Node) float64 {
	return lo.SumBy(nodes, func(n *cluster.Node) float64 { return n.Price })
}

// fullness is the largest share of any of a node's resources that pods request.
func fullness(n *cluster.Node) (share float64) {
	for r, allocatable := range n.Allocatable {
		if allocatable > 0 {
			share = max(share, 1-float64(n.Free[r])/float64(allocatable))
		}
	}
	return share
}

// staysOf asks each node's autoscaler why it keeps the node.
func (d *diagnosis) staysOf(nodes []*cluster.Node) map[*cluster.Node][]cluster.Stay {
	grouped, claims := lo.FilterReject(nodes, func(n *cluster.Node, _ int) bool { return n.Grouped })
	stays := map[*cluster.Node][]cluster.Stay{}
	if len(claims) > 0 {
		stays = plan.NewExplainer(d.Fleet).Stays(claims)
	}
	if len(grouped) > 0 && d.Autoscaler != nil {
		explainer := d.Autoscaler.NewExplainer()
		for _, n := range grouped {
			stays[n] = explainer.Stays(n)
		}
	}
	return stays
}

func (d *diagnosis) idleFinding(nodes []*cluster.Node, stays map[*cluster.Node][]cluster.Stay) Finding {
	const spelledOut = 3
	all := lo.FlatMap(nodes, func(n *cluster.Node, _ int) []cluster.Stay { return stays[n] })
	reasons := lo.PartitionBy(all, func(s cluster.Stay) cluster.StayReason { return s.Reason })
	price := priceOf(nodes)
	cpu := func(of func(*cluster.Node) int64) float64 { return float64(lo.SumBy(nodes, of)) }
	free := cpu(func(n *cluster.Node) int64 { return n.Free[cluster.CPU] }) /
		cpu(func(n *cluster.Node) int64 { return n.Allocatable[cluster.CPU] })

	sentences := []string{fmt.Sprintf("%s ends with %s at %.0f%% of CPU requested, for $%.2f an hour.",
		nodes[0].PoolRef(), english.Plural(len(nodes), "mostly idle node", ""), 100*(1-free), price)}
	for _, same := range reasons[:min(len(reasons), spelledOut)] {
		sentences = append(sentences, d.stayText(nodes[0], same))
	}
	object := all[0].Object
	if slices.ContainsFunc(reasons[0], func(s cluster.Stay) bool { return s.Object != object }) {
		object = nodes[0].PoolRef()
	}
	return Finding{
		Harm: result.HarmIdle, Cause: cluster.Cause(all[0].Reason), Object: object, Text: strings.Join(sentences, " "),
		Cost: result.Cost{DollarsPerHour: math.Round(price*1e4) / 1e4}, Edits: d.idleEdits(nodes[0], reasons),
	}
}

// stayText words one reason, which several objects may give.
func (d *diagnosis) stayText(n *cluster.Node, same []cluster.Stay) string {
	s := same[0]
	objects := aFewOf(lo.Uniq(lo.Map(same, func(s cluster.Stay, _ int) string { return s.Object })))
	switch s.Reason {
	case cluster.StaysByPolicy, cluster.StaysByDelay:
		return d.policyText(n, s.Reason)
	case cluster.StaysByBudget:
		return "A budget of 0 for consolidation is in force."
	case cluster.StaysByPDB:
		return "No eviction is allowed by " + objects + "."
	case cluster.StaysByDoNotDisrupt:
		return "karpenter.sh/do-not-disrupt is set by " + objects + "."
	case cluster.StaysBySpotGate:
		return "A cheaper spot node would do, but the feature gate SpotToSpotConsolidation is off."
	case cluster.StaysByFewSpotTypes:
		return fmt.Sprintf("Spot-to-spot consolidation needs %d cheaper instance types to choose from, and has fewer.", s.Count)
	case cluster.StaysByOneReplacement:
		text := "Consolidation launches at most one replacement, and no cheaper type holds all of a node's pods."
		if s.Cheaper != "" {
			text += fmt.Sprintf(" %d nodes of %s would cost less.", s.Count, s.Cheaper)
		}
		return text
	case cluster.StaysByTypes:
		return "The pods would fit on " + s.Cheaper + ", but the requirements leave no cheaper type that holds them."
	case cluster.StaysByPodRule:
		text := fmt.Sprintf("Other nodes have room, but %s keeps the pods of %s off them.", ruleName(s.Misfit),
			aFewOf(lo.Uniq(lo.Map(same, func(s cluster.Stay, _ int) string { return s.Workload.Ref() }))))
		if s.Misfit.Preferred {
			return text + " Karpenter takes a preference as a requirement while it can launch nodes."
		}
		if s.Misfit.Constraint == cluster.TopologySpread && len(s.Misfit.Domains) == 0 && !n.Grouped {
			return text + " Karpenter counts a new node as an empty domain, so it plans at most maxSkew pods on each."
		}
		return text
	case cluster.StaysByMisfit:
		return fmt.Sprintf("Pods of %s would fit nowhere else. In %s, %s.",
			objects, s.Misfit.Pool, d.misfitText(s.Workload, s.Misfit))
	case cluster.StaysByMinimum:
		return lo.Ternary(n.Grouped, "The group is at its min.", "The pool has a fixed number of replicas.")
	case cluster.StaysByScaleDownOff:
		return "The Cluster Autoscaler's scale-down is off."
	case cluster.StaysByThreshold:
		return "That is above the Cluster Autoscaler's utilization threshold."
	case cluster.StaysByNotSafeToEvict:
		return "The pods of " + objects + ` have safe-to-evict: "false".`
	case cluster.StaysByLocalStorage:
		return "The Cluster Autoscaler keeps nodes whose pods use local storage (emptyDir or hostPath), as those of " +
			objects + " do."
	default:
		return "The Cluster Autoscaler keeps nodes with young kube-system pods that have no PDB, as those of " + objects + "."
	}
}

func (d *diagnosis) policyText(n *cluster.Node, reason cluster.StayReason) string {
	disruption := d.Fleet.Pool(n.Pool).Object.Spec.Disruption
	switch after := disruption.ConsolidateAfter.Duration; {
	case after == nil:
		return "Its consolidateAfter is Never."
	case reason == cluster.StaysByDelay:
		return "Its consolidateAfter is " + units.Short(*after) + ", which starts anew whenever a pod comes or goes."
	case disruption.ConsolidationPolicy.IsBalanced():
		return "Its consolidationPolicy is Balanced, and the saving is too small for the disruption."
	}
	return "Its consolidationPolicy is WhenEmpty."
}

// idleEdits lifts the first reason in each known way, and then also all the others in their likeliest way.
func (d *diagnosis) idleEdits(n *cluster.Node, reasons [][]cluster.Stay) []amend.Edit {
	ways := lo.Map(reasons, func(same []cluster.Stay, _ int) []amend.Edit {
		same = lo.UniqBy(same, func(s cluster.Stay) string { return s.Object })
		return joinAlike(lo.FlatMap(same, func(s cluster.Stay, _ int) []amend.Edit { return d.stayEdits(n, s) }))
	})
	likeliest := lo.FilterMap(ways, func(edits []amend.Edit, _ int) (amend.Edit, bool) { return lo.First(edits) })
	if len(likeliest) < 2 {
		return ways[0]
	}
	var together amend.Edit
	for _, e := range likeliest {
		// Only one number is searched for, so each of these takes its farthest.
		filled := e.With(e.To)
		together.Text = strings.TrimSpace(together.Text + " " + filled.Text)
		together.Set, together.Risk = append(together.Set, filled.Set...), cmp.Or(together.Risk, filled.Risk)
	}
	return append(ways[0], together)
}

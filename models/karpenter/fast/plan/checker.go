package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

// DecisionChecker is a karpenter.DecisionObserver that repeats each decision of the real controllers with a
// Planner, and compares the results. Where upstream breaks a tie by map order, it searches the ties for upstream's
// choice.
type DecisionChecker struct {
	// Compared counts the answers by what was asked, and Acted those in which there was something to do.
	Compared, Acted map[string]int
	// First is the first answer that differed, or nil.
	First       *Difference
	Differences int

	p          *Planner
	candidates []*Node
	budgets    Budgets
	proposal   *Plan
}

// Difference is a question to which the two gave different answers.
type Difference struct {
	At         time.Duration
	Question   string
	Real, Fast string
}

// NewDecisionChecker follows the fleet's cluster from now on.
func NewDecisionChecker(fleet *karpenter.Fleet) *DecisionChecker {
	return &DecisionChecker{p: New(fleet, false), Compared: map[string]int{}, Acted: map[string]int{}}
}

const nothing = "nothing"

func (s *DecisionChecker) compare(topic, subject, real, fast string) {
	s.Compared[topic]++
	if real != nothing {
		s.Acted[topic]++
	}
	if real != fast {
		s.Differences++
		if s.First == nil {
			s.First = &Difference{At: s.p.c.Now(), Question: topic + subject, Real: real, Fast: fast}
		}
	}
}

// See implements karpenter.DecisionObserver.
func (s *DecisionChecker) See(n *cluster.Node, marks karpenter.Marks) {
	node := s.p.Node(n)
	node.DriftedAt, node.IdleSince, node.seenCost = marks.DriftedAt, marks.IdleSince, marks.DisruptionCost
	node.NominatedUntil = s.p.c.Now()
	if marks.Nominated {
		node.NominatedUntil++
	}
	s.p.Mark(node, marks.Leaving)
}

// Provisioned implements karpenter.DecisionObserver.
func (s *DecisionChecker) Provisioned(d karpenter.Decision) {
	want := s.expect(d)
	s.p.accept = func(_ []*Node, plan *Plan) bool { return s.describePlan(plan) == want }
	s.compare("provisioning", "", want, s.describePlan(s.p.Provision()))
}

// Listed implements karpenter.DecisionObserver.
func (s *DecisionChecker) Listed(m karpenter.Method, round int, candidates []*cluster.Node, budgets map[string]int) {
	s.p.Round = round
	s.candidates, s.budgets = s.p.Candidates(m), s.p.Budgets(m)
	s.compare("candidates", " of "+m.String(), cmp.Or(names(candidates), nothing),
		cmp.Or(names(clusterNodes(s.candidates)), nothing))
	if len(candidates) > 0 {
		own := map[string]int{}
		for _, t := range s.p.pools {
			if !t.Pool.Deleted {
				own[t.Pool.Name] = s.budgets[t.index]
			}
		}
		s.compare("budgets", " of "+m.String(), fmt.Sprint(budgets), fmt.Sprint(own))
	}
}

// TriedDrift implements karpenter.DecisionObserver.
func (s *DecisionChecker) TriedDrift(n *cluster.Node, d karpenter.Decision) {
	want := s.expect(d)
	s.p.accept = func(_ []*Node, plan *Plan) bool { return s.describePlan(plan) == want }
	plan, _ := s.p.Replace(s.p.Node(n))
	s.compare(karpenter.Drift.String(), " of "+n.Name, want, s.describePlan(plan))
}

// Proposed implements karpenter.DecisionObserver.
func (s *DecisionChecker) Proposed(m karpenter.Method, d karpenter.Decision) {
	p, want := s.p, s.expect(d)
	if m == karpenter.StaticDrift {
		all := &Plan{}
		for _, plan := range p.ReplaceStatic(s.candidates, s.budgets) {
			all.Remove, all.Launch = append(all.Remove, plan.Remove...), append(all.Launch, plan.Launch...)
		}
		s.compare(m.String(), "", want, s.describePlan(all))
		return
	}
	// Upstream's answer tells how each of its simulations must have ended: a
	// bisection that stops at some nodes found every shorter run possible too.
	p.accept = func(candidates []*Node, plan *Plan) bool {
		if len(candidates) == len(d.Remove) && slices.Contains(d.Remove, candidates[0].Node) {
			return s.describePlan(plan) == want
		}
		return (plan != nil) == (len(candidates) < len(d.Remove))
	}
	if len(d.Remove) > 0 {
		p.firstPool = p.Node(d.Remove[0]).pool
	}
	s.proposal, _ = p.Consolidate(m, s.candidates, s.budgets)
	got := s.describePlan(s.proposal)
	s.compare(m.String(), "", want, got)
	if got != want {
		s.proposal = nil
	} else if len(d.Launch) == 1 {
		// Types of equal price may have been cut differently; validation must start from the same ones.
		o := s.proposal.Launch[0]
		for i, name := range d.Launch[0].Types {
			o.types[i] = slices.IndexFunc(o.Template.models, func(m *ec2.Model) bool { return m.Name == name })
		}
	}
}

// Validated implements karpenter.DecisionObserver.
func (s *DecisionChecker) Validated(m karpenter.Method, nodes []*cluster.Node) {
	if s.proposal == nil {
		return
	}
	s.p.accept = func(_ []*Node, plan *Plan) bool { return (plan != nil) == (len(nodes) > 0) }
	own := clusterNodes(s.p.Validate(m, s.proposal))
	describe := func(nodes []*cluster.Node) string {
		if m != karpenter.Emptiness {
			return cmp.Or(sortedNames(nodes), nothing)
		}
		// Which empty nodes a shrunken budget lets go is a tie.
		return fmt.Sprint(lo.CountValuesBy(nodes, func(n *cluster.Node) string { return n.Pool }))
	}
	s.compare("validation", " of "+m.String(), describe(nodes), describe(own))
}

// expect describes upstream's decision, and steers ties towards it.
func (s *DecisionChecker) expect(d karpenter.Decision) string {
	s.p.refresh()
	s.p.hints = map[*cluster.Pod]scheduling.Requirements{}
	var launches []string
	for _, l := range d.Launch {
		for _, pod := range l.Pods {
			s.p.hints[pod] = l.Requirements
		}
		launches = append(launches, s.describeLaunch(s.p.Template(l.Pool), l.Types, l.Requirements))
	}
	return describe(d.Remove, launches, d.Nominate)
}

func (s *DecisionChecker) describePlan(plan *Plan) string {
	if plan == nil {
		return nothing
	}
	var launches []string
	for _, o := range plan.Launch {
		launches = append(launches, s.describeLaunch(o.Template, o.typeNames(), o.Requirements()))
	}
	return describe(clusterNodes(plan.Remove), launches, clusterNodes(plan.Nominate))
}

func describe(remove []*cluster.Node, launches []string, nominate []*cluster.Node) string {
	var parts []string
	if len(remove) > 0 {
		parts = append(parts, "remove "+sortedNames(remove))
	}
	slices.Sort(launches)
	parts = append(parts, launches...)
	if len(nominate) > 0 {
		parts = append(parts, "put pods on "+sortedNames(nominate))
	}
	return cmp.Or(strings.Join(parts, "; "), nothing)
}

func (s *DecisionChecker) describeLaunch(t *Template, types []string, requirements scheduling.Requirements) string {
	if t.Pool.Static() {
		return "launch in " + t.Pool.Name
	}
	under := &labelRequirements{template: t, choice: s.p.fleet.Cloud.ChoiceFor(t.models, requirements, cluster.Resources{})}
	price, dearest := map[string]float64{}, 0.0
	for i, m := range t.models {
		if slices.Contains(types, m.Name) {
			price[m.Name] = s.p.price(under, i)
			dearest = max(dearest, price[m.Name])
		}
	}
	// Where the list was cut short, which of the equally dear types made it is a tie.
	cut := len(types) == maxTypes || !under.choice.OnDemand && len(types) >= spotChoices && s.p.fleet.SpotToSpotConsolidation
	types = slices.Clone(types)
	for i, name := range types {
		if cut && price[name] == dearest {
			types[i] = fmt.Sprintf("a type at $%.4f", dearest)
		}
	}
	slices.Sort(types)
	capacityTypes := slices.DeleteFunc([]string{karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot}, func(c string) bool {
		return !requirements.Get(karpv1.CapacityTypeLabelKey).Has(c)
	})
	if ids, held := requirements[awsv1.LabelCapacityReservationID]; held {
		capacityTypes = append(capacityTypes, slices.Sorted(slices.Values(ids.Values()))...)
	}
	launch := fmt.Sprintf("launch in %s %v %v one of %v", t.Pool.Name, under.choice.Zones, capacityTypes, types)
	for _, key := range slices.Sorted(maps.Keys(requirements)) {
		if least := requirements[key].MinValues; least != nil {
			launch += fmt.Sprintf(" with minValues %d for %s", *least, key)
		}
	}
	return launch
}

func clusterNodes(nodes []*Node) []*cluster.Node {
	return lo.Map(nodes, func(n *Node, _ int) *cluster.Node { return n.Node })
}

func names(nodes []*cluster.Node) string {
	return strings.Join(lo.Map(nodes, func(n *cluster.Node, _ int) string { return n.Name }), ", ")
}

func sortedNames(nodes []*cluster.Node) string {
	return names(slices.SortedFunc(slices.Values(nodes), func(a, b *cluster.Node) int {
		return strings.Compare(a.Name, b.Name)
	}))
}

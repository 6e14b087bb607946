package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// anyHostname stands for every generated name, none of which a manifest can know.
const anyHostname = "generated"

// terms is a set of requirements on a node's labels: those of a claim, or the
// labels of a node. Karpenter's own types work out each step from one set to the
// next, once; from then on the step is a look-up.
type terms struct {
	template     *Template         // nil for a node
	labels       map[string]string // of a node that no pod has narrowed
	requirements scheduling.Requirements

	byVariant cluster.Memo[*terms] // nil where the pod is incompatible
	byDomains map[string]*terms
	spans     cluster.Memo[*span] // by axis
	passes    cluster.Memo[bool]  // by filter

	// Of a claim:
	choice    ec2.Choice // its zones and capacity types
	minValues []*scheduling.Requirement
	offered   typeSet
	spotOnly  *terms
	bargains  []*bargain
	frontier  []cluster.Resources // the room of each type that no other has more of in every way
}

func (p *Planner) termsOfShape(s *cluster.Shape) *terms {
	if t, ok := p.shapeTerms.Get(s.ID); ok {
		return t
	}
	return p.shapeTerms.Put(s.ID, &terms{labels: s.Labels})
}

// all builds a node's requirements only when a pod has some to hold against them.
func (t *terms) all() scheduling.Requirements {
	if t.requirements == nil {
		t.requirements = scheduling.NewLabelRequirements(t.labels)
		t.requirements.Add(scheduling.NewRequirement(corev1.LabelHostname, corev1.NodeSelectorOpIn, anyHostname))
	}
	return t.requirements
}

func (p *Planner) intern(template *Template, requirements scheduling.Requirements) *terms {
	var lines []string
	for key, r := range requirements {
		for _, part := range scheduling.NewRequirements(r).NodeSelectorRequirements() {
			lines = append(lines, fmt.Sprint(key, part.Operator, part.Values, slices.Sorted(slices.Values(r.Values()))))
		}
	}
	slices.Sort(lines)
	key := fmt.Sprint(template != nil) + strings.Join(lines, "\n") // a claim's include its pool's name
	t := p.interned[key]
	if t == nil {
		t = &terms{template: template, requirements: requirements}
		if template != nil {
			t.choice = p.fleet.Cloud.ChoiceFor(template.models, requirements, cluster.Resources{})
			t.choice.Hidden = p.fleet.Hidden()
			t.minValues = slices.DeleteFunc(requirements.Values(), func(r *scheduling.Requirement) bool { return r.MinValues == nil })
		}
		p.interned[key] = t
	}
	return t
}

// narrow adds a pod's requirements, or returns nil if they conflict.
func (p *Planner) narrow(t *terms, v *variant) *terms {
	if len(v.requirements) == 0 {
		return t
	}
	if next, ok := t.byVariant.Get(v.id); ok {
		return next
	}
	return t.byVariant.Put(v.id, p.with(t, v.requirements))
}

func (p *Planner) with(t *terms, more scheduling.Requirements) *terms {
	compatible := t.template == nil && t.all().IsCompatible(more) ||
		t.template != nil && t.all().IsCompatible(more, scheduling.AllowUndefinedWellKnownLabels)
	if !compatible {
		return nil
	}
	changes := t.template != nil
	for key := range more {
		changes = changes || !t.requirements.Has(key)
	}
	if !changes { // a node's label has one value, and keeps it
		return t
	}
	next := scheduling.NewRequirements(t.requirements.Values()...)
	next.Add(more.Values()...)
	return p.intern(t.template, next)
}

// confine limits a label to some of its values, or returns nil if it can have none of them.
func (p *Planner) confine(t *terms, a *axis, domains []int) *terms {
	if only := t.span(a).values; len(only) == 1 {
		if slices.Contains(domains, only[0]) {
			return t
		}
		return nil
	}
	key := append(make([]byte, 0, 32), byte(a.id))
	for _, d := range domains {
		key = append(key, byte(d), byte(d>>8))
	}
	next, ok := t.byDomains[string(key)]
	if !ok {
		var values []string
		for _, d := range domains {
			values = append(values, a.values[d])
		}
		next = p.with(t, scheduling.NewRequirements(scheduling.NewRequirement(a.key, corev1.NodeSelectorOpIn, values...)))
		if t.byDomains == nil {
			t.byDomains = map[string]*terms{}
		}
		t.byDomains[string(key)] = next
	}
	return next
}

// types are those that meet a claim's requirements and are on offer under them.
func (t *terms) types() typeSet {
	if t.offered == nil {
		models, meeting := t.template.models, t.choice.Models
		t.offered = typesWhere(len(models), func(i int) bool {
			if len(meeting) == 0 || meeting[0] != models[i] {
				return false
			}
			meeting = meeting[1:]
			return t.choice.Offers(models[i])
		})
	}
	return t.offered
}

func (t *Template) room(i int) cluster.Resources {
	room := t.models[i].Allocatable
	room.Sub(&t.overhead[i])
	return room
}

// holds reports whether any of a claim's types has room for the requests.
func (t *terms) holds(requests *cluster.Resources) bool {
	if t.frontier == nil {
		t.frontier = []cluster.Resources{}
		for _, i := range slices.Backward(slices.Collect(t.types().within(nil))) { // the dearest tend to be the largest
			room := t.template.room(i)
			if !slices.ContainsFunc(t.frontier, func(other cluster.Resources) bool { return room.Fits(&other) }) {
				t.frontier = append(slices.DeleteFunc(t.frontier, func(other cluster.Resources) bool { return other.Fits(&room) }), room)
			}
		}
	}
	for i := range t.frontier {
		if requests.Fits(&t.frontier[i]) {
			return true
		}
	}
	return false
}

// price is what a launch of the type would cost under a claim's requirements.
func (p *Planner) price(t *terms, i int) float64 {
	switch m := t.template.models[i]; {
	case t.choice.Sells(m, karpv1.CapacityTypeSpot):
		return p.fleet.Cloud.PriceOf(m.Type, karpv1.CapacityTypeSpot)
	case t.choice.Sells(m, karpv1.CapacityTypeOnDemand):
		return m.Price
	}
	return math.MaxFloat64
}

// diverseAt is how many of the types, from the first, it takes to meet every minValues, or -1.
func (p *Planner) diverseAt(t *terms, types []int) (needed int) {
	for _, r := range t.minValues {
		seen, taken := map[string]bool{}, 0
		for ; len(seen) < *r.MinValues; taken++ {
			if taken == len(types) {
				return -1
			}
			for _, value := range p.valuesOf(t.template.models[types[taken]], r.Key) {
				seen[value] = true
			}
		}
		needed = max(needed, taken)
	}
	return needed
}

// axis numbers the values of a topology key other than the hostname.
type axis struct {
	id     int
	key    string
	values []string
	// unknown is set if the key is an alias, such as the EBS zone label. It allows every value.
	unknown *span
}

func (p *Planner) axis(key string) *axis {
	if p.axes[key] == nil {
		a := &axis{id: len(p.axes), key: key}
		if ec2.NormalLabel(key) != key {
			a.unknown = newSpan(a, nil)
		}
		p.axes[key] = a
	}
	return p.axes[key]
}

func (a *axis) domain(value string) int {
	i := slices.Index(a.values, value)
	if i < 0 {
		i, a.values = len(a.values), append(a.values, value)
	}
	return i
}

// span is the values that some requirements allow on one axis.
type span struct {
	axis   *axis
	values []int                   // if they are listed
	open   *scheduling.Requirement // if they are not, and there is a rule
	any    bool
}

func newSpan(a *axis, r *scheduling.Requirement) *span {
	s := &span{axis: a, any: r == nil}
	switch {
	case r == nil:
	case r.Operator() == corev1.NodeSelectorOpIn:
		for _, value := range slices.Sorted(slices.Values(r.Values())) {
			s.values = append(s.values, a.domain(value))
		}
	default:
		s.open = r
	}
	return s
}

func (s *span) allows(domain int) bool {
	if s.open != nil {
		return s.open.Has(s.axis.values[domain])
	}
	return s.any || slices.Contains(s.values, domain)
}

func (t *terms) span(a *axis) *span {
	if s, ok := t.spans.Get(a.id); ok {
		return s
	}
	if value, ok := t.labels[a.key]; ok {
		return t.spans.Put(a.id, &span{axis: a, values: []int{a.domain(value)}})
	}
	return t.spans.Put(a.id, newSpan(a, t.requirements[a.key]))
}

// required is the span that Karpenter finds in a node's or a claim's requirements. It translates
// the aliases among their keys but not a topology key, and so finds nothing under an alias.
func (t *terms) required(a *axis) *span {
	if a.unknown != nil {
		return a.unknown
	}
	return t.span(a)
}

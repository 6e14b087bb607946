package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// anyHostname stands for every generated name, none of which a manifest can know.
const anyHostname = "generated"

// labelRequirements are the requirements on a claim's labels, or the labels of an existing node. Karpenter's own
// types work out what adding a pod or a domain does to them, and the result is cached here.
type labelRequirements struct {
	template     *Template         // nil for a node
	labels       map[string]string // of a node that no pod has narrowed
	requirements scheduling.Requirements

	byPod      cluster.Memo[*labelRequirements] // by relaxedPod.id; nil where the pod is incompatible
	byDomains  map[string]*labelRequirements
	domainSets cluster.Memo[*domainSet] // by topologyKey.id
	passes     cluster.Memo[bool]       // by filter

	// The rest are only for a claim.
	choice       ec2.Choice // its zones and capacity types
	minValues    []*scheduling.Requirement
	offered      typeSet
	spotOnly     *labelRequirements
	withoutSpot  *labelRequirements
	typesByPrice []int
	cheapTypes   []cheapType
	largestRooms []cluster.Resources // of the types that no other type exceeds in every resource
}

func (cat *catalog) reqsOfShape(s *cluster.Shape) *labelRequirements {
	if t, ok := cat.shapeReqs.Get(s.ID); ok {
		return t
	}
	return cat.shapeReqs.Put(s.ID, &labelRequirements{labels: s.Labels})
}

// all returns the requirements. A node's are built from its labels on first use.
func (t *labelRequirements) all() scheduling.Requirements {
	if t.requirements == nil {
		t.requirements = scheduling.NewLabelRequirements(t.labels)
		t.requirements.Add(scheduling.NewRequirement(corev1.LabelHostname, corev1.NodeSelectorOpIn, anyHostname))
	}
	return t.requirements
}

// textOf is the same for equal requirements.
func textOf(requirements scheduling.Requirements) string {
	var lines []string
	for key, r := range requirements {
		if r.MinValues != nil {
			lines = append(lines, fmt.Sprint(key, " minValues ", *r.MinValues))
		}
		values := r.Values()
		slices.Sort(values)
		for _, part := range scheduling.NewRequirements(r).NodeSelectorRequirements() {
			lines = append(lines, key+" "+string(part.Operator)+" "+listText(part.Values)+listText(values))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func listText(values []string) string {
	return strconv.Itoa(len(values)) + "[" + strings.Join(values, " ") + "]"
}

// intern returns the one labelRequirements with this content, so that equal ones share their caches.
func (cat *catalog) intern(template *Template, requirements scheduling.Requirements) *labelRequirements {
	key := fmt.Sprint(template != nil) + textOf(requirements) // a claim's requirements include its pool's name
	t := cat.interned[key]
	if t == nil {
		t = &labelRequirements{template: template, requirements: requirements}
		if template != nil {
			t.choice = cat.fleet.Cloud.ChoiceAmong(template.models, template.met, requirements, cluster.Resources{})
			t.choice.Hidden, t.choice.Occupancy = cat.fleet.Hidden(), cat.fleet.Cloud.Occupancy
			t.minValues = slices.DeleteFunc(requirements.Values(), func(r *scheduling.Requirement) bool {
				return r.MinValues == nil
			})
		}
		cat.interned[key] = t
	}
	return t
}

// narrow adds a pod's requirements, or returns nil if they conflict.
func (cat *catalog) narrow(t *labelRequirements, v *relaxedPod) *labelRequirements {
	if len(v.requirements) == 0 {
		return t
	}
	if next, ok := t.byPod.Get(v.id); ok {
		return next
	}
	return t.byPod.Put(v.id, cat.with(t, v.requirements))
}

func (cat *catalog) with(t *labelRequirements, more scheduling.Requirements) *labelRequirements {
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
	return cat.intern(t.template, next)
}

// narrowToDomains limits a topology key to some domains, or returns nil if the requirements allow none of them.
func (cat *catalog) narrowToDomains(t *labelRequirements, tk *topologyKey, domains []int) *labelRequirements {
	if only := t.domains(tk).values; len(only) == 1 {
		if slices.Contains(domains, only[0]) {
			return t
		}
		return nil
	}
	key := append(make([]byte, 0, 32), byte(tk.id))
	for _, d := range domains {
		key = append(key, byte(d), byte(d>>8))
	}
	next, ok := t.byDomains[string(key)]
	if !ok {
		values := lo.Map(domains, func(d, _ int) string { return tk.values[d] })
		within := scheduling.NewRequirement(tk.label, corev1.NodeSelectorOpIn, values...)
		next = cat.with(t, scheduling.NewRequirements(within))
		if t.byDomains == nil {
			t.byDomains = map[string]*labelRequirements{}
		}
		t.byDomains[string(key)] = next
	}
	return next
}

// types are those that meet a claim's requirements and are on offer under them.
func (t *labelRequirements) types() typeSet {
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

// rooms returns a claim's largestRooms.
func (t *labelRequirements) rooms() []cluster.Resources {
	if t.largestRooms == nil {
		t.largestRooms = []cluster.Resources{}
		for _, i := range slices.Backward(slices.Collect(t.types().within(nil))) { // the dearest tend to be the largest
			room := t.template.rooms[i]
			if !slices.ContainsFunc(t.largestRooms, func(other cluster.Resources) bool { return room.Fits(&other) }) {
				smaller := func(other cluster.Resources) bool { return other.Fits(&room) }
				t.largestRooms = append(slices.DeleteFunc(t.largestRooms, smaller), room)
			}
		}
	}
	return t.largestRooms
}

// holds reports whether any of a claim's instance types has room for the requests.
func (t *labelRequirements) holds(requests *cluster.Resources) bool {
	rooms := t.rooms()
	for i := range rooms {
		if requests.Fits(&rooms[i]) {
			return true
		}
	}
	return false
}

// topologyKey numbers the values of a topology key other than the hostname.
type topologyKey struct {
	id     int
	label  string
	values []string
	// unknown is set if the key is an alias, such as the EBS zone label. It allows every value.
	unknown *domainSet
}

func (cat *catalog) topologyKey(key string) *topologyKey {
	if cat.topologyKeys[key] == nil {
		tk := &topologyKey{id: len(cat.topologyKeys), label: key}
		if ec2.NormalLabel(key) != key {
			tk.unknown = newDomainSet(tk, nil)
		}
		cat.topologyKeys[key] = tk
	}
	return cat.topologyKeys[key]
}

func (tk *topologyKey) domain(value string) int {
	i := slices.Index(tk.values, value)
	if i < 0 {
		i, tk.values = len(tk.values), append(tk.values, value)
	}
	return i
}

// domainSet is the values of one topology key that some requirements allow.
type domainSet struct {
	key    *topologyKey
	values []int                   // for the operator In
	open   *scheduling.Requirement // for any other operator
	any    bool
}

func newDomainSet(tk *topologyKey, r *scheduling.Requirement) *domainSet {
	s := &domainSet{key: tk, any: r == nil}
	switch {
	case r == nil:
	case r.Operator() == corev1.NodeSelectorOpIn:
		for _, value := range slices.Sorted(slices.Values(r.Values())) {
			s.values = append(s.values, tk.domain(value))
		}
	default:
		s.open = r
	}
	return s
}

func (s *domainSet) allows(domain int) bool { return s.any || s.has(domain) }

func (s *domainSet) has(domain int) bool {
	if s.open != nil {
		return s.open.Has(s.key.values[domain])
	}
	return slices.Contains(s.values, domain)
}

func (t *labelRequirements) domains(tk *topologyKey) *domainSet {
	if s, ok := t.domainSets.Get(tk.id); ok {
		return s
	}
	if value, ok := t.labels[tk.label]; ok {
		return t.domainSets.Put(tk.id, &domainSet{key: tk, values: []int{tk.domain(value)}})
	}
	return t.domainSets.Put(tk.id, newDomainSet(tk, t.requirements[tk.label]))
}

// requiredDomains returns the domains that Karpenter finds in the requirements. It translates aliases in
// requirements but not in a topology key, so it finds no restriction under an alias.
func (t *labelRequirements) requiredDomains(tk *topologyKey) *domainSet {
	if tk.unknown != nil {
		return tk.unknown
	}
	return t.domains(tk)
}

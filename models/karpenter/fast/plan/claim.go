package plan

import (
	"slices"

	"github.com/samber/lo"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

// maxTypes is the most instance types that Karpenter lists in a claim, and shortTypeList the same for older releases.
const maxTypes, shortTypeList = 600, 60

// openClaim is a simulation's claim, with what rules it out for most pods at a glance.
type openClaim struct {
	*target
	pods                int
	cpuLeft, memoryLeft int64 // no instance type has more
}

func newOpenClaim(claim *target) openClaim {
	var cpu, memory int64
	rooms := claim.reqs.rooms()
	for i := range rooms {
		cpu, memory = max(cpu, rooms[i][cluster.CPU]), max(memory, rooms[i][cluster.Memory])
	}
	return openClaim{claim, len(claim.placed), cpu - claim.requests[cluster.CPU], memory - claim.requests[cluster.Memory]}
}

// onClaim puts a pod on the claim with the fewest pods that will have it, or on a new one.
func (s *simulation) onClaim(pod *cluster.Pod, v *relaxedPod) *target {
	// The same unstable sort as upstream's, so that equals end up in the same order. It leaves a sorted list as it is.
	if s.claimsUnsorted || s.noShortcuts {
		slices.SortFunc(s.claims, func(a, b openClaim) int { return a.pods - b.pods })
		s.claimsUnsorted = false
	}
	cpu, memory := v.Requests[cluster.CPU], v.Requests[cluster.Memory]
	for i, claim := range s.claims {
		if (cpu > claim.cpuLeft || memory > claim.memoryLeft) && !s.noShortcuts {
			continue
		}
		if s.addToClaim(pod, v, claim.target) {
			s.claims[i] = newOpenClaim(claim.target)
			s.claimsUnsorted = i+1 < len(s.claims) && s.claims[i+1].pods < s.claims[i].pods
			return claim.target
		}
	}
	if len(s.spare) == 0 {
		s.spare = append(s.spare, &target{})
	}
	claim := s.spare[len(s.spare)-1]
	s.deferred = false
	for _, t := range s.dynamic {
		*claim = target{reqs: t.root, taints: t.taints, placed: claim.placed[:0]}
		headroom := &s.headroom[t.index]
		if t.limited && (s.nodesLeft[t.index] <= 0 || !t.largest.Fits(headroom)) {
			claim.allowed = typesWhere(len(t.models), func(i int) bool {
				return s.nodesLeft[t.index] > 0 && t.root.types().has(i) && t.models[i].Capacity.Fits(headroom)
			})
			s.limited = s.limited || !slices.ContainsFunc(claim.allowed, func(word uint64) bool { return word != 0 })
		}
		if !s.addToClaim(pod, v, claim) {
			if s.deferred { // a pool of less weight is not tried
				return nil
			}
			continue
		}
		if t.limited { // the launch may take any of its types, so the largest is set aside
			var largest cluster.Resources
			for i := range claim.reqs.types().within(claim.allowed) {
				if claim.requests.Fits(&t.rooms[i]) {
					for r, amount := range t.models[i].Capacity {
						largest[r] = max(largest[r], amount)
					}
				}
			}
			headroom.Sub(&largest)
		}
		s.spare, s.claims = s.spare[:len(s.spare)-1], append(s.claims, newOpenClaim(claim))
		s.claimsUnsorted = true
		return claim
	}
	return nil
}

func (s *simulation) addToClaim(pod *cluster.Pod, v *relaxedPod, claim *target) bool {
	requests := claim.requests
	requests.Add(&v.Requests)
	if !s.noShortcuts && !claim.reqs.holds(&requests) || !v.tolerates(claim.taints) {
		return false
	}
	t := s.narrow(claim.reqs, v)
	switch {
	case t == nil:
		return false
	case !v.zonal:
		return s.addWithin(pod, v, claim, t, &requests)
	}
	return slices.ContainsFunc(s.nearVolumes(t, pod, v.podClass), func(near *labelRequirements) bool {
		return s.addWithin(pod, v, claim, near, &requests)
	})
}

// addWithin adds a pod to a claim if the narrowed requirements leave a domain, and a type that holds the requests.
func (s *simulation) addWithin(pod *cluster.Pod, v *relaxedPod,
	claim *target, t *labelRequirements, requests *cluster.Resources) bool {
	t = s.constrain(pod, v, claim, t)
	if t == nil {
		return false
	}
	allowed := claim.allowed
	if len(v.ports) > 0 {
		if s.portTaken(claim, v.podClass) {
			return false
		}
		allowed = typesWhere(len(t.template.models), func(i int) bool {
			return (claim.allowed == nil || claim.allowed.has(i)) && !portsConflict(v.ports, t.template.ports[i])
		})
	}
	if allowed == nil && len(t.minValues) == 0 && !s.noShortcuts {
		if t != claim.reqs && !t.holds(requests) {
			return false
		}
	} else {
		types := t.fitting(allowed, requests)
		if len(types) == 0 {
			return false
		}
		if s.fleet.RelaxMinValues && len(claim.placed) == 0 {
			t = s.relaxMinValues(t, types)
		} else if s.typesForMinValues(t, types) < 0 {
			return false
		}
	}
	if t.template.reserves && !s.reserve(claim, t, t.fitting(allowed, requests)) {
		return false
	}
	claim.allowed = allowed
	s.put(v.podClass, claim, t)
	return true
}

func (t *labelRequirements) fitting(allowed typeSet, requests *cluster.Resources) (types []int) {
	for i := range t.types().within(allowed) {
		if requests.Fits(&t.template.rooms[i]) {
			types = append(types, i)
		}
	}
	return types
}

// Order is a claim to be made.
type Order struct {
	Template *Template
	reqs     *labelRequirements
	types    []int // cheapest first
	requests cluster.Resources
	pods     int
}

// order turns a simulated claim into an Order, or returns nil if its cheapest types do not meet minValues and
// the policy is Strict.
func (cat *catalog) order(claim *target) *Order {
	t := claim.reqs
	o := &Order{Template: t.template, reqs: t, requests: claim.requests, pods: len(claim.placed)}
	o.types = lo.Filter(cat.typesByPrice(t), func(i, _ int) bool {
		return (claim.allowed == nil || claim.allowed.has(i)) && claim.requests.Fits(&t.template.rooms[i])
	})
	if len(claim.reserved) > 0 {
		t = cat.inReservations(t, claim.reserved)
		o.reqs = t
	}
	if t.template.reserves { // a reservation's price holds only while it has room
		cat.sortByPrice(t, o.types)
	}
	o.types = o.types[:min(len(o.types), lo.Ternary(cat.fleet.Behavior.ShortTypeLists, shortTypeList, maxTypes))]
	if !cat.fleet.RelaxMinValues && cat.typesForMinValues(t, o.types) < 0 {
		return nil
	}
	return o
}

// StaticOrder returns a claim for a static pool, which no pod narrows. A real one lists no instance types, so this
// one allows them all, even those that are hidden now.
func (p *Planner) StaticOrder(t *Template) *Order {
	return &Order{Template: t, reqs: t.root, types: lo.Range(len(t.models))}
}

// Requirements are those of the claim, without its list of instance types.
func (o *Order) Requirements() scheduling.Requirements { return o.reqs.requirements }

// Choice is what the claim allows a launch to choose from, given the node class as it is now.
func (o *Order) Choice(f *karpenter.Fleet) ec2.Choice {
	choice := o.reqs.choice
	choice.Models = lo.Map(o.types, func(i, _ int) *ec2.Model { return o.Template.models[i] })
	current := f.Models(o.Template.Pool, o.Template.Class)
	if !slices.Equal(current, o.Template.classModels) {
		named := slices.DeleteFunc(slices.Clone(current), func(m *ec2.Model) bool {
			return !slices.ContainsFunc(choice.Models, func(listed *ec2.Model) bool { return listed.Name == m.Name })
		})
		return f.Cloud.ChoiceFor(named, o.reqs.requirements, o.requests)
	}
	return choice
}

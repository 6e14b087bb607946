package calibrate

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/karpenterlog"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/sim/result"
)

// The waits, in seconds, that a measurement includes and the simulator adds by itself.
const (
	monitorPass  = 5 // the node controller lifts not-ready:NoExecute on its next pass, and only then is a claim Initialized
	instancePoll = 5 // Karpenter asks this often whether an instance is gone
	leastDrain   = 5 // Karpenter's MinDrainTime
)

// nodeFitter fits the fields of `cloud`.
type nodeFitter struct {
	*result.Calibration
	notes    *notes
	lives    []*life
	families map[string]bool // that a scenario may name
	// taintsInReady is set if `ready` runs on to Initialized, and so holds the wait for startup taints.
	taintsInReady bool
}

func familiesOf(types []*ec2.Type) map[string]bool {
	families := map[string]bool{}
	for _, t := range types {
		if family, _, sized := strings.Cut(t.Name, "."); sized {
			families[family] = true
		}
	}
	return families
}

// observed are the samples of one step, each with its node.
type observed map[*life]sample

func (f *nodeFitter) observe(measure func(*life) (sample, bool)) observed {
	seen := observed{}
	for _, l := range f.lives {
		if s, ok := measure(l); ok {
			seen[l] = s
		}
	}
	return seen
}

// samples are in the order of the lives, so that sums repeat to the last bit.
func (f *nodeFitter) samples(seen observed, keep func(*life) bool) (samples []sample) {
	for _, l := range f.lives {
		if s, ok := seen[l]; ok && keep(l) {
			samples = append(samples, s)
		}
	}
	return samples
}

func every(*life) bool { return true }

func (f *nodeFitter) fit() {
	f.step("launch", f.observe(func(l *life) (sample, bool) { return between(l.at[karpenterlog.Created], l.at[karpenterlog.Launched]) }))
	register := f.observe(func(l *life) (sample, bool) {
		return between(l.at[karpenterlog.Launched], l.at[karpenterlog.Registered])
	})
	if len(register) > 0 || !f.wholeBoot() {
		f.step("register", register)
		f.startupTaints()
		f.ready()
	}
	f.terminate()
	// Later entries win, and an AMI family's samples were taken out first.
	slices.SortFunc(f.Overrides, func(a, b result.FitGroup) int {
		return cmp.Or(cmp.Compare(b.Key, a.Key), cmp.Compare(a.Name, b.Name))
	})
}

func (f *nodeFitter) step(field string, seen observed, caveats ...string) {
	if len(seen) == 0 {
		f.notes.add("cloud.latency.%s is not fitted: no node shows both its start and its end.", field)
		return
	}
	if field != "launch" { // which no override takes
		f.setApart(field, seen, caveats, "amiFamily", func(l *life) string { return l.amiFamily })
		f.setApart(field, seen, caveats, "instanceFamily", func(l *life) string {
			if family, _, _ := strings.Cut(l.instanceType, "."); f.families[family] {
				return family
			}
			return ""
		})
	}
	f.Latency = append(f.Latency, fit(field, f.samples(seen, every), caveats...))
}

// setApart moves each group that plainly differs from the largest into an override.
func (f *nodeFitter) setApart(field string, seen observed, caveats []string, key string, groupOf func(*life) string) {
	groups := map[string][]sample{}
	for _, l := range f.lives {
		if s, ok := seen[l]; ok && groupOf(l) != "" {
			groups[groupOf(l)] = append(groups[groupOf(l)], s)
		}
	}
	names := slices.Sorted(maps.Keys(groups))
	slices.SortStableFunc(names, func(a, b string) int { return len(groups[b]) - len(groups[a]) })
	for _, name := range names {
		if !plainlyDiffer(groups[name], groups[names[0]]) {
			continue
		}
		i := slices.IndexFunc(f.Overrides, func(g result.FitGroup) bool { return g.Key == key && g.Name == name })
		if i < 0 {
			i = len(f.Overrides)
			f.Overrides = append(f.Overrides, result.FitGroup{Key: key, Name: name})
		}
		f.Overrides[i].Fits = append(f.Overrides[i].Fits, fit(field, groups[name], caveats...))
		// A node of no known group may be of this one.
		maps.DeleteFunc(seen, func(l *life, _ sample) bool { return groupOf(l) == name || groupOf(l) == "" })
	}
}

// wholeBoot serves a log without "registered nodeclaim", which was at level debug until 2024.
// It gives ready a fixed part of the boot and register the rest, and reports whether it could.
func (f *nodeFitter) wholeBoot() bool {
	boots := f.observe(func(l *life) (sample, bool) {
		s, ok := between(l.at[karpenterlog.Launched], l.at[karpenterlog.Initialized])
		return s.less(monitorPass / 2.0).blurred(monitorPass), ok
	})
	if len(boots) == 0 {
		return false
	}
	const caveat = "only the sum of register and ready is measured, startup taints included"
	ready := sample{seconds: math.Floor(max(0, sorted(f.samples(boots, every))[0]) / 2)}
	readies := slices.Repeat([]sample{ready}, len(boots))
	for l, s := range boots {
		boots[l] = s.less(ready.seconds)
	}
	f.step("register", boots, caveat)
	f.Latency = append(f.Latency, fit("ready", readies, caveat))
	f.taintsInReady = true
	return true
}

// heldAfterReady is the time from Ready to Initialized. It is not ok for a node
// that flapped, whose Ready is the later of the two.
func heldAfterReady(l *life) (sample, bool) { return between(l.ready, l.at[karpenterlog.Initialized]) }

// outlastsPass tells a wait that the node controller's pass does not explain.
func outlastsPass(seconds float64) bool { return seconds > monitorPass+1 }

func (f *nodeFitter) startupTaints() {
	seen := f.observe(heldAfterReady)
	keys := lo.MapToSlice(seen, func(l *life, _ sample) string { return l.startupTaint })
	slices.Sort(keys)
	for _, key := range lo.Without(slices.Compact(keys), "") {
		samples := f.samples(seen, func(l *life) bool { return l.startupTaint == key })
		if outlastsPass(quantile(0.75, sorted(samples))) {
			f.StartupTaints = append(f.StartupTaints, result.FitGroup{Key: "key", Name: key,
				Fits: []result.Fit{fit("removeAfter", samples, "until the last of the node's startup taints went")}})
		}
	}
}

func (f *nodeFitter) ready() {
	inferred := 0
	seen := f.observe(func(l *life) (sample, bool) {
		held, steady := heldAfterReady(l)
		taintFitted := slices.ContainsFunc(f.StartupTaints, func(g result.FitGroup) bool { return g.Name == l.startupTaint })
		// Whatever else holds a Ready node, such as a device plugin, has no field of its own.
		if steady && (taintFitted || !outlastsPass(held.seconds)) {
			return between(l.at[karpenterlog.Registered], l.ready)
		}
		s, ok := between(l.at[karpenterlog.Registered], l.at[karpenterlog.Initialized])
		if !ok || !steady && len(f.StartupTaints) > 0 { // the taint would count twice
			return s, false
		}
		inferred++
		return s.less(monitorPass / 2.0).blurred(monitorPass), true
	})
	if inferred == 0 {
		f.step("ready", seen)
		return
	}
	f.taintsInReady = len(f.StartupTaints) == 0
	f.step("ready", seen, "to within 2.5s where taken from Initialized, which includes any startup taint")
}

func (f *nodeFitter) terminate() {
	// Before v1, a Node went without waiting for its instance.
	if slices.ContainsFunc(f.lives, func(l *life) bool { return l.Beta }) {
		f.notes.add("cloud.latency.terminate is not fitted: before v1, Karpenter's log does not show an instance's end.")
		return
	}
	// The poll begins with the request, so the middle of its last period ends on the same poll.
	const polled = "to within 2.5s, since Karpenter polls"
	terminating := f.observe(func(l *life) (sample, bool) {
		s, ok := between(l.terminating, l.at[karpenterlog.Gone])
		return s.less(instancePoll / 2.0), ok
	})
	empty := f.observe(func(l *life) (sample, bool) {
		s, ok := between(l.at[karpenterlog.Draining], l.at[karpenterlog.Gone])
		return s.less(leastDrain + instancePoll/2.0), ok && l.Empty
	})
	removals := f.observe(func(l *life) (sample, bool) { return between(l.at[karpenterlog.Draining], l.at[karpenterlog.Gone]) })
	const remedy = "cloud.latency.terminate is not fitted: that takes a log with an empty node's removal, " +
		"or a log and a dump made while instances were terminating."
	switch {
	case len(terminating) > 0:
		f.step("terminate", terminating, polled)
	case len(empty) > 0:
		f.step("terminate", empty, polled, "from empty nodes, so too long if their DaemonSet pods took over 5s to stop")
	case len(removals) > 0:
		f.notes.add("%s Drain and termination together took a median of %s, so it is less than that.",
			remedy, duration(median(f.samples(removals, every))))
	default:
		f.notes.add(remedy)
	}
}

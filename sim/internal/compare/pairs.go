package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/result"
)

type runPair struct{ base, next *result.Run }

// pairRuns pairs by seed, and then what is left in order. Such a pair shares no luck,
// which widens the interval but leaves it true.
func (c *comparer) pairRuns(base, next []result.Run) (pairs []runPair) {
	bySeed := map[int64]*result.Run{}
	for i := range next {
		bySeed[next[i].Seed] = &next[i]
	}
	var left []*result.Run
	for i := range base {
		if partner := bySeed[base[i].Seed]; partner != nil {
			pairs = append(pairs, runPair{&base[i], partner})
			delete(bySeed, partner.Seed)
		} else {
			left = append(left, &base[i])
		}
	}
	for i, seed := range slices.Sorted(maps.Keys(bySeed))[:min(len(left), len(bySeed))] {
		pairs = append(pairs, runPair{left[i], bySeed[seed]})
		c.note("The seeds differ, so some runs are paired with another seed's. " +
			"The same --seed on both sides gives narrower intervals.")
	}
	if len(next) < len(base) {
		c.miss("The base has %d seeds and the new result only %d; the rest are left out.", len(base), len(next))
	} else if len(next) > len(base) {
		c.note("The new result has %d seeds and the base only %d; the rest are left out.", len(next), len(base))
	}
	return pairs
}

// ending is the ways in which a run failed to end well.
type ending struct{ unfinished, unsettled, unmet bool }

func endingOf(run *result.Run) ending {
	neverReady := func(r result.ProvisioningRequest) bool { return r.ReadyAfterSeconds == nil }
	return ending{
		unfinished: run.Summary.Triggered && run.Summary.RolloutSeconds == nil,
		unsettled:  run.Outcome == result.Stuck || run.Outcome == result.Timeout,
		unmet:      slices.ContainsFunc(run.ProvisioningRequests, neverReady),
	}
}

// sample adds the samples of one pair of cells.
func (c *comparer) sample(base, next result.Cell) {
	pairs := c.pairRuns(base.Runs, next.Runs)
	c.addNews(base.Runs, next.Runs)
	c.out.LostProtection = lo.UniqBy(append(c.out.LostProtection, lostFreezes(base.Budgets, next.Budgets, nil)...),
		func(lost result.LostProtection) string { return lost.Object })
	sampleEnding := func(m result.Measure, failed func(ending) bool) pairedSample {
		s := pairedSample{settings: next.Settings, key: m.Name, worse: m.Worse, step: 1, ending: true}
		for _, p := range pairs {
			s.base = append(s.base, lo.Ternary(failed(endingOf(p.base)), 1.0, 0))
			s.next = append(s.next, lo.Ternary(failed(endingOf(p.next)), 1.0, 0))
		}
		return s
	}
	unfinished := sampleEnding(result.Unfinished, func(e ending) bool { return e.unfinished })
	unsettled := sampleEnding(result.Unsettled, func(e ending) bool { return e.unsettled })
	c.samples = append(c.samples, unfinished)
	// A rollout that never finishes leaves its run unsettled too, which is not a second finding.
	if !slices.Equal(unfinished.base, unsettled.base) || !slices.Equal(unfinished.next, unsettled.next) {
		c.samples = append(c.samples, unsettled)
	}
	if slices.ContainsFunc(pairs, func(p runPair) bool { return len(p.next.ProvisioningRequests) > 0 }) {
		c.samples = append(c.samples, sampleEnding(result.Unmet, func(e ending) bool { return e.unmet }))
	}

	byKey := map[string]*pairedSample{}
	for _, p := range pairs {
		c.noteOneSided(p)
		before, after := p.base.Measures(), p.next.Measures()
		shared := lo.Intersect(slices.Sorted(maps.Keys(p.base.Workloads)), slices.Sorted(maps.Keys(p.next.Workloads)))
		if len(shared) >= manyWorkloads {
			maps.Copy(before, overWorkloads(p.base, shared))
			maps.Copy(after, overWorkloads(p.next, shared))
		}
		for key, was := range before {
			is, has := after[key]
			// A run that got stuck is cheap and harmless only because it did not do the work. What harm it did counts.
			counts := endingOf(p.base) == endingOf(p.next) ||
				endingOf(p.base) == ending{} && strings.HasPrefix(key, "minWarmShare:") && is < was
			if !has || math.IsInf(was, 0) || math.IsInf(is, 0) || !counts || !c.judges(key) {
				continue
			}
			if byKey[key] == nil {
				byKey[key] = &pairedSample{settings: next.Settings, key: key, worse: result.ComparedMeasure(key).Worse, step: stepOf(key, p.base)}
			}
			s := byKey[key]
			s.base, s.next = append(s.base, was), append(s.next, is)
		}
	}
	if slices.ContainsFunc(pairs, func(p runPair) bool { return endingOf(p.base) != endingOf(p.next) }) {
		c.note("A seed that finishes on one side only counts for no other measure, but for warm pods that it loses.")
	}
	for _, key := range slices.SortedFunc(maps.Keys(byKey), byWorkloadThenName) {
		c.samples = append(c.samples, *byKey[key])
	}
}

// manyWorkloads is the number from which they are also judged all together. A change that costs each of them a
// little shows there long before it does in any one.
const manyWorkloads = 10

func overWorkloads(run *result.Run, keys []string) map[string]float64 {
	serving := lo.Filter(keys, func(key string, _ int) bool { return run.Workloads[key].Job == nil })
	return map[string]float64{
		result.MeanWarmShare.Name: lo.MeanBy(serving, func(key string) float64 { return run.Workloads[key].MinWarmShare }),
		result.TotalOutage.Name:   lo.SumBy(serving, func(key string) float64 { return run.Workloads[key].OutageSeconds }),
	}
}

func byWorkloadThenName(a, b string) int {
	_, ofA, _ := strings.Cut(a, ":")
	_, ofB, _ := strings.Cut(b, ":")
	return cmp.Or(cmp.Compare(ofA, ofB), cmp.Compare(a, b))
}

func (c *comparer) noteOneSided(p runPair) {
	for _, name := range slices.Sorted(maps.Keys(p.base.Workloads)) {
		switch after, has := p.next.Workloads[name]; {
		case !has && c.isEdited != nil && c.isEdited(name):
			c.note("The workload %s is removed.", name)
		case !has:
			c.miss("Only the base has the workload %s.", name)
		case p.base.Workloads[name].Load != nil && after.Load == nil:
			c.miss("Only the base has a load on %s.", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.next.Workloads)) {
		if _, has := p.base.Workloads[name]; !has {
			c.note("Only the new result has the workload %s.", name)
		}
	}
	if len(p.base.ProvisioningRequests) > 0 && len(p.next.ProvisioningRequests) == 0 {
		c.miss("Only the base has ProvisioningRequests.")
	}
	if p.base.Summary.SettledSeconds != nil && p.next.Summary.SettledSeconds == nil && p.next.Summary.RolloutSeconds != nil {
		c.miss("Only the base has a time at which every pod is Ready again.")
	}
	if was, is := p.base.Summary.Triggered, p.next.Summary.Triggered; was && !is {
		c.miss("Only the base has a rollout: in the new result nothing drifts.")
	} else if is && !was {
		c.note("Only the new result has a rollout.")
	}
	onlyInNew, onlyInBase := lo.Difference(c.base.Lacks, c.next.Lacks)
	for _, name := range onlyInNew {
		c.note("The base does not hold %s; save it again to judge that.", name)
	}
	for _, name := range onlyInBase {
		c.miss("The new result does not hold %s.", name)
	}
}

func (c *comparer) judges(key string) bool {
	name, _, _ := strings.Cut(key, ":")
	if slices.Contains(c.base.Lacks, name) || slices.Contains(c.next.Lacks, name) {
		return false
	}
	return slices.ContainsFunc(c.wanted, func(want string) bool { return wants(want, key) })
}

// wants reports whether a value of --measure takes in a measure.
func wants(want, key string) bool {
	name, _, _ := strings.Cut(key, ":")
	return want == key || want == name || want == "default" && slices.Contains(gated, name) ||
		want == "all" && result.ComparedMeasure(key).Worse != 0
}

// stepOf is the least by which a measure can change, or 0 if it is continuous.
func stepOf(key string, run *result.Run) float64 {
	name, workload, _ := strings.Cut(key, ":")
	switch m := result.ComparedMeasure(key); {
	case name == "minWarmShare" || name == "evictionsPerReplica":
		return 1 / float64(max(1, run.Workloads[workload].Replicas))
	case m.Unit == result.Count && !strings.HasSuffix(name, "Hours"):
		return 1
	}
	return 0
}

package fix

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/result"
)

// maxGuessWork is the part of the bound that weighing guesses may take, since healthy runs pay it too.
const maxGuessWork = maxWork / 5

// guess is a default, with the settings for the ends of its plausible range that the default is not at.
type guess struct {
	result.Guess
	ends [][]string
}

func guessesOf(s *spec.Scenario) (guesses []guess) {
	add := func(name, field, values string, ends ...[]string) {
		guesses = append(guesses, guess{result.Guess{Name: name, Field: field, Range: values}, ends})
	}
	if s.Defaults.Register {
		add("boot time", "cloud.latency.register", "10s to 90s for a node to register",
			[]string{"cloud.latency.register=10s"}, []string{"cloud.latency.register=90s"})
	}
	if slow := slowStarts(s); len(slow) > 0 {
		add("start-up time", "workloads[].startup", "pods that start at once, or in 1m", slow)
	}
	if s.Defaults.PodAges {
		add("pod ages", "podAges", "as after a deploy, or a node rollout", []string{"podAges=byNode"})
	}
	return guesses
}

// slowStarts gives a minute to start to each workload that has no time given, unless a probe would kill it sooner.
func slowStarts(s *spec.Scenario) (set []string) {
	guessed := lo.Keyify(s.Defaults.Startup)
	for _, m := range lo.Filter(s.Objects.Workloads, func(m *cluster.Manifest, _ int) bool { return lo.HasKey(guessed, m.Ref()) }) {
		if killer := kubelet.KillerOf(&m.Template.Spec); killer == nil || killer.From > time.Minute {
			set = append(set, fmt.Sprintf("workloads[%d]={target: %s, startup: 1m}", s.Defaults.WorkloadEntries+len(set), m.Ref()))
		}
	}
	return set
}

// WeighGuesses gives a finished rollout the range of its time over each default, the widest first.
// It weighs all of them or, if the bound does not allow that, none.
func (s *Search) WeighGuesses() error {
	guesses, rollout := guessesOf(s.scenario.Spec()), s.base.Summary.RolloutSeconds
	runs := lo.SumBy(guesses, func(g guess) int { return len(g.ends) })
	work := runs * s.base.work
	if rollout == nil || *rollout == 0 || work > maxGuessWork || s.work+work > s.allowed {
		return nil
	}
	var weighed []result.Guess
	for _, g := range guesses {
		times := []float64{*rollout}
		for _, end := range g.ends {
			t := s.simulate([]amend.Edit{{Set: end}})
			if t == nil {
				return s.err
			}
			times = append(times, lo.FromPtrOr(t.Summary.RolloutSeconds, math.Inf(1)))
		}
		g.LeastSeconds = slices.Min(times)
		if most := slices.Max(times); !math.IsInf(most, 1) {
			g.MostSeconds = &most
		}
		weighed = append(weighed, g.Guess)
	}
	width := func(g result.Guess) float64 { return lo.FromPtrOr(g.MostSeconds, math.Inf(1)) - g.LeastSeconds }
	slices.SortStableFunc(weighed, func(a, b result.Guess) int { return cmp.Compare(width(b), width(a)) })
	s.base.Guesses = weighed
	return nil
}

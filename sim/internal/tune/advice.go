package tune

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/sim/internal/diagnose"
	"github.com/driftsim/driftsim/sim/result"
)

// advise says what would help the closest miss, whose runs these are. It reasons
// from the manifests and those runs; it does not simulate its own advice.
func (p *planner) advise(g promise, closest *cell, trials []*trial) []string {
	advice, runs := []string{}, runsOf(trials)
	if i := slices.IndexFunc(runs, func(run result.Run) bool { return run.Summary.RolloutSeconds == nil }); i >= 0 {
		advice = append(advice, runs[i].Remedies...)
		if len(advice) == 0 {
			advice = append(advice, "Free what holds the rollout, or give the Scenario a longer timeout.")
		}
	}
	margin := func(workload string) float64 { return leastWarm(trials, workload) - g.MinAvailable[workload] }
	workloads := slices.Sorted(maps.Keys(g.MinAvailable))
	slices.SortStableFunc(workloads, func(a, b string) int { return cmp.Compare(margin(a), margin(b)) })
	for _, key := range workloads {
		if margin(key) >= -shareSlack {
			break
		}
		help := "An event adds it; see `driftsim run` for what becomes of it."
		if i := slices.IndexFunc(p.subjects, func(s subject) bool { return s.Key() == key }); i >= 0 {
			help = p.subjects[i].help(g.MinAvailable[key], closest, trials)
		}
		advice = append(advice, fmt.Sprintf("%s falls to %s warm, against a goal of %s. %s",
			key, result.Percent(leastWarm(trials, key)), result.Percent(g.MinAvailable[key]), help))
	}
	s := g.standing(closest, trials)
	if g.MaxExtraNodes != nil && s.ExtraNodes > *g.MaxExtraNodes {
		advice = append(advice, fmt.Sprintf("Raise the cap on extra nodes from %d to %d. "+
			"Karpenter launches a replacement first, "+
			"and the old node counts until its instance is gone.", *g.MaxExtraNodes, s.ExtraNodes))
	}
	if g.DeadlineSeconds != nil && s.RolloutSeconds != nil && *s.RolloutSeconds > *g.DeadlineSeconds {
		advice = append(advice, fmt.Sprintf("Allow a deadline of %s, lower the goal, "+
			"or add replicas so that more pods can move at once.",
			units.Short(time.Duration(math.Ceil(*s.RolloutSeconds/60))*time.Minute)))
	}
	if len(advice) == 0 {
		advice = append(advice, "Each part of the goal holds on 95% of seeds, but not all on the same seeds. "+
			"Ease one a little, or try longer intervals.")
	}
	return advice
}

func (w subject) help(share float64, closest *cell, trials []*trial) string {
	key := w.Key()
	worst := slices.MinFunc(trials, func(a, b *trial) int {
		return cmp.Compare(warmShare(a, key), warmShare(b, key))
	}).Workloads[key]
	replicas := cmp.Or(worst.Replicas, w.Replicas)
	spare := int(float64(replicas)*(1-share) + shareSlack)
	switch {
	case len(w.Unhealthy) > 0:
		return fmt.Sprintf("Before the rollout begins, %s; mend that first, or lower its goal.",
			diagnose.CountUnhealthy(w.Manifest))
	case w.placed < w.Replicas:
		return fmt.Sprintf("Before the rollout begins it already has pods that no node takes (%d of %d); "+
			"make room for them.", w.Replicas-w.placed, w.Replicas)
	case worst.Restarts > 0:
		return "A probe kills its pods before they have started; give it a startupProbe that outlasts the start."
	case worst.Evictions == 0:
		return "None of its pods is evicted, so no budget can help; look at the strategy of its own updates."
	case share == 1:
		return "Karpenter evicts a pod before its successor starts, so no rollout keeps 100%; " +
			"add a spare replica and lower the goal to match."
	case spare == 0:
		needed := int(math.Ceil(1/(1-share) - shareSlack))
		if replicas == 1 {
			return fmt.Sprintf("Its only pod is evicted before the next starts. "+
				"A second replica and a PDB would keep it serving, at 50%%; the goal takes %d replicas.", needed)
		}
		return fmt.Sprintf("One pod of its %d is already more than the goal can spare; "+
			"run at least %d replicas, or give it a goal of %d%%.",
			replicas, needed, 100*(replicas-1)/replicas)
	}
	var steps []string
	if w.readyEarly() {
		steps = append(steps, "give it a readinessProbe, without which no PDB waits for its pods to start")
	}
	if last := servicesOf(closest.Scenario)[key]; last.Revision > 0 {
		if down, _ := intstr.GetScaledValueFromIntOrPercent(&last.Strategy.MaxUnavailable, replicas,
			false); last.Strategy.Recreate || down > 0 {
			steps = append(steps, "give its own update a rolling strategy with maxUnavailable: 0, "+
				"since no PDB or budget limits that")
		}
	}
	if len(w.PDBs) == 0 {
		steps = append(steps, fmt.Sprintf("add a PDB with maxUnavailable: %d", spare))
	} else if pdb := w.PDBs[0]; allowance(pdb) > spare {
		steps = append(steps, fmt.Sprintf("tighten %s from %d pods to maxUnavailable: %d",
			pdb.Ref(), allowance(pdb), spare))
	}
	if w.mostOnANode > spare {
		steps = append(steps, fmt.Sprintf("put fewer of its pods on a node (one starts with %d), "+
			"by a topology spread over hostnames or smaller nodes", w.mostOnANode))
	}
	if worst.MinWarm < worst.MinReady {
		steps = append(steps, "keep it from being Ready until it is warm, since a PDB counts cold pods as available")
	}
	if len(steps) == 0 {
		steps = append(steps, "add replicas, or try longer intervals")
	}
	return fmt.Sprintf("It can spare %d of its %d pods: %s.", spare, replicas, strings.Join(steps, "; "))
}

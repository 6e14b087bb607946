package resolve

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/karpenter"
)

func (r *resolver) readKarpenter(v tree.Value) {
	v.Fields("budget", "driftInterval", "pacing", "pollInterval", "recheckInterval", "batchIdleDuration", "batchMaxDuration",
		"preferencePolicy", "minValuesPolicy", "featureGates", "thinkTime", "interruptionQueue")
	s := karpenter.Defaults()
	s.DriftBudget = readBudget(v.Get("budget"))
	if pacing := v.Get("pacing").OneOf(string(karpenter.Window), string(karpenter.Cooldown)); pacing != "" {
		s.Pacing = karpenter.Pacing(pacing)
	}
	s.DriftInterval = readInterval(v.Get("driftInterval"), s.Pacing)
	s.PollInterval = readPeriod(v.Get("pollInterval"), time.Second, s.PollInterval)
	s.RecheckInterval = readPeriod(v.Get("recheckInterval"), time.Second, s.RecheckInterval)
	s.BatchIdle = readPeriod(v.Get("batchIdleDuration"), time.Millisecond, s.BatchIdle)
	s.BatchMax = readPeriod(v.Get("batchMaxDuration"), time.Millisecond, s.BatchMax)
	s.ThinkScale = readThinkScale(v.Get("thinkTime"))
	s.IgnorePreferences = v.Get("preferencePolicy").OneOf("Respect", "Ignore") == "Ignore"
	s.RelaxMinValues = v.Get("minValuesPolicy").OneOf("Strict", "BestEffort") == "BestEffort"
	if queue := v.Get("interruptionQueue"); queue.Given() {
		s.InterruptionQueue = queue.Bool()
	}

	gates := v.Get("featureGates")
	gates.Fields("SpotToSpotConsolidation", "StaticCapacity", "NodeRepair", "ReservedCapacity", "NodeOverlay", "CapacityBuffer")
	s.SpotToSpotConsolidation = gates.Get("SpotToSpotConsolidation").Bool()
	s.StaticCapacity = gates.Get("StaticCapacity").Bool()
	s.NodeRepair = gates.Get("NodeRepair").Bool()
	gates.Get("ReservedCapacity").Bool() // no effect: there are no reservations to use
	for _, name := range []string{"NodeOverlay", "CapacityBuffer"} {
		if gates.Get(name).Bool() {
			gates.Get(name).Fail("%s is not modelled; set the gate to false", name)
		}
	}
	r.out.Karpenter = s
}

// readThinkScale turns a user's own measurement into a multiple of the published curve.
func readThinkScale(v tree.Value) float64 {
	const example = "{nodes: 900, driftEvaluation: 2s}"
	switch {
	case !v.Given():
		return 1
	case v.Kind != tree.Map:
		if v.Duration(0) != 0 {
			v.Fail("a time alone does not say for how many nodes; write %s, or 0s for none", example)
		}
		return 0
	}
	v.Fields("nodes", "driftEvaluation")
	nodes := v.Need("nodes", "900").Int(1, 100_000, 1)
	measured := readPeriod(v.Need("driftEvaluation", "2s"), 0, 0)
	return float64(measured) / float64(karpenter.DriftEvaluation(int(nodes)))
}

var budgetForm = regexp.MustCompile(`^((100|[1-9]?\d)%|0|[1-9]\d{0,8})$`)

func readBudget(v tree.Value) string {
	budget := v.Word()
	if v.Given() && !budgetForm.MatchString(budget) {
		v.Fail("%q is not a budget; write a number of nodes such as 3, or a whole percentage up to 100%%", budget)
	}
	return budget
}

func readInterval(v tree.Value, pacing karpenter.Pacing) time.Duration {
	interval := v.Duration(0)
	if interval == 0 || pacing != karpenter.Window {
		return interval
	}
	fitting := karpenter.WindowIntervals()
	i, fits := slices.BinarySearch(fitting, interval)
	if !fits {
		var nearest []string
		for _, d := range fitting[max(i-1, 0):min(i+1, len(fitting))] {
			nearest = append(nearest, units.Short(d))
		}
		v.Fail("a cron schedule cannot open a window every %s; use %s, or `pacing: cooldown` for a what-if",
			units.Short(interval), strings.Join(nearest, " or "))
	}
	return interval
}

func readPeriod(v tree.Value, shortest, fallback time.Duration) time.Duration {
	d := v.Duration(fallback)
	if d < shortest || d > time.Hour {
		v.Fail("%s is out of range; give %v to 1h", v.Text, shortest)
	}
	return d
}

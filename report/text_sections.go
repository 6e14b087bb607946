package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

// tableRows caps the tables that grow with the cluster. JSON has every row.
const tableRows = 10

func (p *page) whatIf(settings []string) {
	if len(settings) > 0 {
		p.say("This is a %s. Karpenter has no such setting.", whatIfLabel(settings))
	}
}

func (p *page) assumptions(assumptions []string) {
	if len(assumptions) > 0 {
		p.heading("Assumptions")
	}
	for _, a := range assumptions {
		p.prose("  - ", a)
	}
}

func totalSeconds(waits []result.Wait) (total float64) {
	for _, w := range waits {
		total += w.Seconds
	}
	return total
}

func (p *page) waits(run result.Run) {
	total := totalSeconds(run.Waits)
	if total == 0 {
		return
	}
	heading := "Where the time went"
	if len(run.Budgets) > 1 {
		heading += ", summed over NodePools"
	}
	var rows [][]string
	shown := run.Waits[:min(len(run.Waits), tableRows)]
	for _, w := range shown {
		rows = append(rows, []string{span(w.Seconds), percent(w.Seconds / total), waitPhrase(w)})
	}
	if rest := run.Waits[len(shown):]; len(rest) > 0 {
		rows = append(rows, []string{span(totalSeconds(rest)), percent(totalSeconds(rest) / total), count(len(rest), "other cause")})
	}
	p.heading(heading)
	p.table(rows)
}

type namedWorkload struct {
	name string
	result.Workload
}

func (w namedWorkload) warmShare() float64 { return w.MinWarmShare }

// worstWorkloads gives each workload's worst figures over the runs, the hardest hit first.
func worstWorkloads(runs ...result.Run) []namedWorkload {
	worst := map[string]namedWorkload{}
	for _, run := range runs {
		for name, w := range run.Workloads {
			if w.Job != nil {
				continue
			}
			if seen, ok := worst[name]; ok {
				w.MinReady, w.MinWarm = min(w.MinReady, seen.MinReady), min(w.MinWarm, seen.MinWarm)
				w.OutageSeconds, w.Evictions = max(w.OutageSeconds, seen.OutageSeconds), max(w.Evictions, seen.Evictions)
				w.MinWarmShare, w.BelowTargetSeconds = min(w.MinWarmShare, seen.MinWarmShare), max(w.BelowTargetSeconds, seen.BelowTargetSeconds)
				w.EvictionsPerReplica, w.Restarts = max(w.EvictionsPerReplica, seen.EvictionsPerReplica), max(w.Restarts, seen.Restarts)
			}
			worst[name] = namedWorkload{name, w}
		}
	}
	return slices.SortedFunc(maps.Values(worst), func(a, b namedWorkload) int {
		return cmp.Or(cmp.Compare(b.OutageSeconds, a.OutageSeconds), cmp.Compare(a.warmShare(), b.warmShare()), cmp.Compare(a.name, b.name))
	})
}

func (p *page) outages(runs ...result.Run) {
	down := slices.DeleteFunc(worstWorkloads(runs...), func(w namedWorkload) bool { return w.OutageSeconds == 0 })
	if len(down) == 0 {
		return
	}
	lacked := "Ready pod"
	if down[0].MinReady > 0 { // they were still starting, or their nodes were dead
		lacked = "pod that could answer"
	}
	sentence := fmt.Sprintf("Outage: %s had no %s for %s", down[0].name, lacked, span(down[0].OutageSeconds))
	if len(runs) > 1 {
		sentence += " in the worst run"
	}
	if len(down) > 1 {
		sentence += fmt.Sprintf("; %s also went down", count(len(down)-1, "other workload"))
	}
	p.say("%s.", sentence)
}

// unhealthyPods names the workloads that are unhealthy from the start, or is empty. Those that a remedy names come first.
func unhealthyPods(run result.Run) string {
	const shown = 3
	var blocking, others []string
	for _, u := range run.Unhealthy {
		if slices.ContainsFunc(run.Remedies, func(remedy string) bool { return strings.Contains(remedy, u.String()) }) {
			blocking = append(blocking, u.String())
		} else {
			others = append(others, u.String())
		}
	}
	all := slices.Concat(blocking, others)
	if len(all) == 0 {
		return ""
	}
	if len(all) > shown {
		all = append(all[:shown], count(len(all)-shown, "other workload")+" too")
	}
	return "Unhealthy throughout: " + strings.Join(all, "; ") + ". Such pods count against their PDBs."
}

// crashLoops names the workloads whose containers a probe killed, or is empty.
func crashLoops(runs ...result.Run) string {
	var names []string
	for _, w := range worstWorkloads(runs...) {
		if w.Restarts > 0 {
			names = append(names, fmt.Sprintf("%s (%s)", w.name, count(w.Restarts, "restart")))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "Crash loop: a probe killed starting containers of " + list(names) + "."
}

func (p *page) workloads(heading string, runs ...result.Run) {
	defer p.jobs(runs...)
	all := worstWorkloads(runs...)
	if len(all) == 0 {
		return
	}
	if len(all) > tableRows {
		heading += fmt.Sprintf(" (the %d hardest hit of %d; JSON and CSV have all)", tableRows, len(all))
	}
	rows := [][]string{{"NAME", "REPLICAS", "FEWEST READY", "FEWEST WARM", "BELOW TARGET", "OUTAGE", "EVICTIONS", "RESTARTS"}}
	for _, w := range all[:min(len(all), tableRows)] {
		target := 1.0
		if w.MinAvailable != nil {
			target = *w.MinAvailable
		}
		below := spanOrNone(w.BelowTargetSeconds)
		if w.BelowTargetSeconds > 0 {
			below += fmt.Sprintf(" (<%.4g%%)", target*100)
		}
		rows = append(rows, []string{
			w.name, strconv.Itoa(w.Replicas), strconv.Itoa(w.MinReady), fmt.Sprintf("%d (%s)", w.MinWarm, result.Percent(w.MinWarmShare)),
			below, spanOrNone(w.OutageSeconds),
			fmt.Sprintf("%d (%.3g each)", w.Evictions, w.EvictionsPerReplica), strconv.Itoa(w.Restarts),
		})
	}
	p.heading(heading)
	p.table(rows)
}

func spanOrNone(seconds float64) string {
	if seconds == 0 {
		return "none"
	}
	return span(seconds)
}

// isCooldown tells the interval that no budget expresses from the window, which one does.
func isCooldown(whatIf []string) bool {
	return slices.ContainsFunc(whatIf, func(setting string) bool { return strings.Contains(setting, "cooldown") })
}

func (p *page) pacing(maxStarts int, budgets map[string][]result.Budget, whatIf []string) {
	p.heading(fmt.Sprintf("At most %s started in one drift interval in one NodePool.", count(maxStarts, "replacement")))
	if isCooldown(whatIf) {
		p.say("Cooldown pacing is a what-if, not deployable: these budgets alone will not keep the interval.")
	} else {
		p.say("To deploy the interval, use these budgets, which are the ones simulated:")
	}
	p.budgets(budgets)
}

func (p *page) budgets(byPool map[string][]result.Budget) {
	for _, pool := range slices.Sorted(maps.Keys(byPool)) {
		lines := []string{"# NodePool " + pool, "spec:", "  disruption:", "    budgets:"}
		for _, b := range byPool[pool] {
			lines = append(lines, "      - "+budgetYAML(b))
		}
		p.snippet(lines...)
	}
}

func budgetYAML(b result.Budget) string {
	fields := []string{"nodes: " + strconv.Quote(b.Nodes)}
	if len(b.Reasons) > 0 {
		fields = append(fields, "reasons: ["+strings.Join(b.Reasons, ", ")+"]")
	}
	if b.Schedule != "" {
		fields = append(fields, "schedule: "+strconv.Quote(b.Schedule))
	}
	if b.Duration != "" {
		fields = append(fields, "duration: "+b.Duration)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func failures(checks []result.Check) []result.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c result.Check) bool { return c.Passed })
}

func (p *page) failedChecks(checks []result.Check) {
	if failed := len(failures(checks)); failed > 0 {
		p.say("%d of %s failed.", failed, count(len(checks), "check"))
	}
}

func checkRows(checks []result.Check) (rows [][]string) {
	for _, c := range checks {
		verdict, value := "FAIL", "no value"
		if c.Passed {
			verdict = "pass"
		}
		if c.Value != nil {
			value = checkValue(c.Measure, *c.Value)
		}
		var limits []string
		if c.Min != nil {
			limits = append(limits, "at least "+checkValue(c.Measure, *c.Min))
		}
		if c.Max != nil {
			limits = append(limits, "at most "+checkValue(c.Measure, *c.Max))
		}
		rows = append(rows, []string{verdict, joined(" ", c.Stat, c.Measure, c.Workload), value, "limit: " + list(limits)})
	}
	return rows
}

// checkValue keeps every digit, since rounding can make a failure look equal to its limit.
func checkValue(measure string, v float64) string {
	if strings.HasSuffix(measure, "Seconds") && v >= minute {
		return fmt.Sprintf("%s (%s)", number(v), span(v))
	}
	return number(v)
}

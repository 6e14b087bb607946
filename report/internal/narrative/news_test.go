package narrative

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/report/internal/resulttest"
	"github.com/driftsim/driftsim/sim/result"
)

// withSingleReplica adds a workload that went down for want of a second replica.
func withSingleReplica(run result.Run) result.Run {
	run.Workloads["default/solo"] = result.Workload{Replicas: 1, OutageSeconds: 90}
	run.Findings = append(run.Findings, result.Finding{Harm: result.HarmOutage, Cause: result.SingleReplica,
		Text: "One is too few.", Workloads: []string{"default/solo"}})
	return run
}

func TestTheWorstNewsComesFirst(t *testing.T) {
	run := withSingleReplica(resulttest.FinishedRun(600))
	run.Workloads["default/api"] = result.Workload{Replicas: 2, OutageSeconds: 20}
	run.Workloads["default/busy"] = result.Workload{Replicas: 2, MinWarmShare: 1,
		Load: &result.Load{OverloadSeconds: 300, MinLoadCover: new(0.5)}}
	run.Summary.ForcedDeletions, run.Checks = 2, []result.Check{{Measure: "forcedDeletions"}}
	assert.Equal(t, []string{
		"Outage: default/api had no Ready pod for 20s.",
		"Overload: default/busy was overloaded for 5m, and at worst covered 50% of its load.",
		"Forced: 2 pods deleted past a PDB or do-not-disrupt.",
		"1 of 1 check failed.",
		"Outage: default/solo had no Ready pod for 1m30s. No budget can avoid that with a single replica.",
		"Replaced 12 nodes in 10m.",
	}, View{}.Run(&run).Lines()[:6])
	title, _ := RunComment(&run)
	assert.Equal(t, "FAIL: shop fails 1 of 1 check, with an outage", title)
}

func TestASweepLeadsWithTheFastestSettingThatDoesNoHarm(t *testing.T) {
	firstLines := func(coldFrom int) []string {
		return Sweep(resulttest.SweepOf(func(cell int) []result.Run {
			run := withSingleReplica(resulttest.FinishedRun(float64(1800 - 600*cell)))
			if cell >= coldFrom {
				run.Workloads["default/web"] = result.Workload{Replicas: 48, MinReady: 4}
			}
			return resulttest.Thrice(run)
		}, resulttest.Axis("budget", "1", "2", "3"))).Lines()
	}
	lines := firstLines(2)
	assert.Contains(t, lines[0], "Fastest that keeps its checks and its services up: 20m with budget 2")
	assert.Contains(t, lines[1], "Faster, but default/web falls to 0% warm: 10m with budget 3")
	assert.Equal(t, "No setting keeps its checks and its services up.", firstLines(0)[0])
	assert.Contains(t, firstLines(3)[0], "Fastest: 10m with budget 3")
}

func TestADipIsThatOfAWorkloadWithSeveralReplicas(t *testing.T) {
	run := result.Run{Workloads: map[string]result.Workload{
		"default/web": {Replicas: 12, MinWarmShare: 1.0 / 12}, "default/single": {Replicas: 1},
	}}
	sentence, _ := Dip("With it,", run)
	assert.Equal(t, "With it, default/web falls to 8.3% warm.", sentence)
}

func TestALargeClusterFitsAScreen(t *testing.T) {
	run := resulttest.FinishedRun(600)
	run.Warnings = []string{"one", "two"}
	for i := range 300 {
		key := fmt.Sprintf("team/svc-%03d", i)
		run.Workloads[key] = result.Workload{Replicas: 3, MinWarmShare: 0.5}
		run.Assumptions = append(run.Assumptions, "Something is assumed of "+key+".")
		run.Findings = append(run.Findings, result.Finding{Harm: result.HarmSlow, Cause: fmt.Sprint("cause", i%20),
			Object: "pdb/" + key, Text: "It is slow.", Fixes: []result.Fix{{Text: "Loosen it.", Set: []string{key}}}})
	}
	lines := View{}.Run(&run).Lines()
	assert.LessOrEqual(t, len(lines)+len(run.Warnings), 50)
	assert.Contains(t, lines, "  1. It is slow. Likewise PDB team/svc-020, PDB team/svc-040 and 12 more.")

	all := strings.Join(View{All: true}.Run(&run).Lines(), "\n")
	assert.Equal(t, 3, strings.Count(all, "team/svc-299"), "its fix, its row and its assumption")

	one := strings.Join(View{Workload: "team/svc-299"}.Run(&run).Lines(), "\n")
	assert.Equal(t, 2, strings.Count(one, "team/svc-299"), "its fix and its row")
	assert.Equal(t, 2, strings.Count(one, "team/svc-"))
}

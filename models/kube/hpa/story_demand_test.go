package hpa_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	hpaSync = 15
	webHPA  = "hpa/web:spec."
)

func TestHPAFollowsItsRules(t *testing.T) {
	type step struct {
		from     float64 // it comes within one sync of this
		replicas int
	}
	const queue = "{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 10}}}"
	cases := map[string]struct {
		Story
		start int
		steps []step
	}{
		"within tolerance":                                {Autoscaled("steps: {0s: 10, 1m: 11}"), 10, nil},
		"beyond tolerance":                                {Autoscaled("steps: {0s: 10, 1m: 11.2}"), 10, []step{{60, 12}}},
		"a tolerance of its own":                          {Autoscaled("steps: {0s: 10, 1m: 10.8}").Set(webHPA + "behavior.scaleUp.tolerance=0.05"), 10, []step{{60, 11}}},
		"at most doubles, and pending pods count as idle": {Autoscaled("steps: {0s: 3, 1m: 14}"), 3, []step{{60, 6}, {75, 12}, {90, 14}}},
		"down five minutes after the last high sync":      {Autoscaled("steps: {0s: 8, 10m: 2}"), 8, []step{{600 - hpaSync + 300, 2}}},
		"a short dip":                                     {Autoscaled("steps: {0s: 8, 10m: 2, 14m: 8}"), 8, nil},
		"bounds":                                          {Autoscaled("steps: {0s: 0, 1m: 9}").Set(webHPA+"minReplicas=3", webHPA+"maxReplicas=5"), 3, []step{{60, 5}}},
		"never downward":                                  {Autoscaled("steps: {0s: 8, 1m: 2}").Set(webHPA + "behavior.scaleDown.selectPolicy=Disabled"), 8, nil},
		"a window upward": {
			Autoscaled("steps: {0s: 4, 10m: 7}").Set(webHPA + "behavior.scaleUp.stabilizationWindowSeconds=120"), 4, []step{{600 - hpaSync + 120, 7}},
		},
		"the bolder policy": {
			Autoscaled("steps: {0s: 20, 1m: 2}").Set(webHPA + "behavior.scaleDown={stabilizationWindowSeconds: 0, " +
				"policies: [{type: Percent, value: 50, periodSeconds: 60}, {type: Pods, value: 4, periodSeconds: 60}]}"),
			20, []step{{60, 10}, {120, 5}, {180, 2}},
		},
		"the more careful policy": {
			Autoscaled("steps: {0s: 4, 1m: 11}").Set(webHPA + "behavior.scaleUp={selectPolicy: Min, " +
				"policies: [{type: Percent, value: 30, periodSeconds: 120}, {type: Pods, value: 2, periodSeconds: 120}]}"),
			4, []step{{60, 6}, {180, 8}, {300, 10}},
		},
		"the larger of two metrics": {
			Autoscaled("constant: 4").Set(webHPA+"metrics[1]="+queue, "demand[1]={target: deployment/web, metric: queue, steps: {0s: 20, 1m: 61}}"), 4, []step{{60, 7}},
		},
		"requests with a cost": {Autoscaled("cpuEach: 20m, steps: {0s: 200, 1m: 300}"), 4, []step{{60, 6}}},
		"a Pods metric": {
			Autoscaled("constant: 0").Set(webHPA+"metrics=[{type: Pods, pods: {metric: {name: rps}, target: {type: AverageValue, averageValue: 50}}}]",
				"demand=[{target: deployment/web, metric: rps, steps: {0s: 200, 1m: 400}}]"), 4, []step{{60, 8}},
		},
		"no request, no scaling": {Autoscaled("steps: {0s: 1, 1m: 20}").Set(WebPod + "spec.containers[1]={name: proxy, image: proxy}"), 6, nil},
		"a restart keeps the replicas": {
			Autoscaled("steps: {0s: 4, 1m: 8}").Events("{at: 10m, restart: {target: deployment/web}}"), 4, []step{{60, 8}},
		},
		"a scale is undone": {Autoscaled("constant: 8").Events("{at: 1m, scale: {target: deployment/web, replicas: 4}}"), 8, []step{{60, 8}}},
		"a patch of the HPA": {
			Autoscaled("constant: 4").Events(Patch("1m", "hpa/web", "{spec: {minReplicas: 7}}")), 4, []step{{60, 7}},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.start, c.Scenario(t).Spec().Objects.Workloads[0].Replicas)
			run, last := c.Run(t, "fast"), c.start
			scaled := run.Log.Of("hpa-scaled")
			require.Len(t, scaled, len(c.steps))
			for i, want := range c.steps {
				assert.Contains(t, scaled[i].Detail, fmt.Sprintf(" to=%d ", want.replicas))
				assert.InDelta(t, want.from+hpaSync/2.0, scaled[i].Seconds, hpaSync/2.0)
				last = want.replicas
			}
			assert.Equal(t, result.Settled, run.Outcome)
			assert.Equal(t, last, run.Workloads["default/web"].Replicas)
		})
	}
}

// Throttled pods show at most their limit, which is twice the target, so the HPA must wait for each doubling to serve.
func TestLimitsHideLoadFromAnHPA(t *testing.T) {
	scaled := Autoscaled("steps: {0s: 3, 1m: 24}").Set(WebPod+"spec.containers[0].resources.limits={cpu: 2}").Run(t, "fast").Log.Of("hpa-scaled")
	require.GreaterOrEqual(t, len(scaled), 3)
	assert.Contains(t, scaled[0].Detail, "from=3 to=6 ")
	assert.Greater(t, scaled[1].Seconds-scaled[0].Seconds, float64(Startup+hpaSync))
	assert.Contains(t, scaled[len(scaled)-1].Detail, " to=24 ")
}

func TestOverloadLastsUntilEnoughPodsAreWarm(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// Four pods cover 8 cores, and 9 take a fifth.
		run := Autoscaled("steps: {0s: 4, 1m: 9}").Set("workloads[0].warmup=1m", webHPA+"maxReplicas=8", "duration=10m").Run(t, engine)
		web := run.Workloads["default/web"]
		assert.InDelta(t, run.Log.Of("pod-warm")[0].Seconds-60, web.Load.OverloadSeconds, 0.002)
		assert.InDelta(t, 8.0/9, *web.Load.MinLoadCover, 0.0001)
		assert.InDelta(t, 1, web.MinWarmShare, 0, "pods that are merely new are not lost")
		assert.InDelta(t, 600-run.Log.Of("hpa-scaled")[0].Seconds, run.HPAs[0].CappedSeconds, 1)
	})
}

func TestEndlessDemandSettlesWithTheRollout(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := Autoscaled(`daily: {"00:00": 4, "12:00": 20}`).Events("{at: 0s, drift: {}}").Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Less(t, run.Summary.SimulatedSeconds, *run.Summary.RolloutSeconds+Boot+Startup)
	})
}

// everyTenMinutes runs for 55 minutes beside a node that has room for four of its pods.
func everyTenMinutes(runTime string) Story {
	return ThreeNodes().Events().Add(ReportCronJob).Sized(1, 0).Set("duration=55m", "workloads[1]={target: cronjob/report, runTime: "+runTime+"}")
}

func TestCronJobsFollowTheirPolicy(t *testing.T) {
	const spec = "cronjob/report:spec."
	slow := everyTenMinutes("23m")
	suspend := func(at string, on bool) string {
		return Patch(at, "cronjob/report", fmt.Sprintf("{spec: {suspend: %t}}", on))
	}
	cases := map[string]struct {
		Story
		minutes []int // at which Jobs are made
		want    result.JobRuns
	}{
		"Allow":      {slow, []int{0, 10, 20, 30, 40, 50}, result.JobRuns{Complete: 4, Running: 2}},
		"Forbid":     {slow.Set(spec + "concurrencyPolicy=Forbid"), []int{0, 23, 46}, result.JobRuns{Complete: 2, Running: 1, Skipped: 2}},
		"too late":   {slow.Set(spec+"concurrencyPolicy=Forbid", spec+"startingDeadlineSeconds=60"), []int{0, 30}, result.JobRuns{Complete: 2, Skipped: 4}},
		"Replace":    {slow.Set(spec + "concurrencyPolicy=Replace"), []int{0, 10, 20, 30, 40, 50}, result.JobRuns{Deleted: 5, Running: 1}},
		"deadline":   {slow.Set(spec + "jobTemplate.spec.activeDeadlineSeconds=60"), []int{0, 10, 20, 30, 40, 50}, result.JobRuns{Failed: 6}},
		"time zone":  {slow.Set(spec+"schedule=0 6 * * *", spec+"timeZone=Asia/Kolkata"), []int{30}, result.JobRuns{Complete: 1}},
		"suspension": {slow.Events(suspend("5m", true), suspend("44m", false)), []int{0, 44, 50}, result.JobRuns{Complete: 1, Running: 2, Skipped: 3}},
		"deletion":   {slow.Events("{at: 15m, delete: {target: cronjob/report}}"), []int{0, 10}, result.JobRuns{Deleted: 2}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			run := c.Run(t, "fast")
			var minutes []int
			for _, e := range run.Log.Of("job-created") {
				minutes = append(minutes, int(e.Seconds/60))
			}
			assert.Equal(t, c.minutes, minutes)
			got := *run.Workloads["cronjob/default/report"].Job.Runs
			assert.Less(t, got.WaitMaxSeconds, float64(Slack))
			got.WaitP50Seconds, got.WaitP95Seconds, got.WaitMaxSeconds, c.want.Created = 0, 0, 0, len(c.minutes)
			assert.Equal(t, c.want, got)
		})
	}
}

func TestEachJobWaitsForItsNode(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := everyTenMinutes("2m").Consolidating("WhenEmpty", "1m").Set("nodes=null", "duration=29m").Run(t, engine)
		runs := run.Workloads["cronjob/default/report"].Job.Runs
		assert.Equal(t, []int{3, 3, 0}, []int{runs.Complete, run.Summary.NodesLaunched, run.Summary.FinalNodes})
		assert.InDelta(t, 1+Boot, runs.WaitP50Seconds, Slack)
	})
}

func TestJobsArriveAtTheirRate(t *testing.T) {
	s := everyTenMinutes("5s").Set("cronjob/report:spec.suspend=true", "duration=2d",
		`demand=[{target: cronjob/report, metric: jobsPerHour, between: hold, daily: {"00:00": 0, "08:00": 100, "18:00": 0}}]`)
	run := s.Run(t, "fast")
	made := run.Log.Of("job-created")
	assert.InDelta(t, 2000, len(made), 4*45, "four standard deviations of a Poisson count")
	for _, e := range made {
		hour := int(e.Seconds/3600) % 24
		require.True(t, hour >= 8 && hour < 18, "a Job at %vs", e.Seconds)
	}
	assert.Equal(t, len(made), run.Workloads["cronjob/default/report"].Job.Runs.Complete)
	assert.Len(t, run.Workloads, 2, "Jobs are reported in sum")
	assert.Equal(t, made, s.Set("karpenter.budget=3").Run(t, "fast").Log.Of("job-created"))
	assert.NotEqual(t, made, s.Set("seed=2").Run(t, "fast").Log.Of("job-created"))
}

func TestASeriesSetsTheStartAndTheEnd(t *testing.T) {
	file := filepath.Join(t.TempDir(), "load.csv")
	require.NoError(t, os.WriteFile(file, []byte("Time,web\n2026-03-04T08:00:00Z,2\n2026-03-04T09:00:00Z,3\n"), 0o600))
	s := Autoscaled(fmt.Sprintf("csv: %q, times: 2, between: hold", file))
	assert.Equal(t, "2026-03-04T08:00:00Z", s.Scenario(t).Spec().Start.Format(time.RFC3339))
	run := s.Run(t, "fast")
	assert.Equal(t, result.Settled, run.Outcome)
	assert.Equal(t, []int{4, 6}, []int{run.HPAs[0].FewestReplicas, run.HPAs[0].MostReplicas})
	assert.InDelta(t, 1800, s.Set("start=2026-03-04T08:30:00Z").Run(t, "fast").Log.Of("hpa-scaled")[0].Seconds, hpaSync)
	_, err := s.Scenario(t).With("start=2026-03-03")
	assert.ErrorContains(t, err, "leaves out the start")
}

func TestDemandThatWouldMisleadIsRefusedOrWarnedOf(t *testing.T) {
	scenario := Autoscaled("constant: 4").Add(ReportCronJob).Scenario(t)
	for setting, want := range map[string]string{
		"demand[0].metric=cpus":                               "did you mean cpu?",
		"demand[0].steps={0s: 1}":                             "has both constant and steps",
		"demand[0]={target: deploy/web, steps: {5m: 1}}":      "add a step at 0s",
		`demand[0]={target: deploy/web, daily: {"25:00": 1}}`: "not a time of day",
		"demand[0]={target: deploy/web, csv: absent.csv}":     "cannot be read",
		"demand[1]={target: deploy/web, constant: 1}":         "a second time",
		"demand[1]={target: cronjob/report, constant: 1}":     "metric: jobsPerHour",
		webHPA + "minReplicas=31":                             "above maxReplicas",
		"cronjob/report:spec.schedule=61 * * * *":             "is not a schedule",
		"cronjob/report:spec.timeZone=Local":                  "is not a time zone",
	} {
		_, err := scenario.With(setting)
		assert.ErrorContains(t, err, want, setting)
	}
	for setting, want := range map[string]string{
		"demand=null":                       "gives no load for their metrics: horizontalpodautoscaler/default/web (cpu)",
		webHPA + "scaleTargetRef.name=shop": "are left out: horizontalpodautoscaler/default/web (deployment/default/shop)",
		webHPA + "metrics[0]={type: ContainerResource, containerResource: {name: cpu, container: main, target: {averageUtilization: 50}}}": "ContainerResource metrics are not modelled",
		WebPod + "spec.containers[0].resources=null": "never scales down",
		"seed=2": "runTime are left out: cronjob/default/report",
	} {
		changed, err := scenario.With(setting)
		require.NoError(t, err)
		assert.Contains(t, strings.Join(changed.Warnings(), "\n"), want)
	}
}

func TestALowerTargetBuysHeadroomInPeakWeek(t *testing.T) {
	t.Parallel()
	example, err := scenarios.Load("peak-week")
	require.NoError(t, err)
	threeDays := func(setting string) (overload, cost float64) {
		scenario, err := example.With("duration=3d", setting)
		require.NoError(t, err)
		run, err := sim.Run(t.Context(), scenario, sim.Options{})
		require.NoError(t, err)
		return run.Workloads["default/shop"].Load.OverloadSeconds, run.Summary.CostUSD
	}
	atPeak, cost := threeDays("events[0].at=2d14h")
	atNight, _ := threeDays("events[0].at=2d4h")
	without, _ := threeDays("events=[]")
	roomy, roomyCost := threeDays("hpa/shop:spec.metrics[0].resource.target.averageUtilization=55")
	assert.Greater(t, min(atPeak, atNight), max(without, roomy))
	assert.Greater(t, roomyCost, cost)
}

func TestAnHPAWithoutLoadLeavesARolloutAlone(t *testing.T) {
	with := Autoscaled("constant: 1").Set("demand=null").Events("{at: 0s, drift: {}}")
	AssertSameLog(t, ThreeNodes().Set("nodes=null").Run(t, "fast").Log, with.Run(t, "fast").Log)
}

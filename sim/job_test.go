package sim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	jobSpec          = "job/report:spec."
	ignoreDisruption = "{rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}"
	runTime          = 300
)

// batch is one drifted node that holds the two pods of a Job, each with five minutes of work.
func batch() story {
	return threeNodes().add(`{apiVersion: batch/v1, kind: Job, metadata: {name: report}, spec: {parallelism: 2, completions: 2,
		template: {spec: {restartPolicy: Never, containers: [{name: main, image: app, resources: {requests: {cpu: 2}}}]}}}}`).
		set("deployment/web:spec.replicas=0", "nodes[0].count=1", "nodes[0].pods={job/report: 2}", "duration=20m",
			fmt.Sprintf("workloads[1]={target: job/report, runTime: %ds}", runTime))
}

func (p played) report(t *testing.T) result.Job {
	t.Helper()
	job := p.Workloads["job/default/report"].Job
	require.NotNil(t, job)
	return *job
}

func TestAJobRunsItsCompletionsInWaves(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := batch().events().set(jobSpec+"completions=5").run(t, engine)
		job := p.report(t)
		assert.Equal(t, "Complete", job.State)
		assert.Len(t, p.log.of("pod-succeeded"), 5)
		assertBetween(t, 3*runTime, 3*runTime+4*slack, *job.EndedSeconds, "the end")
		assert.Zero(t, job.LostWorkSeconds)
	})
}

func TestAnEvictedJobPodLosesItsWork(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := batch().run(t, engine)
		job, evicted := p.report(t), p.log.of("pod-evicted").first(t).Seconds
		assert.Equal(t, 2, job.Failed)
		assert.InDelta(t, 2*evicted, job.LostWorkSeconds, 0.01)
		assert.InDelta(t, evicted+20+runTime, *job.EndedSeconds, slack, "two failures delay the next pods by 20s")
	})
}

func TestEvictionsFailAJobUnlessItsPolicyIgnoresThem(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		s := batch().set(jobSpec + "backoffLimit=1")
		p := s.run(t, engine)
		assert.Equal(t, "BackoffLimitExceeded", p.report(t).State)
		assert.Empty(t, p.log.of("pod-created"))

		job := s.set(jobSpec+"podFailurePolicy="+ignoreDisruption).run(t, engine).report(t)
		assert.Equal(t, "Complete", job.State)
		assert.Zero(t, job.Failed)
		assert.Positive(t, job.LostWorkSeconds)
	})
}

func TestDoNotDisruptLetsAJobFinishFirst(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := batch().set(jobSpec+"template."+doNotDisrupt+"true").run(t, engine)
		assert.Zero(t, p.report(t).LostWorkSeconds)
		assertBetween(t, runTime, runTime+poll+slack, p.starts("Drifted")[0], "the start")
	})
}

func TestAJobEndsAtItsDeadline(t *testing.T) {
	job := batch().events().set(jobSpec+"activeDeadlineSeconds=100").run(t, "fast").report(t)
	require.Equal(t, "DeadlineExceeded", job.State)
	assert.InDelta(t, 100, *job.EndedSeconds, slack)
}

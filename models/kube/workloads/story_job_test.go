package workloads_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
)

const (
	jobSpec = "job/report:spec."
)

func TestAJobRunsItsCompletionsInWaves(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := Batch().Events().Set(jobSpec+"completions=5").Run(t, engine)
		job := p.Report(t)
		assert.Equal(t, "Complete", job.State)
		assert.Len(t, p.Log.Of("pod-succeeded"), 5)
		AssertBetween(t, 3*RunTime, 3*RunTime+4*Slack, *job.EndedSeconds, "the end")
		assert.Zero(t, job.LostWorkSeconds)
	})
}

func TestAnEvictedJobPodLosesItsWork(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := Batch().Run(t, engine)
		job, evicted := p.Report(t), p.Log.Of("pod-evicted").First(t).Seconds
		assert.Equal(t, 2, job.Failed)
		assert.InDelta(t, 2*evicted, job.LostWorkSeconds, 0.01)
		assert.InDelta(t, evicted+20+RunTime, *job.EndedSeconds, Slack, "two failures delay the next pods by 20s")
	})
}

func TestEvictionsFailAJobUnlessItsPolicyIgnoresThem(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		s := Batch().Set(jobSpec + "backoffLimit=1")
		p := s.Run(t, engine)
		assert.Equal(t, "BackoffLimitExceeded", p.Report(t).State)
		assert.Empty(t, p.Log.Of("pod-created"))

		job := s.Set(jobSpec+"podFailurePolicy="+IgnoreDisruption).Run(t, engine).Report(t)
		assert.Equal(t, "Complete", job.State)
		assert.Zero(t, job.Failed)
		assert.Positive(t, job.LostWorkSeconds)
	})
}

func TestDoNotDisruptLetsAJobFinishFirst(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := Batch().Set(jobSpec+"template."+DoNotDisrupt+"true").Run(t, engine)
		assert.Zero(t, p.Report(t).LostWorkSeconds)
		AssertBetween(t, RunTime, RunTime+Poll+Slack, p.Starts("Drifted")[0], "the start")
	})
}

func TestAJobEndsAtItsDeadline(t *testing.T) {
	job := Batch().Events().Set(jobSpec+"activeDeadlineSeconds=100").Run(t, "fast").Report(t)
	require.Equal(t, "DeadlineExceeded", job.State)
	assert.InDelta(t, 100, *job.EndedSeconds, Slack)
}

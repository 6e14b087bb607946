package workloads_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

const jobPod = jobSpec + "template.spec."

func TestAnEvictedPodMayFinishWithinItsGracePeriod(t *testing.T) {
	s := Batch().Set("workloads[1].shutdown=1h", jobPod+"terminationGracePeriodSeconds=900", jobSpec+"backoffLimit=0")
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := s.Set(jobSpec+"podReplacementPolicy=Failed").Run(t, engine)
		job := p.Report(t)
		require.Equal(t, "Complete", job.State)
		assert.InDelta(t, RunTime, *job.EndedSeconds, Slack)
		assert.Zero(t, job.LostWorkSeconds)
		assert.Len(t, p.Log.Of("pod-succeeded"), 2)

		p = s.Run(t, engine)
		assert.Equal(t, "BackoffLimitExceeded", p.Report(t).State, "by default it has failed as soon as it terminates")
		assert.Positive(t, p.Report(t).LostWorkSeconds)
		assert.InDelta(t, RunTime, p.Log.Of("pod-gone").First(t).Seconds, Slack)
	})
	AssertDecisionsAgree(t, s.Set(jobSpec+"podReplacementPolicy=Failed"))
}

func TestAFailurePolicySeesTheExitCode(t *testing.T) {
	for _, c := range []struct {
		shutdown, rule string
		failed         int
	}{
		{"5s", "operator: In, values: [143]", 0},
		{"5s", "operator: In, values: [137]", 2},
		{"1m", "operator: In, values: [143]", 2},
		{"1m", "operator: In, values: [137]", 0},
		{"1m", "operator: NotIn, values: [143]", 0},
		{"1m", "operator: In, values: [137], containerName: setup", 2},
	} {
		policy := fmt.Sprintf("podFailurePolicy={rules: [{action: Ignore, onExitCodes: {%s}}]}", c.rule)
		s := Batch().Set("workloads[1].shutdown="+c.shutdown, jobSpec+policy, jobPod+"initContainers=[{name: setup}]")
		assert.Equal(t, c.failed, s.Run(t, "fast").Report(t).Failed, c)
	}
}

func TestAPodFailsAtItsOwnDeadline(t *testing.T) {
	s := Batch().Events().Set(jobPod+"activeDeadlineSeconds=100", jobSpec+"backoffLimit=3", "workloads[1].imagePull=30s",
		jobSpec+"podFailurePolicy="+IgnoreDisruption)
	job := s.Run(t, "fast").Report(t)
	require.Equal(t, "BackoffLimitExceeded", job.State)
	assert.Equal(t, 4, job.Failed)
	assert.InDelta(t, 2*(100+Shutdown)+20, *job.EndedSeconds, 2*Slack, "the pull counts, and two failures wait 20s")
	assert.Zero(t, job.LostWorkSeconds)
}

// migration is a Job of 1m whose pods the PDB of web selects, on the only node. That drifts at 10m.
func migration(kind, spec string) Story {
	const template = `template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Never, containers: [{name: main}]}}`
	manifest := fmt.Sprintf("{apiVersion: batch/v1, kind: %s, metadata: {name: migrate}, spec: {%s}}", kind, fmt.Sprintf(spec, template))
	return ThreeNodes().Sized(1, 2).Add(manifest, PDB("web", "web", "maxUnavailable: 1")).
		Set("workloads[1]={target: '*', runTime: 1m}").Events("{at: 10m, drift: {}}")
}

func TestAFinishedPodStopsAPDBUntilItsJobIsDeleted(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		s := migration("Job", "%s")
		p := s.Run(t, engine)
		AssertStuck(t, p, "pdb", "pdb/default/web")
		assert.Contains(t, p.Advice(), "job/default/migrate")

		p = migration("Job", "ttlSecondsAfterFinished: 1200, %s").Run(t, engine)
		AssertBetween(t, 1260, 1260+Poll+Slack, p.Starts("Drifted")[0], "the start")

		p = s.Set("pdb/web:spec.maxUnavailable=null", "pdb/web:spec.minAvailable=1").Run(t, engine)
		assert.Equal(t, result.Settled, p.Outcome)
	})
}

func TestACronJobKeepsFinishedPodsUpToItsHistoryLimit(t *testing.T) {
	for limit, replaced := range []int{1, 0} {
		s := migration("CronJob", fmt.Sprintf("successfulJobsHistoryLimit: %d, ", limit)+"schedule: '0 * * * *', jobTemplate: {spec: {%s}}")
		p := s.Set("start=2026-01-05T00:00:00Z", "duration=30m").Run(t, "fast")
		assert.Equal(t, replaced, p.Summary.NodesReplaced, limit)
	}
}

func TestADaemonPodOfANodeThatIsGoneDoesNotDelaySettling(t *testing.T) {
	s := ThreeNodes().Add(Daemons("proxy", "0", "")).Set("daemonset/proxy:spec.template.spec.tolerations=[{operator: Exists}]",
		"workloads[0].startup=0s")
	p := s.Run(t, "fast")
	require.NotNil(t, p.Summary.SettledSeconds)
	assert.Equal(t, p.Rollout(t), *p.Summary.SettledSeconds)
}

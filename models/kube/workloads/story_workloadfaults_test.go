package workloads_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
)

const oneNodeDies = "{at: 0s, failNodes: {nodes: {count: 1}}}"

func TestAStatefulPodOnADeadNodeWaitsUntilItsObjectIsGone(t *testing.T) {
	for remedy, within := range map[string][2]float64{
		"pods: {of: statefulset/db, unready: true, force: true}": {0, Slack},
		"nodes: {count: 1}": {40, Terminate + 80 + Slack}, // the quarantine of pod garbage collection, and its period
	} {
		p := Database(3, 1).Events(oneNodeDies, Deleting("20m", remedy)).Set("duration=30m").Run(t, "fast")
		require.Equal(t, 1, p.Summary.TaintDeletions)
		created := p.Log.Of("pod-created").Times()
		require.Len(t, created, 1, remedy)
		AssertBetween(t, within[0], within[1], created[0]-1200, remedy)
	}
}

func TestWhatAJobMakesOfEachEndOfAPod(t *testing.T) {
	const (
		failOnExit = "{rules: [{action: FailJob, onExitCodes: {operator: In, values: [143]}}, {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}"
		tainted    = "{at: 10s, taint: {key: maintenance, effect: NoExecute}}"
	)
	preempting := "{at: 10s, apply: " + Daemons("cni", "100m", "priorityClassName: system-node-critical") + "}"
	byHand := Deleting("10s", "pods: {of: job/report, count: 1}")
	lost := oneNodeDies + ", " + Deleting("2m", "nodes: {}")
	for name, c := range map[string]struct {
		events, policy, state string
		failed                int
	}{
		"a taint":                 {tainted, "null", "Complete", 2},
		"a taint, ignored":        {tainted, IgnoreDisruption, "Complete", 0},
		"a taint, by exit code":   {tainted, failOnExit, "PodFailurePolicy", 1},
		"preemption":              {preempting, "null", "Complete", 1},
		"preemption, ignored":     {preempting, IgnoreDisruption, "Complete", 0},
		"a DELETE is not ignored": {byHand, IgnoreDisruption, "Complete", 1},
		"a lost node":             {lost, "null", "Complete", 2},
		"a lost node has no code": {lost, failOnExit, "Complete", 0},
	} {
		job := Batch().Events(c.events).Set(jobSpec+"podFailurePolicy="+c.policy).Run(t, "fast").Report(t)
		assert.Equal(t, c.state, job.State, name)
		assert.Equal(t, c.failed, job.Failed, name)
	}
}

func TestAJobsSuccessIsKnownOnlyOnceItsNodeIsBack(t *testing.T) {
	job := Batch().Events("{at: 200s, failNodes: {nodes: {}, for: 200s}}").Run(t, "fast").Report(t)
	require.Equal(t, "Complete", job.State)
	assert.Zero(t, job.Failed)
	AssertBetween(t, 400, 400+Slack, *job.EndedSeconds, "the end")
}

func TestADaemonLeavesWithANoExecuteTaintAndReturnsWhenItGoes(t *testing.T) {
	// The pods of large never find room.
	p := ThreeNodes().Add(Daemons("logs", "0", ""), Daemons("large", "5", "")).Set("deployment/web:spec.replicas=0",
		"nodes[0].pods=null", "duration=5m").
		Events("{at: 10s, taint: {nodes: {count: 1}, key: maintenance, effect: NoExecute}}", "{at: 2m, untaint: {key: maintenance}}").Run(t, "fast")
	for _, name := range []string{"logs", "large"} {
		log := p.Log.OfPods(name)
		require.Len(t, log.Of("pod-gone"), 1, name)
		AssertBetween(t, 10, 10+Shutdown+Slack, log.Of("pod-gone").First(t).Seconds, name)
		assert.Equal(t, []float64{120}, log.Of("pod-created").Times(), name)
	}
}

func TestPendingPodsTakeTheRoomOfANodeThatRecovers(t *testing.T) {
	p := ThreeNodes().Set(Pool+"limits={cpu: 12}").Events("{at: 0s, failNodes: {nodes: {count: 1}, mode: notReady, for: 10m}}").Run(t, "fast")
	require.Equal(t, 2, p.Summary.TaintDeletions)
	ready := p.Log.Of("pod-ready").Times()
	require.Len(t, ready, 2)
	AssertBetween(t, 600+Startup, 600+10+TaintPass+Startup+Slack, ready[1], "the recovery, after a heartbeat and a pass")
}

package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const oneNodeDies = "{at: 0s, failNodes: {nodes: {count: 1}}}"

func TestAStatefulPodOnADeadNodeWaitsUntilItsObjectIsGone(t *testing.T) {
	for remedy, within := range map[string][2]float64{
		"pods: {of: statefulset/db, unready: true, force: true}": {0, slack},
		"nodes: {count: 1}": {40, terminate + 80 + slack}, // the quarantine of pod garbage collection, and its period
	} {
		p := database(3, 1).events(oneNodeDies, deleting("20m", remedy)).set("duration=30m").run(t, "fast")
		require.Equal(t, 1, p.Summary.TaintDeletions)
		created := p.log.of("pod-created").times()
		require.Len(t, created, 1, remedy)
		assertBetween(t, within[0], within[1], created[0]-1200, remedy)
	}
}

func TestWhatAJobMakesOfEachEndOfAPod(t *testing.T) {
	const (
		failOnExit = "{rules: [{action: FailJob, onExitCodes: {operator: In, values: [143]}}, {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}"
		tainted    = "{at: 10s, taint: {key: maintenance, effect: NoExecute}}"
	)
	preempting := "{at: 10s, apply: " + daemons("cni", "100m", "priorityClassName: system-node-critical") + "}"
	byHand := deleting("10s", "pods: {of: job/report, count: 1}")
	lost := oneNodeDies + ", " + deleting("2m", "nodes: {}")
	for name, c := range map[string]struct {
		events, policy, state string
		failed                int
	}{
		"a taint":                 {tainted, "null", "Complete", 2},
		"a taint, ignored":        {tainted, ignoreDisruption, "Complete", 0},
		"a taint, by exit code":   {tainted, failOnExit, "PodFailurePolicy", 1},
		"preemption":              {preempting, "null", "Complete", 1},
		"preemption, ignored":     {preempting, ignoreDisruption, "Complete", 0},
		"a DELETE is not ignored": {byHand, ignoreDisruption, "Complete", 1},
		"a lost node":             {lost, "null", "Complete", 2},
		"a lost node has no code": {lost, failOnExit, "Complete", 0},
	} {
		job := batch().events(c.events).set(jobSpec+"podFailurePolicy="+c.policy).run(t, "fast").report(t)
		assert.Equal(t, c.state, job.State, name)
		assert.Equal(t, c.failed, job.Failed, name)
	}
}

func TestAJobsSuccessIsKnownOnlyOnceItsNodeIsBack(t *testing.T) {
	job := batch().events("{at: 200s, failNodes: {nodes: {}, for: 200s}}").run(t, "fast").report(t)
	require.Equal(t, "Complete", job.State)
	assert.Zero(t, job.Failed)
	assertBetween(t, 400, 400+slack, *job.EndedSeconds, "the end")
}

func TestADaemonLeavesWithANoExecuteTaintAndReturnsWhenItGoes(t *testing.T) {
	// The pods of large never find room.
	p := threeNodes().add(daemons("logs", "0", ""), daemons("large", "5", "")).set("deployment/web:spec.replicas=0",
		"nodes[0].pods=null", "duration=5m").
		events("{at: 10s, taint: {nodes: {count: 1}, key: maintenance, effect: NoExecute}}", "{at: 2m, untaint: {key: maintenance}}").run(t, "fast")
	for _, name := range []string{"logs", "large"} {
		log := p.log.ofPods(name)
		require.Len(t, log.of("pod-gone"), 1, name)
		assertBetween(t, 10, 10+shutdown+slack, log.of("pod-gone").first(t).Seconds, name)
		assert.Equal(t, []float64{120}, log.of("pod-created").times(), name)
	}
}

func TestPendingPodsTakeTheRoomOfANodeThatRecovers(t *testing.T) {
	p := threeNodes().set(pool+"limits={cpu: 12}").events("{at: 0s, failNodes: {nodes: {count: 1}, mode: notReady, for: 10m}}").run(t, "fast")
	require.Equal(t, 2, p.Summary.TaintDeletions)
	ready := p.log.of("pod-ready").times()
	require.Len(t, ready, 2)
	assertBetween(t, 600+startup, 600+10+taintPass+startup+slack, ready[1], "the recovery, after a heartbeat and a pass")
}

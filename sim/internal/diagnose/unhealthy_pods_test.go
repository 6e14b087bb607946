package diagnose_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// ailing is ThreeNodes with one unhealthy pod of web, which is a seventh if it has no node.
func ailing(reason cluster.Reason, rule string) Story {
	s := ThreeNodes().Add(PDB("web", "web", rule)).Set(fmt.Sprintf("workloads[1]={target: deployment/web, unhealthy: {%s: 1}}", reason))
	if !reason.Binds() {
		return s.Set("deployment/web:spec.replicas=7")
	}
	return s
}

func TestAnUnhealthyPodHoldsItsPDB(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for _, reason := range cluster.Reasons {
			run := ailing(reason, "maxUnavailable: 1").Run(t, engine)
			assert.Equal(t, result.Stuck, run.Outcome, reason)
			assert.Equal(t, []int{3, 0, 0}, []int{run.Summary.StartingNodes, run.Summary.NodesLaunched, run.Summary.Evictions}, reason)
			require.Len(t, run.Remedies, 1, reason)
			assert.Contains(t, run.Remedies[0], fmt.Sprintf("because deployment/default/web has 1 pod that is not Ready (%s)", reason))
		}
	})
}

func TestARolloutSettlesAroundAnUnhealthyPodThatItsPDBCanSpare(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for _, reason := range cluster.Reasons {
			run := ailing(reason, "maxUnavailable: 2").Run(t, engine)
			web := run.Workloads["default/web"]
			assert.Equal(t, result.Settled, run.Outcome, reason)
			assert.NotNil(t, run.Summary.SettledSeconds, reason)
			assert.Equal(t, web.Replicas-2, web.MinReady, reason)
			assert.Len(t, run.Log.Of("pod-ready"), web.Replicas-1, "the replacement of a %s pod is as broken", reason)
		}
	})
}

func TestAlwaysAllowFreesOnlyTheUnhealthyPodsOwnNode(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		replaced := func(rule string) int {
			return ailing(cluster.CrashLoopBackOff, rule).Sized(3, 1).Set(WebPod+"spec.containers[0].resources.requests.cpu=3").
				Run(t, engine).Summary.NodesReplaced
		}
		assert.Equal(t, 0, replaced("maxUnavailable: 1"))
		assert.Equal(t, 1, replaced("maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow"))
	})
}

func TestAPodThatIsOnlyStartingHoldsItsPDBUntilItIsReady(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Sized(1, 2).Add(PDB("web", "web", "maxUnavailable: 1")).
			Set("nodes[0].pods={deployment/web: [1h, {age: 5s, ready: false}]}", "workloads[0].startup=5m").Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Greater(t, run.Log.Of("pod-evicted")[0].Seconds, 295.0)
	})
}

func TestAStatefulSetMakesNoPodBehindAnUnhealthyOne(t *testing.T) {
	db := strings.Replace(Deployment("db", 2, "3"), "Deployment", "StatefulSet", 1)
	OnEachEngine(t, func(t *testing.T, engine string) {
		s := ThreeNodes().Add(db).Set("workloads[1]={target: sts/db, unhealthy: {CrashLoopBackOff: 1}}")
		assert.Equal(t, result.Settled, s.Run(t, engine).Outcome, "the highest ordinal keeps none waiting")

		first := s.Set("nodes[1]={nodePool: default, instanceType: c4, pods: {sts/db: [{ordinal: 0, ready: false}]}}")
		run := first.Run(t, engine)
		assert.Equal(t, result.Stuck, run.Outcome)
		assert.Contains(t, strings.Join(run.Remedies, " "), "OrderedReady")
		assert.Equal(t, result.Settled, first.Set("sts/db:spec.podManagementPolicy=Parallel").Run(t, engine).Outcome)
		assert.Equal(t, result.Settled, first.Set("workloads[1].unhealthy.Missing=1").Run(t, engine).Outcome, "it was missing at the start")
	})
}

func TestANodeThatStartsBrokenUsesUpTheBudget(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for _, fault := range []string{"notReady", "unreachable"} {
			run := ThreeNodes().Set("nodes[0].count=2", "nodes[1]={nodePool: default, instanceType: c4, pods: {deployment/web: 2}, failed: "+fault+"}").
				Run(t, engine)
			assert.Equal(t, result.Stuck, run.Outcome, fault)
			assert.Zero(t, run.Summary.NodesReplaced, fault)
			assert.Equal(t, "unhealthy", run.Blockers[0].Cause, fault)
			assert.Equal(t, 2, run.Workloads["default/web"].TaintDeletions, fault)
		}
	})
}

package diagnose_test

import (
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func TestEachRemedyFreesTheRollout(t *testing.T) {
	base := ThreeNodes()
	guarded := func(rule string) Story { return base.Add(PDB("web", "web", rule)) }
	static := base.Set("karpenter.featureGates={StaticCapacity: true}", Pool+"replicas=3")
	OnEachEngine(t, func(t *testing.T, engine string) {
		for remedy, c := range map[string]struct {
			stuck Story
			fix   string
		}{
			"always has a budget of 0":                            {base.Set(Budgets + `[{nodes: "0"}]`), Budgets + `[{nodes: "1"}]`},
			"at any number of replicas. Set maxUnavailable: 1":    {guarded("maxUnavailable: 0"), "pdb/web:spec.maxUnavailable=1"},
			"needs 6 Ready of 6":                                  {guarded("minAvailable: 6"), "deployment/web:spec.replicas=7"},
			"which a probe kills":                                 {guarded("maxUnavailable: 1").Set("workloads[0].startup=2m", "timeout=1h", WebPod+"spec.containers[0].livenessProbe={tcpSocket: {port: 80}}"), WebPod + "spec.containers[0].startupProbe={tcpSocket: {port: 80}, failureThreshold: 30}"},
			"under 2 PDBs":                                        {guarded("maxUnavailable: 1").Add(PDB("more", "web", "maxUnavailable: 1")), "pdb/more:spec.selector.matchLabels.app=other"},
			`give it a duration such as "30m"`:                    {base.Set(WebPod + DoNotDisrupt + "true"), WebPod + DoNotDisrupt + "30m"},
			"limits.cpu is 11 and 12 are in use; raise it to 16":  {base.Set(Pool + "limits={cpu: 11, memory: 1Ti}"), Pool + "limits.cpu=16"},
			"is 40Gi and 48Gi are in use; raise it to 64Gi":       {base.Set(Pool + "limits={memory: 40Gi}"), Pool + "limits.memory=64Gi"},
			"limits.nodes is 3 and 3 are in use; raise it to 4":   {static.Set(Pool + "limits={nodes: 3}"), Pool + "limits.nodes=4"},
			"Nothing removes the startup taint cni":               {base.Set(StartupTaint("default", "never")...), "cloud.startupTaints=null"},
			"do not register within 15m":                          {base.Set("cloud.latency.register=20m", "timeout=40m"), "cloud.latency.register=1m"},
			"Give the Scenario a longer timeout":                  {base.Set("karpenter.driftInterval=1h", "timeout=30m"), "timeout=3h"},
			"fit on no other node, nor on any that can be launch": {base.Events(Patch("0s", "nodepool/default", "{spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}}")), WebPod + "spec.tolerations=[{key: gpu, operator: Exists}]"},
		} {
			run := c.stuck.Run(t, engine)
			assert.Nil(t, run.Summary.RolloutSeconds, remedy)
			if assert.Len(t, run.Remedies, 1, remedy) {
				assert.Contains(t, run.Remedies[0], remedy)
			}
			freed := c.stuck.Set(c.fix).Run(t, engine)
			assert.Equal(t, result.Settled, freed.Outcome, remedy)
			assert.Empty(t, freed.Remedies, remedy)
		}
	})
}

func TestConcurrencyAgainstTheBudget(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := ThreeNodes().Set("cloud.latency.register=5m").Run(t, engine)
		c := run.Concurrency["default"]
		assert.Equal(t, []int{1, 1}, []int{c.Peak, c.PeakAllowed})
		AssertBetween(t, 0.95, 1, c.Mean, "only polls are lost")
		AssertBetween(t, 2*307, 2*(307+TaintPass+Shutdown+Slack), c.FullSeconds, "the last node has none waiting behind it")

		c = ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 1")).Set("workloads[0].startup=5m").Run(t, engine).Concurrency["default"]
		assert.Equal(t, &result.Blocker{Cause: "pdb", Object: "pdb/default/web"}, c.Gap)

		c = Roomy(5).Events("{at: 0s, drift: {}}", Patch("15s", "nodepool/default", `{spec: {disruption: {budgets: [{nodes: "3"}]}}}`)).Run(t, engine).Concurrency["default"]
		assert.Equal(t, []int{3, 3}, []int{c.Peak, c.PeakAllowed}, "a budget that is raised on the way")

		assert.Empty(t, ThreeNodes().Events().Run(t, engine).Concurrency)
	})
}

func TestEveryBlockedRunHasARemedy(t *testing.T) {
	t.Parallel()
	EachGenerated(t, 5**Generated, true, func(t *testing.T, s Story) {
		run := s.Set("duration=null", "timeout=3h").Run(t, "fast")
		if run.Summary.NodesOutdated > 0 {
			assert.NotEmpty(t, run.Remedies)
		}
		for _, c := range run.Concurrency {
			assert.LessOrEqual(t, c.MeanAllowed, float64(c.PeakAllowed))
			assert.LessOrEqual(t, c.Mean, float64(c.Peak))
		}
	})
}

func preview(t *testing.T, s Story) *result.Preview {
	t.Helper()
	p, err := sim.Preview(t.Context(), s.Scenario(t))
	require.NoError(t, err)
	return p
}

func TestPreviewWarnsOfLimitsThatBlock(t *testing.T) {
	AssertWarns(t, preview(t, ThreeNodes().Set(Pool+"limits={cpu: 11}")).Warnings, "raise it to 16")
	assert.Empty(t, preview(t, ThreeNodes().Set(Pool+"limits={cpu: 12}")).Warnings, "a pool exactly at its limit rolls")
}

func TestManyWorkloadsWithOneTroubleGetTwoWarnings(t *testing.T) {
	s := ThreeNodes().Set("nodes=null", Pool+"limits={cpu: 4}")
	for _, name := range []string{"a", "b", "c", "d", "e", "f", "g", "h"} {
		s = s.Add(Deployment(name, 4, "2"))
	}
	warnings := lo.Filter(preview(t, s).Warnings, func(w string, _ int) bool { return strings.Contains(w, "deployment/") })
	require.Len(t, warnings, 2)
	assert.Contains(t, warnings[0], "limits.cpu is 4")
	assert.Regexp(t, `^Other workloads start short of pods too: .* and 5 more\.$`, warnings[1])
}

func TestWeekTakesTheLowestBudgetOfTheNodesBuilt(t *testing.T) {
	week := preview(t, ThreeNodes().Set("nodes=null", "start=2026-01-09T15:00:00Z",
		Budgets+`[{nodes: "50%", schedule: "0 22 * * fri", duration: 6h}, {nodes: "0", schedule: "0 3 * * sat", duration: 2h}, {nodes: "0", reasons: [Empty]}]`)).Weeks[0]
	at := func(hours time.Duration) time.Time {
		return time.Date(2026, 1, 9, 0, 0, 0, 0, time.UTC).Add(hours * time.Hour)
	}
	assert.Equal(t, 3, week.Nodes)
	require.Len(t, week.Allowances, 10)
	assert.Equal(t, []result.Allowance{
		{From: at(0), Until: at(22)}, {From: at(22), Until: at(24), Nodes: new(2)},
		{From: at(24), Until: at(27), Nodes: new(2)}, {From: at(27), Until: at(29), Nodes: new(0)}, {From: at(29), Until: at(48)},
	}, week.Allowances[:5])
	assert.Equal(t, at(7*24), week.Allowances[9].Until)
}

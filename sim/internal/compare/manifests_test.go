package compare_test

import (
	"encoding/json"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// officeHours has a pool with a freeze, and a service with a PDB.
const officeHours = "testdata/office-hours.yaml"

func side(t testing.TB, input string, settings ...string) sim.Side {
	t.Helper()
	scenario, err := scenarios.Load(input)
	require.NoError(t, err)
	scenario, err = scenario.With(settings...)
	require.NoError(t, err)
	return sim.Side{Name: input, Scenario: scenario}
}

func gate(t testing.TB, base, next sim.Side, opts sim.CompareOptions) *result.Comparison {
	t.Helper()
	c, err := sim.CompareSides(t.Context(), base, next, opts)
	require.NoError(t, err)
	return c
}

func edited(t *testing.T, input string, settings ...string) *result.Comparison {
	t.Helper()
	return gate(t, side(t, input), side(t, input, settings...), fivePercent)
}

func changeIn(c *result.Comparison, measure string) result.Change {
	change, _ := lo.Find(c.Changes, func(change result.Change) bool { return change.Measure == measure })
	return change
}

func TestEqualManifestsCostNoRun(t *testing.T) {
	t.Parallel()
	c := edited(t, officeHours, "name=other", "deployment/checkout:metadata.resourceVersion='7'")
	assert.True(t, c.Passed)
	assert.Zero(t, c.Runs)
}

func TestLostProtectionFailsTheGate(t *testing.T) {
	t.Parallel()
	const budgets, pod = "nodepool/jvm:spec.disruption.budgets", "deployment/checkout:spec.template."
	for name, c := range map[string]struct {
		settings []string
		want     string // "" if nothing is lost
	}{
		"freeze deleted":     {[]string{budgets + "=[{nodes: '2'}]"}, "drift any more in hours such as Mon 07:00 to 17:00 UTC"},
		"freeze shortened":   {[]string{budgets + "[1].duration=9h"}, "Mon 16:00 to 17:00"},
		"a day less":         {[]string{budgets + "[1].schedule=0 7 * * mon-thu"}, "Fri 07:00"},
		"only consolidation": {[]string{budgets + "[1].reasons=[Underutilized]"}, "blocks drift"},
		"only drift":         {[]string{budgets + "[1].reasons=[Drifted]"}, "blocks consolidation"},
		"freeze widened":     {[]string{budgets + "[1].schedule=0 6 * * *", budgets + "[1].duration=12h"}, ""},
		"freeze split in two": {[]string{budgets + "[1].duration=5h",
			budgets + "[2]={nodes: '0', schedule: 0 12 * * mon-fri, duration: 5h}"}, ""},
		"selector mistyped":     {[]string{"pdb/checkout:spec.selector.matchLabels.app=chekout"}, "now selects no pods"},
		"PDB deleted":           {[]string{"pdb/checkout=null"}, "is removed"},
		"PDB renamed":           {[]string{"pdb/checkout=null", "pdb/default/shop={maxUnavailable: 1, selector: {matchLabels: {app: checkout}}}"}, ""},
		"a new PDB for nothing": {[]string{"pdb/default/cart={maxUnavailable: 1, selector: {matchLabels: {app: cart}}}"}, "selects no workload"},
		"probe deleted":         {[]string{pod + "spec.containers[0].readinessProbe=null"}, "loses its readiness probe"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			compared := edited(t, officeHours, c.settings...)
			if c.want == "" {
				assert.Empty(t, compared.LostProtection)
				return
			}
			require.Len(t, compared.LostProtection, 1)
			assert.Contains(t, compared.LostProtection[0].Text, c.want)
			assert.NotEmpty(t, compared.LostProtection[0].EditedObjects)
			assert.False(t, compared.Passed)
		})
	}
}

func TestALossThatIsMeantCanBeAccepted(t *testing.T) {
	t.Parallel()
	base, next := side(t, officeHours), side(t, officeHours, "nodepool/jvm:spec.disruption.budgets=[{nodes: '2'}]")
	assert.True(t, gate(t, base, next, sim.CompareOptions{Tolerance: 0.05, Accept: []string{"jvm"}}).Passed)
	assert.False(t, gate(t, base, next, sim.CompareOptions{Tolerance: 0.05, Accept: []string{"other"}}).Passed)
}

func TestAFasterRolloutThatHurtsAServiceIsNoImprovement(t *testing.T) {
	t.Parallel()
	c := edited(t, officeHours, "pdb/checkout:spec.selector.matchLabels.app=chekout")
	assert.Equal(t, "minWarmShare:default/checkout", c.Changes[c.ByGravity()[0]].Measure)
	assert.Equal(t, result.Outweighed, changeIn(c, "rolloutSeconds").Finding)
	require.Len(t, c.Warnings.New, 1)
	assert.Contains(t, c.Warnings.New[0], "select no workload")
}

func TestAChangeIsTracedToTheOneEditOfSeveralThatIsBehindIt(t *testing.T) {
	t.Parallel()
	c := edited(t, "java-slow-start", "deployment/checkout:spec.template.spec.containers[0].image=other",
		"pdb/checkout:metadata.labels={team: shop}", "nodepool/default:spec.disruption.budgets=[{nodes: 50%}]")
	change := changeIn(c, "minWarmShare:default/checkout")
	require.Equal(t, result.Regression, change.Finding)
	assert.True(t, change.Traced)
	assert.Equal(t, []string{"nodepool/default"}, change.EditedObjects)
}

func TestAChangeThatDriftsNodesSaysSo(t *testing.T) {
	t.Parallel()
	const template = "nodepool/default:spec.template."
	for setting, drifted := range map[string]int{
		"ec2nodeclass/default:spec.amiSelectorTerms=[{alias: al2023@v20260201}]": 12,
		template + "metadata.labels={team: shop}":                                12,
		template + "spec.requirements[1].values=[m6i.xlarge, m7i.xlarge]":        0, // the nodes still meet it
		template + "spec.requirements[1].values=[m7i.xlarge]":                    12,
		"nodepool/default:spec.limits={cpu: 1000}":                               0,
	} {
		next := side(t, "java-slow-start", setting, "nodes=null")
		c := gate(t, side(t, "java-slow-start", "nodes=null"), next, fivePercent)
		assert.Equal(t, drifted > 0, c.Merge.NodesDrifted == c.Merge.StartingNodes, setting)
		assert.Equal(t, drifted > 0, c.Merge.RolloutSeconds != nil, setting)
		assert.Empty(t, c.Merge.Harms, setting)
	}
}

func TestAMergeWhoseRolloutCannotFinishFails(t *testing.T) {
	t.Parallel()
	c := edited(t, officeHours, "nodepool/jvm:spec.template.spec.taints=[{key: dedicated, effect: NoSchedule}]")
	assert.Equal(t, []string{"That rollout never finishes."}, c.Merge.Harms)
	assert.False(t, c.Passed)
}

func TestRemovingANodePoolThatHasNodesFails(t *testing.T) {
	t.Parallel()
	const twoPools = "../tune/testdata/two-pools.yaml"
	anywhere := "deployment/web:spec.template.spec.nodeSelector=null"
	c := gate(t, side(t, twoPools), side(t, twoPools, anywhere, "nodepool/general=null"), fivePercent)
	assert.Equal(t, 30, c.Merge.NodesDeleted)
	require.NotEmpty(t, c.LostProtection)
	assert.Equal(t, "nodepool/general", c.LostProtection[0].Object)
}

func TestPodsThatNoLongerFitAreTheWorstNews(t *testing.T) {
	t.Parallel()
	c := edited(t, officeHours, "nodepool/jvm:spec.template.spec.requirements[2].values=['2']")
	assert.Equal(t, "minWarmShare:default/checkout", c.Changes[c.ByGravity()[0]].Measure)
}

func TestAWorkloadThatIsRemovedOnPurposeLeavesNothingOpen(t *testing.T) {
	t.Parallel()
	c := edited(t, "../tune/testdata/two-pools.yaml", "deployment/web=null")
	assert.Empty(t, c.Missing)
	assert.Contains(t, c.Notes, "The workload default/web is removed.")
}

func TestAScenarioWithoutARolloutIsGivenOne(t *testing.T) {
	t.Parallel()
	base := side(t, officeHours, "events=null")
	c := gate(t, base, side(t, officeHours, "events=null", "pdb/checkout:spec.maxUnavailable=50%"), fivePercent)
	assert.Equal(t, result.Regression, changeIn(c, "minWarmShare:default/checkout").Finding)
}

func TestAnExpectThatOnlyTheNewSideFailsFailsTheGate(t *testing.T) {
	t.Parallel()
	const expect = "expect=[{measure: evictions, max: 30}, {measure: peakNodes, max: 1}]"
	c := gate(t, side(t, officeHours, expect), side(t, officeHours, expect, "deployment/checkout:spec.replicas=36"),
		sim.CompareOptions{Measures: []string{"outageSeconds"}})
	require.Len(t, c.FailedChecks, 1)
	assert.Equal(t, "evictions", c.FailedChecks[0].Measure)
	assert.False(t, c.Passed)
}

func TestAComparisonHoldsNoSecret(t *testing.T) {
	t.Parallel()
	c := edited(t, "java-slow-start", "deployment/checkout:spec.template.spec.containers[0].env=[{name: TOKEN, value: hunter2}]",
		"ec2nodeclass/default:spec.userData=export TOKEN=hunter2")
	require.Len(t, c.Edits, 2)
	assert.NotContains(t, string(lo.Must(json.Marshal(c))), "hunter2")
}

func TestManifestsBesideASavedResultGetItsSeeds(t *testing.T) {
	t.Parallel()
	manifests := side(t, "java-slow-start")
	saved, err := sim.Repeat(t.Context(), manifests.Scenario, sim.SweepOptions{Seed: new(int64(70)), Seeds: 4})
	require.NoError(t, err)
	c := gate(t, sim.Side{Saved: &result.Saved{Sweep: saved}}, manifests, sim.CompareOptions{Strict: true})
	assert.True(t, c.Passed)
	assert.Equal(t, result.Same, changeIn(c, "rolloutSeconds").Finding)
}

func TestALargeWorseningFailsOnOneSeed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		measure    string
		base, next float64
		fails      bool
	}{
		"twice as long":      {"rolloutSeconds", 600, 1200, true},
		"a tenth longer":     {"rolloutSeconds", 600, 660, false},
		"a new outage":       {"outageSeconds:web", 0, 20, true},
		"half as many warm":  {"minWarmShare:web", 0.8, 0.4, true},
		"one pod fewer warm": {"minWarmShare:web", 0.8, 0.7, false},
	} {
		judged, _ := compared(t, savedRuns(runsWith(c.measure, c.base)), savedRuns(runsWith(c.measure, c.next)), fivePercent)
		assert.Equal(t, c.fails, !judged.Passed, name)
	}
}

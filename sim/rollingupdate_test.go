package sim_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	restartWeb = "{at: 0s, restart: {target: deployment/web}}"
	strategy   = "deployment/web:spec.strategy="
)

// updating is six pods of web with room for as many more, restarted at 0s.
func updating() story {
	return threeNodes().set(webPod + "spec.containers[0].resources.requests.cpu=500m").events(restartWeb)
}

func TestARollingUpdateKeepsToItsSurgeAndUnavailability(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		for limits, want := range map[string]struct {
			minReady int
			created  []float64 // in startups
		}{
			"{maxSurge: 2, maxUnavailable: 0}":   {6, []float64{0, 0, 1, 1, 2, 2}},
			"{maxSurge: 0, maxUnavailable: 3}":   {3, []float64{0, 0, 0, 1, 1, 1}},
			"{maxSurge: 0, maxUnavailable: 10%}": {5, []float64{0, 1, 2, 3, 4, 5}},
			"{}":                                 {5, []float64{0, 0, 0, 1, 1, 1}}, // 25% is a surge of 2 and 1 unavailable
		} {
			p := updating().set(strategy+"{rollingUpdate: "+limits+"}").run(t, engine)
			require.Equal(t, result.Settled, p.Outcome)
			assert.Equal(t, []string{"default/web"}, slices.Collect(maps.Keys(p.Workloads)))
			assert.Equal(t, want.minReady, p.web().MinReady, limits)
			require.Len(t, p.log.of("pod-created"), 6, limits)
			for i, at := range p.log.of("pod-created").times() {
				assert.InDelta(t, want.created[i]*startup, at, slack, limits)
			}
		}
	})
}

func TestRecreateWaitsForTheLastOldPod(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := updating().set(strategy+"{type: Recreate}").run(t, engine)
		assert.InDelta(t, shutdown+startup, p.web().OutageSeconds, slack)
	})
}

func TestMinReadySecondsSlowsAnUpdate(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := updating().set(strategy+"{rollingUpdate: {maxSurge: 6, maxUnavailable: 0}}", "deployment/web:spec.minReadySeconds=45").run(t, engine)
		assert.InDelta(t, startup+45, p.log.of("pod-deleted").first(t).Seconds, slack)
	})
}

// A PDB limits evictions, and a Deployment deletes its pods without asking.
func TestAnUpdateUsesUpThePDBThatARolloutNeeds(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		s := updating().add(pdb("web", "web", "maxUnavailable: 1")).set(strategy + "{rollingUpdate: {maxSurge: 0, maxUnavailable: 2}}")
		p := s.events("{at: 0s, drift: {}}", restartWeb).run(t, engine)
		require.Equal(t, result.Settled, p.Outcome)
		assert.Equal(t, 4, p.web().MinReady)
		assert.GreaterOrEqual(t, p.log.of("pod-evicted").first(t).Seconds, 3.0*startup)
	})
}

func TestAnUpdateThatCannotRunIsRolledBack(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		const nowhere = "{at: 0s, patch: {target: deployment/web, merge: {spec: {template: {spec: {nodeSelector: {disk: none}}}}}}}"
		stuck := updating().events(nowhere).run(t, engine)
		assert.Equal(t, result.Stuck, stuck.Outcome)
		assert.Equal(t, 5, stuck.web().MinReady)

		p := updating().events(nowhere, "{at: 1m, patch: {target: deployment/web, merge: {spec: {template: {spec: {nodeSelector: null}}}}}}").run(t, engine)
		assert.Equal(t, result.Settled, p.Outcome)
		assert.Len(t, p.log.of("pod-bound"), 1, "the five old pods that were left stay")
	})
}

// The numbers are those of the example of proportional scaling in Kubernetes' documentation.
func TestScalingInMidUpdateIsProportional(t *testing.T) {
	p := updating().set("deployment/web:spec.replicas=10", strategy+"{rollingUpdate: {maxSurge: 3, maxUnavailable: 2}}").events(
		"{at: 0s, patch: {target: deployment/web, merge: {spec: {template: {spec: {nodeSelector: {disk: none}}}}}}}",
		"{at: 1m, scale: {target: deployment/web, replicas: 15}}").run(t, "fast")
	assert.Len(t, p.log.of("pod-bound"), 11-8)
	assert.Len(t, p.log.of("pod-unschedulable"), 7)
}

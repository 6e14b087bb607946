package workloads_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	restartWeb = "{at: 0s, restart: {target: deployment/web}}"
	strategy   = "deployment/web:spec.strategy="
)

// updating is six pods of web with room for as many more, restarted at 0s.
func updating() Story {
	return ThreeNodes().Set(WebPod + "spec.containers[0].resources.requests.cpu=500m").Events(restartWeb)
}

func TestARollingUpdateKeepsToItsSurgeAndUnavailability(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for limits, want := range map[string]struct {
			minReady int
			created  []float64 // in startups
		}{
			"{maxSurge: 2, maxUnavailable: 0}":   {6, []float64{0, 0, 1, 1, 2, 2}},
			"{maxSurge: 0, maxUnavailable: 3}":   {3, []float64{0, 0, 0, 1, 1, 1}},
			"{maxSurge: 0, maxUnavailable: 10%}": {5, []float64{0, 1, 2, 3, 4, 5}},
			"{}":                                 {5, []float64{0, 0, 0, 1, 1, 1}}, // 25% is a surge of 2 and 1 unavailable
		} {
			p := updating().Set(strategy+"{rollingUpdate: "+limits+"}").Run(t, engine)
			require.Equal(t, result.Settled, p.Outcome)
			assert.Equal(t, []string{"default/web"}, slices.Collect(maps.Keys(p.Workloads)))
			assert.Equal(t, want.minReady, p.Web().MinReady, limits)
			require.Len(t, p.Log.Of("pod-created"), 6, limits)
			for i, at := range p.Log.Of("pod-created").Times() {
				assert.InDelta(t, want.created[i]*Startup, at, Slack, limits)
			}
		}
	})
}

func TestRecreateWaitsForTheLastOldPod(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := updating().Set(strategy+"{type: Recreate}").Run(t, engine)
		assert.InDelta(t, Shutdown+Startup, p.Web().OutageSeconds, Slack)
	})
}

func TestMinReadySecondsSlowsAnUpdate(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := updating().Set(strategy+"{rollingUpdate: {maxSurge: 6, maxUnavailable: 0}}", "deployment/web:spec.minReadySeconds=45").Run(t, engine)
		assert.InDelta(t, Startup+45, p.Log.Of("pod-deleted").First(t).Seconds, Slack)
	})
}

// A PDB limits evictions, and a Deployment deletes its pods without asking.
func TestAnUpdateUsesUpThePDBThatARolloutNeeds(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		s := updating().Add(PDB("web", "web", "maxUnavailable: 1")).Set(strategy + "{rollingUpdate: {maxSurge: 0, maxUnavailable: 2}}")
		p := s.Events("{at: 0s, drift: {}}", restartWeb).Run(t, engine)
		require.Equal(t, result.Settled, p.Outcome)
		assert.Equal(t, 4, p.Web().MinReady)
		assert.GreaterOrEqual(t, p.Log.Of("pod-evicted").First(t).Seconds, 3.0*Startup)
	})
}

func TestAnUpdateThatCannotRunIsRolledBack(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		const nowhere = "{at: 0s, patch: {target: deployment/web, merge: {spec: {template: {spec: {nodeSelector: {disk: none}}}}}}}"
		stuck := updating().Events(nowhere).Run(t, engine)
		assert.Equal(t, result.Stuck, stuck.Outcome)
		assert.Equal(t, 5, stuck.Web().MinReady)

		p := updating().Events(nowhere, "{at: 1m, patch: {target: deployment/web, merge: {spec: {template: {spec: {nodeSelector: null}}}}}}").Run(t, engine)
		assert.Equal(t, result.Settled, p.Outcome)
		assert.Len(t, p.Log.Of("pod-bound"), 1, "the five old pods that were left stay")
	})
}

// The numbers are those of the example of proportional scaling in Kubernetes' documentation.
func TestScalingInMidUpdateIsProportional(t *testing.T) {
	p := updating().Set("deployment/web:spec.replicas=10", strategy+"{rollingUpdate: {maxSurge: 3, maxUnavailable: 2}}").Events(
		"{at: 0s, patch: {target: deployment/web, merge: {spec: {template: {spec: {nodeSelector: {disk: none}}}}}}}",
		"{at: 1m, scale: {target: deployment/web, replicas: 15}}").Run(t, "fast")
	assert.Len(t, p.Log.Of("pod-bound"), 11-8)
	assert.Len(t, p.Log.Of("pod-unschedulable"), 7)
}

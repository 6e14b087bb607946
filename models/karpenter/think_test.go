package karpenter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/models/karpenter"
)

// The figures are those of kubernetes-sigs/karpenter#3320.
func TestDriftEvaluationFollowsTheReportedTimes(t *testing.T) {
	for nodes, seconds := range map[int]float64{20: 0.3, 400: 0.7, 650: 1.35, 900: 2, 1700: 3.8, 5100: 26.8, 10200: 4 * 26.8} {
		assert.InDelta(t, seconds, karpenter.DriftEvaluation(nodes).Seconds(), 0.001, "%d nodes", nodes)
	}
}

func TestTheStepsOfOneEvaluationAddUpToItTimesTheScale(t *testing.T) {
	for _, scale := range []float64{0, 1, 2} {
		f := newFleet(1, karpenter.Settings{ThinkScale: scale})
		for range 1700 {
			f.claim()
		}
		think := f.Think()
		// Drift's own listing is one of the three that come before it.
		evaluation := think.BeforeDrift/3 + think.Simulation + think.Start
		assert.InDelta(t, scale*3.8, evaluation.Seconds(), (10 * time.Millisecond).Seconds())
	}
}

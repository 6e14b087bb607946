package karpenter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/karpenter"
)

func TestBatchWindow(t *testing.T) {
	type trigger struct {
		at  float64
		key int
	}
	var steady []trigger
	for i := range 15 {
		steady = append(steady, trigger{0.75 * float64(i), i})
	}
	for name, c := range map[string]struct {
		triggers []trigger
		closes   []time.Duration
	}{
		"it closes after an idle second":    {[]trigger{{0, 1}, {0.5, 2}}, modeltest.Seconds(1.5)},
		"a repeat does not keep it open":    {[]trigger{{0, 1}, {0.5, 1}}, modeltest.Seconds(1)},
		"but opens the next":                {[]trigger{{0, 1}, {5, 1}}, modeltest.Seconds(1, 6)},
		"it closes after 10s at the latest": {steady, modeltest.Seconds(10, 11.5)},
	} {
		f := newFleet(1, karpenter.Defaults())
		members := make([]karpenter.BatchMember, len(steady))
		var closes []time.Duration
		batch := karpenter.NewBatch(f.Fleet, func() { closes = append(closes, f.world.Now()) })
		for _, trigger := range c.triggers {
			f.world.Loop.RunUntil(modeltest.Seconds(trigger.at)[0])
			batch.Trigger(&members[trigger.key])
		}
		f.world.Run(time.Minute)
		assert.Equal(t, c.closes, closes, name)
	}
}

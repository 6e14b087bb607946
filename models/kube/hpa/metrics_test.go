package hpa

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/models/cluster"
)

func TestPodsOfUnknownUseDampAChange(t *testing.T) {
	s := &Spec{Up: Rules{Tolerance: 0.1}, Down: Rules{Tolerance: 0.1}}
	// Ten pods of one core, with a target of half.
	for name, c := range map[string]struct {
		pods  podGroup
		cores float64
		want  int
	}{
		"starting pods are idle on the way up":          {podGroup{loaded: 5, initializing: 5}, 7, 14},
		"and may bring it within tolerance":             {podGroup{loaded: 5, pending: 5}, 5.4, 10},
		"but never turn it round":                       {podGroup{loaded: 5, pending: 5}, 3, 10},
		"they are left out on the way down":             {podGroup{loaded: 5, pending: 5}, 1, 2},
		"silent pods use their request on the way down": {podGroup{loaded: 8, missing: 2}, 1, 6},
		"and nothing on the way up":                     {podGroup{loaded: 8, missing: 2}, 8, 16},
	} {
		c.pods.amounts = map[string]amounts{cluster.CPULoad: {request: 1000, limit: 4000}}
		got, ok := s.propose(Metric{Load: cluster.CPULoad, Target: 50}, c.cores, &podCounts{groups: []podGroup{c.pods}}, 10)
		assert.True(t, ok, name)
		assert.Equal(t, c.want, got, name)
	}
}

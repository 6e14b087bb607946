package resolve_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/scenarios"
)

const twoShapes = Header + `sweep:
  vary:
    shape:
      big: {"deployment/web:spec.replicas": 9, nodepool/spare: null}
      as written: {}
`

var sparePool = Swap(Pool, "metadata: {name: default}", "metadata: {name: spare}")

func with(t *testing.T, s *scenarios.Scenario, settings ...string) *scenarios.Scenario {
	t.Helper()
	s, err := s.With(settings...)
	require.NoError(t, err)
	return s
}

func TestVariantsAreAppliedToTheInputAsWritten(t *testing.T) {
	base := MustParse(t, twoShapes, Pool, sparePool, Web)
	assert.Equal(t, []spec.Axis{{Path: "shape", Values: []string{"big", "as written"}}}, base.Spec().Sweep.Vary)
	assert.Contains(t, base.Assumptions(), "Of the variants of shape this is the first, big; pick another with `--set shape=NAME`.")
	for _, c := range []struct {
		settings        []string
		pools, replicas int
	}{
		{nil, 1, 9},
		{[]string{"shape=as written"}, 2, 4},
		{[]string{"shape=as written", "shape=big"}, 1, 9},
		{[]string{"deployment/web:spec.replicas=2", "shape=big"}, 1, 9},
		{[]string{"shape=big", "deployment/web:spec.replicas=2"}, 1, 2},
		{[]string{"nodepool/spare:spec.weight=5", "shape=big"}, 1, 9},
		{[]string{"shape=as written", "nodepool/default=null"}, 1, 4},
		{[]string{"sweep=null"}, 2, 4},
	} {
		s := base
		for _, setting := range c.settings {
			s = with(t, s, setting)
		}
		assert.Len(t, s.Spec().Objects.NodePools, c.pools, c.settings)
		assert.Equal(t, c.replicas, s.Spec().Objects.Workloads[0].Replicas, c.settings)
		assert.Equal(t, c.settings != nil, s.Spec().Sweep.Vary == nil, "a pick ends the axis: %v", c.settings)
	}
}

func TestBadVariants(t *testing.T) {
	for vary, want := range map[string]string{
		`{shape: {}}`:                                               "is not a list of values",
		`{karpenter: {pacing: [window]}}`:                           "write the whole path as one key",
		`{budget: {a: {}}}`:                                         "cannot name an axis",
		`{shape: {"a: b": {}}}`:                                     "cannot name a variant",
		`{shape: {a: {}, b: {seed: 2}}}`:                            "cannot differ between variants",
		`{x: {a: {podAges: byNode}}, y: {b: {podAges: mixed}}}`:     "is also set by the axis x",
		`{shape: {a: {}, b: {nodepool/defualt: null}}}`:             "did you mean nodepool/default? (in the variant b of sweep.vary)",
		`{shape: {a: {}, b: {nodepool/default: {spec: {a: "b"}}}}}`: "or give null to drop it",
	} {
		_, err := Parse(Header+"sweep:\n  vary: "+vary, Pool, Web)
		assert.ErrorContains(t, err, want, vary)
		assert.Equal(t, 4, FirstError(t, err).Line, vary)
	}
	_, err := MustParse(t, twoShapes, Pool, sparePool, Web).With("shape=bog")
	assert.ErrorContains(t, err, "did you mean big?")
}

func TestOnlyItsVariantsNeedBeValid(t *testing.T) {
	s := MustParse(t, Header+"timeout: 1h\nduration: 2h\nsweep: {vary: {end: {late: {timeout: null}, early: {duration: null}}}}", Pool, Web)
	assert.True(t, s.Spec().RunToEnd)
	assert.False(t, with(t, s, "end=early").Spec().RunToEnd)
}

package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat"

	"github.com/driftsim/driftsim/engine"
)

func first(s engine.Seed, ordinal int) float64 {
	stream := s.Stream(ordinal)
	return stream.Float64()
}

func TestAStreamDependsOnlyOnItsKey(t *testing.T) {
	seed := engine.Seed(1)
	before := first(seed.For("launch"), 0)
	other := seed.For("ready").Stream(0)
	other.Uint64()
	assert.Equal(t, before, first(seed.For("launch"), 0))
	assert.NotEqual(t, seed.For("ab", "c"), seed.For("a", "bc"))
}

// Most streams are drawn from once, so it is their first values that must be even and unrelated.
func TestNeighbouringStreamsAreIndependent(t *testing.T) {
	const draws = 10_000
	launch, ready := engine.Seed(1).For("launch"), engine.Seed(1).For("ready")
	for name, pair := range map[string]func(i int) (float64, float64){
		"ordinals": func(i int) (float64, float64) { return first(launch, i), first(launch, i+1) },
		"purposes": func(i int) (float64, float64) { return first(launch, i), first(ready, i) },
		"seeds": func(i int) (float64, float64) {
			return first(engine.Seed(i).For("launch"), 0), first(engine.Seed(i+1).For("launch"), 0)
		},
	} {
		xs, ys, tenths := make([]float64, draws), make([]float64, draws), [10]int{}
		for i := range draws {
			xs[i], ys[i] = pair(i)
			tenths[int(xs[i]*10)]++
		}
		// Both margins are four standard errors.
		assert.InDelta(t, 0, stat.Correlation(xs, ys, nil), 0.04, name)
		for _, count := range tenths {
			assert.InDelta(t, draws/10, count, 120, name)
		}
	}
}

func TestDrawsCoverTheirRangeAndNoMore(t *testing.T) {
	stream := engine.Seed(1).Stream(0)
	ints, phases := map[int]bool{}, map[time.Duration]bool{}
	for seed := range engine.Seed(100) {
		ints[stream.IntN(3)], phases[seed.Phase(3*time.Second).Truncate(time.Second)] = true, true
	}
	assert.Equal(t, map[int]bool{0: true, 1: true, 2: true}, ints)
	assert.Equal(t, map[time.Duration]bool{0: true, time.Second: true, 2 * time.Second: true}, phases)
}

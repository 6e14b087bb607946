package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/engine"
)

func TestQuantiles(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		dist         engine.Dist
		text         string
		p5, p50, p95 time.Duration
	}{
		{engine.Dist{}, "0s", 0, 0, 0},
		{engine.Fixed(3 * s), "3s", 3 * s, 3 * s, 3 * s},
		{engine.LogNormal(20*s, 40*s), "p50 20s, p95 40s", 10 * s, 20 * s, 40 * s},
		{engine.LogNormal(20*s, 20*s), "p50 20s, p95 20s", 20 * s, 20 * s, 20 * s},
		{engine.Uniform(10*s, 30*s), "10s to 30s", 11 * s, 20 * s, 29 * s},
		{engine.Uniform(s, s), "1s to 1s", s, s, s},
		{engine.Samples([]time.Duration{9 * s, s, 4 * s}), "3 samples", s, 4 * s, 9 * s},
	} {
		assert.Equal(t, c.text, c.dist.String())
		assert.Equal(t, []time.Duration{c.p5, c.p50, c.p95},
			[]time.Duration{c.dist.Quantile(0.05), c.dist.Quantile(0.5), c.dist.Quantile(0.95)}, c.text)
	}
}

func TestAWideTailDoesNotOverflow(t *testing.T) {
	assert.Equal(t, 10*365*24*time.Hour, engine.LogNormal(time.Millisecond, 1000*time.Hour).Quantile(0.999999))
}

func TestChangingOneDistributionLeavesTheNextDrawAlone(t *testing.T) {
	after := func(d engine.Dist) uint64 {
		stream := engine.Seed(1).Stream(0)
		d.Draw(&stream)
		return stream.Uint64()
	}
	assert.Equal(t, after(engine.Fixed(time.Second)), after(engine.LogNormal(time.Second, time.Minute)))
}

package document

import (
	"time"

	"github.com/driftsim/driftsim/engine"
)

// Distribution is a time that may differ from one draw to the next.
type Distribution struct {
	Source
	Fixed Field[time.Duration] `form:"short"`
	// The median of a log-normal distribution.
	P50 Field[time.Duration] `key:"p50"`
	// Its 95th percentile.
	P95 Field[time.Duration] `key:"p95"`
	// The low end of a uniform distribution.
	Min Field[time.Duration] `key:"min"`
	// Its high end.
	Max Field[time.Duration] `key:"max"`
	// Measured times, each equally likely.
	Samples List[Field[time.Duration]] `key:"samples" form:"filled"`
}

// check refuses fields that do not make up one whole distribution.
func (d *Distribution) check() {
	given := [5]bool{d.P50.Given(), d.P95.Given(), d.Min.Given(), d.Max.Given(), d.Samples.Given()}
	logNormal, uniform, sampled := [5]bool{0: true, 1: true}, [5]bool{2: true, 3: true}, [5]bool{4: true}
	switch {
	case given != logNormal && given != uniform && given != sampled:
		d.Fail("is not a whole distribution; write a duration, {p50: 25s, p95: 40s}, {min: 10s, max: 30s} or {samples: [21s, 25s, 38s]}")
	case d.P95.Value < d.P50.Value:
		d.P95.Fail("%s is below p50, %s; swap them", d.P95.Text(), d.P50.Text())
	case d.Max.Value < d.Min.Value:
		d.Max.Fail("%s is below min, %s; swap them", d.Max.Text(), d.Min.Text())
	case d.P50.Value == 0 && d.P95.Value > 0:
		d.P50.Fail("a median of 0s leaves no spread; raise it, or use {min, max}")
	}
}

// Dist is the distribution as the models draw from it. One that is not given, and has no default, is 0s.
func (d Distribution) Dist() engine.Dist {
	switch {
	case d.P50.Value < d.P95.Value:
		return engine.LogNormal(d.P50.Value, d.P95.Value)
	case d.P50.Given():
		return engine.Fixed(d.P50.Value)
	case d.Min.Given():
		return engine.Uniform(d.Min.Value, d.Max.Value)
	case d.Samples.Given():
		var samples []time.Duration
		for _, sample := range d.Samples.Items {
			samples = append(samples, sample.Value)
		}
		return engine.Samples(samples)
	}
	return engine.Fixed(d.Fixed.Value)
}

// Pointer is nil if the distribution is not given.
func (d Distribution) Pointer() *engine.Dist {
	if d.Given() {
		return new(d.Dist())
	}
	return nil
}

package calibrate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"gonum.org/v1/gonum/stat"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	fewSamples = 5  // fewer are flagged, and never set a group apart
	mostListed = 20 // more are summarised
)

// sample is one observation in seconds, with the error that the way of observing adds.
type sample struct {
	seconds  float64
	blur     float64 // width of the range in which the error lies
	variance float64 // of the error
}

// between is not ok if a moment is unknown, or if they are out of order by more than rounding explains.
func between(from, to moment) (s sample, ok bool) {
	s.seconds = to.Sub(from.Time).Seconds()
	for _, m := range []moment{from, to} {
		if m.coarse {
			s = s.blurred(1)
		}
	}
	return s, from.known() && to.known() && s.seconds >= -s.blur/2 && s.seconds < day.Seconds()
}

const day = 24 * time.Hour

// blurred adds an error that is uniform over a width.
func (s sample) blurred(width float64) sample {
	return sample{s.seconds, s.blur + width, s.variance + width*width/12}
}

func (s sample) less(seconds float64) sample {
	s.seconds -= seconds
	return s
}

func sorted(samples []sample) []float64 {
	values := lo.Map(samples, func(s sample, _ int) float64 { return s.seconds })
	slices.Sort(values)
	return values
}

func quantile(p float64, sorted []float64) float64 {
	return stat.Quantile(p, stat.Empirical, sorted, nil)
}

// fit turns at least one sample into a distribution.
func fit(field string, samples []sample, caveats ...string) result.Fit {
	values := sorted(samples)
	mean, blur, noise := stat.Mean(values, nil), 0.0, 0.0
	for _, s := range samples {
		blur, noise = max(blur, s.blur), noise+s.variance/float64(len(samples))
	}
	f := result.Fit{Field: field, Value: duration(mean), Samples: len(values), MeanSeconds: tenths(mean), Caveats: caveats}
	if len(values) < fewSamples {
		f.Caveats = append([]string{"too few to trust"}, caveats...)
	}
	// A spread that the error explains, or of under a second, is not the cluster's.
	if values[len(values)-1]-values[0] <= max(blur, 1) {
		return f
	}
	share := math.Sqrt(max(0, 1-noise/stat.Variance(values, nil)))
	for i, v := range values {
		values[i] = max(0, mean+(v-mean)*share)
	}
	if duration(values[0]) != duration(values[len(values)-1]) {
		f.Value = distribution(values)
	}
	return f
}

// distribution lists a few values as they are. Many become a log-normal if one
// describes them, which it does not where, say, some images were cached.
func distribution(values []float64) string {
	if len(values) > mostListed {
		if p50, p95 := quantile(0.5, values), quantile(0.95, values); isLogNormal(values, p50, p95) {
			return fmt.Sprintf("{p50: %s, p95: %s}", duration(p50), duration(p95))
		}
		// The means of equal slices, so that a rare long wait keeps its weight.
		means := make([]float64, mostListed)
		for i := range len(values) * mostListed {
			means[i/len(values)] += values[i/mostListed] / float64(len(values))
		}
		values = means
	}
	texts := lo.Map(values, func(v float64, _ int) string { return duration(v) })
	return "{samples: [" + strings.Join(texts, ", ") + "]}"
}

// isLogNormal asks for the quartiles and the mean to within a tenth.
func isLogNormal(values []float64, p50, p95 float64) bool {
	if p50 < 1 {
		return false
	}
	d := engine.LogNormal(time.Duration(p50*1e9), time.Duration(p95*1e9))
	near := func(a, b float64) bool { return math.Abs(a-b) <= b/10 }
	sigma := math.Log(d.Quantile(0.8413).Seconds() / p50) // one standard deviation above the median
	return near(d.Quantile(0.25).Seconds(), quantile(0.25, values)) && near(d.Quantile(0.75).Seconds(), quantile(0.75, values)) &&
		near(p50*math.Exp(sigma*sigma/2), stat.Mean(values, nil))
}

func tenths(seconds float64) float64 { return math.Round(max(seconds, 0)*10) / 10 }

func duration(seconds float64) string { return fmt.Sprintf("%gs", tenths(seconds)) }

// plainlyDiffer asks for enough samples, middle halves that do not meet, and medians a fifth and 5 s apart.
func plainlyDiffer(these, those []sample) bool {
	if min(len(these), len(those)) < fewSamples {
		return false
	}
	low, high := sorted(these), sorted(those)
	if quantile(0.5, low) > quantile(0.5, high) {
		low, high = high, low
	}
	return quantile(0.75, low) < quantile(0.25, high) && quantile(0.5, high)-quantile(0.5, low) > max(5, quantile(0.5, low)/5)
}

package units

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// mostInRange is the most values that a range may have.
	mostInRange = 1000
	// mostUnasked is the most steps that a range of quantities or durations takes, unless it names its step.
	mostUnasked = 50
)

var (
	rangeForm  = regexp.MustCompile(`^([\w.%]+?)\s*\.\.\s*([\w.%]+?)(?:\s*(?::|/|\.\.| step | by )\s*([\w.%]+))?$`)
	amountForm = regexp.MustCompile(`^(\d+(?:\.\d+)?)([A-Za-z]*|%)$`)
)

// ruler holds amounts of one kind as numbers of one unit.
type ruler struct {
	sizes  []float64
	format func(size float64) string
	// steps are the round ones, from the finest.
	steps []float64
}

// Range lists the values of FROM..TO or FROM..TO:STEP, with both ends. They may be numbers, percentages, quantities
// or durations. With no step, numbers and percentages go by their last digit, and the others by a round step.
func Range(text string) ([]string, error) {
	parts := rangeForm.FindStringSubmatch(text)
	if parts == nil {
		return nil, errors.New("write a range as FROM..TO or FROM..TO:STEP, such as 6..40, 50%..90%:5% or 64Gi..256Gi")
	}
	written := slices.DeleteFunc(parts[1:], func(part string) bool { return part == "" })
	r, ok := rulerFor(written)
	if !ok {
		return nil, errors.New("the ends and the step must all be numbers, percentages, quantities or durations; " +
			"give other values as a list")
	}
	from, to := r.sizes[0], r.sizes[1]
	if from > to {
		return nil, fmt.Errorf("the range runs backwards; write %s..%s", written[1], written[0])
	}
	step, origin := r.steps[len(r.steps)-1], 0.0
	if len(written) == 3 {
		step, origin = r.sizes[2], from
	} else if i := slices.IndexFunc(r.steps, func(s float64) bool { return (to-from)/s <= mostSteps(written) }); i >= 0 {
		step = r.steps[i]
	}
	if step <= 0 {
		return nil, errors.New("the step must be above 0")
	}
	if (to-from)/step >= mostInRange {
		return nil, fmt.Errorf("the range has more than the limit of %d values; give it a larger step", mostInRange)
	}
	values := []string{r.format(from)}
	for n := math.Floor((from-origin)/step) + 1; origin+n*step < to && len(values) <= mostInRange; n++ {
		values = append(values, r.format(origin+n*step))
	}
	return slices.Compact(append(values, r.format(to))), nil
}

// mostSteps lets a range of numbers or percentages have every value, since each may be the answer.
func mostSteps(written []string) float64 {
	if strings.Trim(strings.Join(written, ""), "0123456789.%") == "" {
		return mostInRange / 2
	}
	return mostUnasked
}

// Ascending sorts values that are all amounts of one kind. It leaves others in their order, and reports false.
func Ascending(values []string) (sorted []string, amounts bool) {
	bare := func(value string) string { return strings.Trim(value, `"'`) }
	var written []string
	for _, value := range values {
		written = append(written, bare(value))
	}
	r, ok := rulerFor(written)
	if !ok {
		return values, false
	}
	size := func(value string) float64 { return r.sizes[slices.Index(written, bare(value))] }
	return slices.SortedStableFunc(slices.Values(values), func(a, b string) int { return cmp.Compare(size(a), size(b)) }), true
}

func rulerFor(written []string) (ruler, bool) {
	for _, read := range []func([]string) (ruler, bool){inOneUnit, asDurations, asQuantities} {
		if r, ok := read(written); ok {
			return r, true
		}
	}
	return ruler{}, false
}

// inOneUnit needs no meaning for the unit, so "m" may be minutes or thousandths. A zero may go without it, and so
// may the step of percentages.
func inOneUnit(written []string) (r ruler, ok bool) {
	var suffixes []string
	decimals := 0
	for i, text := range written {
		parts := amountForm.FindStringSubmatch(text)
		if parts == nil {
			return r, false
		}
		size, _ := strconv.ParseFloat(parts[1], 64) // the pattern has checked it
		r.sizes = append(r.sizes, size)
		_, fraction, _ := strings.Cut(parts[1], ".")
		decimals = max(decimals, len(fraction))
		percentStep := i == 2 && len(written) == 3 && slices.Contains(suffixes, "%")
		if parts[2] != "" || size != 0 && !percentStep {
			suffixes = append(suffixes, parts[2])
		}
	}
	if len(slices.Compact(suffixes)) > 1 {
		return r, false
	}
	suffix := cmp.Or(suffixes...)
	r.format = func(size float64) string {
		scale := math.Pow10(decimals)
		return strconv.FormatFloat(math.Round(size*scale)/scale, 'f', -1, 64) + suffix
	}
	r.steps = roundSteps(math.Pow10(-decimals), strings.HasSuffix(suffix, "i"))
	return r, true
}

func asDurations(written []string) (r ruler, ok bool) {
	for _, text := range written {
		d, err := ParseDuration(text)
		if err != nil {
			return r, false
		}
		r.sizes = append(r.sizes, d.Seconds())
	}
	r.format = func(seconds float64) string { return Short(time.Duration(math.Round(seconds*1000)) * time.Millisecond) }
	r.steps = []float64{1, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 6 * 3600, Day.Seconds(), 30 * Day.Seconds()}
	return r, true
}

func asQuantities(written []string) (r ruler, ok bool) {
	format := resource.DecimalSI
	for _, text := range written {
		q, err := resource.ParseQuantity(text)
		if err != nil {
			return r, false
		}
		r.sizes = append(r.sizes, q.AsApproximateFloat64())
		if q.Format == resource.BinarySI {
			format = q.Format
		}
	}
	// A bare 64 beside 256Gi would be bytes, which nobody means.
	bytes := func(text string) bool { return text != "0" && bareNumber.MatchString(text) }
	if format == resource.BinarySI && slices.ContainsFunc(written, bytes) {
		return r, false
	}
	r.format = func(size float64) string {
		return resource.NewMilliQuantity(int64(math.Round(size*1000)), format).String()
	}
	r.steps = roundSteps(0.001, false)
	if format == resource.BinarySI {
		r.steps = roundSteps(1, true)
	}
	return r, true
}

// roundSteps go 1, 2, 4, 8 for binary units, and 1, 2, 5, 10 for the others.
func roundSteps(finest float64, binary bool) (steps []float64) {
	for n := range 50 {
		if binary {
			steps = append(steps, finest*math.Exp2(float64(n)))
		} else {
			steps = append(steps, finest*[]float64{1, 2, 5}[n%3]*math.Pow10(n/3))
		}
	}
	return steps
}

package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// mostBytes is the room for a page's data, which leaves the rest of 5 MB to its script and its markup.
	mostBytes = 3_800_000
	// A chart is thinned to the most slices that fit, between these two.
	mostSlices, fewestSlices = 8192, 128
	// The first two courses are those that a reader wants most. The slices of the others are this many times as long.
	favour = 8
)

// Fitted thins the longest series until the data fit in a page, if they do not as they are. It drops nothing else,
// so the data of a huge cluster may still be larger.
func Fitted(data html.Data) html.Data { return fitted(data, mostBytes) }

func fitted(whole html.Data, room int) html.Data {
	data := whole
	for n := mostSlices; n >= fewestSlices && sizeOf(data) > room; n /= 2 {
		data.Courses = lo.Map(whole.Courses, func(c html.Course, i int) html.Course {
			return thinnedCourse(c, lo.Ternary(i < 2, n, n/favour))
		})
	}
	return data
}

func sizeOf(data html.Data) int {
	text, _ := json.Marshal(data) // the page reports what cannot be written
	return len(text)
}

// thinnedCourse cuts a course into n slices, and thins each chart that has several steps to a slice.
func thinnedCourse(c html.Course, n int) html.Course {
	isLong := func(s html.Series) bool { return len(s.Values) > 4*n }
	thin := func(charts []html.Chart) []html.Chart {
		return lo.Map(charts, func(chart html.Chart, _ int) html.Chart {
			if slices.ContainsFunc(chart.Series, isLong) {
				return thinned(chart, max(c.ActiveSeconds, 1)/float64(n))
			}
			return chart
		})
	}
	c.Charts, c.Pools, c.Workloads = thin(c.Charts), slices.Clone(c.Pools), slices.Clone(c.Workloads)
	for i := range c.Pools {
		c.Pools[i].Charts = thin(c.Pools[i].Charts)
	}
	for i := range c.Workloads {
		c.Workloads[i].Charts = thin(c.Workloads[i].Charts)
	}
	return c
}

// moment has the value of each series of a chart at one time.
type moment struct {
	seconds float64
	values  []float64
}

// momentsOf has a moment for each step of any series. All series start at 0s.
func momentsOf(series []html.Series) (moments []moment) {
	next := make([]int, len(series))
	values := make([]float64, len(series))
	for {
		at := math.Inf(1)
		for i, s := range series {
			if next[i] < len(s.Seconds) {
				at = min(at, s.Seconds[next[i]])
			}
		}
		if math.IsInf(at, 1) {
			return moments
		}
		for i, s := range series {
			if next[i] < len(s.Seconds) && s.Seconds[next[i]] == at {
				values[i] = s.Values[next[i]]
				next[i]++
			}
		}
		moments = append(moments, moment{at, slices.Clone(values)})
	}
}

// readingsOf are what a reader takes from a chart: each series, the height of a stack, and the room between
// a capacity and its load.
func readingsOf(chart html.Chart) []func(moment) float64 {
	readings := lo.Times(len(chart.Series), func(i int) func(moment) float64 {
		return func(m moment) float64 { return m.values[i] }
	})
	if chart.Parts {
		readings = append(readings, func(m moment) float64 { return lo.Sum(m.values) })
	}
	if chart.Watch == html.PeaksAndDips {
		readings = append(readings, func(m moment) float64 { return m.values[0] - m.values[1] })
	}
	return readings
}

// thinned keeps, of each slice of so many seconds, the first and the last moment and those at which a
// reading is highest or lowest. All series keep the same moments, so that no stack or crossing shows that never was.
func thinned(chart html.Chart, slice float64) html.Chart {
	moments, readings := momentsOf(chart.Series), readingsOf(chart)
	var kept []int
	inSlices := lo.PartitionBy(lo.Range(len(moments)), func(i int) float64 { return math.Floor(moments[i].seconds / slice) })
	for _, within := range inSlices {
		for _, read := range readings {
			byReading := func(a, b int) int { return cmp.Compare(read(moments[a]), read(moments[b])) }
			kept = append(kept, slices.MinFunc(within, byReading), slices.MaxFunc(within, byReading))
		}
		kept = append(kept, within[0], within[len(within)-1])
	}
	slices.Sort(kept)
	chart.Series = lo.Map(chart.Series, func(s html.Series, n int) html.Series {
		var steps result.Steps
		for _, i := range kept {
			if value := moments[i].values[n]; len(steps) == 0 || value != steps[len(steps)-1].Value {
				steps = append(steps, result.Step{Seconds: moments[i].seconds, Value: value})
			}
		}
		return seriesOf(s.Name, steps)
	})
	chart.Note = words.Joined(" ", chart.Note, fmt.Sprintf("Thinned to the highs and lows of each %s.", units.Rounded(slice)))
	return chart
}

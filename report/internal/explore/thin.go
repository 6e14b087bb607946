package explore

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/words"
)

const (
	// mostBytes is the room for a page's data, which leaves the rest of 5 MB to its script and its markup.
	mostBytes = 4_000_000
	// A series is thinned to the most slices that fit, between these two.
	mostSlices, fewestSlices = 8192, 32
	// keptOfSlice is the lowest value, the highest and the last.
	keptOfSlice = 3
)

// Fitted thins the longest series until the data fit in a page, if they do not as they are. It drops nothing else,
// so the data of a huge cluster may still be larger.
func Fitted(data html.Data) html.Data { return fitted(data, mostBytes) }

func fitted(whole html.Data, room int) html.Data {
	data := whole
	for n := mostSlices; n >= fewestSlices && sizeOf(data) > room; n /= 2 {
		data.Courses = lo.Map(whole.Courses, func(c html.Course, _ int) html.Course { return thinnedCourse(c, n) })
	}
	return data
}

func sizeOf(data html.Data) int {
	text, _ := json.Marshal(data) // the page reports what cannot be written
	return len(text)
}

func thinnedCourse(c html.Course, n int) html.Course {
	thin := func(charts []html.Chart) []html.Chart {
		return lo.Map(charts, func(chart html.Chart, _ int) html.Chart { return thinnedChart(chart, c.ActiveSeconds, n) })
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

func thinnedChart(chart html.Chart, seconds float64, n int) html.Chart {
	isLong := func(s html.Series) bool { return len(s.Values) > keptOfSlice*n }
	if !slices.ContainsFunc(chart.Series, isLong) {
		return chart
	}
	slice := max(seconds, 1) / float64(n)
	chart.Series = lo.Map(chart.Series, func(s html.Series, _ int) html.Series {
		if isLong(s) {
			return thinned(s, slice)
		}
		return s
	})
	chart.Note = words.Joined(" ", chart.Note,
		fmt.Sprintf("Thinned to the highest, lowest and last value in each %s.", units.Rounded(slice)))
	return chart
}

// thinned keeps a series' first step and, of each slice of so many seconds, the lowest, the highest and the last,
// each at its own time.
func thinned(s html.Series, slice float64) html.Series {
	kept := []int{0}
	inSlices := lo.PartitionBy(lo.Range(len(s.Values)), func(i int) float64 { return math.Floor(s.Seconds[i] / slice) })
	for _, steps := range inSlices {
		lowest := lo.MinBy(steps, func(a, b int) bool { return s.Values[a] < s.Values[b] })
		highest := lo.MaxBy(steps, func(a, b int) bool { return s.Values[a] > s.Values[b] })
		kept = append(kept, min(lowest, highest), max(lowest, highest), steps[len(steps)-1])
	}
	thin := html.Series{Name: s.Name}
	for _, i := range slices.Compact(kept) {
		thin.Seconds, thin.Values = append(thin.Seconds, s.Seconds[i]), append(thin.Values, s.Values[i])
	}
	return thin
}

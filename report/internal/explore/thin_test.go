package explore

import (
	"slices"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/driftsim/driftsim/report/internal/html"
)

func anySeries(t *rapid.T) html.Series {
	s := html.Series{Seconds: []float64{0}, Values: []float64{0}}
	for _, value := range rapid.SliceOfN(rapid.IntRange(-50, 50), 0, 200).Draw(t, "values") {
		at := lo.LastOrEmpty(s.Seconds) + float64(rapid.IntRange(1, 3).Draw(t, "gap"))
		s.Seconds, s.Values = append(s.Seconds, at), append(s.Values, float64(value))
	}
	return s
}

func TestThinningKeepsThePeaksAndTroughsOfEverySlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := html.Chart{Series: []html.Series{anySeries(t), anySeries(t)}, Parts: true, Watch: html.PeaksAndDips}
		slice := rapid.IntRange(1, 60).Draw(t, "slice")
		thin := thinned(whole, float64(slice))
		for name, read := range map[string]func(a, b float64) float64{
			"first": func(a, _ float64) float64 { return a }, "second": func(_, b float64) float64 { return b },
			"stack": func(a, b float64) float64 { return a + b }, "room": func(a, b float64) float64 { return a - b },
		} {
			for _, seconds := range lo.Chunk(lo.Range(620), slice) {
				over := func(chart html.Chart) []float64 {
					return lo.Map(seconds, func(at, _ int) float64 {
						return read(valueAt(chart.Series[0], float64(at)), valueAt(chart.Series[1], float64(at)))
					})
				}
				all, kept := over(whole), over(thin)
				require.Equal(t, []float64{slices.Min(all), slices.Max(all)}, []float64{slices.Min(kept), slices.Max(kept)}, name)
			}
		}
	})
}

func TestThinningKeepsADipOfNoLength(t *testing.T) {
	ready := html.Series{Seconds: []float64{0, 1, 2, 5, 5, 6, 7}, Values: []float64{3, 2, 3, 0, 3, 2, 3}}
	thin := thinned(html.Chart{Series: []html.Series{ready}}, 10)
	assert.Equal(t, html.Series{Seconds: []float64{0, 5, 7}, Values: []float64{3, 0, 3}}, thin.Series[0])
}

func TestDataAreThinnedOnlyAsFarAsTheirSizeNeeds(t *testing.T) {
	run, c := follow(t, example(t, "peak-week", "events=[]", "duration=2d"))
	whole := html.Data{Courses: []html.Course{c}}
	size := sizeOf(whole)
	assert.Equal(t, whole, fitted(whole, size))

	thin := fitted(whole, size/2)
	assert.Less(t, sizeOf(thin), size/2)
	assert.Greater(t, sizeOf(thin), size/5)
	assert.Equal(t, size, sizeOf(whole), "the whole data are left alone")
	for _, w := range thin.Courses[0].Workloads {
		if load := run.Workloads[w.Name].Load; load != nil {
			assert.Equal(t, load.PeakCores, slices.Max(w.Charts[1].Series[1].Values), w.Name)
		}
	}
	assert.Contains(t, thin.Courses[0].Charts[0].Note, "Thinned to")
}

package figures

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// category is a value of a setting. Budgets mix counts and percentages, so
// values are spaced evenly, in order of rank.
type category struct {
	value, gloss string
	rank         float64
}

func (v category) String() string { return words.Joined(" ", v.value, v.gloss) }

func categoriesOf(axis result.Axis, cells []digest.Cell) []category {
	nodes, exact := startingNodes(cells)
	var categories []category
	for n, rank := range sizesOf(axis.Values) {
		value := axis.Values[n]
		v := category{value: value, rank: rank}
		switch axis.Name {
		case digest.BudgetAxis:
			digits, isShare := strings.CutSuffix(value, "%")
			v.rank, _ = strconv.ParseFloat(digits, 64) // scenarios has validated it
			if isShare {
				v.rank = math.Ceil(v.rank * float64(nodes) / 100)
			}
			if isShare && exact {
				v.gloss = fmt.Sprintf("(%s of %d)", words.Number(v.rank), nodes)
			}
		case digest.IntervalAxis:
			c, _ := lo.Find(cells, func(c digest.Cell) bool { return c.Settings[digest.IntervalAxis] == value })
			v.rank = c.IntervalSeconds
			if v.rank == 0 {
				v.gloss = "(none)"
			}
		}
		categories = append(categories, v)
	}
	slices.SortStableFunc(categories, func(a, b category) int { return cmp.Compare(a.rank, b.rank) })
	return categories
}

// startingNodes is the size against which percentages are ranked. It is exact,
// and so fit to print, only when every run starts with one pool of that size.
func startingNodes(cells []digest.Cell) (nodes int, exact bool) {
	exact = true
	for _, c := range cells {
		for _, run := range c.Runs {
			nodes = cmp.Or(nodes, run.Summary.StartingNodes)
			exact = exact && run.Summary.StartingNodes == nodes && len(c.Budgets) == 1
		}
	}
	return cmp.Or(nodes, 100), exact && nodes > 0
}

// sizeReaders each read one way of writing a size.
var sizeReaders = []func(string) (float64, error){
	func(text string) (float64, error) { return strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64) },
	func(text string) (float64, error) {
		d, err := units.ParseDuration(text)
		return d.Seconds(), err
	},
	func(text string) (float64, error) {
		q, err := resource.ParseQuantity(text)
		return q.AsApproximateFloat64(), err
	},
}

// sizesOf reads an axis as numbers, durations or quantities, whichever most of its values
// are: 500m is minutes beside 1h, and half a CPU beside 2. A name, such as Never, is infinite.
func sizesOf(values []string) (best []float64) {
	mostRead := -1
	for _, reader := range sizeReaders {
		sizes, read := make([]float64, len(values)), 0
		for i, value := range values {
			sizes[i] = math.Inf(1)
			if size, err := reader(strings.Trim(value, `"`)); err == nil {
				sizes[i], read = size, read+1
			}
		}
		if read > mostRead {
			best, mostRead = sizes, read
		}
	}
	return best
}

package size

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// mostScreened is the largest grid of which every setting is tried.
	mostScreened = 150
	// leastOnLattice is the fewest values to which an axis is thinned.
	leastOnLattice = 4
	// The limits are on a whole grid, and on what is left of it after thinning.
	mostSettings, mostOnLattice = 1_000_000_000, 10_000
)

// point is a setting, as the place of its value on each axis.
type point []int

// grid is every combination of the axes' values.
type grid struct {
	axes []result.Axis // amounts are in ascending order
	// ordered marks the axes of amounts. Only there does a value say anything of the next.
	ordered []bool
	// strides are the distances between the values that are tried first.
	strides []int
	size    int
}

func newGrid(axes []result.Axis) (grid, error) {
	g := grid{size: 1}
	for _, axis := range axes {
		values, amounts := units.Ascending(axis.Values)
		g.axes = append(g.axes, result.Axis{Name: axis.Name, Values: values})
		g.ordered, g.strides = append(g.ordered, amounts), append(g.strides, 1)
		g.size *= len(values)
		if g.size > mostSettings {
			return g, fmt.Errorf("there are more than the limit of %d settings; vary fewer values", mostSettings)
		}
	}
	count := func(axis int) int { return len(g.firstTried(axis)) }
	all := lo.Range(len(axes))
	for lo.ProductBy(all, count) > mostScreened {
		long := lo.Filter(all, func(axis, _ int) bool { return g.ordered[axis] && count(axis) >= 2*leastOnLattice-1 })
		if len(long) == 0 {
			break
		}
		g.strides[lo.MaxBy(long, func(a, b int) bool { return count(a) > count(b) })] *= 2
	}
	if lo.ProductBy(all, count) > mostOnLattice {
		return g, fmt.Errorf("more than the limit of %d settings would have to be tried; vary fewer paths", mostOnLattice)
	}
	return g, nil
}

// firstTried are the places on an axis that the lattice has, which include both ends.
func (g grid) firstTried(axis int) []int {
	last := len(g.axes[axis].Values) - 1
	return append(lo.RangeWithSteps(0, last, g.strides[axis]), last)
}

// lattice is the settings that are tried first: all, unless there are too many.
func (g grid) lattice() []point {
	points := []point{nil}
	for axis := range g.axes {
		points = lo.CrossJoinBy2(points, g.firstTried(axis), func(p point, place int) point {
			return append(slices.Clone(p), place)
		})
	}
	return points
}

// moved is the point some places along an axis, or else at its end.
func (g grid) moved(p point, axis, places int) point {
	q := slices.Clone(p)
	q[axis] = min(max(p[axis]+places, 0), len(g.axes[axis].Values)-1)
	return q
}

// neighbours are the points within some places of one along each axis, that one included.
func (g grid) neighbours(p point, places int) (points []point) {
	for axis := range g.axes {
		for by := -places; by <= places; by++ {
			points = append(points, g.moved(p, axis, by))
		}
	}
	return points
}

// around fills the lattice's gaps about a point, at distances that double. It moves along two axes at once too,
// since less of one thing often needs more of another.
func (g grid) around(p point) (points []point) {
	for by := 1; by < slices.Max(g.strides); by *= 2 {
		for a := range g.axes {
			for _, q := range g.eitherSide(p, a, by) {
				points = append(points, q)
				for b := range a {
					points = append(points, g.eitherSide(q, b, by)...)
				}
			}
		}
	}
	return points
}

func (g grid) eitherSide(p point, axis, places int) []point {
	if !g.ordered[axis] {
		return nil
	}
	places = min(places, g.strides[axis])
	return []point{g.moved(p, axis, -places), g.moved(p, axis, places)}
}

// only is the grid's axes, each with the point's value alone.
func (g grid) only(p point) []result.Axis {
	return lo.Map(g.axes, func(axis result.Axis, i int) result.Axis {
		return result.Axis{Name: axis.Name, Values: []string{axis.Values[p[i]]}}
	})
}

package digest

import (
	"fmt"
	"math"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// The keys in Stats of the measures by which settings rank.
const (
	RolloutTime = "rolloutSeconds"
	TotalCost   = "costUSD"
)

// Measure is one of a run or of one workload.
type Measure struct {
	result.Measure
	Key string // in a cell's Stats
}

// MeasureOf looks a key up.
func MeasureOf(key string) Measure {
	m, _ := result.MeasureNamed(key) // scenarios has validated it
	return Measure{m, key}
}

// Title is the label, with the workload if there is one.
func (m Measure) Title() string {
	if _, workload, found := strings.Cut(m.Key, ":"); found {
		return m.Label + " of " + workload
	}
	return m.Label
}

// Median writes a cell's median.
func (m Measure) Median(c Cell) string {
	switch median := c.Stats[m.Key].P50; {
	case median != nil:
		return words.Amount(m.Unit, *median)
	case m.Key == RolloutTime:
		return c.Median()
	}
	return "-"
}

// Range writes two quantiles, of which the higher may be unfinished. It is empty if the lower is too.
func Range(low, high *float64, format func(float64) string) string {
	switch {
	case low == nil:
		return ""
	case high == nil:
		return format(*low) + " to unfinished"
	}
	return format(*low) + " to " + format(*high)
}

// Varying is Range, but empty too if both read the same.
func Varying(low, high *float64, format func(float64) string) string {
	if low != nil && high != nil && format(*low) == format(*high) {
		return ""
	}
	return Range(low, high, format)
}

// Spread is p5 to p95, or empty if they read the same.
func (m Measure) Spread(c Cell) string {
	return Varying(c.Stats[m.Key].P5, c.Stats[m.Key].P95, func(v float64) string { return words.Amount(m.Unit, v) })
}

// Figure is the median, with p5 to p95 in brackets.
func (m Measure) Figure(c Cell) string {
	if spread := m.Spread(c); spread != "" {
		return m.Median(c) + " (" + spread + ")"
	}
	return m.Median(c)
}

// Caution says what keeps the cells' values from being compared at face value.
func (m Measure) Caution(cells []Cell) string {
	var sentences []string
	n := lo.CountBy(cells, func(c Cell) bool { return c.Fates[NeverFinishes]+c.Fates[OutOfTime] > 0 })
	if n > 0 && m.Key != RolloutTime {
		sentences = append(sentences,
			fmt.Sprintf("With %d of %s a rollout was left unfinished, so the value is that of a part of one.", n,
				words.Count(len(cells), "setting")))
	}
	if m.Key == TotalCost || m.Key == "nodeHours" {
		sentences = append(sentences, UnequalLengths(cells))
	}
	return words.Joined(" ", sentences...)
}

// UnequalLengths is empty if every run covers the same time, as sums over time must to be compared.
func UnequalLengths(cells []Cell) string {
	shortest, longest := math.Inf(1), 0.0
	for _, c := range cells {
		for i := range c.Runs {
			seconds := c.Runs[i].Summary.SimulatedSeconds
			shortest, longest = min(shortest, seconds), max(longest, seconds)
		}
	}
	if longest <= 1.001*shortest {
		return ""
	}
	return fmt.Sprintf("The runs last from %s to %s, and a longer one costs more; set `duration` to compare equal spans.",
		units.Rounded(shortest), units.Rounded(longest))
}

package result

import (
	"maps"
	"slices"
)

// Recommended is the cell that a tuning chose, or nil.
func (s *Sweep) Recommended() *Cell {
	for i, c := range s.Cells {
		if s.Recommendation != nil && maps.Equal(c.Settings, s.Recommendation.Settings) && len(c.Runs) > 0 {
			return &s.Cells[i]
		}
	}
	return nil
}

// Checks are those that decide whether a sweep passes: every cell's or, of a tuning, the recommended cell's.
func (s *Sweep) Checks() (checks []Check) {
	if best := s.Recommended(); best != nil {
		return best.Checks
	}
	for _, c := range s.Cells {
		if !s.Searched() {
			checks = append(checks, c.Checks...)
		}
	}
	return checks
}

// Failures is the checks that did not pass.
func Failures(checks []Check) []Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return c.Passed })
}

package tree

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Error is something wrong with the input. Its message is "cause; remedy".
type Error struct {
	Place
	Field   string
	Message string
}

// Faults collects faults in the order found. The zero value is empty.
type Faults struct{ List []Error }

// Add records a fault.
func (f *Faults) Add(place Place, field, format string, args ...any) {
	f.List = append(f.List, Error{place, field, fmt.Sprintf(format, args...)})
}

// Len is the number of faults so far.
func (f *Faults) Len() int { return len(f.List) }

// Nearest returns the choice that word is probably a slip for, or "".
func Nearest(word string, choices []string) (nearest string) {
	// One slip is allowed in a short word and two in a longer; swapping two letters counts as two.
	limit := 1
	if len(word) >= 5 {
		limit = 2
	}
	for _, choice := range choices {
		if max(len(word)-len(choice), len(choice)-len(word)) > limit {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice)); d <= limit {
			nearest, limit = choice, d-1
		}
	}
	return nearest
}

// Suggest is the remedy for a word that is not among the choices.
func Suggest(word string, choices []string) string {
	if nearest := Nearest(word, choices); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	if len(choices) == 0 {
		return "there are none"
	}
	if len(choices) == 1 {
		return "use " + choices[0]
	}
	return "use one of " + Enumerate(choices, 16)
}

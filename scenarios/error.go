package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/tree"
)

// Error is a fault in the input. Every error of this package is one *Error or
// joins several, so errors.As finds the first.
type Error struct {
	File    string // or "setting path=value" for a fault in a setting
	Line    int    // 0 if the fault has no line
	Field   string // a path such as spec.disruption.budgets[0].nodes; may be empty
	Message string // "cause; remedy"
}

// Error returns "file:line: field: cause; remedy", without the parts that are unknown.
func (e *Error) Error() string {
	parts := []string{tree.Place{File: e.File, Line: e.Line}.String(), e.Field, e.Message}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// maxErrors is about a screenful.
const maxErrors = 10

func joined(faults tree.Faults) error {
	var errs []error
	for _, f := range faults.List[:min(faults.Len(), maxErrors)] {
		errs = append(errs, &Error{File: f.File, Line: f.Line, Field: f.Field, Message: f.Message})
	}
	if more := faults.Len() - maxErrors; more > 0 {
		errs = append(errs, &Error{Message: fmt.Sprintf("and %d more; mend these first", more)})
	}
	return errors.Join(errs...)
}

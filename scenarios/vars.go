package scenarios

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/tree"
)

func parseVars(vars []string) (tree.Vars, error) {
	values := tree.Vars{}
	for i, text := range vars {
		name, value, found := strings.Cut(text, "=")
		if !found || !tree.VarName.MatchString(name) { // not quoted, since it may be a secret
			return nil, &Error{Message: fmt.Sprintf("--var number %d is not NAME=VALUE; write one such as --var CLUSTER_NAME=prod", i+1)}
		}
		if strings.ContainsAny(value, "\r\n") {
			return nil, &Error{Message: "--var " + name + " has several lines; give one, or render the files first"}
		}
		values[name] = value
	}
	return values, nil
}

// loadWithVars loads with all the values, and then without each, to find those that play a part.
func loadWithVars(values tree.Vars, load func(tree.Vars) (*Scenario, error)) (*Scenario, error) {
	s, err := load(values)
	if err != nil {
		return nil, err
	}
	// A placeholder is refused wherever its value plays a part, so reading without the value tells whether it does.
	for _, name := range slices.Sorted(maps.Keys(values)) {
		others := maps.Clone(values)
		delete(others, name)
		without, err := load(others)
		if err != nil || !sameInput(s, without) {
			s.vars = append(s.vars, name+"="+values[name])
		}
	}
	return s, nil
}

// sameInput tells whether a value made a difference to a placeholder that has a default.
func sameInput(a, b *Scenario) bool { return bytes.Equal(a.input.Bearing(), b.input.Bearing()) }

// Vars returns those of the "NAME=VALUE" given to the [Loader] that play a part, which
// are enough to repeat a run. The others may be secrets, and belong in no output.
func (s *Scenario) Vars() []string { return slices.Clone(s.vars) }

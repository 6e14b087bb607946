package main

import (
	"slices"
	"strings"
)

// keepVars returns a command line with only those of its --var flags whose NAME=VALUE is among keep, and
// all that it had. They are read from the command line, since that is what reports and replay commands quote.
func keepVars(args, keep []string) (kept, vars []string) {
	for len(args) > 0 && args[0] != "--" {
		words := 1
		value, isVar := strings.CutPrefix(args[0], "--var=")
		if args[0] == "--var" && len(args) > 1 {
			value, isVar, words = args[1], true, 2
		}
		if isVar {
			vars = append(vars, value)
		}
		if !isVar || slices.Contains(keep, value) {
			kept = append(kept, args[:words]...)
		}
		args = args[words:]
	}
	return append(kept, args...), vars
}

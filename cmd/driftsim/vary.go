package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/units"
)

// varied gathers the axes of --vary.
type varied struct {
	paths []string
	// settings add the axes to the Scenario's sweep, where they are checked.
	settings []string
}

// looksLikeRange matches what begins as one, with or without brackets, so that a slip in it is not read as a word.
var looksLikeRange = regexp.MustCompile(`^\[?\s*([^,\[\]{}"']*\.\.[^,\[\]{}"']*?)\s*\]?$`)

func (v *varied) add(axis string) error {
	path, values, _ := strings.Cut(axis, "=")
	path, values = strings.ReplaceAll(strings.TrimSpace(path), "'", `"`), strings.TrimSpace(values)
	if path == "" || values == "" {
		return errors.New("write a path with a range or a list, " +
			"such as 'hpa/web:spec.minReplicas=6..40' or 'karpenter.pacing=[window, cooldown]'")
	}
	if slices.Contains(v.paths, path) {
		return fmt.Errorf("%s is varied twice; give all its values at once", path)
	}
	if parts := looksLikeRange.FindStringSubmatch(values); parts != nil {
		listed, err := units.Range(parts[1])
		if err != nil {
			return err
		}
		values = strings.Join(listed, ", ")
	}
	if strings.IndexAny(values, "[{") != 0 {
		values = "[" + values + "]"
	}
	v.paths, v.settings = append(v.paths, path), append(v.settings, "sweep.vary['"+path+"']="+values)
	return nil
}

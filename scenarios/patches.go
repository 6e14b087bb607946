package scenarios

import (
	"path/filepath"
	"slices"

	"github.com/driftsim/driftsim/scenarios/internal/kustomize"
	"github.com/driftsim/driftsim/scenarios/internal/patch"
	"github.com/driftsim/driftsim/sim/result"
)

// PatchMark is in the first line of each file of [Scenario.Patches]. It is not part of the public API.
const PatchMark = patch.Mark

// IsPatchFile reports whether a file's text starts with the PatchMark. It is not part of the public API.
func IsPatchFile(text []byte) bool { return patch.IsMarked(text) }

// origin is what a scenario was read from, before any setting.
type origin struct {
	manifests []patch.Written
	files     map[string]bool // by real path
}

// Patches returns settings, as [Scenario.With] takes them, as a kustomize Component for the manifests that were read.
// It has only what these settings change, and nothing of those that the scenario already has.
func (s *Scenario) Patches(settings ...string) (result.Patches, error) {
	after, err := s.With(settings...)
	if err != nil {
		return result.Patches{}, err
	}
	// A scenario has the first variant of each axis applied, which the manifests do not.
	before := s.input.BeforePicks(settings)
	patches := patch.Between(s.origin.manifests, before.Objects, after.input.Objects)
	patches.Settings = slices.DeleteFunc(slices.Clone(settings), func(text string) bool { return !s.input.ChangesScenario(text) })
	return patches, nil
}

// ReadsFrom reports whether a file directly in a folder is part of the input.
func (s *Scenario) ReadsFrom(folder string) bool {
	folder = kustomize.RealPath(folder)
	for file := range s.origin.files {
		if filepath.Dir(file) == folder {
			return true
		}
	}
	return false
}

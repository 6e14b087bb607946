// Package nodepool reads one NodePool as a run would. It is for the importer, which package scenarios
// calls and which therefore cannot call that package. It is not part of the public API.
package nodepool

import (
	"fmt"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/scenarios/internal/resolve"
)

// Read defaults, converts and validates the YAML of a Scenario, a NodePool and its node class.
// The error names the field of the first fault, and no line.
func Read(text []byte) (spec.Objects, error) {
	var (
		faults   tree.Faults
		input    resolve.Input
		resolved *spec.Scenario
	)
	for _, document := range tree.Parse("", text, nil, &faults) {
		v := tree.Read(document, "", &faults)
		switch manifest.Classify(v) {
		case manifest.Experiment:
			input.Scenario = document
		case manifest.Modelled:
			if o := manifest.Decode(v); o != nil {
				input.Objects = append(input.Objects, o)
			}
		default:
		}
	}
	input.Objects = manifest.MoveKubelets(input.Objects, &faults)
	if faults.Len() == 0 {
		resolved = input.Resolve(&faults)
	}
	if faults.Len() > 0 {
		return spec.Objects{}, fmt.Errorf("%s: %s", faults.List[0].Field, faults.List[0].Message)
	}
	return resolved.Objects, nil
}

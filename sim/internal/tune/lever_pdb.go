package tune

import (
	"errors"
	"maps"
	"slices"

	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

// PDBAxis is the maxUnavailable of every PDB over a workload with a goal.
const PDBAxis = "pdb"

var pdbLever = lever{
	axis:      PDBAxis,
	edit:      resizePDBs,
	recommend: func(t *tuner, size string, rec *result.Recommendation) { rec.PDBs = resizedPDBs(t, size) },
}

func resizePDBs(t *tuner, size string) (batch.Edit, error) {
	edit := batch.Edit{Text: size}
	for _, key := range slices.Sorted(maps.Keys(resizedPDBs(t, size))) {
		edit.Set = append(edit.Set, "pdb/"+key+":spec.minAvailable=null", "pdb/"+key+":spec.maxUnavailable="+size)
	}
	if len(edit.Set) == 0 {
		return edit, errors.New("no workload with a goal has a PDB whose size could be tuned; add one to the manifests")
	}
	return edit, nil
}

func resizedPDBs(t *tuner, size string) map[string]string {
	sizes := map[string]string{}
	for _, w := range t.subjects {
		for _, pdb := range w.PDBs {
			sizes[pdb.Manifest.Namespace+"/"+pdb.Manifest.Name] = size
		}
	}
	return sizes
}

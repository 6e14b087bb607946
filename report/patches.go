package report

import (
	"io"

	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/sim/result"
)

// Handover is a tuning's recommendation as patches, with what else its result rests on.
type Handover = narrative.Handover

// These folders hold a Handover's optional Components, within the folder of its Plan.
const WorkloadsFolder, WithEditsFolder = narrative.WorkloadsFolder, narrative.WithEditsFolder

// PatchSummary writes the Markdown for a pull request that merges a tuning's patches.
func PatchSummary(w io.Writer, sweep *result.Sweep, h Handover) error {
	title, p := narrative.PatchSummary(sweep, h)
	return p.WriteMarkdown(w, title)
}

// PatchesText writes that the patches are in a folder, and how to apply them.
func PatchesText(w io.Writer, folder string, h Handover) error {
	return narrative.PatchesNote(folder, h).WriteText(w)
}

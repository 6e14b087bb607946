package report

import (
	"io"

	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// RunText writes a run for people: the answer first, then the reasons for it.
func RunText(w io.Writer, run *result.Run) error { return View{}.RunText(w, run) }

// View says how much of a run, or of the seeds of one, the text shows. By default a large cluster's is summed up.
type View struct {
	All      bool   // every row, finding and assumption
	Workload string // only what bears on the workload of this key
}

// RunText writes a run in the view.
func (v View) RunText(w io.Writer, run *result.Run) error {
	return narrative.View(v).Run(run).WriteText(w)
}

// SweepText writes a sweep in the view.
func (v View) SweepText(w io.Writer, sweep *result.Sweep) error {
	return narrative.View(v).Sweep(sweep).WriteText(w)
}

// SweepText writes a sweep for people: the fastest and slowest settings or, with no rollout, the cheapest and
// dearest, then a row for each cell. A sweep with no axes is written as the seeds of one run. Of a tuning,
// it writes the setting to deploy and its YAML, or else the closest miss and what would help.
func SweepText(w io.Writer, sweep *result.Sweep) error { return View{}.SweepText(w, sweep) }

// ConfirmationText writes what the real controllers made of an answer that SweepText wrote before they ran.
func ConfirmationText(w io.Writer, sweep *result.Sweep) error {
	return narrative.Afterword(sweep).WriteText(w)
}

// WithdrawalText writes that the real controllers have refuted the recommendation above, and that another follows.
func WithdrawalText(w io.Writer) error { return narrative.Withdrawal().WriteText(w) }

// ShardText says what a shard holds, without figures.
func ShardText(w io.Writer, shard *result.Sweep) error { return narrative.Shard(shard).WriteText(w) }

// ComparisonText writes the verdict of a comparison, then each change, the gravest first.
func ComparisonText(w io.Writer, c *result.Comparison) error {
	return narrative.Comparison(c).WriteText(w)
}

// VerificationText writes whether the engines agree, both side by side, and the first decision that differed.
func VerificationText(w io.Writer, v *result.Verification) error {
	return narrative.Verification(v).WriteText(w)
}

// PreviewText writes what a valid scenario holds, its drift budgets and its assumptions.
func PreviewText(w io.Writer, preview *result.Preview) error {
	return narrative.Preview(preview).WriteText(w)
}

// CalibrationText writes a Scenario that holds the fitted values, with the logged rollout and notes as comments.
func CalibrationText(w io.Writer, c *result.Calibration) error {
	return page.WriteLines(w, narrative.Calibration(c))
}

// RunMarkdown writes a run as a comment for a pull request: the verdict and the answer, with the rest folded away.
func RunMarkdown(w io.Writer, run *result.Run) error {
	title, p := narrative.RunComment(run)
	return p.WriteMarkdown(w, title)
}

// SweepMarkdown is RunMarkdown for a sweep or a tuning.
func SweepMarkdown(w io.Writer, sweep *result.Sweep) error {
	title, p := narrative.SweepComment(sweep)
	return p.WriteMarkdown(w, title)
}

// ComparisonMarkdown is RunMarkdown for a comparison.
func ComparisonMarkdown(w io.Writer, c *result.Comparison) error {
	title, p := narrative.ComparisonComment(c)
	return p.WriteMarkdown(w, title)
}

// Printable returns s on one line, with each control or invisible character spelt out as its Go escape.
func Printable(s string) string { return words.Printable(s) }

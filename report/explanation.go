package report

import (
	"cmp"
	"io"

	"github.com/driftsim/driftsim/report/internal/figures"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/sim/result"
)

// ExplanationText writes a real rollout for people: how it went or when it will end, then why, then node by node.
func ExplanationText(w io.Writer, e *result.Explanation) error {
	return narrative.Explanation(e).WriteText(w)
}

// ProgressChart draws the nodes that a real rollout replaced over time, on the band of its simulations if it has any.
func ProgressChart(e *result.Explanation) (Chart, error) {
	figure := figures.Progress(e)
	svg, svgErr := figure.SVG()
	png, pngErr := figure.PNG()
	return Chart{"progress", svg, png}, cmp.Or(svgErr, pngErr)
}

package report

import (
	"encoding/json"
	"io"

	"github.com/driftsim/driftsim/sim/result"
)

// CalibrationJSON writes a calibration in full, indented.
func CalibrationJSON(w io.Writer, c *result.Calibration) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(c)
}

package report

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/resulttest"
	"github.com/driftsim/driftsim/sim/result"
)

func written[R *result.Run | *result.Sweep | *result.Verification](t *testing.T, write func(io.Writer, R) error, r R) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, write(&out, r))
	return out.String()
}

func TestCooldownIsNeverOfferedForDeployment(t *testing.T) {
	run := resulttest.PacedRun()
	run.WhatIf = []string{"cooldown pacing"}
	sweep := resulttest.SweepOf(func(int) []result.Run { return []result.Run{run, run, run} },
		resulttest.Axis(digest.IntervalAxis, "5m"))
	sweep.Cells[0].WhatIf = run.WhatIf
	charts, err := Charts(sweep)
	require.NoError(t, err)
	for _, out := range []string{
		written(t, RunText, &run), written(t, RunCSV, &run), written(t, SweepText, sweep), written(t, SweepCSV, sweep),
		string(charts[0].SVG), string(charts[1].SVG),
	} {
		assert.Contains(t, out, "what-if, not deployable: cooldown pacing")
		assert.NotContains(t, out, "To deploy")
	}
}

func TestAFailedConfirmationShowsInEveryFormat(t *testing.T) {
	sweep := resulttest.ConfirmedSweep(nil)
	sweep.Unconfirmed, sweep.ConfirmationError = "NOT CONFIRMED: it failed.", "out of order"
	assert.Regexp(t, "^NOT CONFIRMED: it failed.", written(t, SweepText, sweep))
	assert.Regexp(t, "^.*NOT CONFIRMED", written(t, SweepMarkdown, sweep))
	assert.Contains(t, written(t, SweepJUnit, sweep), `<skipped message="NOT CONFIRMED: it failed. out of order"`)
	assert.Contains(t, written(t, JSON, sweep), `"confirmationError": "out of order"`)
	var web strings.Builder
	assert.NoError(t, SweepHTML(&web, sweep, nil, Origin{}))
	assert.Contains(t, web.String(), "NOT CONFIRMED")
	charts, err := Charts(sweep)
	assert.NoError(t, err)
	assert.Contains(t, string(charts[0].SVG), "NOT CONFIRMED")
}

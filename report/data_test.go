package report

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/resulttest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestSweepCSV(t *testing.T) {
	runs := [][]result.Run{{resulttest.UnfinishedRun(result.Stuck)},
		{resulttest.PacedRun(), resulttest.FinishedRun(60.5)}, nil}
	sweep := resulttest.SweepOf(func(n int) []result.Run { return runs[n] },
		resulttest.Axis(digest.BudgetAxis, "0", "10%", "50%"))
	sweep.Cells[1].Runs[1].Scenario = "=1+1"
	resulttest.AssertGolden(t, "sweep.csv", written(t, SweepCSV, sweep))
}

func TestTextNeverBecomesAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=SUM(A1)": "'=SUM(A1)", "+1+1": "'+1+1", "-x": "'-x", "@a": "'@a", " =1": "' =1", "\t=1": `\t=1`, "-Inf": "'-Inf",
		"-0.25": "-0.25", "a=b": "a=b", "": "",
	} {
		assert.Equal(t, want, inert(text))
	}
}

func TestJSONReadsBack(t *testing.T) {
	var back result.Sweep
	require.NoError(t, json.Unmarshal([]byte(written(t, JSON, resulttest.TroubledSweep())), &back))
	assert.Equal(t, resulttest.TroubledSweep(), &back)
}

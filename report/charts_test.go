package report

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/figures"
	"github.com/driftsim/driftsim/report/internal/resulttest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestChartsAreWellFormedWithHostileNames(t *testing.T) {
	const hostile = `</text><script>&"]]>`
	sweep := resulttest.SweepOf(resulttest.AlwaysFinishes, resulttest.Axis(digest.BudgetAxis, "1", "2"),
		resulttest.Axis(hostile, hostile+"\x00"))
	sweep.Scenario = hostile + "\x1b\xff\uffff"
	charts, err := Charts(sweep)
	require.NoError(t, err)
	assert.Equal(t, []string{"rollout-vs-budget", "rollout-vs-interval"}, []string{charts[0].Name, charts[1].Name})
	for _, chart := range charts {
		var svg struct {
			Text   []string `xml:"text"`
			Script []string `xml:"script"`
		}
		require.NoError(t, xml.Unmarshal(chart.SVG, &svg))
		assert.Empty(t, svg.Script)
		assert.Contains(t, svg.Text[1], "Scenario "+hostile)
		_, err := png.Decode(bytes.NewReader(chart.PNG))
		require.NoError(t, err)
	}
}

func TestWhichChartsAreDrawnAndTheirNames(t *testing.T) {
	names := func(sweep *result.Sweep, asked ...result.Chart) (names []string) {
		sweep.Charts = asked
		var charts []Chart
		for _, of := range figures.Asked(sweep) {
			charts = append(charts, Chart{Name: fileName(of, charts)})
			names = append(names, charts[len(charts)-1].Name)
		}
		return names
	}
	assert.Equal(t, []string{"costUSD-vs-x", "peakNodes-vs-x", "cpuUtilization-vs-x", "pendingP95Seconds-vs-x"},
		names(resulttest.PlanSweep(resulttest.Axis("x", "1", "2"), resulttest.Axis("fixed", "1"))))
	assert.Equal(t, []string{"rollout-vs-budget", "rollout-vs-interval", "rollout-vs-workloads-0-startup"},
		names(resulttest.SweepOf(resulttest.AlwaysFinishes, resulttest.Axis(digest.BudgetAxis, "1", "2"),
			resulttest.Axis("workloads[0].startup", "1s", "2s"))))
	assert.Equal(t, []string{"minReady-default-web-vs-a-b", "minReady-default-web-vs-A-b-2"},
		names(resulttest.PlanSweep(), result.Chart{Measure: "minReady:default/web", Axis: "../a/b"},
			result.Chart{Measure: "minReady:default/web", Axis: "A.b"}))
}

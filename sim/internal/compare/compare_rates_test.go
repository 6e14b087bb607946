package compare_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/driftsim/driftsim/internal/fleet"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

var gateTrials = flag.Int("gate-trials", 100, "comparisons behind each rate that the tests of the gate log")

var manifestTrials = flag.Int("manifest-trials", 2, "the same for manifests, each of which takes up to 55 runs")

// mostFalseAlarms is the 2.5% that the intervals allow, and three standard errors of so many trials.
func mostFalseAlarms() float64 { return 0.025 + 3*math.Sqrt(0.025*0.975/float64(*gateTrials)) }

func failureRate(t *testing.T, tolerance float64, draw func(*rand.Rand) (base, next *result.Saved)) float64 {
	t.Helper()
	random, failed := rand.New(rand.NewPCG(1, 2)), 0
	for range *gateTrials {
		base, next := draw(random)
		if c, _ := compared(t, base, next, sim.CompareOptions{Tolerance: tolerance}); !c.Passed {
			failed++
		}
	}
	return float64(failed) / float64(*gateTrials)
}

func TestGateRatesOnSyntheticNumbers(t *testing.T) {
	// Rollout times scatter by 5% with no luck shared, and peak nodes are 7 or 8. Only the first cell is slower.
	rate := func(cells, seeds int, slower, tolerance float64) float64 {
		return failureRate(t, tolerance, func(r *rand.Rand) (base, next *result.Saved) {
			side := func(slower float64) *result.Saved {
				grid := make([][]result.Run, cells)
				for i := range grid {
					grid[i] = rollouts(make([]float64, seeds)...)
					for s := range grid[i] {
						summary := &grid[i][s].Summary
						*summary.RolloutSeconds, summary.PeakNodes = 100*(1+slower+0.05*r.NormFloat64()), 7+r.IntN(2)
						grid[i][s].Workloads = nil
					}
					slower = 0
				}
				return savedRuns(grid...)
			}
			return side(0), side(slower)
		})
	}
	for _, cells := range []int{1, 12} {
		for _, seeds := range []int{3, 5, 10, 20} {
			alarms, power := rate(cells, seeds, 0, 0), rate(cells, seeds, 0.1, 0.05)
			t.Logf("%2d cells, %2d seeds: false alarms %.1f%%, 10%% slower caught %.0f%%", cells, seeds, 100*alarms, 100*power)
			assert.LessOrEqual(t, alarms, mostFalseAlarms())
			if seeds == 20 { // the change is then 6.3 standard errors, against a bar of at most 3.6
				assert.Greater(t, power, 0.9)
			}
		}
	}
}

func TestGateRatesOnSimulations(t *testing.T) {
	const pool = 60
	simulate := func(example string, settings ...string) []result.Run {
		scenario, err := scenarios.Load(example)
		require.NoError(t, err)
		scenario, err = scenario.With(settings...)
		require.NoError(t, err)
		sweep, err := sim.Repeat(t.Context(), scenario, sim.SweepOptions{Seeds: pool})
		require.NoError(t, err)
		return sweep.Cells[0].Runs
	}
	pick := func(runs []result.Run, indexes []int) *result.Saved {
		var picked []result.Run
		for _, i := range indexes {
			picked = append(picked, runs[i])
		}
		return savedRuns(picked)
	}
	java := simulate("java-slow-start")
	slower := simulate("java-slow-start", "cloud.latency.register={p50: 35s, p95: 50s}")
	storm := simulate("spot-storm")
	_, moved := compared(t, savedRuns(java), savedRuns(slower), fivePercent)
	t.Logf("nodes that register 10s later make the rollout %.1f%% longer", 100*(moved["rolloutSeconds"].New/moved["rolloutSeconds"].Base-1))

	for _, seeds := range []int{3, 5, 10, 20} {
		// Other seeds stand for a change that reshuffles all luck and does nothing else.
		alarms := func(runs []result.Run) float64 {
			return failureRate(t, 0, func(r *rand.Rand) (base, next *result.Saved) {
				order := r.Perm(pool)
				return pick(runs, order[:seeds]), pick(runs, order[seeds:2*seeds])
			})
		}
		power := failureRate(t, 0.05, func(r *rand.Rand) (base, next *result.Saved) {
			order := r.Perm(pool)[:seeds]
			return pick(java, order), pick(slower, order)
		})
		inJava, inStorm := alarms(java), alarms(storm)
		t.Logf("%2d seeds: false alarms %.1f%% (java-slow-start) and %.1f%% (spot-storm), later nodes caught %.0f%%", seeds, 100*inJava, 100*inStorm, 100*power)
		assert.LessOrEqual(t, inJava, mostFalseAlarms())
		if seeds >= 10 { // with fewer, a large worsening fails even if it is luck
			assert.LessOrEqual(t, inStorm, mostFalseAlarms())
		}
		if seeds == 20 {
			assert.Greater(t, power, 0.8)
		}
	}
}

func TestGateRatesOnManifests(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fleet.yaml")
	require.NoError(t, fleet.Write(path, 30))
	loaded := side(t, path).Scenario.Spec().Objects
	// A replica more reshuffles every placement and does no harm. The largest workload is hurt by a looser PDB.
	guarded := lo.Filter(loaded.Workloads, func(m *cluster.Manifest, _ int) bool {
		return slices.ContainsFunc(loaded.PDBs, func(pdb *policyv1.PodDisruptionBudget) bool {
			return pdb.Name == m.Name && pdb.Spec.MaxUnavailable != nil && pdb.Spec.MaxUnavailable.IntVal == 1
		})
	})
	largest := lo.MaxBy(guarded, func(a, b *cluster.Manifest) bool { return a.Replicas > b.Replicas })
	trials := *manifestTrials
	failed := func(input string, settings ...string) float64 {
		base, next := side(t, input), side(t, input, settings...)
		return float64(lo.CountBy(lo.Range(trials), func(i int) bool {
			return !gate(t, base, next, sim.CompareOptions{Tolerance: 0.05, Seed: new(int64(100 * i))}).Passed
		})) / float64(trials)
	}
	alarms := failed(path, fmt.Sprintf("%s:spec.replicas=%d", largest.Ref(), largest.Replicas+1))
	loosened := failed(path, "pdb/"+largest.Key()+":spec.maxUnavailable=50%")
	faster := failed("java-slow-start", "nodepool/default:spec.disruption.budgets=[{nodes: 25%}]")
	t.Logf("of %d: false alarms %.0f%%; a looser PDB on %d replicas caught %.0f%%; a larger budget caught %.0f%%",
		trials, 100*alarms, largest.Replicas, 100*loosened, 100*faster)
	assert.LessOrEqual(t, alarms, 0.1)
	assert.GreaterOrEqual(t, min(loosened, faster), 0.9)
}

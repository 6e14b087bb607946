package tune_test

import (
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const officeHours = "Mon-Fri 09:00-18:00 Europe/Berlin"

// slowDrains has a PDB that lets one pod go every six minutes.
func slowDrains() Story {
	return ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 1")).Set("workloads[0].startup=6m")
}

func TestAFreezeHoldsWheneverTheAMIArrives(t *testing.T) {
	t.Parallel()
	scenario := slowDrains().Scenario(t)
	tuned := recommended(t, scenario, sim.TuneOptions{Freezes: []string{officeHours}})
	plan := tuned.Tuning.Freezes[0]
	assert.Subset(t, tuned.Recommendation.NodePools["default"], plan.Budgets)
	assert.Greater(t, plan.LongestDrainSeconds, 360.0)
	assert.Greater(t, plan.LeadSeconds, plan.LongestDrainSeconds)
	assert.Equal(t, 4, plan.ClosingRuns)

	berlin := lo.Must(time.LoadLocation("Europe/Berlin"))
	for _, month := range []time.Month{time.February, time.June} {
		nine := time.Date(2026, month, 3, 9, 0, 0, 0, berlin)
		for before := time.Minute; before < 150*time.Minute; before += 7 * time.Minute {
			start := nine.Add(-before)
			run := slowDrains().Set(tuned.Recommendation.Set...).Set("start="+start.UTC().Format(time.RFC3339)).Run(t, "fast")
			assert.Zero(t, run.Summary.FrozenEvictions)
			require.NotEmpty(t, run.Log.Of("pod-evicted"))
			for _, seconds := range run.Log.Of("pod-evicted").Times() {
				hour := start.Add(time.Duration(seconds) * time.Second).Hour()
				assert.False(t, hour >= 9 && hour < 18, "an eviction at %d o'clock, from a start at %v", hour, start)
			}
		}
	}
}

func TestANewFreezeReplacesTheLastAndKeepsTheUsersOwn(t *testing.T) {
	t.Parallel()
	story := slowDrains().Add(NodePool("batch")).Set("nodepool/batch:spec.limits={cpu: 0}").
		Set(Budgets + `[{nodes: "1"}, {nodes: "0", reasons: [Drifted], schedule: "0 0 * * 6", duration: 48h}]`)
	first := recommended(t, story.Scenario(t), sim.TuneOptions{Freezes: []string{officeHours}}).Recommendation
	assert.Len(t, first.NodePools["default"], 4)
	assert.Subset(t, first.NodePools["batch"], first.NodePools["default"][2:], "a pool with no nodes yet is frozen too")

	tunedOnce := story.Set(first.Set...).Scenario(t)
	again := recommended(t, tunedOnce, sim.TuneOptions{Freezes: []string{officeHours}}).Recommendation
	assert.Equal(t, first.NodePools, again.NodePools)
	assert.Empty(t, again.Set)

	moved := recommended(t, tunedOnce, sim.TuneOptions{Freezes: []string{"default=daily 20:00-22:00 UTC"}}).Recommendation
	require.Len(t, moved.NodePools["default"], 4)
	assert.Equal(t, first.NodePools["default"][:2], moved.NodePools["default"][:2])
	assert.Equal(t, "0 20 * * 0-6", moved.NodePools["default"][3].Schedule)
	assert.Equal(t, first.NodePools["batch"], moved.NodePools["batch"])
}

func TestAFreezeThatCannotBeKeptNamesOneThatCan(t *testing.T) {
	t.Parallel()
	for why, opts := range map[string]sim.TuneOptions{
		"no time for drift":    {Freezes: []string{"daily 00:00-24:00 Europe/Berlin"}},
		"which is too little":  {Freezes: []string{"daily 00:00-23:45 UTC"}},
		"waits for the freeze": {Freezes: []string{"daily 00:00-06:00 UTC"}, Deadline: 3 * time.Hour},
	} {
		opts.Verify = new(false)
		tuned, err := sim.Tune(t.Context(), slowDrains().Scenario(t), opts)
		require.NoError(t, err)
		require.Nil(t, tuned.Recommendation, why)
		assert.Equal(t, result.Misses, tuned.Tuning.ClosestMiss.Verdict)
		advice := tuned.Tuning.ClosestMiss.Advice[0]
		require.Contains(t, advice, why)
		opts.Freezes = []string{strings.Split(advice, "'")[1]}
		recommended(t, slowDrains().Scenario(t), opts)
	}
}

func TestWhatCutsThroughAFreezeIsNamed(t *testing.T) {
	t.Parallel()
	warnings := func(story Story) string {
		return strings.Join(recommended(t, story.Scenario(t), sim.TuneOptions{Freezes: []string{officeHours}}).Warnings, "\n")
	}
	const template = "nodepool/default:spec.template.spec."
	consolidating := slowDrains().Consolidating("WhenEmptyOrUnderutilized", "1h").Set("duration=null", "events=[{at: 0s, drift: {}}]")
	exposed := warnings(consolidating.
		Set(template+"terminationGracePeriod=24h", template+"expireAfter=720h"))
	safe := warnings(consolidating.
		Set(template+"expireAfter=Never", Budgets+`[{nodes: "1"}, {nodes: "0", reasons: [Underutilized]}]`))
	for _, cause := range []string{"terminationGracePeriod can cut", "Expiry ignores budgets", "consolidation still evicts"} {
		assert.Contains(t, exposed, cause)
		assert.NotContains(t, safe, cause)
	}

	_, err := sim.Tune(t.Context(), slowDrains().Scenario(t), sim.TuneOptions{Freezes: []string{"web=" + officeHours}})
	assert.ErrorContains(t, err, "names no NodePool of the manifests, which have default")
}

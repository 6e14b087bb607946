package result

import (
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// Comparison says what changed from one result to another, and whether chance can explain it.
type Comparison struct {
	APIVersion string `json:"apiVersion"`
	Engine     string `json:"engine"`
	// KarpenterVersion is the new result's. A note names the base's if it differs.
	KarpenterVersion string `json:"karpenterVersion"`
	Scenario         string `json:"scenario"`
	Base             string `json:"base"` // the names of the two files
	New              string `json:"new"`
	// Tolerance is the share of a base value by which a measure may worsen.
	Tolerance float64 `json:"tolerance"`
	// Confidence is the chance that all the intervals hold their true changes at once.
	Confidence float64 `json:"confidence"`
	// Strict makes a failure of an unclear change, and of anything Missing.
	Strict  bool     `json:"strict"`
	Passed  bool     `json:"passed"`
	Changes []Change `json:"changes"`
	// Missing says what the base has and the new result lacks, which is therefore not judged.
	Missing []string `json:"missing"`
	Notes   []string `json:"notes"`

	LostProtection []LostProtection `json:"lostProtection,omitempty"`
	// Findings and Warnings are those that half the runs of one side have, and none of the other.
	Findings NewAndGone[Finding] `json:"findings,omitzero"`
	Warnings NewAndGone[string]  `json:"warnings,omitzero"`

	// The rest are set only if both sides are manifests.

	// Merge is what the change does by itself.
	Merge *Merge `json:"merge,omitempty"`
	Edits []Edit `json:"edits,omitempty"`
	// Unread tells of the parts of the new side that are not simulated, so that no edit to them shows.
	Unread []string `json:"unread,omitempty"`
	// FailedChecks are the bounds of `expect` that only the new side fails.
	FailedChecks []Check `json:"failedChecks,omitempty"`
	// Followed are the runs that have a Timeline, for a report: the first seed's, if they were asked for.
	Followed []FollowedRun `json:"-"`
	// Seeds were run on each side, of MostSeeds that were allowed. Runs counts every simulation.
	Seeds     int `json:"seeds,omitempty"`
	MostSeeds int `json:"mostSeeds,omitempty"`
	Runs      int `json:"runs,omitempty"`
}

// FollowedRun is a run of a comparison, and what it is of.
type FollowedRun struct {
	Run
	What string // such as "the new side"
}

// Judgement is what a comparison makes of one change.
type Judgement string

// The judgements.
const (
	Regression  Judgement = "regression"  // real, and worse by more than the tolerance
	Unclear     Judgement = "unclear"     // worse by more than the tolerance, but not shown to be real
	Improvement Judgement = "improvement" // real, and better by more than the tolerance
	Outweighed  Judgement = "outweighed"  // an improvement in time or cost that comes with harm, or with lost protection
	Tolerated   Judgement = "tolerated"   // real, but within the tolerance
	Noise       Judgement = "noise"       // not shown to be real
	Same        Judgement = "same"        // equal on every seed
)

// The measures that only a comparison has. Each is 1 for a run of which it is true, and else 0.
var (
	Unfinished = Measure{"unfinished", "Rollouts that do not finish", Share, 1}
	Unsettled  = Measure{"unsettled", "Runs that end stuck or at the timeout", Share, 1}
	Unmet      = Measure{"unmetRequests", "Runs in which a request never gets its nodes", Share, 1}
	GoalMissed = Measure{"goalMissed", "Tunings that miss their goal", Share, 1}
)

// The measures that only a comparison of many workloads has.
var (
	MeanWarmShare = Measure{"meanWarmShare", "Lowest warm share, averaged over workloads", Share, -1}
	TotalOutage   = Measure{"totalOutageSeconds", "Outage, summed over workloads", Seconds, 1}
)

// ComparedMeasure describes the Measure of a Change.
func ComparedMeasure(key string) Measure {
	own := []Measure{Unfinished, Unsettled, Unmet, GoalMissed, MeanWarmShare, TotalOutage}
	if i := slices.IndexFunc(own, func(m Measure) bool { return m.Name == key }); i >= 0 {
		return own[i]
	}
	m, _ := MeasureNamed(key)
	return m
}

// harms are the measures that come before time and cost, the gravest first.
var harms = []string{
	"outageSeconds", TotalOutage.Name, "forcedDeletions", "overloadSeconds", "minWarmShare", MeanWarmShare.Name,
	Unfinished.Name, Unsettled.Name, Unmet.Name, GoalMissed.Name, "failedRuns",
	"minReady", "minWarm", "belowTargetSeconds", "minLoadCover", "restarts", "frozenEvictions", "lostWorkSeconds",
}

// Change is one measure in one cell.
type Change struct {
	Settings map[string]string `json:"settings"`
	Measure  string            `json:"measure"` // a key of Run.Measures, or the name of one of the above
	Finding  Judgement         `json:"finding"`
	Seeds    int               `json:"seeds"` // pairs of runs that have the measure
	Base     float64           `json:"base"`  // the mean over those
	New      float64           `json:"new"`
	// Low and High bound New less Base, in the measure's unit. They are null if there is no interval.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
	// SeedsNeeded would show an unclear change to be real four times in five, if it is as large as it seems.
	// It is absent if there is one seed, which says nothing of the spread, or if 10,000 would not do.
	SeedsNeeded int `json:"seedsNeeded,omitempty"`
	// Large marks an unclear change that is so great, on most seeds, that it fails all the same.
	Large bool `json:"large,omitempty"`
	// EditedObjects are those whose edits may be behind it, the likeliest first. If it is Traced there is one, and
	// either no other was edited or putting it back undid most of the change.
	EditedObjects []string `json:"editedObjects,omitempty"`
	Traced        bool     `json:"traced,omitempty"`
	// BaseValues and NewValues are those of each pair of runs, for a report.
	BaseValues []float64 `json:"-"`
	NewValues  []float64 `json:"-"`
}

// Harms reports whether the measure is of availability, or of work that is lost, and not of time or cost.
func (c Change) Harms() bool { return c.harmRank() < len(harms) }

func (c Change) harmRank() int {
	name, _, _ := strings.Cut(c.Measure, ":")
	return slices.Index(append(slices.Clip(harms), name), name)
}

// ByGravity has the indexes of Changes, the worst news first: by judgement, then harm before time and cost, and then
// the greatest first.
func (c *Comparison) ByGravity() []int {
	judgements := []Judgement{Regression, Unclear, Outweighed, Improvement, Tolerated, Noise, Same}
	ranks := lo.Map(c.Changes, func(change Change, _ int) []float64 {
		judgement := float64(slices.Index(judgements, change.Finding))
		if change.Large { // it comes before the other unclear ones
			judgement -= 0.5
		}
		size := math.Abs(change.New - change.Base)
		if !change.Harms() && change.Base != 0 { // these are ranked across units
			size /= math.Abs(change.Base)
		}
		return []float64{judgement, float64(change.harmRank()), -size}
	})
	order := lo.Range(len(c.Changes))
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(ranks[a], ranks[b]) })
	return order
}

// MayBeChance reports whether a change was not shown to be real, and is not large enough to count all the same.
func (c Change) MayBeChance() bool { return c.Finding == Noise || c.Finding == Unclear && !c.Large }

// Fails says whether a change fails the comparison.
func (c *Comparison) Fails(change Change) bool {
	return change.Finding == Regression || change.Finding == Unclear && (c.Strict || change.Large)
}

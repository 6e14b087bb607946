package freeze

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/karpenter"
)

var onlyDrift = []karpv1.DisruptionReason{karpv1.DisruptionReasonDrifted}

// Budgets block drift in the closed minutes, and for a lead before them. Spans that differ only in their day share
// a pair of budgets.
func (w *Week) Budgets(lead time.Duration) (budgets []karpv1.Budget) {
	alike := lo.PartitionBy(w.spans(true), func(s span) span { return span{s.from % minutesPerDay, s.length} })
	for _, spans := range alike {
		budgets = append(budgets, budgetOf(spans, minutes(lead)), budgetOf(spans, 0))
	}
	return budgets
}

// budgetOf always names the days, even all seven, so that the budget cannot be taken for a gap of an interval.
func budgetOf(spans []span, lead int) karpv1.Budget {
	var days [7]bool
	for _, s := range spans {
		days[inWeek(s.from-lead)/minutesPerDay] = true
	}
	from := inWeek(spans[0].from-lead) % minutesPerDay
	return karpv1.Budget{
		Nodes: "0", Reasons: onlyDrift,
		Schedule: new(fmt.Sprintf("%d %d * * %s", from%60, from/60, dayRanges(days, lo.Range(7), strconv.Itoa))),
		Duration: &metav1.Duration{Duration: time.Duration(spans[0].length+lead) * time.Minute},
	}
}

// Without takes out the pairs of budgets that Week.Budgets writes.
func Without(budgets []karpv1.Budget) []karpv1.Budget {
	return lo.Reject(budgets, func(_ karpv1.Budget, i int) bool { return isLead(budgets, i) || isLead(budgets, i-1) })
}

// InWritten picks the budgets that freeze drift: those of 0 with a schedule, but for the gaps of an interval and the
// budgets that only close early for another. Drains are meant to go on in both.
func InWritten(written []karpv1.Budget) []karpv1.Budget {
	budgets, _ := karpenter.WithoutOpenings(written)
	return lo.Filter(budgets, func(b karpv1.Budget, i int) bool {
		return b.Schedule != nil && karpenter.Blocks(b) && karpenter.Covers(b, karpv1.DisruptionReasonDrifted) &&
			!isLead(budgets, i)
	})
}

// isLead reports whether a budget begins before the next in the list, and always ends with it.
func isLead(budgets []karpv1.Budget, i int) bool {
	if i < 0 || i+1 >= len(budgets) {
		return false
	}
	ends := weeklyEnds(budgets[i])
	return len(ends) > 0 && slices.Equal(ends, weeklyEnds(budgets[i+1])) &&
		budgets[i].Duration.Duration > budgets[i+1].Duration.Duration
}

// weeklyEnds lists the minutes of the week at which a budget ends, if it blocks only drift and once a day at most.
func weeklyEnds(b karpv1.Budget) (ends []int) {
	if !karpenter.Blocks(b) || !slices.Equal(b.Reasons, onlyDrift) || b.Schedule == nil || b.Duration == nil {
		return nil
	}
	var minute, hour int
	var days string
	if _, err := fmt.Sscanf(*b.Schedule, "%d %d * * %s", &minute, &hour, &days); err != nil {
		return nil
	}
	schedule, err := karpenter.ParseSchedule(*b.Schedule)
	if err != nil {
		return nil
	}
	t := time.Unix(0, 0).UTC()
	for range 7 {
		t = schedule.Next(t)
		ends = append(ends, minuteOfWeek(t.Add(b.Duration.Duration)))
	}
	slices.Sort(ends)
	return slices.Compact(ends)
}

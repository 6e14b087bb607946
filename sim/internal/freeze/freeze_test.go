package freeze_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clock "k8s.io/utils/clock/testing"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/freeze"
	"github.com/driftsim/driftsim/sim/internal/measure"
)

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func parsed(texts ...string) []freeze.Freeze {
	return lo.Map(texts, func(text string, _ int) freeze.Freeze { return lo.Must(freeze.Parse(text)) })
}

func TestWhatPeopleType(t *testing.T) {
	for typed, want := range map[string]string{
		"mon – FRI 9:00 – 18:00 europe/berlin":        "Mon-Fri 09:00-18:00 Europe/Berlin",
		"web = Sat, Sun 00:00-24:00 utc":              "web=Sat-Sun 00:00-24:00 UTC",
		"Fri-Mon 22:00-06:00 Asia/Kolkata":            "Mon,Fri-Sun 22:00-06:00 Asia/Kolkata",
		"Daily 18:00-00:00 UTC":                       "daily 18:00-24:00 UTC",
		"9-17 UTC":                                    "daily 09:00-17:00 UTC",
		"weekends America/New_York":                   "Sat-Sun 00:00-24:00 America/New_York",
		"Monday to Thurs,sat 9am-5:30pm Europe/Paris": "Mon-Thu,Sat 09:00-17:30 Europe/Paris",
	} {
		f, err := freeze.Parse(typed)
		require.NoError(t, err)
		assert.Equal(t, want, f.String())
	}
}

func TestWhatIsRefused(t *testing.T) {
	for typed, want := range map[string]string{
		"":                                 "give days, hours and a time zone",
		"Mon-Fri 09:00-18:00":              "must end with a time zone",
		"Mon-Fri 09:00-18:00 Europe/Berln": `"Europe/Berln" is not a time zone`,
		"Mon-Fri 09:00-18:00 Local":        "not a time zone",
		"Mon-Fri 09:00-18:00 EST":          "no summer time",
		"Mon-Fry 09:00-18:00 UTC":          `"mon-fry" is not a day`,
		", 09:00-18:00 UTC":                "names no day",
		"Mon 09:00-25:00 UTC":              "not a range of hours",
		"Mon 09:60-18:00 UTC":              "not a range of hours",
		"Mon 09:00 UTC":                    "not a range of hours",
		"Mon 09:00-09:00 UTC":              "is empty",
		"Mon 1-5pm UTC":                    "at one end only",
		"=Mon 09:00-18:00 UTC":             "name a NodePool",
	} {
		_, err := freeze.Parse(typed)
		assert.ErrorContains(t, err, want, typed)
	}
}

func TestBudgetsCoverBothSeasons(t *testing.T) {
	for text, want := range map[string]string{
		"Mon-Fri 09:00-18:00 Europe/Berlin":    "[{0 [Drifted] 40 6 * * 1-5 10h20m} {0 [Drifted] 0 7 * * 1-5 10h}]",
		"Mon-Fri 09:00-18:00 Australia/Sydney": "[{0 [Drifted] 40 21 * * 0-4 10h20m} {0 [Drifted] 0 22 * * 0-4 10h}]",
		"Sun 05:30-07:00 Asia/Kolkata":         "[{0 [Drifted] 40 23 * * 6 1h50m} {0 [Drifted] 0 0 * * 0 1h30m}]",
		"Fri-Mon UTC":                          "[{0 [Drifted] 40 23 * * 4 96h20m} {0 [Drifted] 0 0 * * 5 96h}]",
	} {
		assert.Equal(t, want, fmt.Sprint(measure.AsWritten(freeze.Cover(parsed(text), newYear).Budgets(20*time.Minute))))
	}
	assert.Equal(t, 5*time.Hour, freeze.SeasonsCost(parsed("Mon-Fri 09:00-18:00 Europe/Berlin"), newYear))
}

func TestKarpenterBlocksEveryFrozenMinuteOfAYear(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{
		"Europe/Berlin", "America/Los_Angeles", "Australia/Lord_Howe", "Asia/Kathmandu", "Pacific/Auckland", "Africa/Casablanca",
	} {
		day := func() time.Weekday { return time.Weekday(random.IntN(7)) }
		hour := func() string { return fmt.Sprintf("%d:%02d", random.IntN(24), random.IntN(60)) }
		freezes := parsed(fmt.Sprintf("%s-%s %s-%s %s", day(), day(), hour(), hour(), zone), "Sun 01:30-03:30 "+zone)
		lead := time.Duration(1+random.IntN(60)) * time.Minute
		budgets := freeze.Cover(freezes, newYear).Budgets(lead)
		// A schedule of days of the week gives the same answer each week, so Karpenter is asked once for each minute.
		const week = 7 * 24 * time.Hour
		blocked := lo.Times(int(week/time.Minute), func(minute int) bool {
			now := clock.NewFakeClock(newYear.Add(time.Duration(minute) * time.Minute))
			return slices.ContainsFunc(budgets, func(b karpv1.Budget) bool { return lo.Must(b.IsActive(now)) })
		})
		frozen := 0
		for since := lead; since < 53*week; since += time.Minute {
			if at := newYear.Add(since); freezes[0].Holds(at) || freezes[1].Holds(at) {
				frozen++
				if !blocked[since%week/time.Minute] || !blocked[(since-lead)%week/time.Minute] {
					t.Fatalf("%v leaves drift open at %v, or %v before", freezes, at, lead)
				}
			}
		}
		assert.Positive(t, frozen)
		assert.Equal(t, freeze.Cover(freezes, newYear).Early(lead).Open(), time.Duration(lo.Count(blocked, false))*time.Minute)
	}
}

func TestAFreezeIsToldFromAnIntervalAndFromOtherBudgets(t *testing.T) {
	pair := freeze.Cover(parsed("daily 09:00-10:00 UTC"), newYear).Budgets(time.Hour)
	own := freeze.Cover(parsed("Sat UTC"), newYear).Budgets(time.Hour)[:1]
	gaps := karpenter.Openings{Interval: 6 * time.Hour}.Budgets()
	all := slices.Concat(own, pair, gaps)
	assert.Equal(t, slices.Concat(own, gaps), freeze.Without(all))
	assert.Equal(t, slices.Concat(own, pair[1:]), freeze.InWritten(all))
}

func TestTheNearestFreezeThatLeavesAnHour(t *testing.T) {
	nearest := freeze.Nearest(parsed("daily 00:00-24:00 Europe/Berlin"), func(shorter []freeze.Freeze) bool {
		return freeze.Cover(shorter, newYear).LongestOpening() >= time.Hour
	})
	assert.Equal(t, "[daily 00:00-22:00 Europe/Berlin]", fmt.Sprint(nearest))
}

package narrative

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

func (p *story) standings(sweep *result.Sweep) {
	t := sweep.Tuning
	table := page.NewTable("", "SETTING", "ROLLOUT", "LEAST WARM", "EXTRA NODES", "GOAL HELD")
	add := func(role string, s result.Standing) {
		name := "as in the input"
		switch {
		case len(s.Settings) == 0:
		case len(t.Searches) > 1:
			name = "as above"
		default:
			name = digest.SettingName(sweep.Axes, s.Settings)
		}
		table.Add(role, name, p95Time(s), result.Percent(s.WarmShare), strconv.Itoa(s.ExtraNodes),
			fmt.Sprintf("%d/%d", s.Kept, s.Seeds))
	}
	if rec := sweep.Recommendation; rec != nil {
		add("recommended", rec.Search)
	} else {
		add("closest miss", t.ClosestMiss.Standing)
	}
	for _, s := range t.RunnersUp {
		add("runner-up", s)
	}
	add("today", t.Today)
	p.Add(page.Break{}, table, page.Break{})
	p.Note("Each figure holds on 95% of the seeds. Least warm is of the workload with the least to spare. " +
		searched(sweep))
}

var verdictPhrases = []struct {
	verdict result.Verdict
	phrase  string
}{
	{result.Meets, "met the goal"}, {result.Misses, "missed it"}, {result.MissesFreshSeeds, "missed it on fresh seeds"},
	{result.MissesOnKarpenter, "missed it on the real controllers"}, {result.Slower, "could not be the fastest"},
}

func searched(sweep *result.Sweep) string {
	verdicts := lo.Map(sweep.Cells, func(c result.Cell, _ int) result.Verdict { return c.Standing.Verdict })
	if searches := sweep.Tuning.Searches; len(searches) > 1 {
		tried := lo.FlatMap(searches, func(s result.PoolSearch, _ int) []result.PoolTrial { return s.Tried })
		verdicts = lo.Map(tried, func(t result.PoolTrial, _ int) result.Verdict { return t.Verdict })
	}
	var parts []string
	for _, v := range verdictPhrases {
		if n := lo.Count(verdicts, v.verdict); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, v.phrase))
		}
	}
	return fmt.Sprintf("Of %s tried, %s. %s.", words.Count(len(verdicts), "setting"),
		strings.Join(parts, ", "), words.Simulated(sweep.Scenario, sweep.KarpenterVersion, sweep.Engine))
}

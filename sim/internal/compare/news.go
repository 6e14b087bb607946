package compare

import (
	"regexp"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/result"
)

// folders matches the path of a file, and keeps its name.
var folders = regexp.MustCompile(`\S*/([^\s/]+\.(?:ya?ml|json|csv))`)

// onlyIn lists the items that at least half of some runs have, and no run of the other side.
func onlyIn[T any](runs, others []result.Run, itemsOf func(result.Run) []T, name func(T) string) []T {
	all := func(runs []result.Run) []T {
		return lo.FlatMap(runs, func(run result.Run, _ int) []T { return lo.UniqBy(itemsOf(run), name) })
	}
	here, there := lo.CountValuesBy(all(runs), name), lo.CountValuesBy(all(others), name)
	return lo.Filter(lo.UniqBy(all(runs), name), func(item T, _ int) bool {
		return 2*here[name(item)] >= len(runs) && there[name(item)] == 0
	})
}

// addNews adds the findings and warnings that only one of two cells has. A baseline file holds neither.
func (c *comparer) addNews(base, next []result.Run) {
	if base[0].Findings != nil && next[0].Findings != nil {
		findings := func(run result.Run) []result.Finding { return run.Findings }
		// The workload that an outage is named for is only the one that it hit longest.
		name := func(f result.Finding) string {
			return string(f.Harm) + " " + f.Cause + lo.Ternary(len(f.Workloads) > 0, "", " "+f.Object)
		}
		news := &c.out.Findings
		news.New = lo.UniqBy(append(news.New, onlyIn(next, base, findings, name)...), name)
		news.Gone = lo.UniqBy(append(news.Gone, onlyIn(base, next, findings, name)...), name)
	}
	if base[0].Warnings != nil && next[0].Warnings != nil {
		warnings := func(run result.Run) []string { return run.Warnings }
		// A warning may name a file, whose folder is all that differs between the sides.
		whole := func(warning string) string {
			return folders.ReplaceAllString(warning, "$1")
		}
		// One whose list of objects has changed is not gone, and is new if the list has gained any.
		sentence := func(warning string) string { return whole(lo.FirstOrEmpty(strings.Split(warning, ": "))) }
		news := &c.out.Warnings
		news.New = lo.Union(news.New, lo.Filter(onlyIn(next, base, warnings, whole), func(warning string, _ int) bool {
			was, found := lo.Find(base[0].Warnings, func(old string) bool { return sentence(old) == sentence(warning) })
			return !found || !lo.Every(listedIn(whole(was)), listedIn(whole(warning)))
		}))
		news.Gone = lo.Union(news.Gone, onlyIn(base, next, warnings, sentence))
	}
}

// listedIn is the names after a warning's colon.
func listedIn(warning string) []string {
	_, list, _ := strings.Cut(strings.TrimSuffix(warning, "."), ": ")
	return strings.Split(list, ", ")
}

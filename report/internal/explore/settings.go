package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// The bound on the runs that are made again for a report. The chosen setting and today's are not held to it.
const (
	mostCourses = 24
	// mostFollowed counts nodes and workloads, with which both the work and the size of a course grow.
	mostFollowed = 5000
)

// setting is a row of a sweep's table: a cell or, where only seeds differ, one seed.
type setting struct {
	digest.Cell
	name, role string
	median     result.Run // unless it has no runs
}

// Settings are those of a sweep, and the few whose course its report shows.
type Settings struct {
	sweep *result.Sweep
	all   []setting
	// chosen and today are indexes of all, or html.None.
	chosen, today int
}

// SettingsOf lists a sweep's settings.
func SettingsOf(sweep *result.Sweep) *Settings {
	s := &Settings{sweep: sweep, chosen: html.None, today: html.None}
	chosen, why, found := digest.Chosen(sweep)
	if s.ofSeeds() {
		s.addSeeds(digest.CellsOf(sweep)[0])
		return s
	}
	for i, c := range digest.CellsOf(sweep) {
		s.add(c, cmp.Or(c.Label(sweep), "as in the input"))
		if found && maps.Equal(c.Settings, chosen.Settings) {
			s.chosen, s.all[i].role = i, why
		}
	}
	if sweep.Today != nil {
		s.addToday(digest.CellOf(*sweep.Today, sweep.Seeds))
	}
	return s
}

// ofSeeds reports whether the sweep is one scenario on several seeds.
func (s *Settings) ofSeeds() bool {
	return !s.sweep.Searched() && len(s.sweep.Axes) == 0 && len(s.sweep.Cells) == 1
}

func (s *Settings) add(c digest.Cell, name string) {
	added := setting{Cell: c, name: name}
	if len(c.Runs) > 0 {
		added.median = digest.MedianRun(c.Runs)
	}
	s.all = append(s.all, added)
}

func (s *Settings) addSeeds(c digest.Cell) {
	for i := range c.Runs {
		s.add(digest.CellOf(result.Cell{Runs: c.Runs[i : i+1]}, 1), fmt.Sprint("seed ", c.Runs[i].Seed))
	}
	if len(c.Runs) > 0 {
		median := digest.MedianRun(c.Runs).Seed
		s.chosen = slices.IndexFunc(c.Runs, func(run result.Run) bool { return run.Seed == median })
		s.all[s.chosen].role = "the median of " + words.Count(len(c.Runs), "seed")
	}
}

// addToday marks the cell that changes nothing, or else adds one.
func (s *Settings) addToday(today digest.Cell) {
	s.today = slices.IndexFunc(s.all, func(other setting) bool {
		return slices.Equal(other.Set, today.Set) && len(other.Runs) == len(today.Runs)
	})
	if s.today < 0 {
		s.today = len(s.all)
		s.add(today, "as in the input")
	}
	s.all[s.today].role = words.Joined(", and ", s.all[s.today].role, "today's setting")
}

// followed has the indexes of the settings whose course is shown: the chosen one, today's, and then those nearest
// to the chosen one in the table, as far as the bound allows. The real controllers are too slow for the last.
func (s *Settings) followed() []int {
	first := lo.Without([]int{s.chosen, s.today}, html.None)
	rest := lo.Range(len(s.all))
	distance := func(i int) int { return max(i-s.chosen, s.chosen-i) }
	slices.SortStableFunc(rest, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	var followed []int
	size := 0
	for _, i := range lo.Union(first, rest) {
		run := s.all[i].median
		size += run.Summary.StartingNodes + run.Summary.NodesLaunched + len(run.Workloads)
		fits := len(followed) < mostCourses && size <= mostFollowed && s.sweep.Engine == narrative.FastEngine
		if len(s.all[i].Runs) > 0 && (fits || slices.Contains(first, i)) {
			followed = append(followed, i)
		}
	}
	return followed
}

// Reruns are the median runs of the settings that are followed, the chosen one first.
func (s *Settings) Reruns() []result.Rerun {
	return lo.Map(s.followed(), func(i, _ int) result.Rerun { return s.all[i].rerun() })
}

func (s setting) rerun() result.Rerun { return result.Rerun{Set: s.Set, Seed: s.median.Seed} }

// Shown is a run whose course a report shows.
type Shown struct {
	*result.Run
	Title string
	Lead  string // says which run it is
}

// Shown names some runs that were made for Reruns.
func (s *Settings) Shown(replayed []*result.Run) []Shown {
	followed := s.followed()
	return lo.Map(replayed, func(run *result.Run, i int) Shown { return s.shown(s.all[followed[i]], run) })
}

func (s *Settings) shown(of setting, replayed *result.Run) Shown {
	shown := Shown{Title: of.name, Lead: "This is " + words.Joined(", ", of.name, of.role) + "."}
	if !s.ofSeeds() {
		shown.Title = fmt.Sprintf("%s, seed %d", of.name, replayed.Seed)
		shown.Lead = fmt.Sprintf("This is seed %d, the median of %s of %s.", replayed.Seed,
			words.Count(len(of.Runs), "seed"), words.Joined(": ", of.role, of.name))
	}
	if of.role != "" {
		shown.Title += " (" + of.role + ")"
	}
	if !maps.Equal(replayed.Measures(), of.median.Measures()) {
		shown.Run = replayed
		shown.Lead += " It was run again for these charts and did not repeat itself, so its figures differ from the table's."
		return shown
	}
	// The first time, its findings may have been given fixes.
	shown.Run = &of.median
	shown.Timeline = replayed.Timeline
	return shown
}

// Data has every setting, and the courses of the runs that are shown. commandFor gives the line that reports on one
// run alone. It is nil if the scenario is not at hand.
func (s *Settings) Data(shown []Shown, commandFor func(result.Rerun) string) html.Data {
	data := html.Data{Sweep: &html.Sweep{Chosen: s.chosen, Table: s.table()}}
	for _, run := range shown {
		course := Course(run.Title, run.Run)
		course.Summary = slices.Insert(course.Summary, 0, words.Printable(run.Lead))
		data.Courses = append(data.Courses, course)
	}
	followed := s.followed()
	for i, each := range s.all {
		told := s.detail(each)
		told.Course = slices.Index(followed[:len(shown)], i)
		if told.Course == html.None {
			told.NoCourse = s.whyNoCourse(each, slices.Contains(followed, i))
		}
		if commandFor != nil && len(each.Runs) > 0 {
			told.Command = words.Printable(commandFor(each.rerun()))
		}
		data.Sweep.Settings = append(data.Sweep.Settings, told)
	}
	return data
}

func (s *Settings) whyNoCourse(of setting, wanted bool) string {
	switch {
	case len(of.Runs) == 0:
		return "It was not run."
	case wanted:
		return "Its course is not in this report, since no run could be made again: " +
			"the command was interrupted, or lacked its input."
	case s.sweep.Engine != narrative.FastEngine:
		return "Its course is not in this report, since the real controllers are slow to run again."
	}
	return fmt.Sprintf("Its course is not in this report, which follows at most %d runs, with %d nodes and workloads in all.",
		mostCourses, mostFollowed)
}

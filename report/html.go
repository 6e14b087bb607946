package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/explore"
	"github.com/driftsim/driftsim/report/internal/figures"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Origin says how a result was made.
type Origin struct {
	Command  string // the line that reproduces it
	Stdin    bool   // the command read its standard input
	Live     bool   // the command read a live cluster
	Versions string // such as "driftsim v0.2.0"
	// CommandFor, if set, gives the line that reports on one run of a sweep.
	CommandFor func(result.Rerun) string
}

// RunHTML writes a run as one page that needs no other file. It has the run's course if the run has a Timeline.
func RunHTML(w io.Writer, run *result.Run, origin Origin) error {
	answer, rest := narrative.RunAroundWaits(run)
	d := html.Document{Subject: subject(!run.Summary.Triggered), Scenario: run.Scenario, Verdict: answer}
	if run.Summary.Triggered {
		dip, _ := narrative.Dip("", *run)
		d.Verdict = afterAnswer(d.Verdict, dip)
	}
	var parts []html.Part
	if run.Timeline != nil {
		d.Data.Courses = []html.Course{explore.Course(fmt.Sprint("seed ", run.Seed), run)}
		parts = figures.Course(d.Data.Courses[0], run.Timeline.Nodes)
	}
	parts = slices.Concat(parts, figures.Waits(run), []html.Part{html.Blocks(rest)})
	d.Sections = []html.Section{
		{ID: "run", Title: "The course of the run", Parts: parts},
		inWords("findings", "Every finding", narrative.AllFindings(*run)),
	}
	return origin.write(w, d, run.Warnings, simulated(run.Engine, run.KarpenterVersion, run.Assumptions, origin))
}

// ShownRuns names the runs whose course a sweep's page shows, each the median of its setting. First is a search's
// recommendation or closest miss, or else the setting that the sweep leads with. There are none if nothing was run.
func ShownRuns(sweep *result.Sweep) []result.Rerun { return explore.SettingsOf(sweep).Reruns() }

// SweepHTML writes a sweep, a tuning or a sizing as RunHTML writes a run. replayed are the runs that ShownRuns
// names, made again with their Timelines, or nil to do without.
func SweepHTML(w io.Writer, sweep *result.Sweep, replayed []*result.Run, origin Origin) error {
	p := narrative.Sweep(sweep)
	d := html.Document{Subject: subject(digest.Planning(sweep)), Scenario: sweep.Scenario, Verdict: p.Verdict}
	if c, _, _ := digest.Chosen(sweep); !sweep.Searched() && c.Rollout.P50 != nil {
		dip, _ := narrative.ChosenDip(sweep)
		d.Verdict = afterAnswer(d.Verdict, dip)
	}
	compared := html.Section{ID: "settings", Title: "The settings compared", Parts: figures.Settings(sweep)}
	d.Sections = []html.Section{compared, inWords("details", "In figures", p.Details)}
	if sweep.Tuning != nil { // The edits to make come before what the search tried.
		d.Sections = []html.Section{
			inWords("details", "The plan in detail", p.Details),
			inWords("unprotected", "Every edit to a workload", narrative.EveryUnprotected(sweep.Tuning)),
			compared,
		}
	}
	settings := explore.SettingsOf(sweep)
	shown := settings.Shown(replayed)
	d.Data = settings.Data(shown, origin.CommandFor)
	if len(shown) > 0 {
		run := shown[0].Run
		answer, rest := narrative.RunAroundWaits(run)
		parts := slices.Concat([]html.Part{html.Blocks{page.Heading(shown[0].Lead)}, html.Blocks(answer)},
			figures.Course(d.Data.Courses[0], run.Timeline.Nodes), figures.Waits(run), []html.Part{html.Blocks(rest)})
		d.Sections = append(d.Sections, html.Section{ID: "run", Title: "One run in detail", Parts: parts},
			inWords("findings", "Every finding of that run", narrative.AllFindings(*run)))
	}
	return origin.write(w, d, sweep.Warnings, simulated(sweep.Engine, sweep.KarpenterVersion, sweep.Assumptions, origin))
}

// ComparisonHTML writes a comparison as RunHTML writes a run, with every change and every edit.
func ComparisonHTML(w io.Writer, c *result.Comparison, origin Origin) error {
	topics := narrative.WholeComparison(c)
	d := html.Document{Subject: "Comparison", Scenario: c.Scenario, Verdict: topics.Verdict}
	d.Data.Comparison = explore.Comparison(c)
	for _, followed := range c.Followed {
		d.Data.Courses = append(d.Data.Courses, explore.Course(fmt.Sprintf("%s, seed %d", followed.What, followed.Seed), &followed.Run))
	}
	d.Sections = []html.Section{
		{ID: "changes", Title: "What changed", Parts: figures.Changes(c)},
		inWords("news", "New or gone", topics.News),
		inWords("edits", "Every edit", topics.Edits),
	}
	return origin.write(w, d, nil, append(topics.Origin, origin.madeBy()...))
}

// ExplanationHTML writes a real rollout as RunHTML writes a run.
func ExplanationHTML(w io.Writer, e *result.Explanation, origin Origin) error {
	verdict, notes := narrative.WholeExplanation(e)
	d := html.Document{Subject: "Real rollout", Scenario: e.Start.Format("2006-01-02 15:04 MST"), Verdict: verdict}
	course := explore.RealCourse(e)
	d.Data.Courses = []html.Course{course}
	var tables page.Page
	tables.Section("Stalls", narrative.StallTable(e))
	tables.Section("Nodes", narrative.RealNodeTable(e))
	d.Sections = []html.Section{
		{ID: "progress", Title: "Progress", Parts: []html.Part{html.Figure{Figure: figures.ProgressOnCalendar(e)}}},
		{ID: "run", Title: "The course of the rollout",
			Parts: append(figures.Course(course, explore.RealNodes(e)), html.Blocks(tables.Blocks()))},
	}
	return origin.write(w, d, nil, append(notes, origin.madeBy()...))
}

// inWords is a section with no figure. One with no words either is left out of the page.
func inWords(id, title string, blocks []page.Block) html.Section {
	section := html.Section{ID: id, Title: title}
	if len(blocks) > 0 {
		section.Parts = []html.Part{html.Blocks(blocks)}
	}
	return section
}

func subject(noRollout bool) string { return lo.Ternary(noRollout, "Capacity", "Node rollout") }

// simulated says what a simulation assumed, and what made it.
func simulated(engine, karpenter string, assumptions []string, o Origin) []page.Block {
	made := words.Joined(" by ", "Simulated on engine `"+engine+"`", o.Versions)
	return []page.Block{page.List(assumptions), page.Prose{Text: words.Joined(", for ", made, words.Karpenter(karpenter)) + "."}}
}

func (o Origin) madeBy() []page.Block {
	if o.Versions == "" {
		return nil
	}
	return []page.Block{page.Prose{Text: "Made by " + o.Versions + "."}}
}

// write ends a document with its warnings and how it was made, and writes it.
func (o Origin) write(w io.Writer, d html.Document, warnings []string, made []page.Block) error {
	d.Data, d.Warnings = explore.Fitted(d.Data), len(warnings)
	if len(warnings) > 0 {
		d.Sections = append(d.Sections, inWords("warnings", "Warnings", []page.Block{page.List(warnings)}))
	}
	parts := []html.Part{html.Blocks(made)}
	if o.Command != "" {
		how := "To reproduce it, from the same folder and files" +
			lo.Ternary(o.Stdin, " and with the same standard input", "") +
			lo.Ternary(o.Live, ", for as long as the cluster does not change", "")
		parts = append(parts, html.Blocks{page.Prose{Text: how + ":"}}, html.Command(o.Command))
	}
	d.Sections = append(d.Sections, html.Section{ID: "origin", Title: "Assumptions and origin", Parts: parts})
	return d.Write(w)
}

// afterAnswer puts a sentence, unless the verdict has it already, after the line that gives the time, which the worst
// news may come before.
func afterAnswer(verdict []page.Block, sentence string) []page.Block {
	if sentence == "" || slices.Contains(verdict, page.Block(page.Prose{Text: sentence})) {
		return verdict
	}
	answer := slices.IndexFunc(verdict, func(b page.Block) bool {
		prose, isProse := b.(page.Prose)
		return isProse && prose.OneLine
	})
	return slices.Insert(verdict, max(answer, 0)+1, page.Block(page.Prose{Text: sentence}))
}

package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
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
}

// RunHTML writes a run as one page that needs no other file and has no script.
// It charts the run's course if the run has a Timeline.
func RunHTML(w io.Writer, run *result.Run, origin Origin) error {
	answer, rest := narrative.RunAroundWaits(run)
	d := html.Document{Subject: subject(!run.Summary.Triggered), Scenario: run.Scenario, Verdict: answer}
	if run.Summary.Triggered {
		dip, _ := narrative.Dip("", *run)
		d.Verdict = afterAnswer(d.Verdict, dip)
	}
	d.Sections = []html.Section{{ID: "run", Title: "The course of the run",
		Parts: append(figures.Course(run), html.Blocks(rest))}}
	return origin.sign(d, run.Engine, run.KarpenterVersion, run.Warnings, run.Assumptions).Write(w)
}

// SweepHTML writes a sweep or a tuning as RunHTML writes a run. shown is the run
// that ChosenRun names, made again with a Timeline, or nil to do without.
func SweepHTML(w io.Writer, sweep *result.Sweep, shown *result.Run, origin Origin) error {
	p := narrative.Sweep(sweep)
	d := html.Document{Subject: subject(digest.Planning(sweep)), Scenario: sweep.Scenario, Verdict: p.Verdict}
	d.Sections = []html.Section{{ID: "settings", Title: "The settings compared", Parts: figures.Settings(sweep)}}
	if len(p.Details) > 0 {
		d.Sections = append(d.Sections,
			html.Section{ID: "details", Title: "In figures", Parts: []html.Part{html.Blocks(p.Details)}})
	}
	c, why, found := digest.Chosen(sweep)
	if !sweep.Searched() && c.Rollout.P50 != nil {
		dip, _ := narrative.ChosenDip(sweep)
		d.Verdict = afterAnswer(d.Verdict, dip)
	}
	if found && shown != nil {
		which := fmt.Sprintf("This is seed %d, the median of %s", shown.Seed, words.Count(len(c.Runs), "seed"))
		if len(sweep.Axes) > 0 {
			which += fmt.Sprintf(" of %s: %s", why, c.Label(sweep))
		}
		if sweep.Engine != narrative.FastEngine {
			which += ". It was run again for these charts, and the real controllers do not always repeat themselves"
		}
		answer, rest := narrative.RunAroundWaits(shown)
		parts := slices.Concat([]html.Part{html.Blocks{page.Heading(which + ".")}, html.Blocks(answer)},
			figures.Course(shown))
		d.Sections = append(d.Sections,
			html.Section{ID: "run", Title: "One run in detail", Parts: append(parts, html.Blocks(rest))})
	}
	return origin.sign(d, sweep.Engine, sweep.KarpenterVersion, sweep.Warnings, sweep.Assumptions).Write(w)
}

func subject(noRollout bool) string { return lo.Ternary(noRollout, "Capacity", "Node rollout") }

// sign ends a document with its warnings, its assumptions and how it was made.
func (o Origin) sign(d html.Document, engine, karpenter string, warnings, assumptions []string) html.Document {
	d.Warnings = len(warnings)
	if len(warnings) > 0 {
		d.Sections = append(d.Sections,
			html.Section{ID: "warnings", Title: "Warnings", Parts: []html.Part{html.Blocks{page.List(warnings)}}})
	}
	made := words.Joined(" by ", "Simulated on engine `"+engine+"`", o.Versions)
	made = words.Joined(", for ", made, words.Karpenter(karpenter)) + "."
	parts := []html.Part{html.Blocks{page.List(assumptions), page.Prose{Text: made}}}
	if o.Command != "" {
		how := "To reproduce it, from the same folder and files" +
			lo.Ternary(o.Stdin, " and with the same standard input", "") +
			lo.Ternary(o.Live, ", for as long as the cluster does not change", "")
		parts = append(parts, html.Blocks{page.Prose{Text: how + ":"}}, html.Command(o.Command))
	}
	d.Sections = append(d.Sections, html.Section{ID: "origin", Title: "Assumptions and origin", Parts: parts})
	return d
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

// ChosenRun names the run whose course a sweep's page shows: the median seed of
// a tuning's recommendation or closest miss, or else of the cell that the sweep
// leads with. There is none if nothing was run.
func ChosenRun(sweep *result.Sweep) (of result.Cell, seed int64, found bool) {
	c, _, found := digest.Chosen(sweep)
	if !found {
		return of, 0, false
	}
	return c.Cell, digest.MedianRun(c.Runs).Seed, true
}

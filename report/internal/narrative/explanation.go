package narrative

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// mostRealRows is how many stalls, and how many nodes, the text lists.
const mostRealRows = 12

// Explanation tells a real rollout.
func Explanation(e *result.Explanation) *page.Page {
	var p story
	p.realVerdict(e)
	p.stalls(e)
	p.realNodes(e.Timeline)
	p.realNotes(e)
	return &p.Page
}

func (p *story) realVerdict(e *result.Explanation) {
	s := e.Summary
	if s.RolloutSeconds != nil {
		p.Line(fmt.Sprintf("The rollout replaced %s in %s.", words.Count(s.NodesReplaced, "node"), units.Rounded(*s.RolloutSeconds)))
	} else {
		p.Line(fmt.Sprintf("The rollout has not ended after %s: %s replaced, %d left.",
			units.Rounded(e.ObservedSeconds), words.Count(s.NodesReplaced, "node"), s.NodesOutdated))
	}
	if len(e.Stalls) > 0 {
		worst := lo.MaxBy(e.Stalls, func(a, b result.Stall) bool {
			return a.Ongoing && !b.Ongoing || a.Ongoing == b.Ongoing && a.Seconds > b.Seconds
		})
		p.Say("%s for %s: %s.", lo.Ternary(worst.Ongoing, "It has stood still", "It stood still"),
			units.Rounded(worst.Seconds), stallPhrase(worst))
	}
	p.forecast(e)
	p.Paragraph("It began at %s. Nodes launched: %d. Failed launches: %d. Most nodes at once between being chosen and gone: %d.",
		wallClock(e, 0), s.NodesLaunched, s.FailedLaunches, s.MaxConcurrentDisruptions)
	p.listFindings(e.Findings)
}

func (p *story) realNotes(e *result.Explanation) {
	p.List("Notes", e.Notes)
	if e.Forecast != nil {
		p.List("Assumptions of the simulation", e.Forecast.Assumptions)
	}
}

func stallPhrase(s result.Stall) string {
	switch s.Cause {
	case result.Unexplained:
		return "unexplained, in " + words.ObjectName(s.Object)
	case "drain":
		return "waiting on the drain of " + words.ObjectName(s.Object)
	}
	return "waiting on " + words.CausePhrase(s.Cause, s.Object)
}

func wallClock(e *result.Explanation, seconds float64) string {
	return e.Start.Add(time.Duration(seconds * float64(time.Second))).Format("2006-01-02 15:04 MST")
}

func (p *story) forecast(e *result.Explanation) {
	f := e.Forecast
	if f == nil {
		return
	}
	between := func(write func(float64) string) string {
		return strings.Join(lo.Uniq([]string{write(*f.EarliestSeconds), write(*f.LatestSeconds)}), " to ")
	}
	seeds := words.Count(f.Seeds, "seed")
	switch {
	case f.EarliestSeconds == nil:
		p.Say("Simulated on %s, it does not end.", seeds)
	case e.Summary.RolloutSeconds != nil:
		p.Say("Simulated on %s, it takes %s.", seeds, between(units.Rounded))
	case *f.LatestSeconds < e.ObservedSeconds:
		p.Say("Simulated on %s, it would have ended after %s, so something holds it that the simulation lacks.",
			seeds, between(units.Rounded))
	default:
		p.Say("Simulated on %s, it ends in another %s, at %s.", seeds,
			between(func(at float64) string { return units.Rounded(max(0, at-e.ObservedSeconds)) }),
			between(func(at float64) string { return wallClock(e, at) }))
	}
	if f.EarliestSeconds != nil && f.Unfinished > 0 {
		p.Say("On %d of them it does not end.", f.Unfinished)
	}
	if f.EarliestSeconds != nil && slices.ContainsFunc(e.Stalls, func(s result.Stall) bool { return s.Ongoing }) {
		p.Prose("The simulation may lack what holds the rollout now, so take its end as the earliest.")
	}
	p.Prose(f.Basis)
}

func (p *story) stalls(e *result.Explanation) {
	table := page.NewTable("From", "For", "Cause")
	for _, s := range lo.Slice(e.Stalls, 0, mostRealRows) {
		table.Add(wallClock(e, s.StartSeconds), stallLength(s), stallPhrase(s))
	}
	p.Section("Stalls", table)
	p.noteRowsLeftOut(len(e.Stalls))
}

func stallLength(s result.Stall) string {
	return units.Rounded(s.Seconds) + lo.Ternary(s.Ongoing, " so far", "")
}

// StallTable has a row for every stall, with its evidence.
func StallTable(e *result.Explanation) page.Table {
	table := page.NewTable("FROM", "FOR", "POOL", "CAUSE", "EVIDENCE")
	for _, s := range e.Stalls {
		table.Add(wallClock(e, s.StartSeconds), stallLength(s), s.NodePool, stallPhrase(s), s.Evidence)
	}
	return table
}

// StallSentence tells one stall.
func StallSentence(e *result.Explanation, s result.Stall) string {
	return fmt.Sprintf("From %s it stood still for %s: %s.", wallClock(e, s.StartSeconds), stallLength(s), stallPhrase(s))
}

// RealNodeTable has a row for every outdated node.
func RealNodeTable(e *result.Explanation) page.Table {
	at := func(seconds *float64) string {
		if seconds == nil {
			return "-"
		}
		return wallClock(e, *seconds)
	}
	table := page.NewTable("NODE", "POOL", "CHOSEN", "DRAINING", "GONE")
	for _, n := range e.Timeline {
		table.Add(n.Name, n.NodePool, at(n.DisruptedSeconds), at(n.DrainingSeconds), at(n.GoneSeconds))
	}
	return table
}

// realNodes lists the first and the last nodes.
func (p *story) realNodes(nodes []result.RealNode) {
	at := func(seconds *float64) string {
		if seconds == nil {
			return "-"
		}
		return units.Rounded(*seconds)
	}
	table := page.NewTable("Node", "Chosen", "Draining", "Gone")
	for i, n := range nodes {
		if i < mostRealRows/2 || i >= len(nodes)-mostRealRows/2 {
			table.Add(n.Name, at(n.DisruptedSeconds), at(n.DrainingSeconds), at(n.GoneSeconds))
		} else if i == mostRealRows/2 {
			table.Add("...", "", "", "")
		}
	}
	p.Section("Timeline", table)
	p.noteRowsLeftOut(len(nodes))
}

func (p *story) noteRowsLeftOut(rows int) {
	if rows > mostRealRows {
		p.Note(fmt.Sprintf("--format json has all %d.", rows))
	}
}

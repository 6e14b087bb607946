package report

import (
	"fmt"
	"strconv"

	"github.com/driftsim/driftsim/sim/result"
)

// mostScriptMarks is as many numbers as fit along a chart.
const mostScriptMarks = 12

// scriptMark is the scripted events of one moment.
type scriptMark struct {
	seconds float64
	details []string
}

// scriptMarks numbers a run's events for its charts, and lists them. A lone event
// at 0s is the start of the experiment, and needs no mark.
func scriptMarks(script []result.Event) (marks []scriptMark, listing []block) {
	if len(script) == 0 || len(script) == 1 && script[0].Seconds == 0 {
		return nil, nil
	}
	for _, e := range script {
		if len(marks) == 0 || marks[len(marks)-1].seconds != e.Seconds {
			marks = append(marks, scriptMark{seconds: e.Seconds})
		}
		last := &marks[len(marks)-1]
		last.details = append(last.details, e.Detail)
	}
	shown := marks[:min(len(marks), mostScriptMarks)]
	rows := [][]string{{"MARK", "TIME", "SCRIPTED EVENT"}}
	for i, m := range shown {
		rows = append(rows, []string{strconv.Itoa(i + 1), span(m.seconds), list(m.details)})
	}
	var p page
	if p.table(rows); len(shown) < len(marks) {
		p.say("Events at %s are not marked; the event log has them.", count(len(marks)-len(shown), "later time"))
	}
	return shown, p.blocks
}

// withScript draws a numbered line at each mark.
func (c clock) withScript(f figure) figure {
	lastLabel := -1.0
	for i, m := range c.script {
		if m.seconds < c.start || m.seconds > c.end {
			continue
		}
		line := tick{At: c.x(m.seconds), Gloss: fmt.Sprintf("%s: %s", span(m.seconds), list(m.details))}
		if line.At-lastLabel > 0.025 { // else the numbers would overlap
			line.Label, lastLabel = strconv.Itoa(i+1), line.At
		}
		f.Script = append(f.Script, line)
	}
	return f
}

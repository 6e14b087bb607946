package explore

import (
	"math"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

var unitNames = map[result.Unit]html.Unit{
	result.Count: html.InCount, result.Seconds: html.InSeconds, result.USD: html.InUSD, result.Share: html.InShare,
}

// Comparison has each measure that moved, the gravest first.
func Comparison(c *result.Comparison) *html.Comparison {
	changes := narrative.Moved(c)
	gravity := map[*result.Change]int{}
	for i := range changes {
		gravity[&changes[i]] = i
	}
	shift := func(change *result.Change) *float64 {
		if change.Base == 0 {
			return nil
		}
		return number((change.New - change.Base) / math.Abs(change.Base))
	}
	table := sortable("Changes", narrative.ChangeTable(changes), lo.ToSlicePtr(changes), sortKeys[*result.Change]{
		"FINDING":  func(change *result.Change) *float64 { return number(gravity[change]) },
		"BASE":     func(change *result.Change) *float64 { return number(change.Base) },
		"NEW":      func(change *result.Change) *float64 { return number(change.New) },
		"CHANGE":   shift,
		"INTERVAL": shift,
		"SEEDS":    func(change *result.Change) *float64 { return number(change.Seeds) },
	})
	table.Note = narrative.ChangeNote(c, len(changes))
	return &html.Comparison{
		Base: words.Printable(c.Base), New: words.Printable(c.New), Passed: c.Passed, Table: table,
		Changes: lo.Map(changes, func(change result.Change, _ int) html.Change { return changeOf(c, change) }),
	}
}

func changeOf(c *result.Comparison, change result.Change) html.Change {
	m := result.ComparedMeasure(change.Measure)
	return html.Change{
		Title: words.Printable(narrative.ChangeTitle(change)), Judgement: string(change.Finding), Fails: c.Fails(change),
		Text:  words.Printable(narrative.ChangeSentence(change) + "."),
		Edits: words.Printable(narrative.EditsBehind(c, change.EditedObjects, change.Traced)),
		Unit:  unitNames[m.Unit], Base: change.Base, New: change.New, Low: change.Low, High: change.High,
		BaseValues: change.BaseValues, NewValues: change.NewValues,
	}
}

package narrative

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/sim/result"
)

// An answer can list 600 instance types. These are the words kept of a long one.
const (
	wholeAnswer = 40 // up to this many, all
	answerHead  = 16 // enough for the action, pool, zones and capacity types
	answerTail  = 2
	aroundSplit = 4 // on each side of the first word that differs
	namesListed = 8
)

func (p *story) difference(d *result.Difference) {
	if d == nil {
		return
	}
	when := "while the starting cluster was built"
	if d.Seconds >= 0 {
		when = fmt.Sprintf("at %.3fs", d.Seconds) // as in the event log
	}
	if d.Seconds >= 60 {
		when += " (" + units.Rounded(d.Seconds) + ")"
	}
	p.Paragraph("First differing decision: seed %d, %s", d.Seed, when)
	real, fast := strings.Fields(d.Karpenter), strings.Fields(d.Fast)
	split := 0
	for split < min(len(real), len(fast)) && real[split] == fast[split] {
		split++
	}
	p.Add(page.Field{Label: "Question", Text: d.Question})
	p.Add(page.Field{Label: "karpenter", Text: abridged(real, split)})
	p.Add(page.Field{Label: "fast", Text: abridged(fast, split)})
	if max(len(real), len(fast)) <= wholeAnswer {
		return
	}
	// Beside a short answer, such as "nothing", every word would be listed.
	if min(len(real), len(fast)) > answerTail {
		p.Add(page.Field{Label: "Only karpenter", Text: onlyIn(real, fast)})
		p.Add(page.Field{Label: "Only fast", Text: onlyIn(fast, real)})
	}
	p.Note("--format json has both answers in full.")
}

// abridged keeps the start and end of a long answer, and the words around split.
func abridged(words []string, split int) string {
	if len(words) <= wholeAnswer {
		return strings.Join(words, " ")
	}
	var kept, skipped []string
	for i, word := range words {
		if i >= answerHead && i < len(words)-answerTail && (i < split-aroundSplit || i > split+aroundSplit) {
			skipped = append(skipped, word)
			continue
		}
		if len(skipped) > 2 {
			skipped = []string{fmt.Sprintf("...%d more...", len(skipped))}
		}
		kept, skipped = append(append(kept, skipped...), word), nil
	}
	return strings.Join(kept, " ")
}

// onlyIn lists the words of one answer that the other lacks, wherever they stand.
func onlyIn(answer, other []string) string {
	bare := func(word string, _ int) string { return strings.Trim(word, "[],;") }
	only := lo.Without(lo.Compact(lo.Uniq(lo.Map(answer, bare))), lo.Map(other, bare)...)
	if rest := len(only) - namesListed; rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(only[:namesListed], ", "), rest)
	}
	return strings.Join(only, ", ")
}

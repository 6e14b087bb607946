package narrative

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// changesOf lists the changes that pass a test, the worst news first.
func changesOf(c *result.Comparison, test func(result.Change) bool) []result.Change {
	return lo.FilterMap(c.ByGravity(), func(i, _ int) (result.Change, bool) { return c.Changes[i], test(c.Changes[i]) })
}

func judged(findings ...result.Judgement) func(result.Change) bool {
	return func(change result.Change) bool { return slices.Contains(findings, change.Finding) }
}

func moved(change result.Change) bool { return change.Finding != result.Same }

// regressed leaves out what fails only with --strict.
func regressed(change result.Change) bool { return change.Finding == result.Regression || change.Large }

// Comparison tells a comparison: the verdict, what the change does by itself, and then each difference, the gravest first.
func Comparison(c *result.Comparison) *page.Page {
	var p story
	p.Prose(ComparisonVerdict(c))
	p.comparison(c)
	return &p.Page
}

func (p *story) comparison(c *result.Comparison) {
	p.comparisonReasons(c)
	p.news(c)
	if c.Passed && len(changesOf(c, judged(result.Improvement))) == 0 {
		p.EndVerdict() // nothing below needs a decision
	}
	p.changeTable(c)
	p.EndVerdict()
	p.edits(c)
	p.comparisonOrigin(c)
}

func (p *story) comparisonReasons(c *result.Comparison) {
	p.merge(c)
	p.nextRollout(c)
	p.whatFails(c)
	p.openQuestions(c)
	p.List("Not simulated, and so not compared", p.few(c.Unread))
}

func (p *story) comparisonOrigin(c *result.Comparison) {
	p.Paragraph("%s", words.Joined(" ", fmt.Sprintf("%s, from %s to %s.",
		words.Simulated(c.Scenario, c.KarpenterVersion, c.Engine), c.Base, c.New), seedsUsed(c)))
	p.List("Notes", c.Notes)
}

// mostTold is how many failures of a kind get a sentence of their own.
const mostTold = 5

// whatFails tells what fails the comparison, and the edits behind each.
func (p *story) whatFails(c *result.Comparison) {
	lost := lo.Map(c.LostProtection, func(l result.LostProtection, _ int) string {
		told := LossAnnotation(c, l)
		return words.Joined(" ", told.Text, told.Cause)
	})
	p.List("Lost protection", p.few(lost))
	if open, found := lo.Find(c.LostProtection, func(l result.LostProtection) bool { return !l.Accepted }); found {
		p.Note(fmt.Sprintf("If that is meant, `--accept %s` lets it pass.", open.Object))
	}
	worse := changesOf(c, regressed)
	p.List("What gets worse", firstFew(lo.Map(worse, func(change result.Change, i int) string {
		text := ChangeSentence(change) + lo.Ternary(change.Large, ", which is too large to pass, though more seeds must confirm it.", ".")
		if i > 0 && slices.Equal(change.EditedObjects, worse[i-1].EditedObjects) && change.Traced == worse[i-1].Traced {
			return text
		}
		return words.Joined(" ", text, EditsBehind(c, change.EditedObjects, change.Traced))
	})))
	p.List("Checks that only the new side fails", p.few(lo.Map(c.FailedChecks, func(check result.Check, _ int) string {
		what, value, limit := CheckWords(check)
		return fmt.Sprintf("%s is %s (%s).", what, value, limit)
	})))
	if len(worse) > 0 && worse[0].Measure == digest.TotalCost {
		p.Paragraph("Cost is that of the simulated time, which ends with the rollout unless the Scenario has a duration.")
	}
	if len(worse) > 0 {
		p.tradeOff(c, worse)
	}
}

// few is firstFew, unless nothing is to be cut short.
func (p *story) few(items []string) []string { return lo.Ternary(p.all, items, firstFew(items)) }

func firstFew(items []string) []string {
	if len(items) <= mostTold+1 {
		return items
	}
	return append(items[:mostTold:mostTold], fmt.Sprintf("And %d more.", len(items)-mostTold))
}

// tradeOff says where a change buys time with availability, or availability with time.
func (p *story) tradeOff(c *result.Comparison, worse []result.Change) {
	safer := changesOf(c, func(change result.Change) bool { return change.Finding == result.Improvement && change.Harms() })
	switch outweighed := changesOf(c, judged(result.Outweighed)); {
	case len(outweighed) > 0:
		p.Paragraph("It is also faster or cheaper, which does not make up for that: %s.", ChangeSentence(outweighed[0]))
	case len(safer) > 0 && !slices.ContainsFunc(worse, result.Change.Harms):
		p.Paragraph("In return it is safer: %s. To pass a change that buys safety with time, judge only that, "+
			"with `--measure minWarmShare,outageSeconds,forcedDeletions`.", ChangeSentence(safer[0]))
	}
}

// openQuestions tells what could not be judged.
func (p *story) openQuestions(c *result.Comparison) {
	// Beside a regression that is sure, the table says enough of those that are not.
	if unclear := changesOf(c, judged(result.Unclear)); len(unclear) > 0 && len(changesOf(c, judged(result.Regression))) == 0 {
		p.Paragraph("%s worse by more than %s, but not shown to be real. %s", words.Count(len(unclear),
			"measure")+english.PluralWord(len(unclear), " is", " are"), exactPercent(c.Tolerance), MoreSeeds(unclear))
	}
	for _, missing := range capped(p.rows(), c.Missing) {
		p.Prose(missing)
	}
	if more := len(c.Missing) - p.rows(); more > 0 {
		p.Say("The new result lacks %d more; --format json lists them.", more)
	}
}

// news lists the findings and warnings that are new or gone.
func (p *story) news(c *result.Comparison) {
	texts := func(findings []result.Finding) []string {
		return p.few(lo.Map(findings, func(f result.Finding, _ int) string { return f.Text }))
	}
	p.List("New findings", texts(c.Findings.New))
	p.List("New warnings", p.few(c.Warnings.New))
	p.List("Findings that are gone", texts(c.Findings.Gone))
	p.List("Warnings that are gone", p.few(c.Warnings.Gone))
}

// ComparisonVerdict says whether a comparison passes and, if not, the worst of why.
func ComparisonVerdict(c *result.Comparison) string {
	tolerance := exactPercent(c.Tolerance)
	switch failures := failurePhrases(c); {
	case len(failures) > 0:
		return "FAIL: " + strings.Join(failures, "; ") + "."
	case !c.Passed:
		return "FAIL: no regression is shown, but --strict lets nothing stay open."
	case c.Merge != nil && len(c.Edits) == 0:
		return "PASS: the two sides differ in nothing that is simulated" + lo.Ternary(len(c.Unread) > 0, ", but not all is.", ".")
	case len(changesOf(c, judged(result.Unclear)))+len(c.Missing) > 0:
		return "INCONCLUSIVE: no regression is shown, but not everything could be judged."
	case len(changesOf(c, moved)) == 0:
		return fmt.Sprintf("PASS: no change in %s, on any seed.", words.Count(len(c.Changes), "measure"))
	}
	if better := len(changesOf(c, judged(result.Improvement))); better > 0 {
		return fmt.Sprintf("PASS: no regression beyond %s, and %s.", tolerance, words.Count(better, "improvement"))
	}
	return fmt.Sprintf("PASS: no regression beyond %s.", tolerance)
}

// failurePhrases has a phrase for the worst failure of each kind.
func failurePhrases(c *result.Comparison) (phrases []string) {
	if c.Merge != nil && len(c.Merge.Harms) > 0 {
		phrases = append(phrases, "merging it starts a harmful rollout")
	}
	if lost := lo.Reject(c.LostProtection, func(l result.LostProtection, _ int) bool { return l.Accepted }); len(lost) > 0 {
		first, _, _ := strings.Cut(lost[0].Text, ": ")
		first, _, _ = strings.Cut(first, ", ")
		phrases = append(phrases, first+andOthers(len(lost)-1, "loss"))
	}
	if worse := changesOf(c, regressed); len(worse) > 0 {
		worst := worse[0]
		worst.Low = nil // the interval follows below
		sentence := ChangeSentence(worst)
		phrases = append(phrases, strings.ToLower(sentence[:1])+sentence[1:]+andOthers(len(worse)-1, "regression"))
	}
	if len(c.FailedChecks) > 0 {
		phrases = append(phrases, words.Count(len(c.FailedChecks), "check")+" of expect failed")
	}
	return phrases
}

func andOthers(others int, noun string) string {
	if others == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %s)", words.Count(others, "other "+noun))
}

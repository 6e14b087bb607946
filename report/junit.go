package report

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

type junitSuite struct {
	Name       string          `xml:"name,attr"`
	Tests      int             `xml:"tests,attr"`
	Failures   int             `xml:"failures,attr"`
	Errors     int             `xml:"errors,attr"`
	Skipped    int             `xml:"skipped,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

// junitMessage says its text twice, since some servers show only the attribute and others only the body.
type junitMessage struct {
	Message string `xml:"message,attr"`
	Body    string `xml:",chardata"`
}

type caseState int

const (
	casePassed caseState = iota
	caseFailed
	caseBroken
	caseSkipped
)

func failedUnless(passed bool) caseState {
	if passed {
		return casePassed
	}
	return caseFailed
}

func newSuite(scenario, engine, karpenterVersion, unconfirmed string) *junitSuite {
	s := &junitSuite{Name: words.Printable(fmt.Sprintf("%s (engine %s)", scenario, engine))}
	s.Properties = []junitProperty{{"karpenterVersion", words.Printable(karpenterVersion)}}
	if unconfirmed != "" {
		s.Properties = append(s.Properties, junitProperty{"unconfirmed", words.Printable(unconfirmed)})
	}
	return s
}

// leadWith puts bad news first among the properties. It fails no case, since only checks decide the exit status.
func (s *junitSuite) leadWith(news []string) {
	if len(news) > 0 {
		s.Properties = append([]junitProperty{{"worstNews", words.Printable(words.Joined(" ", news...))}}, s.Properties...)
	}
}

func (s *junitSuite) add(name string, state caseState, text string) {
	text = words.Printable(text)
	c, message := junitCase{Class: s.Name, Name: words.Printable(name)}, &junitMessage{text, text}
	switch state {
	case casePassed:
		c.Output = text
	case caseFailed:
		c.Failure, s.Failures = message, s.Failures+1
	case caseBroken:
		c.Error, s.Errors = message, s.Errors+1
	case caseSkipped:
		c.Skipped, s.Skipped = message, s.Skipped+1
	}
	s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
}

func (s *junitSuite) addChecks(settings map[string]string, checks []result.Check) {
	for _, c := range checks {
		what, value, limit := narrative.CheckWords(c)
		s.add(words.Joined(": ", narrative.SettingsName(settings), what+", "+limit), failedUnless(c.Passed),
			fmt.Sprintf("%s: %s, %s", what, value, limit))
	}
}

func (s *junitSuite) writeTo(w io.Writer) error {
	// Servers take a report with no case for a broken one.
	if s.Tests == 0 {
		s.add("expect", caseSkipped, "The Scenario has no expect, so nothing was checked.")
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name    `xml:"testsuites"`
		Suite   *junitSuite `xml:"testsuite"`
	}{Suite: s}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

// RunJUnit writes a test case for each check of the scenario's `expect`.
func RunJUnit(w io.Writer, run *result.Run) error {
	s := newSuite(run.Scenario, run.Engine, run.KarpenterVersion, run.Unconfirmed)
	s.leadWith(narrative.WorstNews(nil, *run))
	s.addChecks(nil, run.Checks)
	return s.writeTo(w)
}

// SweepJUnit writes a test case for each check in each cell or, of a tuning, for its goal and
// the checks of its recommendation.
func SweepJUnit(w io.Writer, sweep *result.Sweep) error {
	s := newSuite(sweep.Scenario, sweep.Engine, sweep.KarpenterVersion, sweep.Unconfirmed)
	if chosen, _, found := digest.Chosen(sweep); found {
		s.leadWith(narrative.WorstNews(nil, chosen.Runs...))
	}
	if sweep.Interrupted {
		s.add("every run was made", caseBroken, narrative.Interruption(sweep))
	}
	if narrative.InDoubt(sweep) { // which fails no build, as it changes no exit status
		s.add("the real controllers confirm the result", caseSkipped,
			words.Joined(" ", narrative.Confirmation(sweep), sweep.ConfirmationError))
	}
	if sweep.Sizing != nil {
		chosen, why, _ := digest.Chosen(sweep)
		s.add("a setting passes every expect", failedUnless(sweep.Recommendation != nil),
			fmt.Sprintf("These checks are of %s: %s.", why, chosen.Label(sweep)))
		s.addChecks(nil, chosen.Checks)
		return s.writeTo(w)
	}
	if sweep.Tuning == nil {
		for _, c := range digest.CellsOf(sweep) {
			s.addChecks(c.Settings, c.Checks)
		}
		return s.writeTo(w)
	}
	outcome := "No setting meets it."
	if sweep.Recommendation != nil {
		outcome = "It is met by " + narrative.SettingsName(sweep.Recommendation.Settings) + "."
	}
	s.add("a setting meets the goal", failedUnless(sweep.Recommendation != nil),
		"The goal is "+narrative.GoalPhrase(sweep.Tuning.Goal)+". "+outcome)
	s.addChecks(nil, sweep.Checks())
	return s.writeTo(w)
}

// ComparisonJUnit writes a test case for the merge, for each lost protection, and for each measure in each cell.
// What stays open is skipped, unless it fails. A case has the file and line of the edit behind it, if one is known.
func ComparisonJUnit(w io.Writer, c *result.Comparison) error {
	s, open := newSuite(c.Scenario, c.Engine, c.KarpenterVersion, ""), caseSkipped
	if c.Strict {
		open = caseFailed
	}
	if c.Merge != nil {
		merge := narrative.MergeAnnotation(c)
		state := failedUnless(!merge.Fails)
		if c.Merge.Unknown != "" {
			state = caseSkipped
		}
		s.addAnnotated(merge, state)
	}
	for _, lost := range c.LostProtection {
		s.addAnnotated(narrative.LossAnnotation(c, lost), failedUnless(lost.Accepted))
	}
	s.addChecks(nil, c.FailedChecks)
	for _, change := range c.Changes {
		told := narrative.ChangeAnnotation(c, change)
		state := failedUnless(!told.Fails)
		told.Text = fmt.Sprintf("%s: %s, over %s.", change.Finding, narrative.ChangeSentence(change),
			words.Count(change.Seeds, "seed"))
		if change.Finding == result.Unclear && !change.Large {
			state = open
			told.Text += " " + narrative.MoreSeeds([]result.Change{change})
		}
		s.addAnnotated(told, state)
	}
	for _, missing := range c.Missing {
		s.add(missing, open, missing)
	}
	return s.writeTo(w)
}

func (s *junitSuite) addAnnotated(a narrative.Annotation, state caseState) {
	s.add(a.Name, state, words.Joined(" ", a.Text, a.Cause))
	added := &s.Cases[len(s.Cases)-1]
	added.File, added.Line = words.Printable(inRepository(a.File)), a.Line
}

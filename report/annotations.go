package report

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// shownByGitHub is how many errors, and how many warnings, GitHub shows of one step.
	shownByGitHub = 10
	// toldAtOneLine is how many pieces of news one annotation holds.
	toldAtOneLine = 5
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// ComparisonGitHub writes the workflow commands with which GitHub Actions annotates a pull request: an error at the edit
// behind each failure, and a warning for other bad news. Those of one line are joined, and the worst come first.
func ComparisonGitHub(w io.Writer, c *result.Comparison) error {
	failures, others := lo.FilterReject(narrative.Annotations(c), func(a narrative.Annotation, _ int) bool { return a.Fails })
	if !c.Passed && len(failures) == 0 {
		failures = []narrative.Annotation{{Title: "Not everything was judged", Text: narrative.ComparisonVerdict(c)}}
	}
	_, err := io.WriteString(w, workflowCommands("error", failures)+workflowCommands("warning", others))
	return err
}

func workflowCommands(level string, annotations []narrative.Annotation) (commands string) {
	byPlace := lo.PartitionBy(annotations, func(a narrative.Annotation) tree.Place { return a.Place })
	if len(byPlace) > shownByGitHub {
		rest := fmt.Sprintf("And %d more, for which GitHub has no room.", len(slices.Concat(byPlace[shownByGitHub-1:]...)))
		byPlace = append(byPlace[:shownByGitHub-1], []narrative.Annotation{{Title: "More", Text: rest}})
	}
	for _, here := range byPlace {
		properties := "title=" + escapeProperty.Replace(here[0].Title+" (driftsim)")
		if here[0].File != "" {
			properties += fmt.Sprintf(",file=%s,line=%d", escapeProperty.Replace(inRepository(here[0].File)), max(here[0].Line, 1))
		}
		commands += fmt.Sprintf("::%s %s::%s\n", level, properties, escapeMessage.Replace(toldTogether(here)))
	}
	return commands
}

// toldTogether has a line for each piece of news, and then the edits behind them.
func toldTogether(annotations []narrative.Annotation) string {
	var lines, causes []string
	for _, a := range annotations[:min(len(annotations), toldAtOneLine)] {
		lines, causes = append(lines, words.Printable(a.Text)), append(causes, words.Printable(a.Cause))
	}
	if more := len(annotations) - toldAtOneLine; more > 0 {
		lines = append(lines, fmt.Sprintf("And %d more.", more))
	}
	return words.Joined("\n", append(lines, lo.Uniq(causes)...)...)
}

// inRepository writes a path as git does. It is from the repository's root if the inputs were named from there.
func inRepository(file string) string {
	if file == "" {
		return ""
	}
	return filepath.ToSlash(filepath.Clean(file))
}

type codeQualityIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

// ComparisonGitLab writes the same news as a GitLab Code Quality report, which can hold only what has a place.
func ComparisonGitLab(w io.Writer, c *result.Comparison) error {
	issues := []codeQualityIssue{}
	for _, a := range narrative.Annotations(c) {
		if a.File == "" {
			continue
		}
		issue := codeQualityIssue{
			Description: words.Printable(words.Joined(" ", a.Text, a.Cause)), CheckName: "driftsim: " + a.Title,
			Fingerprint: fmt.Sprintf("%x", sha256.Sum256([]byte(inRepository(a.File)+"\n"+a.Name))),
			Severity:    lo.Ternary(a.Fails, "critical", "minor"),
		}
		issue.Location.Path, issue.Location.Lines.Begin = inRepository(a.File), max(a.Line, 1)
		issues = append(issues, issue)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(issues)
}

package page

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sample() *Page {
	var p Page
	p.Line("Done.")
	p.List("Advice", []string{"One.", "Two."})
	p.Add(YAML{"spec:", "  name: ```"})
	p.EndVerdict()
	p.Section("Nothing", NewTable("NAME"))
	p.Section("v1.2: a title", Table{Rows: [][]string{{"ABC", "1"}, {"wéb\x1b", "22"}}})
	p.Note("A note.")
	p.Add(Break{}, Field{"Question", "drift"})
	return &p
}

func TestText(t *testing.T) {
	var text strings.Builder
	require.NoError(t, sample().WriteText(&text))
	assert.Equal(t, []string{
		"Done.", "", "Advice", "  - One.", "  - Two.", "", "spec:", "  name: ```", "",
		"v1.2: a title", "  ABC      1", `  wéb\x1b  22`, "  A note.", "", "  Question        drift", "",
	}, strings.Split(text.String(), "\n"))
}

func TestMarkdownDrawsTheStructureThatIsStated(t *testing.T) {
	var text strings.Builder
	require.NoError(t, sample().WriteMarkdown(&text, "PASS."))
	shown, folded, _ := strings.Cut(text.String(), "<details>")
	assert.Equal(t, "### PASS\n\nDone.\n\n#### Advice\n\n- One.\n- Two.\n\n````yaml\nspec:\n  name: ```\n````\n\n", shown)
	assert.Contains(t, folded, "#### v1.2: a title\n\n|           |     |\n| --------- | --- |\n| ABC       | 1   |\n",
		"punctuation and capitals decide nothing")
	assert.NotContains(t, folded, "Nothing")
}

func TestMarkdownShowsCodeAsCodeAndTextAsText(t *testing.T) {
	for text, want := range map[string]string{
		"Run `sweep --verify`, or (`a b`).":   "Run `sweep --verify`, or (`a b`).",
		"It is 10% (k8s/a.yaml:54), or $3.":   `It is 10% (k8s/a.yaml:54), or \$3.`,
		"See (k8s/my_pool.yaml:54), f_(x).":   "See (`k8s/my_pool.yaml:54`), `f_(x).`",
		"@team's #12, <b> and www.a.invalid.": "`@team`'s `#12`, `<b>` and `www.a.invalid`.",
		"a`b ``<b>`` `":                       "`` a`b `` ``` ``<b>`` ``` `` ` ``",
		"/merge is at /merge":                 "`/merge` is at /merge",
		"1. x:tada:y":                         "`1`. `x:tada:y`",
		"a " + strings.Repeat("b", 3000):      "a …",
	} {
		assert.Equal(t, want, inline(text))
	}
}

func TestACommentThatIsCutEndsOnNoHeading(t *testing.T) {
	var p Page
	for range 100 {
		p.List("Heading", []string{strings.Repeat("word ", 300)})
	}
	var text strings.Builder
	require.NoError(t, p.WriteMarkdown(&text, "FAIL"))
	assert.Contains(t, text.String(), "word\n\nThe rest is too long")
}

func TestProseWrapsUnderItsPrefix(t *testing.T) {
	long := strings.Repeat("x", width-4)
	assert.Equal(t, []string{"- " + long + " a", "  b"}, Wrap("- ", long+" a b"))
	assert.Len(t, linesOf(Prose{Text: long + " a b c", OneLine: true}), 1)
}

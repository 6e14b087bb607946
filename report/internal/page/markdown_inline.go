package page

import (
	"regexp"
	"strings"

	"github.com/driftsim/driftsim/report/internal/words"
)

// longestText is the most bytes that one sentence, item or cell takes in a comment.
const longestText = 2000

var (
	// wordOrCode matches a word, or what stands in backticks with the punctuation around it.
	wordOrCode = regexp.MustCompile("\\(?`[^`]+`\\S*|\\S+")
	// punctuated divides a word from the punctuation of its sentence.
	punctuated = regexp.MustCompile(`^(\(?)(.+?)((?:'s)?\)?[.,;:]?)$`)
	backticked = regexp.MustCompile("^`([^`]+)`$")

	// plainWord matches what Markdown gives no meaning. Of those, GitHub or GitLab makes a link or an emoji of autolinked,
	// and a list or a command of startsBlock at the start of a line.
	plainWord   = regexp.MustCompile(`^[(+-]*(\$\d|<\d)?[\pL\pN(),.;:%/+'"=-]*$`)
	autolinked  = regexp.MustCompile(`(?i)www\.|://|\bgh-\d|:[\w+-]+:|%[\w"]`)
	startsBlock = regexp.MustCompile(`^(\d+[.)]|[-+]+|/.*)$`)
)

// inline keeps text as text, and what stands in backticks as code. A word that could be taken for markup becomes code
// too, since a backslash does not stop GitHub from making a mention or a link.
func inline(text string) string {
	var parts []string
	length := 0
	for i, word := range wordOrCode.FindAllString(words.Printable(text), -1) {
		part := strings.ReplaceAll(word, "$", `\$`) // two would enclose a formula
		if !plainWord.MatchString(word) || autolinked.MatchString(word) || i == 0 && startsBlock.MatchString(word) {
			part = asCode(word)
		}
		length += len(part) + 1
		if length > longestText {
			parts = append(parts, "…")
			break
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

// asCode writes a word as code that it cannot end, with the sentence's punctuation outside.
func asCode(word string) string {
	parts := punctuated.FindStringSubmatch(word)
	before, code, after := parts[1], parts[2], parts[3]
	if !backticked.MatchString(code) && strings.Count(code, "(") > strings.Count(code, ")") {
		code, after = code+after, "" // the bracket may be the word's own
	}
	code = backticked.ReplaceAllString(code, "$1")
	fence := fenceFor(code, "`")
	if len(fence) > 1 {
		code = " " + code + " "
	}
	return before + fence + code + fence + after
}

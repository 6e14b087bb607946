package manifest

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
)

// Note is a remark on one thing. Notes of one Format are shown as one sentence, with their
// subjects in place of its %s. A note without a subject is its Format as it stands.
type Note struct{ Format, Subject string }

// Notes are what the user is to be told.
type Notes struct{ Warnings, Assumptions []Note }

// Warn adds a warning that stands alone.
func (n *Notes) Warn(format string, args ...any) { n.WarnOf("", fmt.Sprintf(format, args...)) }

// WarnOf adds a subject to a warning that may have several.
func (n *Notes) WarnOf(subject, sentence string) {
	n.Warnings = append(n.Warnings, Note{sentence, subject})
}

// Assume adds an assumption that stands alone.
func (n *Notes) Assume(format string, args ...any) { n.AssumeOf("", fmt.Sprintf(format, args...)) }

// AssumeOf adds a subject to an assumption that may have several.
func (n *Notes) AssumeOf(subject, sentence string) {
	n.Assumptions = append(n.Assumptions, Note{sentence, subject})
}

// Sentences gives one for each Format, in the order in which they first came up.
func Sentences(notes []Note) (sentences []string) {
	// A list that is too long to give whole gives only a few names.
	const whole, few = 12, 3
	for _, alike := range lo.PartitionBy(lo.Uniq(notes), func(n Note) string { return n.Format }) {
		sentence := alike[0].Format
		if alike[0].Subject != "" {
			subjects := lo.Map(alike, func(n Note, _ int) string { return n.Subject })
			sentence = fmt.Sprintf(sentence, tree.Enumerate(subjects, lo.Ternary(len(subjects) > whole, few, whole)))
		}
		sentences = append(sentences, sentence)
	}
	return sentences
}

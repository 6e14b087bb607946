package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Note is one kind of thing that was left out or approximated.
type Note struct {
	Text     string
	Subjects []string // sorted
}

// Sentence names at most so many subjects.
func (n Note) Sentence(most int) string {
	switch more := len(n.Subjects) - most; {
	case len(n.Subjects) == 0:
		return n.Text + "."
	case more > 0:
		return fmt.Sprintf("%s: %s and %d more.", n.Text, strings.Join(n.Subjects[:most], ", "), more)
	}
	return n.Text + ": " + strings.Join(n.Subjects, ", ") + "."
}

// severity is how much a note bears on the answer.
type severity int

const (
	harmless      severity = iota // it is written only into the scenario
	approximation                 // it may move a figure
	serious                       // it may decide whether the rollout finishes
)

type topic struct {
	severity severity
	text     string
}

func (m *importer) remark(text string, subjects ...string) { m.add(topic{harmless, text}, subjects) }
func (m *importer) note(text string, subjects ...string)   { m.add(topic{approximation, text}, subjects) }
func (m *importer) alert(text string, subjects ...string)  { m.add(topic{serious, text}, subjects) }

func (m *importer) add(t topic, subjects []string) { m.notes[t] = append(m.notes[t], subjects...) }

// notesFrom lists the notes of at least some severity: the worst first, and of those the ones with the most subjects.
func (m *importer) notesFrom(least severity) (notes []Note) {
	for t, subjects := range m.notes {
		slices.Sort(subjects)
		m.notes[t] = slices.Compact(subjects)
	}
	worstFirst := func(a, b topic) int {
		return cmp.Or(cmp.Compare(b.severity, a.severity), len(m.notes[b])-len(m.notes[a]), cmp.Compare(a.text, b.text))
	}
	for _, t := range slices.SortedFunc(maps.Keys(m.notes), worstFirst) {
		if t.severity >= least {
			notes = append(notes, Note{t.text, m.notes[t]})
		}
	}
	return notes
}

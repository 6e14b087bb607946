package resolve

import (
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/internal/tree"
)

// notes gathers warnings or assumptions, one sentence for each topic, in the
// order in which the topics first came up.
type notes struct {
	topics   []string
	subjects map[string][]string
	seen     map[[2]string]bool
}

// say adds a sentence that stands alone.
func (n *notes) say(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(n.topics, sentence) {
		n.topics = append(n.topics, sentence)
	}
}

// about adds a subject to the list that takes the place of the topic's %s.
func (n *notes) about(topic, subject string) {
	if n.seen == nil {
		n.seen, n.subjects = map[[2]string]bool{}, map[string][]string{}
	}
	if n.seen[[2]string{topic, subject}] {
		return
	}
	n.seen[[2]string{topic, subject}] = true
	if n.subjects[topic] == nil {
		n.topics = append(n.topics, topic)
	}
	n.subjects[topic] = append(n.subjects[topic], subject)
}

func (n *notes) sentences() []string {
	const shown = 12
	sentences := slices.Clone(n.topics)
	for i, topic := range n.topics {
		if subjects := n.subjects[topic]; subjects != nil {
			sentences[i] = fmt.Sprintf(topic, tree.Enumerate(subjects, shown))
		}
	}
	return sentences
}

package calibrate

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLineBytes = 16 << 20

// step is what a line of Karpenter's log says has happened to a node.
type step int

const (
	created step = iota + 1
	launched
	registered
	initialized
	drifted
	disrupted
	draining
	gone
)

var steps = map[string]step{
	"created nodeclaim": created, "launched nodeclaim": launched, "registered nodeclaim": registered,
	"initialized nodeclaim": initialized, "marking drifted": drifted, "disrupting node(s)": disrupted,
	"tainted node": draining, "deleted node": gone,
}

// entry is all that is kept of a line.
type entry struct {
	at                        time.Time
	step                      step
	claim, node, instanceType string
	cause
}

// cause is why a node was disrupted.
type cause struct {
	drift bool
	empty bool // no pod had to move
	beta  bool // by a Karpenter before v1
}

// line has the fields of every version, which differ in the case of their keys.
type line struct {
	Time, Message, Reason, Command string
	object
	InstanceType string      `json:"instance-type"`
	Pods         json.Number `json:"pod-count"`
	Disrupted    []object    `json:"disrupted-nodes"`
}

type object struct{ NodeClaim, Node name }

// name is a string until v0.36, and {"name": ...} since.
type name string

func (n *name) UnmarshalJSON(text []byte) error {
	var ref struct{ Name string }
	if json.Unmarshal(text, &ref) != nil {
		return json.Unmarshal(text, (*string)(n))
	}
	*n = name(ref.Name)
	return nil
}

// sentence is how a disruption was logged until v1.2. Before v1 it holds the
// reason, and early on it has "candidates" and no count of pods.
var sentence = regexp.MustCompile(`^disrupting (?:nodeclaim\(s\) via|via (\S+)) \S+, ` +
	`terminating \d+ \w+ (?:\((\d+) pods\) )?(.*?)(?: and replacing .*)?$`)

// ReadLog adds a log of Karpenter's. Lines may come in any order and with any
// prefix. Errors never quote one, since it may hold anything.
func (e *Evidence) ReadLog(file string, r io.Reader) error {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLineBytes)
	var lines, understood, firstBroken, broken int
	for scanner.Scan() {
		lines++
		start := bytes.IndexByte(scanner.Bytes(), '{')
		if start < 0 {
			continue
		}
		text := scanner.Bytes()[start:]
		var l line
		// An error of type leaves the other fields read, and most lines are of no interest.
		if _, syntax := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &l)); syntax {
			if bytes.HasPrefix(text, []byte(`{"level"`)) {
				broken, firstBroken = broken+1, cmp.Or(firstBroken, lines)
			}
			continue
		}
		entries := l.entries()
		if len(entries) == 0 {
			continue
		}
		at, err := parseTime(l.Time)
		if err != nil {
			return fmt.Errorf("%s:%d: the line has no \"time\" such as 2026-01-05T09:30:00.250Z; "+
				"give the log as Karpenter wrote it", file, lines)
		}
		for _, entry := range entries {
			entry.at = at
			e.entries = append(e.entries, entry)
		}
		understood++
	}
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is longer than %d MiB; give Karpenter's log, with one JSON object on each line",
			file, lines+1, maxLineBytes>>20)
	case err != nil:
		return fmt.Errorf("%s: %w", file, err)
	case broken > 0:
		e.notes.add("Lines of %s that are cut short or damaged were skipped: %d, the first at line %d.", file, broken, firstBroken)
	}
	if understood == 0 {
		e.silent = append(e.silent, file)
	}
	return nil
}

// parseTime takes a zone with or without its colon: Karpenter's logger leaves it out.
func parseTime(text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		at, err = time.Parse("2006-01-02T15:04:05Z0700", text)
	}
	return at.UTC(), err
}

func (l *line) entries() (entries []entry) {
	reason, _, _ := strings.Cut(cmp.Or(l.Reason, l.Command), "/")
	if match := sentence.FindStringSubmatch(l.Message); match != nil {
		why := causeOf(cmp.Or(match[1], reason), match[2] == "0")
		why.beta = match[1] != ""
		for candidate := range strings.SplitSeq(match[3], ", ") {
			node, _, _ := strings.Cut(candidate, "/")
			entries = append(entries, entry{step: disrupted, node: node, cause: why})
		}
		return entries
	}
	switch step := steps[l.Message]; {
	case step == disrupted:
		for _, o := range l.Disrupted {
			why := causeOf(reason, l.Pods == "0")
			entries = append(entries, entry{step: step, claim: string(o.NodeClaim), node: string(o.Node), cause: why})
		}
	case step != 0 && l.object != object{}:
		entries = append(entries, entry{step: step, claim: string(l.NodeClaim), node: string(l.Node), instanceType: l.InstanceType})
	}
	return entries
}

func causeOf(reason string, empty bool) cause {
	return cause{drift: strings.HasPrefix(strings.ToLower(reason), "drift"), empty: empty}
}

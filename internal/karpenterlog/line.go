package karpenterlog

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"
)

// Step is what a line of Karpenter's log says has happened to a node.
type Step int

// The steps. Those up to Gone are in the order of a node's life.
const (
	Created Step = iota + 1
	Launched
	Registered
	Initialized
	Drifted
	Disrupted
	Draining
	Gone
	ClaimGone
	Abandoned // a disruption was given up, and the node stays
	Undrifted // the change that it drifted by was taken back
)

var steps = map[string]Step{
	"created nodeclaim": Created, "launched nodeclaim": Launched, "registered nodeclaim": Registered,
	"initialized nodeclaim": Initialized, "marking drifted": Drifted, "disrupting node(s)": Disrupted,
	"tainted node": Draining, "deleted node": Gone, "deleted nodeclaim": ClaimGone,
	"failed terminating nodes while executing a disruption command": Abandoned,
	"removing drifted status condition, not drifted":                Undrifted,
}

// Entry is one step of one node. A name that the line does not give is empty.
type Entry struct {
	At                              time.Time
	Step                            Step
	Claim, Node, Pool, InstanceType string
	Disruption
}

// Disruption is why and how a node was disrupted.
type Disruption struct {
	Drift bool
	Empty bool // no pod had to move
	Beta  bool // by a Karpenter before v1
}

// line has the fields of every version, which differ in the case of their keys.
type line struct {
	Level, Time, Message, Reason, Command, Controller, Error string
	object
	NodePool     name
	Pod          podName
	InstanceType string      `json:"instance-type"`
	Pods         json.Number `json:"pod-count"`
	Disrupted    []object    `json:"disrupted-nodes"`
}

type object struct{ NodeClaim, Node name }

// podName is "namespace/name", or empty where the field holds something else.
type podName string

func (n *podName) UnmarshalJSON(text []byte) error {
	var ref struct{ Namespace, Name string }
	if json.Unmarshal(text, &ref) == nil {
		*n = podName(ref.Namespace + "/" + ref.Name)
		return nil
	}
	_ = json.Unmarshal(text, (*string)(n)) // an error would keep the rest of the line from being read
	return nil
}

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

// onlyPool finds the NodePool of a command that names just one.
var onlyPool = regexp.MustCompile(`nodepools=\[([a-z0-9.-]+)\]`)

// parseTime takes a zone with or without its colon: Karpenter's logger leaves it out.
func parseTime(text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		at, err = time.Parse("2006-01-02T15:04:05Z0700", text)
	}
	return at.UTC(), err
}

func (l *line) entries() (entries []Entry) {
	reason, _, _ := strings.Cut(cmp.Or(l.Reason, l.Command), "/")
	if match := sentence.FindStringSubmatch(l.Message); match != nil {
		why := disruptionFor(cmp.Or(match[1], reason), match[2] == "0")
		why.Beta = match[1] != ""
		for candidate := range strings.SplitSeq(match[3], ", ") {
			node, _, _ := strings.Cut(candidate, "/")
			entries = append(entries, Entry{Step: Disrupted, Node: node, Disruption: why})
		}
		return entries
	}
	switch step := steps[l.Message]; {
	case step == Disrupted || step == Abandoned:
		for _, o := range l.Disrupted {
			entries = append(entries, Entry{
				Step: step, Claim: string(o.NodeClaim), Node: string(o.Node), Pool: firstGroup(onlyPool, l.Command),
				Disruption: disruptionFor(reason, l.Pods == "0"),
			})
		}
	case step != 0 && l.object != object{}:
		entries = append(entries, Entry{
			Step: step, Claim: string(l.NodeClaim), Node: string(l.Node), Pool: string(l.NodePool),
			InstanceType: l.InstanceType,
		})
	}
	return entries
}

func disruptionFor(reason string, empty bool) Disruption {
	return Disruption{Drift: strings.HasPrefix(strings.ToLower(reason), "drift"), Empty: empty}
}

// firstGroup is empty if the pattern does not match.
func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

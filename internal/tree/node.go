// Package tree holds YAML documents as immutable trees that remember where each
// value was written, and reads them so that every fault has a file, a line and
// a field. It knows nothing of manifests or of scenarios.
package tree

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"gopkg.in/yaml.v3"
)

// Kind is the type of a Node.
type Kind int

// The kinds, as in JSON.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

// Place is where something was written. Line is 0 for what has no lines.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Node is a value. Nodes are shared between trees and never changed.
type Node struct {
	Place // of the key, for a value in a mapping
	Kind  Kind
	Text  string   // a scalar as written
	Keys  []string // of a Map, in the order written
	Items []*Node  // of a List, or of a Map in step with Keys

	literal string // a Bool or Number in JSON's spelling
	// loose lets a number or boolean serve as text. Settings are loose because
	// quotes rarely survive a shell.
	loose bool
}

// Child returns the value of a key, or nil.
func (n *Node) Child(key string) *Node {
	if i := slices.Index(n.Keys, key); i >= 0 {
		return n.Items[i]
	}
	return nil
}

// generic converts to what encoding/json would decode, but with exact numbers.
func (n *Node) generic() any {
	switch n.Kind {
	case Null:
		return nil
	case Bool:
		return n.literal == "true"
	case Number:
		return json.Number(n.literal)
	case List:
		return lo.Map(n.Items, func(item *Node, _ int) any { return item.generic() })
	case Map:
		fields := make(map[string]any, len(n.Keys))
		for i, key := range n.Keys {
			fields[key] = n.Items[i].generic()
		}
		return fields
	default:
		return n.Text
	}
}

// JSON encodes the tree with its keys sorted, so equal trees give equal bytes.
func (n *Node) JSON() []byte { return lo.Must(json.Marshal(n.generic())) }

// FromJSON builds a tree from valid JSON that was derived from origin. Each
// value is placed where origin has the same path, or the longest part of it.
func FromJSON(text []byte, origin *Node) *Node {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	lo.Must0(decoder.Decode(&value))
	return fromGeneric(value, origin)
}

func fromGeneric(value any, origin *Node) *Node {
	n := &Node{Place: origin.Place, loose: origin.loose}
	nowhere := &Node{Place: origin.Place}
	switch value := value.(type) {
	case bool:
		n.Kind, n.Text = Bool, strconv.FormatBool(value)
		n.literal = n.Text
	case json.Number:
		n.Kind, n.Text, n.literal = Number, value.String(), value.String()
	case string:
		n.Kind, n.Text = String, value
	case []any:
		n.Kind = List
		for i, item := range value {
			n.Items = append(n.Items, fromGeneric(item, lo.NthOr(origin.Items, i, nowhere)))
		}
	case map[string]any:
		n.Kind, n.Keys = Map, slices.Sorted(maps.Keys(value))
		for _, key := range n.Keys {
			n.Items = append(n.Items, fromGeneric(value[key], cmp.Or(origin.Child(key), nowhere)))
		}
	}
	return n
}

// Flow writes the tree as one line of YAML.
func (n *Node) Flow() string {
	return strings.TrimSuffix(string(lo.Must(yaml.Marshal(n.yaml()))), "\n")
}

func (n *Node) yaml() *yaml.Node {
	switch n.Kind {
	case Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case Bool, Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	case String:
		return yamlText(n.Text)
	}
	out := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	if n.Kind == Map {
		out.Kind = yaml.MappingNode
	}
	for i, item := range n.Items {
		if n.Kind == Map {
			out.Content = append(out.Content, yamlText(n.Keys[i]))
		}
		out.Content = append(out.Content, item.yaml())
	}
	return out
}

func yamlText(text string) *yaml.Node {
	out := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if strings.Contains(text, "\n") {
		out.Style = yaml.DoubleQuotedStyle
	}
	return out
}

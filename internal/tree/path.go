package tree

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Step is a mapping's key or, when Key is empty, a list's index.
type Step struct {
	Key   string
	Index int
}

// Path leads from a document to a value: spec.taints[0].key, or
// metadata.labels["app.kubernetes.io/name"] for a key with a dot in it.
type Path []Step

// pathStep matches .key, [index], ["key"], ['key'] or [key].
var pathStep = regexp.MustCompile(
	`^(?:\.([^.\[\]"'\s]+)|\[(\d{1,9})\]|\["([^"]+)"\]|\['([^']+)'\]|\[([A-Za-z0-9][^\[\]"'\s]*)\])`)

// ParsePath reads a path. With an error it returns the steps before the fault.
func ParsePath(text string) (path Path, err error) {
	rest := text
	if !strings.HasPrefix(rest, "[") {
		rest = "." + rest
	}
	for rest != "" {
		parts := pathStep.FindStringSubmatch(rest)
		if parts == nil {
			return path, errors.New(`not a path; write keys and indexes as in workloads[0].startup, ` +
				`and a key with dots as labels["a.b/c"]`)
		}
		step := Step{Key: parts[1] + parts[3] + parts[4] + parts[5]}
		if step.Key == "" {
			step.Index, _ = strconv.Atoi(parts[2]) // at most nine digits
		}
		path, rest = append(path, step), rest[len(parts[0]):]
	}
	return path, nil
}

func (p Path) String() (text string) {
	for _, step := range p {
		if step.Key == "" {
			text = joinIndex(text, step.Index)
		} else {
			text = joinKey(text, step.Key)
		}
	}
	return text
}

func joinIndex(path string, index int) string { return path + "[" + strconv.Itoa(index) + "]" }

func joinKey(path, key string) string {
	needsQuotes := strings.ContainsFunc(key, func(r rune) bool {
		switch r {
		case '"', '.', '[', ']', '\'', ' ', '\t', '\n', '\f', '\r':
			return true
		}
		return false
	})
	switch {
	case needsQuotes && strings.Contains(key, `"`):
		return path + "['" + key + "']"
	case needsQuotes:
		return path + `["` + key + `"]`
	case path == "":
		return key
	}
	return path + "." + key
}

// Set returns a tree in which the path leads to value. Missing mappings and
// lists are made on the way, and an index one past a list's end appends.
func (n *Node) Set(path Path, value *Node) (*Node, error) { return n.set(path, 0, value) }

func (n *Node) set(path Path, depth int, value *Node) (*Node, error) {
	if depth == len(path) {
		return value, nil
	}
	step, out := path[depth], *n
	kind, index := List, step.Index
	if step.Key != "" {
		kind, index = Map, slices.Index(n.Keys, step.Key)
	}
	here := path[:depth].String()
	if depth == 0 {
		here = "the document"
	}
	switch {
	case n.Kind == Null:
		out = Node{Place: value.Place, Kind: kind}
	case n.Kind == List && kind == Map:
		return nil, fmt.Errorf("%s is a list; give an index, as in %s[0].%s", here, here, step.Key)
	case n.Kind != kind:
		return nil, fmt.Errorf("%s is %s; set the whole of it", here, n.shape())
	}
	if index > len(out.Items) {
		return nil, fmt.Errorf("%s has no entry %d; indexes start at 0, and [%d] appends", here, index, len(out.Items))
	}
	out.Items = slices.Clone(out.Items)
	if index < 0 {
		index, out.Keys = len(out.Keys), append(slices.Clone(out.Keys), step.Key)
	}
	if index == len(out.Items) {
		out.Items = append(out.Items, &Node{})
	}
	child, err := out.Items[index].set(path, depth+1, value)
	if err != nil {
		return nil, err
	}
	out.Items[index] = child
	return &out, nil
}

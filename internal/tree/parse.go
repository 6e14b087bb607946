package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// These bound the memory that a file can take. An aliased text counts once more for each textUnit bytes.
const (
	maxValues        = 5_000_000
	maxAliasedValues = 1_000_000
	textUnit         = 64
	maxDepth         = 200
	maxKeyBytes      = 1024
)

var tooDeep = fmt.Sprintf("is nested deeper than the limit of %d levels; flatten it, "+
	"or remove an alias that refers to itself", maxDepth)

// MaxFileBytes is the size of the largest file that is parsed.
const MaxFileBytes = 64 << 20

// UTF8 converts text from UTF-16, if it has that byte-order mark, and drops the marks.
func UTF8(text []byte) []byte {
	// The decoders replace what is not valid, and so do not fail.
	text, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	// Files that were joined with cat keep their marks.
	return bytes.ReplaceAll(text, []byte("\n\uFEFF"), []byte("\n"))
}

// Parse reads the YAML or JSON documents of a file, leaving out empty ones.
func Parse(file string, text []byte, vars Vars, faults *Faults) []*Node {
	text = vars.Fill(UTF8(text))
	// The library builds a whole document before any of it can be counted.
	separators := 0
	for _, mark := range []string{"\n", ",", "[", "- "} {
		separators += bytes.Count(text, []byte(mark))
	}
	if separators > maxValues {
		faults.Add(Place{File: file}, "", "has more than the limit of %d lines and list entries; split it, "+
			"or leave out the kinds that play no part", maxValues)
		return nil
	}
	return (&parser{origin: Place{File: file}, faults: faults}).documents(jsonAsYAML(text))
}

// ParseValue reads the value of a setting, all of which is placed at origin.
// It returns nil after a fault.
func ParseValue(origin Place, text string, faults *Faults) *Node {
	before := faults.Len()
	documents := (&parser{origin: origin, setting: true, faults: faults}).documents([]byte(text))
	switch {
	case faults.Len() > before:
		return nil
	case len(documents) > 1:
		faults.Add(origin, "", "the value holds several YAML documents; give one value")
		return nil
	case len(documents) == 0:
		return &Node{Place: origin}
	}
	return documents[0]
}

type parser struct {
	origin  Place
	setting bool
	faults  *Faults
	aliased int
	gaveUp  bool
}

func (p *parser) place(line int) Place {
	if p.setting {
		return p.origin
	}
	return Place{p.origin.File, line}
}

func (p *parser) documents(text []byte) (documents []*Node) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for !p.gaveUp {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			p.syntaxFault(text, err)
			return nil
		}
		if n := p.convert(document.Content[0], make(Path, 0, 32), 0, false); n.Kind != Null {
			documents = append(documents, n)
		}
	}
	return documents
}

func (p *parser) giveUp(line int, path Path, message string) {
	if !p.gaveUp {
		p.faults.Add(p.place(line), path.String(), "%s", message)
	}
	p.gaveUp = true
}

func (p *parser) convert(from *yaml.Node, path Path, depth int, aliased bool) *Node {
	n := &Node{Place: p.place(from.Line), loose: p.setting}
	if aliased {
		p.aliased += 1 + len(from.Value)/textUnit
	}
	if p.aliased > maxAliasedValues {
		p.giveUp(from.Line, nil, fmt.Sprintf("expands to more than the limit of %d values; "+
			"remove aliases that refer to other aliases", maxAliasedValues))
	} else if depth > maxDepth {
		p.giveUp(from.Line, nil, tooDeep)
	}
	if p.gaveUp {
		return n
	}
	switch from.Kind {
	case yaml.AliasNode:
		return p.convert(from.Alias, path, depth+1, true)
	case yaml.SequenceNode:
		n.Kind = List
		for i, item := range from.Content {
			n.Items = append(n.Items, p.convert(item, append(path, Step{Index: i}), depth+1, aliased))
		}
	case yaml.MappingNode:
		p.mapping(n, from, path, depth, aliased)
	default:
		n.scalar(from)
	}
	return n
}

func (n *Node) scalar(from *yaml.Node) {
	n.Kind, n.Text = String, Shown(from.Value)
	var (
		truth bool
		whole int64
		real  float64
	)
	switch tag := from.ShortTag(); {
	case tag == "!!null":
		n.Kind = Null
	case tag == "!!bool" && from.Decode(&truth) == nil:
		n.Kind, n.literal = Bool, strconv.FormatBool(truth)
	case tag == "!!int" && from.Decode(&whole) == nil:
		n.Kind, n.literal = Number, strconv.FormatInt(whole, 10)
	case (tag == "!!int" || tag == "!!float") && from.Decode(&real) == nil && !math.IsInf(real, 0) && !math.IsNaN(real):
		n.Kind, n.literal = Number, strconv.FormatFloat(real, 'f', -1, 64)
	}
}

func (p *parser) mapping(n *Node, from *yaml.Node, path Path, depth int, aliased bool) {
	n.Kind = Map
	n.Keys, n.Items = slices.Grow(n.Keys, len(from.Content)/2), slices.Grow(n.Items, len(from.Content)/2)
	taken := make(map[string]*Node, len(from.Content)/2)
	var merged []*Node
	for i := 0; i < len(from.Content); i += 2 {
		key, value := from.Content[i], from.Content[i+1]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode { // {{ .Value }} is valid YAML: a mapping as a key
			p.giveUp(key.Line, path, "a key is itself a mapping or list; "+templateRemedy)
			return
		}
		if key.ShortTag() == "!!merge" {
			if source := p.convert(value, path, depth+1, aliased); source.Kind == List {
				merged = append(merged, source.Items...)
			} else {
				merged = append(merged, source)
			}
			continue
		}
		if len(key.Value) > maxKeyBytes {
			p.giveUp(key.Line, path, fmt.Sprintf("a key is longer than the limit of %d bytes; shorten it", maxKeyBytes))
			return
		}
		name := Shown(key.Value)
		childPath := append(path, Step{Key: name}) //nolint:gocritic // a stack, of which only the top is in use
		child := p.convert(value, childPath, depth+1, aliased)
		child.Place = p.place(key.Line)
		first := taken[name]
		switch {
		case first == nil:
			taken[name] = child
			n.Keys, n.Items = append(n.Keys, name), append(n.Items, child)
		case depth == 0 && (name == "apiVersion" || name == "kind"):
			p.giveUp(key.Line, childPath, fmt.Sprintf("given twice, first on line %d; put a line of --- between documents",
				first.Line))
		case first.Kind == child.Kind && child.Kind < List && first.Text == child.Text: // as charts often repeat a label
		case !p.gaveUp:
			p.faults.Add(child.Place, childPath.String(), "given twice, first on line %d; remove one", first.Line)
		}
	}
	// A mapping's own keys win over merged ones, and earlier sources over later.
	for _, source := range merged {
		if source.Kind != Map {
			p.giveUp(source.Line, path, "<< merges something that is not a mapping; give it an alias of a mapping")
		}
		for i, key := range source.Keys {
			if taken[key] == nil {
				taken[key] = source.Items[i]
				n.Keys, n.Items = append(n.Keys, key), append(n.Items, source.Items[i])
			}
		}
	}
}

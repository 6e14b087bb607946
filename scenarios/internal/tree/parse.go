package tree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// These bound what a few lines of aliases can expand to.
const (
	maxAliasedValues = 1_000_000
	maxDepth         = 200
)

const templateRemedy = "this looks like an unrendered template: render it first (helm template, envsubst, Terraform's templatefile)"

var (
	templateMark = regexp.MustCompile(`\{\{|[$%]\{`)
	codeFence    = regexp.MustCompile("(?m)^```")
	hardSpace    = regexp.MustCompile(`\x{00A0}`)
	syntaxError  = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
)

// Parse reads the YAML or JSON documents of a file, leaving out empty ones.
func Parse(file string, text []byte, faults *Faults) []*Node {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil {
		faults.Add(Place{File: file}, "", "cannot be read as text: %v; save it as UTF-8", err)
		return nil
	}
	if json.Valid(text) {
		text = jsonString.ReplaceAllFunc(text, requote)
	}
	return (&parser{origin: Place{File: file}, faults: faults}).documents(text)
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// requote rids a JSON string of the escapes that the YAML parser lacks: \/ and surrogate pairs.
func requote(quoted []byte) []byte {
	var text string
	if err := json.Unmarshal(quoted, &text); err != nil {
		panic(err)
	}
	return strconv.AppendQuote(nil, text)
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
		if n := p.convert(document.Content[0], "", 0, false); n.Kind != Null {
			documents = append(documents, n)
		}
	}
	return documents
}

func (p *parser) syntaxFault(text []byte, err error) {
	line, cause := 1, err.Error() // the library leaves out the number of the first line
	if parts := syntaxError.FindStringSubmatch(cause); parts != nil {
		cause = parts[2]
		if n, err := strconv.Atoi(parts[1]); err == nil {
			line = n
		}
	}
	p.faults.Add(p.place(line), "", "not valid YAML: %s; %s", cause, p.syntaxRemedy(text))
}

// syntaxRemedy looks for the usual causes, since the parser often stumbles lines after them.
func (p *parser) syntaxRemedy(text []byte) string {
	if p.setting {
		return "close its brackets, and put double quotes round text that starts with *, @ or %"
	}
	for _, suspect := range []struct {
		mark   *regexp.Regexp
		remedy string
	}{
		{codeFence, "remove the Markdown fence on line %d"},
		{hardSpace, "line %d has a no-break space, as text copied from a web page may: replace each with a plain space"},
		{templateMark, "judging by line %d, " + templateRemedy},
	} {
		if at := suspect.mark.FindIndex(text); at != nil {
			return fmt.Sprintf(suspect.remedy, 1+bytes.Count(text[:at[0]], []byte("\n")))
		}
	}
	return "check the indentation (spaces, not tabs), brackets and quotes here and just below, and quote a value that starts with *, @ or %"
}

func (p *parser) giveUp(line int, path, message string) {
	if !p.gaveUp {
		p.faults.Add(p.place(line), path, "%s", message)
	}
	p.gaveUp = true
}

func (p *parser) convert(from *yaml.Node, path string, depth int, aliased bool) *Node {
	n := &Node{Place: p.place(from.Line), loose: p.setting}
	if aliased {
		p.aliased++
	}
	if depth > maxDepth || p.aliased > maxAliasedValues {
		p.giveUp(from.Line, "", fmt.Sprintf("expands to more than %d values or %d levels; remove aliases that refer to themselves or to other aliases",
			maxAliasedValues, maxDepth))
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
			n.Items = append(n.Items, p.convert(item, joinIndex(path, i), depth+1, aliased))
		}
	case yaml.MappingNode:
		p.mapping(n, from, path, depth, aliased)
	default:
		n.scalar(from)
	}
	return n
}

func (n *Node) scalar(from *yaml.Node) {
	n.Kind, n.Text = String, from.Value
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

func (p *parser) mapping(n *Node, from *yaml.Node, path string, depth int, aliased bool) {
	n.Kind = Map
	lines := make(map[string]int, len(from.Content)/2)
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
		childPath := joinKey(path, key.Value)
		if first, repeated := lines[key.Value]; repeated {
			if depth == 0 && (key.Value == "apiVersion" || key.Value == "kind") {
				p.giveUp(key.Line, childPath, fmt.Sprintf("given twice, first on line %d; put a line of --- between documents", first))
			} else if !p.gaveUp {
				p.faults.Add(p.place(key.Line), childPath, "given twice, first on line %d; remove one", first)
			}
			continue
		}
		lines[key.Value] = key.Line
		child := p.convert(value, childPath, depth+1, aliased)
		child.Place = p.place(key.Line)
		n.Keys, n.Items = append(n.Keys, key.Value), append(n.Items, child)
	}
	// A mapping's own keys win over merged ones, and earlier sources over later.
	for _, source := range merged {
		if source.Kind != Map {
			p.giveUp(source.Line, path, "<< merges something that is not a mapping; give it an alias of a mapping")
		}
		for i, key := range source.Keys {
			if _, taken := lines[key]; !taken {
				lines[key] = source.Line
				n.Keys, n.Items = append(n.Keys, key), append(n.Items, source.Items[i])
			}
		}
	}
}

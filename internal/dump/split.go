package dump

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/samber/lo"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// item is the text of one entry of a list, or of a whole document.
type item struct {
	text []byte
	line int
	yaml bool
}

func split(name string, text io.Reader, emit func(item) error) error {
	text = transform.NewReader(bufio.NewReaderSize(text, 1<<16), unicode.BOMOverride(transform.Nop))
	text, _, isJSON := utilyaml.GuessJSONStream(text, 4096)
	if isJSON {
		return splitJSON(name, text, emit)
	}
	return splitYAML(name, text, emit)
}

// bulky are the keys whose blocks make up most of a dump, and that nothing reads.
// Parsing YAML is slow, so their lines are blanked first.
var bulky = lo.Keyify([]string{
	"managedFields:", "env:", "envFrom:", "args:", "volumeMounts:", "securityContext:", "projected:", "downwardAPI:",
	"configMap:", "secret:", "images:", "nodeInfo:", "addresses:", "allocatedResources:", "user:", "podIPs:", "hostIPs:", "data:",
})

// yamlSplitter goes by indentation alone, which in YAML's block style says where a value ends.
type yamlSplitter struct {
	name    string
	emit    func(item) error
	line    int
	current item
	listed  bool // the document has had `items:`
	kind    bool // and `kind:`, which kubectl prints after the items
	inItems bool
	dash    int // the column of the items' dashes, or -1 before the first
	blanked int // the column of the bulky key whose block this is, or -1
	literal int // the column of the key whose block of text this is, or -1
}

func splitYAML(name string, text io.Reader, emit func(item) error) error {
	s := &yamlSplitter{name: name, emit: emit, blanked: -1, literal: -1}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxItemBytes)
	for lines.Scan() {
		s.line++
		if err := s.take(lines.Bytes()); err != nil {
			return err
		}
		if len(s.current.text) > maxItemBytes {
			return itemTooLarge(name, s.current.line)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return itemTooLarge(name, s.line+1)
	} else if err != nil {
		return err
	}
	return s.endDocument()
}

func itemTooLarge(name string, line int) error {
	return fmt.Errorf("%s:%d: one object is larger than the limit of %d MiB; give the dump as kubectl prints it",
		name, line, maxItemBytes>>20)
}

func (s *yamlSplitter) take(line []byte) (err error) {
	indent := len(line) - len(bytes.TrimLeft(line, " "))
	content := bytes.TrimSpace(line[indent:])
	entry := bytes.HasPrefix(content, []byte("- ")) || string(content) == "-"
	if s.literal >= 0 && (indent > s.literal || len(content) == 0) {
		s.current.text = append(append(s.current.text, line...), '\n')
		return nil
	}
	inBulkyBlock := s.blanked >= 0 && (indent > s.blanked || indent == s.blanked && entry)
	if len(content) == 0 || indent == 0 && content[0] == '#' || inBulkyBlock {
		if s.current.text != nil {
			s.current.text = append(s.current.text, '\n')
		}
		return nil
	}
	s.openBlock(indent, content)
	switch {
	case indent == 0 && (bytes.HasPrefix(content, []byte("---")) || string(content) == "..."):
		return s.endDocument()
	case indent == 0 && string(content) == "items:":
		s.current, s.kind = item{}, s.kind && !s.listed
		s.listed, s.inItems, s.dash = true, true, -1
		return nil
	case s.inItems && entry && (s.dash < 0 || s.dash == indent):
		s.dash, err = indent, s.flush()
	case s.inItems && indent == 0:
		s.inItems, err = false, s.flush()
	}
	s.kind = s.kind || indent == 0 && bytes.HasPrefix(content, []byte("kind:"))
	if s.current.text == nil {
		s.current = item{text: make([]byte, 0, 4096), line: s.line, yaml: true}
	}
	s.current.text = append(append(s.current.text, line...), '\n')
	return err
}

// openBlock notes whether the lines below this one are a bulky block, or text in which nothing is a key.
func (s *yamlSplitter) openBlock(indent int, content []byte) {
	key := content
	for bytes.HasPrefix(key, []byte("- ")) {
		key = bytes.TrimLeft(key[1:], " ")
	}
	column := indent + len(content) - len(key)
	s.blanked, s.literal = -1, -1
	if _, isBulky := bulky[string(key)]; isBulky {
		s.blanked = column
	}
	switch header := bytes.TrimRight(key, "+-123456789"); {
	case bytes.HasSuffix(header, []byte(": |")):
		s.literal = column
	case string(header) == "|": // an entry of a list, whose text is indented from the dash
		s.literal = column - len("- ")
	}
}

func (s *yamlSplitter) flush() error {
	done := s.current
	s.current = item{}
	if done.text == nil {
		return nil
	}
	return s.emit(done)
}

func (s *yamlSplitter) endDocument() error {
	if s.listed && !s.kind {
		return fmt.Errorf("%s:%d: the list ends without its `kind: List`, so the dump is cut short or damaged; make it again",
			s.name, s.line)
	}
	s.listed, s.kind, s.inItems = false, false, false
	s.literal = -1
	return s.flush()
}

// lineCounter counts the line ends that pass through it.
type lineCounter struct {
	io.Reader
	ends int
}

func (c *lineCounter) Read(into []byte) (int, error) {
	n, err := c.Reader.Read(into)
	c.ends += bytes.Count(into[:n], []byte("\n"))
	return n, err
}

type jsonSplitter struct {
	*json.Decoder
	read *lineCounter
	emit func(item) error
}

func splitJSON(name string, text io.Reader, emit func(item) error) error {
	read := &lineCounter{Reader: text}
	var refused error
	s := jsonSplitter{json.NewDecoder(read), read, func(it item) error {
		refused = emit(it)
		return refused
	}}
	for s.More() {
		if err := s.document(); refused != nil {
			return refused
		} else if err != nil {
			return fmt.Errorf("%s:%d: the JSON is cut short or damaged from here on (%w); make the dump again", name, s.line(), err)
		}
	}
	return nil
}

// line is where the decoder stands.
func (s jsonSplitter) line() int {
	ahead := &lineCounter{Reader: s.Buffered()}
	_, _ = io.Copy(io.Discard, ahead) // from memory
	return 1 + s.read.ends - ahead.ends
}

func (s jsonSplitter) document() error {
	if token, err := s.Token(); err != nil || token != json.Delim('{') {
		return errors.Join(err, errors.New("an object was expected"))
	}
	line, members := s.line(), map[string]json.RawMessage{}
	for s.More() {
		token, err := s.Token()
		if key, _ := token.(string); err == nil && key == "items" {
			err = s.items()
		} else if err == nil {
			var value json.RawMessage
			err = s.Decode(&value)
			members[key] = value
		}
		if err != nil {
			return err
		}
	}
	if _, err := s.Token(); err != nil {
		return err
	}
	text, _ := json.Marshal(members) // its parts have just been parsed
	return s.emit(item{text: text, line: line})
}

func (s jsonSplitter) items() error {
	if token, err := s.Token(); err != nil || token == nil {
		return err
	}
	for s.More() {
		var text json.RawMessage
		if err := s.Decode(&text); err != nil {
			return err
		}
		if err := s.emit(item{text: text, line: s.line() - bytes.Count(text, []byte("\n"))}); err != nil {
			return err
		}
	}
	_, err := s.Token()
	return err
}

package tree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/samber/lo"
)

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// jsonAsYAML makes YAML, with the same lines, of one JSON value or of several in
// a row, as jq writes them and kubectl reads them. Other text is returned as it is.
func jsonAsYAML(text []byte) []byte {
	var out []byte
	decoder, from := json.NewDecoder(bytes.NewReader(text)), 0
	for {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return out
		} else if err != nil || value[0] != '{' && value[0] != '[' {
			return text
		}
		end := int(decoder.InputOffset())
		out = append(out, strings.Repeat("\n", bytes.Count(text[from:end-len(value)], []byte("\n")))...)
		if len(out) > 0 && out[len(out)-1] != '\n' {
			out = append(out, '\n')
		}
		if bytes.ContainsRune(value, '\\') {
			value = jsonString.ReplaceAllFunc(value, requote)
		}
		out = append(append(out, "--- "...), value...)
		from = end
	}
}

// requote rids a JSON string of the escapes that the YAML parser lacks: \/ and surrogate pairs.
func requote(quoted []byte) []byte {
	var text string
	lo.Must0(json.Unmarshal(quoted, &text)) // it is part of valid JSON
	return strconv.AppendQuote(nil, text)
}

var (
	codeFence   = regexp.MustCompile("(?m)^```")
	hardSpace   = regexp.MustCompile(`\x{00A0}`)
	slashes     = regexp.MustCompile(`(?m)^\s*//`)
	conflict    = regexp.MustCompile(`(?m)^<<<<<<< `)
	syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	// An unquoted password that starts with * is taken for an alias, which the library would quote.
	aliasName = regexp.MustCompile(`^unknown anchor '(.*)' referenced$`)
)

func (p *parser) syntaxFault(text []byte, err error) {
	line, cause := 1, err.Error() // the library leaves out the number of the first line
	if parts := syntaxError.FindStringSubmatch(cause); parts != nil {
		cause = parts[2]
		if n, err := strconv.Atoi(parts[1]); err == nil {
			line = n
		}
	}
	if parts := aliasName.FindStringSubmatch(cause); parts != nil {
		line, cause = lineAt(text, max(0, bytes.Index(text, []byte("*"+parts[1])))), "an alias has no anchor before it"
	}
	if strings.HasPrefix(cause, "exceeded max depth") {
		p.giveUp(line, nil, tooDeep)
		return
	}
	p.faults.Add(p.place(line), "", "not valid YAML: %s; %s", cause, p.syntaxRemedy(text))
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// syntaxRemedy looks for the usual causes, since the parser often stumbles lines after them.
func (p *parser) syntaxRemedy(text []byte) string {
	if p.setting {
		return "close its brackets, and put double quotes round text that starts with *, @ or %"
	}
	for _, suspect := range []struct {
		mark   *regexp.Regexp
		remedy string
	}{
		{conflict, "resolve the merge conflict on line %d"},
		{codeFence, "remove the Markdown fence on line %d"},
		{slashes, "remove the comment on line %d, or start it with #"},
		{hardSpace, "line %d has a no-break space, as text copied from a web page may: replace each with a plain space"},
		{templateMark, "judging by line %d, " + templateRemedy},
	} {
		if at := suspect.mark.FindIndex(text); at != nil {
			return fmt.Sprintf(suspect.remedy, lineAt(text, at[0]))
		}
	}
	return "check the indentation (spaces, not tabs), brackets and quotes here and just below, " +
		"and quote a value that starts with *, @ or %"
}

// Package karpenterlog reads what a real Karpenter said, in its JSON log and its Events: the steps of each node's
// life, and the troubles that hold a rollout up.
//
// A log's lines may come in any order, more than once, behind any prefix, and wrapped in the JSON or CSV of a log
// store's export. Errors never quote a line, since it may hold anything.
package karpenterlog

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxLineBytes is the longest line that is read.
	MaxLineBytes     = 16 << 20
	maxDocumentBytes = 512 << 20 // of indented JSON
	maxDepth         = 12        // of the wrapping around a line
)

// Log is what was read of any number of files. The zero value holds nothing.
type Log struct {
	Entries  []Entry
	Troubles []Trouble
	// Starts are when a replica took the lead.
	Starts []time.Time
	// End is the time of the last line, whatever it says.
	End time.Time
	// Silent names the files that say nothing of nodes, as a standby replica's does.
	Silent []string
	Notes  []string
}

// CheckNotSilent refuses logs of which none says anything of nodes.
func (log *Log) CheckNotSilent() error {
	if len(log.Silent) == 0 || len(log.Entries) > 0 {
		return nil
	}
	return errors.New(strings.Join(log.Silent, ", ") + ": no line is about a node's launch, disruption or removal; " +
		"give the leading replica's JSON log at level info or debug, as `kubectl logs --tail=-1` prints it")
}

// reader reads one file.
type reader struct {
	*Log
	number              int // of the line, or of the first line of an indented document
	broken, firstBroken int
	firstUntimed        int
}

// Read adds a file.
func (log *Log) Read(file string, text io.Reader) error {
	r, before := &reader{Log: log}, len(log.Entries)
	if err := r.scan(file, text); err != nil {
		return err
	}
	if r.firstUntimed > 0 {
		return fmt.Errorf("%s:%d: the line has no \"time\" such as 2026-01-05T09:30:00.250Z; "+
			"give the log as Karpenter wrote it", file, r.firstUntimed)
	}
	if r.broken > 0 {
		log.Notes = append(log.Notes, fmt.Sprintf(
			"Lines of %s that are cut short or damaged were skipped: %d, the first at line %d.", file, r.broken, r.firstBroken))
	}
	if len(log.Entries) == before {
		log.Silent = append(log.Silent, file)
	}
	return nil
}

// scan goes line by line, but takes indented JSON whole: from a bracket on a line of its own to the next
// line that is not indented.
func (r *reader) scan(file string, text io.Reader) error {
	scanner := bufio.NewScanner(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, MaxLineBytes)
	var document []byte
	lines := 0
	for scanner.Scan() {
		lines++
		text := bytes.TrimRight(scanner.Bytes(), " \t")
		if len(document) > maxDocumentBytes {
			return fmt.Errorf("%s:%d: the JSON is longer than %d MiB; export a shorter time", file, r.number, maxDocumentBytes>>20)
		}
		if document != nil && (len(text) == 0 || strings.IndexByte(" \t]}", text[0]) >= 0) {
			document = append(document, text...)
			continue
		}
		r.search(document, 0)
		document, r.number = nil, lines
		if string(text) == "{" || string(text) == "[" {
			document = slices.Clone(text)
		} else {
			r.searchLine(text)
		}
	}
	r.search(document, 0)
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is longer than %d MiB; give Karpenter's log, with one JSON object on each line",
			file, lines+1, MaxLineBytes>>20)
	case err != nil:
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// searchLine undoes CSV's doubled quotes, which no line of Karpenter's starts with.
func (r *reader) searchLine(text []byte) {
	if !bytes.Contains(text, []byte(`"{""`)) {
		r.search(text, 0)
		return
	}
	row := csv.NewReader(bytes.NewReader(text))
	row.LazyQuotes = true
	fields, _ := row.Read() // with lazy quotes, any one line is a row
	for _, field := range fields {
		r.search([]byte(field), 0)
	}
}

// search visits each JSON object in a text, and passes over what lies between them.
func (r *reader) search(text []byte, depth int) {
	for {
		start := bytes.IndexByte(text, '{')
		if start < 0 {
			return
		}
		text = text[start:]
		var value json.RawMessage
		err := json.NewDecoder(bytes.NewReader(text)).Decode(&value)
		syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
		switch {
		case err == nil:
			r.visit(value, depth)
			text = text[len(value):]
		case isSyntax && !bytes.HasPrefix(text, []byte(`{"level"`)):
			text = text[max(1, syntax.Offset-1):]
		default:
			r.broken, r.firstBroken = r.broken+1, cmp.Or(r.firstBroken, r.number)
			return
		}
	}
}

// visit takes a value that is a line of Karpenter's, and looks within any other. The value is valid JSON, so
// decoding fails only on a field of another type, which leaves the rest read.
func (r *reader) visit(value json.RawMessage, depth int) {
	if depth > maxDepth {
		return
	}
	var parts []json.RawMessage
	switch value[0] {
	case '"':
		var text string
		_ = json.Unmarshal(value, &text)
		if strings.Contains(text, `{"`) {
			r.search([]byte(text), depth+1)
		}
	case '[':
		_ = json.Unmarshal(value, &parts)
	case '{':
		var l line
		_ = json.Unmarshal(value, &l)
		if r.take(&l) {
			return
		}
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(value, &fields)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			parts = append(parts, fields[key])
		}
	}
	for _, part := range parts {
		r.visit(part, depth+1)
	}
}

// take reports whether the line is Karpenter's own, and not a wrapping.
func (r *reader) take(l *line) bool {
	entries := l.entries()
	if len(entries) == 0 && (l.Level == "" || l.Message == "" || strings.Contains(l.Message, `{"`)) {
		return false
	}
	at, err := parseTime(l.Time)
	if err != nil {
		if len(entries) > 0 {
			r.firstUntimed = cmp.Or(r.firstUntimed, r.number)
		}
		return true
	}
	r.End = lo.Latest(r.End, at)
	for _, entry := range entries {
		entry.At = at
		r.Entries = append(r.Entries, entry)
	}
	if trouble := l.trouble(at); trouble.Cause != "" {
		r.Troubles = append(r.Troubles, trouble)
	}
	if l.Message == "Starting Controller" && l.Controller == "disruption" {
		r.Starts = append(r.Starts, at)
	}
	return true
}

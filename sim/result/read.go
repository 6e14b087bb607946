package result

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSavedBytes is above the JSON of the largest sweep of a few workloads.
const maxSavedBytes = 1 << 30

const howToSave = "save a result with `driftsim run --out DIR`, or with --format json and standard output alone"

// Saved is a result that was read back.
type Saved struct {
	// Sweep holds a single run as one cell with no settings and no Stats.
	*Sweep
	Name string // of the file
	// Lacks names the measures that the file does not hold, as when it is older than they are. They read as 0.
	Lacks []string
}

// Read takes the JSON of a run, a sweep or a tuning, in UTF-8 or, after a byte order mark, UTF-16.
// Fields that it does not know are skipped. Its errors begin with the name.
func Read(name string, in io.Reader) (*Saved, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxSavedBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	saved := &Saved{Name: name}
	if err := saved.decode(text); err != nil {
		line, cause := explain(text, err)
		if line > 0 {
			name = fmt.Sprintf("%s:%d", name, line)
		}
		return nil, fmt.Errorf("%s: %s", name, cause)
	}
	return saved, nil
}

// outline tells what kind of document a file is, and which fields it has.
type outline struct {
	Agree     *bool
	Changes   json.RawMessage
	Cells     []struct{ Runs []runOutline }
	Summary   fieldSet
	Workloads map[string]fieldSet
}

type runOutline struct {
	Summary   fieldSet
	Workloads map[string]fieldSet
}

type fieldSet map[string]json.RawMessage

func (s *Saved) decode(text []byte) error {
	switch {
	case len(text) > maxSavedBytes:
		return errors.New("it is over the limit of 1 GiB; sweep fewer settings or seeds")
	case len(bytes.TrimSpace(text)) == 0:
		return errors.New("it is empty; did the command that wrote it fail?")
	}
	var head struct {
		APIVersion string `json:"apiVersion"`
	}
	if err := json.Unmarshal(text, &head); err != nil {
		return err
	}
	if head.APIVersion == "" {
		return errors.New("it has no apiVersion, so it is not a result; " + howToSave)
	}
	if head.APIVersion != APIVersion {
		return fmt.Errorf("its apiVersion is %.40q, and this driftsim reads results of %s; "+
			"use the driftsim that wrote it, or run it again", head.APIVersion, APIVersion)
	}
	// The real types go first, since their errors name the field that is wrong.
	var run Run
	s.Sweep = &Sweep{}
	var o outline
	if err := errors.Join(json.Unmarshal(text, s.Sweep), json.Unmarshal(text, &run), json.Unmarshal(text, &o)); err != nil {
		return err
	}
	switch {
	case o.Agree != nil || o.Changes != nil:
		return errors.New("it is the output of verify or compare; give that of run, sweep or tune")
	case o.Summary != nil:
		s.Seeds, s.Axes = 1, []Axis{}
		s.Cells = []Cell{{Settings: map[string]string{}, Budgets: run.Budgets, WhatIf: run.WhatIf, Runs: []Run{run},
			Checks: run.Checks}}
		s.noteLacks(runOutline{o.Summary, o.Workloads})
	case o.Cells == nil:
		return errors.New("it has neither a summary nor cells, so it is not a result; " + howToSave)
	}
	for _, c := range o.Cells {
		for _, run := range c.Runs {
			s.noteLacks(run)
		}
	}
	s.fillVersions()
	return s.validate()
}

// unnamedVersion is the only Karpenter that was simulated before results named theirs.
const unnamedVersion = "1.14.1"

func (s *Saved) fillVersions() {
	s.KarpenterVersion = cmp.Or(s.KarpenterVersion, unnamedVersion)
	for _, c := range s.Cells {
		for i := range c.Runs {
			c.Runs[i].KarpenterVersion = cmp.Or(c.Runs[i].KarpenterVersion, s.KarpenterVersion)
		}
	}
}

func (s *Saved) noteLacks(run runOutline) {
	need := func(fields fieldSet, name string, nullable bool) {
		if value := fields[name]; (value == nil || !nullable && string(value) == "null") && !slices.Contains(s.Lacks, name) {
			s.Lacks = append(s.Lacks, name)
		}
	}
	for _, m := range ofSummary {
		need(run.Summary, m.Name, m.of(&Summary{}) != 0)
	}
	for _, m := range ofService {
		if m.of(&Workload{}) == 0 { // the others are of a load, which is optional
			for _, w := range run.Workloads {
				need(w, m.Name, false)
			}
		}
	}
}

func (s *Saved) validate() error {
	const remedy = "; it was changed after driftsim wrote it, so run it again"
	if s.Engine == "" {
		return errors.New("it names no engine" + remedy)
	}
	if slices.Contains(s.Lacks, "rolloutSeconds") {
		return errors.New("a run has no summary.rolloutSeconds" + remedy)
	}
	settings := map[string]bool{}
	for i, c := range s.Cells {
		if settings[c.Key()] {
			return fmt.Errorf("cells[%d] repeats the settings of an earlier cell%s", i, remedy)
		}
		settings[c.Key()] = true
		seeds := map[int64]bool{}
		for _, run := range c.Runs {
			switch {
			case seeds[run.Seed]:
				return fmt.Errorf("cells[%d] has seed %d twice%s", i, run.Seed, remedy)
			case !slices.Contains([]Outcome{Settled, Stuck, Timeout, Duration}, run.Outcome):
				return fmt.Errorf("seed %d has the unknown outcome %.40q%s", run.Seed, run.Outcome, remedy)
			}
			seeds[run.Seed] = true
		}
	}
	return nil
}

// Key is the same for cells of the same settings, whatever the order of their axes.
func (c *Cell) Key() string { return fmt.Sprintf("%q", c.Settings) }

// explain puts an error of decoding in a user's words. The line is 0 if none is to blame.
func explain(text []byte, err error) (line int, cause string) {
	lineAt := func(offset int64) (int, []byte) {
		before := text[:max(offset-1, 0)]
		content, _, _ := bytes.Cut(text[bytes.LastIndexByte(before, '\n')+1:], []byte("\n"))
		return 1 + bytes.Count(before, []byte("\n")), bytes.TrimSpace(content)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		line, _ = lineAt(wrong.Offset)
		if wrong.Field == "" {
			return line, "it is a JSON " + wrong.Value + ", not a result; " + howToSave
		}
		return line, fmt.Sprintf("%s cannot be a JSON %s; run it again rather than edit it", wrong.Field, wrong.Value)
	}
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return 0, err.Error()
	}
	line, content := lineAt(syntax.Offset)
	switch {
	case errors.Is(json.NewDecoder(bytes.NewReader(text)).Decode(&struct{}{}), io.ErrUnexpectedEOF):
		return line, "the JSON is cut off here; write or copy the file again"
	case bytes.Contains(content, []byte("warning: ")) || bytes.HasPrefix(content, []byte("wrote ")) ||
		bytes.HasPrefix(content, []byte("driftsim")):
		return line, fmt.Sprintf("a message is mixed in with the JSON (%.50q); "+
			"leave out 2>&1, or use the results.json of --out", content)
	case bytes.HasPrefix(content, []byte("{")) && json.Valid(text[:syntax.Offset-1]):
		return line, "a second result begins here; keep one in each file, with > and not >>"
	}
	return line, fmt.Sprintf("%.50q is not JSON (%v); %s", content, syntax, howToSave)
}

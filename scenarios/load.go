package scenarios

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/importer"
	"github.com/driftsim/driftsim/scenarios/internal/manifest"
	"github.com/driftsim/driftsim/scenarios/internal/resolve"
	"github.com/driftsim/driftsim/scenarios/internal/tree"
)

const maxFileBytes = 64 << 20

var extensions = []string{".yaml", ".yml", ".json"}

func load(options Loader, stdin io.Reader, vars tree.Vars, inputs []string) (*Scenario, error) {
	l := newLoader(cmp.Or(append([]string{options.ClusterName}, inputs...)...))
	l.vars, l.input.Namespace = vars, options.Namespace
	if options.Cluster != nil {
		imported, err := importer.Import(options.Cluster, importer.Options{Name: options.ClusterName})
		if err != nil {
			return nil, &Error{File: options.ClusterName, Message: err.Error()}
		}
		l.parse(options.ClusterName, imported.Text)
	}
	var shadow error
	for i, input := range inputs {
		if slices.Contains(inputs[:i], input) {
			continue
		}
		if input == "-" {
			l.expectSome("stdin", func() { l.read("stdin", stdin) })
		} else if _, err := os.Stat(input); errors.Is(err, fs.ErrNotExist) {
			l.example(input)
		} else {
			l.expectSome(input, func() { l.path(input) })
			if slices.ContainsFunc(Examples(), func(e Example) bool { return e.Name == input }) {
				shadow = &Error{File: input, Message: "is a path here, which wins over the example of that name; rename it to run the example"}
			}
		}
	}
	s, err := l.finish()
	if err != nil && shadow != nil {
		return nil, errors.Join(err, shadow)
	}
	return s, err
}

// Parse reads one file's text. The name is for errors, and is the path that the
// Scenario's `manifests` are relative to.
func Parse(name string, text []byte) (*Scenario, error) {
	l := newLoader(name)
	l.parse(name, text)
	return l.finish()
}

type loader struct {
	input  resolve.Input
	vars   tree.Vars
	faults tree.Faults
	seen   []fs.FileInfo
	dump   string // a file with Nodes or NodeClaims in it
	found  int    // documents, and files or folders met again
}

func newLoader(first string) *loader {
	if first == "-" {
		first = "stdin"
	}
	return &loader{input: resolve.Input{Name: stem(first), Origin: tree.Place{File: first}}}
}

// stem is a path's last name without its extension.
func stem(path string) string {
	if absolute, err := filepath.Abs(path); err == nil { // gives "." a name
		path = absolute
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

func (l *loader) finish() (*Scenario, error) {
	l.input.Objects = manifest.MoveKubelets(l.input.Objects, &l.faults)
	if l.faults.Len() == 0 {
		l.input = l.input.With(nil, &l.faults) // applies the first variants
	}
	s := &Scenario{input: l.input}
	if l.faults.Len() == 0 {
		s.spec = l.input.Resolve(&l.faults)
	}
	if l.faults.Len() == 0 {
		l.input.CheckAxes(&l.faults)
	}
	if l.faults.Len() == 0 {
		return s, nil
	}
	if l.dump != "" {
		hint := &Error{File: l.dump, Message: "holds a cluster's own nodes; `driftsim import` turns such a dump into a scenario"}
		return nil, errors.Join(joined(l.faults), hint)
	}
	return nil, joined(l.faults)
}

// expectSome refuses a named input that holds nothing, such as the output of a
// command that failed, rather than simulate the cluster without it.
func (l *loader) expectSome(name string, read func()) {
	before := l.found + l.faults.Len()
	if read(); l.found+l.faults.Len() == before {
		l.faults.Add(tree.Place{File: name}, "", "holds no manifests; check what wrote it, and that files in a folder end in .yaml, .yml or .json")
	}
}

func (l *loader) example(name string) {
	var names []string
	for _, example := range Examples() {
		if example.Name == name {
			l.parse(name, example.Text)
			return
		}
		names = append(names, example.Name)
	}
	remedy := "check the path, or name an example: " + strings.Join(names, ", ")
	if nearest := tree.Nearest(strings.TrimSuffix(name, ".yaml"), names); nearest != "" {
		remedy = "did you mean the example " + nearest + "?"
	}
	l.faults.Add(tree.Place{File: name}, "", "no such file, folder or example; %s", remedy)
}

func (l *loader) unreadable(path string, err error) {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	l.faults.Add(tree.Place{File: path}, "", "cannot be read: %v; check the path and its permissions", err)
}

// path reads a file or folder, unless it has been read under any name.
func (l *loader) path(path string) {
	info, err := os.Stat(path)
	if err != nil {
		l.unreadable(path, err)
		return
	}
	if slices.ContainsFunc(l.seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		l.found++
		return
	}
	l.seen = append(l.seen, info)
	if info.IsDir() {
		l.folder(path)
		return
	}
	file, err := os.Open(path)
	if err != nil {
		l.unreadable(path, err)
		return
	}
	defer func() { _ = file.Close() }()
	l.read(path, file)
}

func (l *loader) folder(path string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		l.unreadable(path, err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		child := filepath.Join(path, entry.Name())
		info, err := os.Stat(child) // follows links, unlike the entry
		if err == nil && info.IsDir() || slices.Contains(extensions, strings.ToLower(filepath.Ext(child))) {
			l.path(child)
		}
	}
}

func (l *loader) read(name string, from io.Reader) {
	text, err := io.ReadAll(io.LimitReader(from, maxFileBytes+1))
	if err != nil {
		l.unreadable(name, err)
		return
	}
	l.parse(name, text)
}

func (l *loader) parse(name string, text []byte) {
	if len(text) > maxFileBytes {
		l.faults.Add(tree.Place{File: name}, "", "is larger than the limit of %d MiB; split it, leave out the kinds that play no part, or give a dump to `driftsim import`", maxFileBytes>>20)
		return
	}
	before := l.faults.Len()
	documents := tree.Parse(name, text, l.vars, &l.faults)
	if l.faults.Len() > before {
		return
	}
	l.found += len(documents)
	for _, document := range documents {
		for _, item := range manifest.Documents(tree.Read(document, "", &l.faults)) {
			l.document(tree.Read(item.Node, "", &l.faults))
		}
	}
}

func (l *loader) document(v tree.Value) {
	switch role := manifest.Classify(v); role {
	case manifest.Modelled:
		if o := manifest.Decode(v); o != nil {
			l.input.Objects = append(l.input.Objects, o)
		}
	case manifest.Experiment:
		l.scenario(v)
	case manifest.LeftOut, manifest.Skipped:
		if kind := v.Get("kind").Text; kind == "Node" || kind == "NodeClaim" {
			l.dump = v.File
		}
		l.input.Unused = append(l.input.Unused, manifest.Unused(v, role))
	case manifest.Refused:
	}
}

func (l *loader) scenario(v tree.Value) {
	if first := l.input.Scenario; first != nil {
		v.Get("kind").Fail("a second Scenario, after the one at %v; give one at a time", first.Place)
		return
	}
	l.input.Scenario, l.input.Name, l.input.Origin = v.Node, stem(v.File), v.Place
	manifest.RefusePlaceholders(v)
	for _, entry := range v.Get("manifests").List() {
		path := entry.Word()
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(v.File), path)
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || entry.Word() == "" {
			entry.Fail("%q names no file or folder; give a path relative to this file, without wildcards", entry.Text)
		} else {
			l.expectSome(path, func() { l.path(path) })
		}
	}
}

package gather

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
)

// content is a file's text. Of a file past the limit, which only a dump may be, the rest is yet to be read.
type content struct {
	text []byte
	rest io.Reader
	err  error
}

func (c *content) reader() io.Reader {
	if c.rest == nil {
		return bytes.NewReader(c.text)
	}
	return io.MultiReader(bytes.NewReader(c.text), c.rest)
}

// contentOf reads a file, or standard input for "-", only the first time.
func (r *Reader) contentOf(path string) *content {
	if known := r.contents[path]; known != nil {
		return known
	}
	if r.contents == nil {
		r.contents = map[string]*content{}
	}
	c := &content{}
	r.contents[path] = c
	if path == "-" {
		c.fill(r.Stdin)
		return c
	}
	file, err := os.Open(path)
	if err != nil {
		c.err = err
		return c
	}
	c.fill(file)
	if c.rest == nil {
		_ = file.Close()
	} else {
		r.open = append(r.open, file)
	}
	return c
}

func (c *content) fill(from io.Reader) {
	c.text, c.err = io.ReadAll(io.LimitReader(from, tree.MaxFileBytes+1))
	if len(c.text) > tree.MaxFileBytes {
		c.rest = from
	}
}

// Close closes the files that are still open.
func (r *Reader) Close() {
	for _, file := range r.open {
		_ = file.Close()
	}
}

// source is a file that is not part of a kustomize tree.
type source struct {
	name string
	*content
	searched    bool // it was found in a folder, and not named
	listing     bool // it is a List as kubectl prints one, which is parsed only if it is no part of a dump
	hasScenario bool
	manifests   []*tree.Node
}

func (p *pass) unreadable(path string, err error) {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	p.faults.Add(tree.Place{File: path}, "", "cannot be read: %v; check the path and its permissions", err)
}

// savedResult is how the results.json of --out starts. It may lie among the manifests, and be larger than any of them.
var savedResult = regexp.MustCompile(`\A\{\s*"apiVersion": ?"driftsim/v1",\s*"engine":`)

// file reports whether the file holds a Scenario.
func (p *pass) file(path string, searched bool) bool {
	c := p.contentOf(path)
	if path == "-" {
		path = "stdin"
	}
	if c.err != nil {
		p.unreadable(path, c.err)
		return false
	}
	if searched && savedResult.Match(c.text) {
		return false
	}
	return p.add(path, c, searched).hasScenario
}

func (p *pass) add(name string, c *content, searched bool) *source {
	s := &source{name: name, content: c, searched: searched, listing: isListing(c.text)}
	p.sources = append(p.sources, s)
	if s.listing {
		p.found++
	} else {
		p.parse(s)
	}
	return s
}

func (p *pass) parse(s *source) {
	var faults tree.Faults
	var documents []*tree.Node
	if len(s.text) > tree.MaxFileBytes {
		faults.Add(tree.Place{File: s.name}, "", "is larger than the limit of %d MiB; split it, leave out the kinds "+
			"that play no part, or give a dump as kubectl prints it", tree.MaxFileBytes>>20)
	} else {
		documents = tree.Parse(s.name, s.text, p.vars, &faults)
	}
	if faults.Len() > 0 {
		if s.searched && !resemblesManifest(s.text) {
			p.unparsed = append(p.unparsed, s.name)
		} else {
			p.faults.List = append(p.faults.List, faults.List...)
		}
		return
	}
	p.found += len(documents)
	for _, document := range documents {
		for _, item := range manifest.Documents(tree.Read(document, "", p.faults)) {
			p.document(s, tree.Read(item.Node, "", p.faults))
		}
	}
}

func (p *pass) document(s *source, v tree.Value) {
	switch {
	case roleOf(v.Node) == manifest.Experiment:
		s.hasScenario = true
		p.scenario(v)
	case strings.HasPrefix(v.Get("apiVersion").Text, "kustomize.config.k8s.io/") && !s.searched:
		v.Get("kind").Fail("a kustomization is built only as its folder's kustomization.yaml; " +
			"name that folder, or pipe in the output of `kubectl kustomize`")
	default:
		s.manifests = append(s.manifests, v.Node)
	}
}

// outermost matches what comes before a key of a document's own, since Helm values and CI files may hold
// manifests further in. That is the start of a line, any indentation of the first key, or the start of JSON.
const outermost = `(?:(?m:^(?:- )?)|\A(?:\s|#.*\n|---)*|\A(?:\s|#.*\n|//.*\n|---)*(?:\[|\{(?:[^{%]|\b))(?s:.*))["']?`

var (
	hasAPIVersion = regexp.MustCompile(outermost + `apiVersion["']?\s*:\s*["']?(?:[\w.-]+/|v\d|\{\{|\$)`)
	hasKind       = regexp.MustCompile(outermost + `kind["']?\s*:`)
	hasMetadata   = regexp.MustCompile(outermost + `metadata["']?\s*:`)
	hasScenario   = regexp.MustCompile(outermost + `kind["']?\s*:\s*["']?Scenario\b`)
)

// resemblesManifest tells a manifest, even a broken one, from the other files of a repository.
func resemblesManifest(text []byte) bool {
	const enough = 1 << 20
	text = tree.UTF8(text[:min(len(text), enough)])
	return hasAPIVersion.Match(text) || hasKind.Match(text) && hasMetadata.Match(text) || hasScenario.Match(text)
}

func resemblesScenario(text []byte) bool {
	text = tree.UTF8(text)
	return bytes.Contains(text, []byte("Scenario")) && hasScenario.Match(text) // the first test is much the faster
}

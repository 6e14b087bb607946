package gather

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/scenarios/internal/patch"
)

// Reader can read the same inputs several times, with other values for placeholders, even from pipes.
type Reader struct {
	Stdin    io.Reader
	Examples []Example
	// Namespace is that of manifests that name none, or "".
	Namespace string
	// Cluster, if set, is imported, and the inputs are laid over it.
	Cluster     *dump.Cluster
	ClusterName string

	contents map[string]*content // by path
	open     []io.Closer
	imported *imported
}

// Example is an input that is known by its name.
type Example struct {
	Name string
	Text []byte
}

// Documents are what the inputs hold.
type Documents struct {
	// Scenarios are in the order in which they merge. If Imported, the first is the import's.
	Scenarios []*tree.Node
	Imported  bool
	Manifests []*tree.Node
	// Replaced are the Refs of the imported objects that a manifest replaces.
	Replaced  []string
	Namespace string
	Warnings  []string
	Faults    tree.Faults
	// Files are the real paths of those that were read.
	Files map[string]bool

	written map[string]patch.Written // by key, with only what a manifest no longer shows
	hints   tree.Faults
	origin  string // what was imported
}

// Hints are what may explain the faults, once there are some.
func (d *Documents) Hints() tree.Faults {
	hints := tree.Faults{List: slices.Clone(d.hints.List)}
	if slices.ContainsFunc(d.Faults.List, func(f tree.Error) bool { return strings.HasPrefix(f.File, importedPrefix) }) {
		hints.Add(tree.Place{File: d.origin}, "", "what is imported has no file to edit; add a corrected manifest of the "+
			"same name to the inputs, or save the output of `driftsim import` and edit that")
	}
	return hints
}

// namesShown is how many names a message lists.
const namesShown = 5

// pass is one reading of the inputs.
type pass struct {
	*Reader
	vars   tree.Vars
	out    *Documents
	faults *tree.Faults

	named   []fs.FileInfo   // the inputs, which a search leaves to their own turn
	seen    []fs.FileInfo   // the files and folders that have been read
	read    map[string]bool // the real paths of those files
	found   int             // documents, trees, and files or folders met again
	sources []*source
	trees   []*kustomization

	searches      []*search
	scenarioFiles []fs.FileInfo
	charts        []string
	unparsed      []string
}

func (r *Reader) newPass(vars tree.Vars) *pass {
	out := &Documents{Namespace: r.Namespace, Files: map[string]bool{}, written: map[string]patch.Written{}}
	return &pass{Reader: r, vars: vars, out: out, faults: &out.Faults, read: out.Files}
}

// Read gathers files, folders, "-" for standard input, and names of examples.
func (r *Reader) Read(inputs []string, vars tree.Vars) *Documents {
	p := r.newPass(vars)
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && input != "-" {
			p.named = append(p.named, info)
		}
	}
	for _, input := range lo.Uniq(inputs) {
		p.input(input)
	}
	return p.finish()
}

// ReadText gathers one file that is already in memory.
func (r *Reader) ReadText(name string, text []byte) *Documents {
	p := r.newPass(nil)
	p.add(name, &content{text: text}, false)
	return p.finish()
}

func (p *pass) input(input string) {
	example := slices.IndexFunc(p.Examples, func(e Example) bool { return e.Name == input })
	_, err := os.Stat(input)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case input == "-":
		p.expectSome("stdin", func() { p.file("-", false) })
	case absent && example >= 0:
		p.add(input, &content{text: p.Examples[example].Text}, false)
	case absent:
		p.refuseAbsent(input)
	default:
		p.expectSome(input, func() { p.path(input) })
		if example >= 0 {
			p.out.hints.Add(tree.Place{File: input}, "",
				"is a path here, which wins over the example of that name; rename it to run the example")
		}
	}
}

func (p *pass) refuseAbsent(input string) {
	names := lo.Map(p.Examples, func(example Example, _ int) string { return example.Name })
	remedy := "check the path, or name an example: " + strings.Join(names, ", ")
	if nearest := tree.Nearest(strings.TrimSuffix(input, ".yaml"), names); nearest != "" {
		remedy = "did you mean the example " + nearest + "?"
	}
	p.faults.Add(tree.Place{File: input}, "", "no such file, folder or example; %s", remedy)
}

// expectSome refuses a named input that holds nothing, such as the output of a
// command that failed, rather than simulate the cluster without it.
func (p *pass) expectSome(name string, read func()) {
	before := p.found + p.faults.Len()
	read()
	if p.found+p.faults.Len() == before {
		p.faults.Add(tree.Place{File: name}, "",
			"holds no manifests; check what wrote it, and that files in a folder end in .yaml, .yml or .json")
	}
}

// scenario comes after the Scenarios that its `manifests` lead to, so that it wins over them.
func (p *pass) scenario(v tree.Value) {
	manifest.RefusePlaceholders(v)
	for _, entry := range v.Get("manifests").List() {
		path := entry.Word()
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(v.File), path)
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || entry.Word() == "" {
			entry.Fail("%q names no file or folder; give a path relative to this file, without wildcards", entry.Text)
		} else {
			p.expectSome(path, func() { p.path(path) })
		}
	}
	p.out.Scenarios = append(p.out.Scenarios, v.Node)
}

func (p *pass) finish() *Documents {
	p.refuseAlternatives()
	p.warnOfCharts()
	rendered := p.buildTrees()
	cluster := p.importCluster()
	for _, s := range p.sources {
		for _, document := range s.manifests {
			p.out.Manifests = append(p.out.Manifests, p.inNamespace(document, "", namespaceOf(document)))
		}
	}
	p.addRendered(rendered)
	p.warnOfDeployedFolders()
	if cluster != nil {
		p.layOver(cluster)
	}
	p.warn("Skipped because they are neither manifests nor valid YAML: %s.", p.unparsed)
	return p.out
}

// warn puts the subjects, if there are any, in the place of the format's %s.
func (p *pass) warn(format string, subjects []string) {
	if len(subjects) > 0 {
		p.out.Warnings = append(p.out.Warnings, fmt.Sprintf(format, tree.Enumerate(subjects, namesShown)))
	}
}

// key tells which object of a cluster a manifest is.
func key(document *tree.Node) string {
	v := tree.Read(document, "", nil)
	namespace := v.Get("metadata", "namespace").Text
	if kind, known := kindOf(document); known && !kind.Namespaced {
		namespace = ""
	} else if namespace == "" {
		namespace = metav1.NamespaceDefault
	}
	return kinds.Ref(v.Get("kind").Text, namespace, v.Get("metadata", "name").Text)
}

func kindOf(document *tree.Node) (kinds.Kind, bool) {
	v := tree.Read(document, "", nil)
	return kinds.Of(v.Get("apiVersion").Text, v.Get("kind").Text)
}

// roleOf leaves the document's faults to be found when it is decoded.
func roleOf(document *tree.Node) manifest.Role {
	return manifest.Classify(tree.Read(document, "", &tree.Faults{}))
}

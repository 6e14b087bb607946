// Package kustomize builds a kustomize tree as `kubectl kustomize` does, but from local files alone:
// it fetches nothing and runs no program. Each value of the result is placed where it was written.
package kustomize

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/driftsim/driftsim/internal/tree"
)

// Result is a tree's objects, or why there are none.
type Result struct {
	Objects []Object
	// Files are those that were read, each as RealPath gives it.
	Files map[string]bool
	// Empty are the manifests and patches among them that hold nothing, which kustomize lets pass.
	Empty  []string
	Faults tree.Faults
}

// Object is one rendered manifest.
type Object struct {
	*tree.Node
	// Origin is the real path and the line of the manifest that it was made from. It is zero for a generated one.
	Origin tree.Place
	// FirstName and FirstNamespace are those that it has there.
	FirstName, FirstNamespace string
}

var (
	// Flux has a kind of the same name, which is a manifest like any other.
	ofFlux    = regexp.MustCompile(`(?m)^apiVersion: *["']?kustomize\.toolkit\.fluxcd\.io/`)
	component = regexp.MustCompile(`(?m)^kind: *["']?Component\b`)
)

// FileIn returns the path of a folder's kustomization, or "" if it has none.
func FileIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		path := filepath.Join(folder, name)
		if text, err := readText(path); !errors.Is(err, os.ErrNotExist) && !errors.Is(err, errNotAFile) && !ofFlux.Match(text) {
			return path
		}
	}
	return ""
}

// IsComponent reports whether a kustomization is one that only adds to other trees.
func IsComponent(file string) bool {
	text, err := readText(file)
	return err == nil && component.Match(text)
}

// RealPath is the absolute path without links, by which kustomize knows a file.
func RealPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// building lets one tree be built at a time, since kustomize keeps a tree's OpenAPI schema in a global.
var building sync.Mutex

// build is the file system that kustomize sees. It checks each file before kustomize can act on it.
type build struct {
	filesys.FileSystem
	folder, root string // as the user wrote it, and its real path
	vars         tree.Vars
	faults       tree.Faults

	files      map[string]*file      // by real path
	order      []*file               // as first read
	references map[string]tree.Place // by real path, where a file or folder is first named
	data       map[string]bool       // the real paths of generators' files, which need not be YAML
	entered    map[string]bool       // the folders of plugin configurations that are being built
	kustomizes map[string]string     // by the real path of a kustomization, the folder that it is for
	hasSchema  bool
}

// Build renders the tree in a folder.
func Build(folder string, vars tree.Vars) *Result {
	building.Lock()
	defer building.Unlock()
	b := &build{
		FileSystem: filesys.MakeFsOnDisk(), folder: folder, root: RealPath(folder), vars: vars,
		files: map[string]*file{}, references: map[string]tree.Place{}, data: map[string]bool{},
		entered: map[string]bool{}, kustomizes: map[string]string{},
	}
	result := &Result{Files: map[string]bool{}}
	if rendered := b.run(b.root); rendered != nil {
		result.Objects = b.trace(rendered)
	}
	if b.hasSchema {
		openapi.ResetOpenAPI()
	}
	for _, f := range b.order {
		result.Files[f.path] = true
		if len(f.documents) == 0 && !b.data[f.path] {
			result.Empty = append(result.Empty, b.shown(f.path))
		}
	}
	result.Faults.List = slices.Compact(b.faults.List)
	return result
}

// run returns nil after a fault. The default options allow neither plugins nor Helm.
func (b *build) run(folder string) (rendered resmap.ResMap) {
	defer func() {
		// Kustomize panics on some malformed patches.
		if recover() != nil {
			b.explain(folder, "")
			rendered = nil
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as in kubectl
	rendered, err := krusty.MakeKustomizer(options).Run(b, folder)
	if err != nil && b.faults.Len() == 0 {
		b.explain(folder, err.Error())
	}
	if b.faults.Len() > 0 {
		return nil
	}
	return rendered
}

// shown is a real path as the user would write it.
func (b *build) shown(path string) string {
	relative, err := filepath.Rel(b.root, path)
	if joined := filepath.Join(b.folder, relative); err == nil && RealPath(joined) == path {
		return joined
	}
	return path
}

// pipe is the remedy for a tree that takes more to render than is allowed here.
func (b *build) pipe(command string) string {
	return "render it yourself and pipe it in: `" + command + " " + shellescape.Quote(b.folder) + " | driftsim run -`"
}

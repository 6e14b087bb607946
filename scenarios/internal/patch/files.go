package patch

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/internal/tree"
)

// Mark is in the first line of each file that a tuning writes, so that it can tell them from the user's.
const Mark = "Written by driftsim tune, which replaces this file when it next writes to this folder."

// IsMarked reports whether a tuning wrote a file.
func IsMarked(text []byte) bool {
	first, _, _ := strings.Cut(string(text[:min(len(text), 2*len(Mark))]), "\n")
	return strings.Contains(first, Mark)
}

func fileText(document []byte) []byte {
	return append([]byte("# "+Mark+"\n"), lo.Must(yaml.JSONToYAML(document))...)
}

// kustomization is a Component. Its patches are never null, since kustomize refuses a Component with no fields.
type kustomization struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Resources  []string     `json:"resources,omitempty"`
	Patches    []patchEntry `json:"patches"`
}

type patchEntry struct {
	Path   string  `json:"path"`
	Target *target `json:"target"`
}

// head is the part of a merge patch that names its object.
func head(w Written) *tree.Node {
	return (&tree.Node{}).With(w.Document.Child("apiVersion"), "apiVersion").With(w.Document.Child("kind"), "kind").
		With(tree.Word(w.Document, w.name()), "metadata", "name")
}

// merges reports whether a merge patch can make a change. That is the better kind, since it makes missing parents and
// leaves alone whatever else the manifest has gained.
func merges(w Written, c change) bool {
	isCustom := strings.Contains(w.group(), ".") && !strings.HasSuffix(w.group(), ".k8s.io")
	old := tree.NilIfNull(tree.Read(w.Document, "", nil).Follow(c.path).Node)
	switch {
	case c.inList():
		return false
	case old == nil || c.to == nil:
		return true
	case old.Kind == tree.List: // kustomize merges some lists of Kubernetes' own kinds, and replaces all others
		return isCustom
	}
	// Kustomize keeps the quotes of the old value, and so would turn "25%" into "1" and not into 1.
	return old.Kind != tree.String || c.to.Kind == tree.String
}

func mergePatch(w Written, changes []change) []byte {
	document := head(w)
	for _, c := range changes {
		document = lo.Must(document.Set(c.path, lo.CoalesceOrEmpty(c.to, &tree.Node{})))
	}
	return document.JSON()
}

// operation is one step of a JSON patch.
type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// jsonPatch tests the name of each entry that it reaches by index, so that it fails if a list is in another order.
func jsonPatch(w Written, changes []change) []byte {
	var tests, edits []operation
	written := tree.Read(w.Document, "", nil)
	for _, c := range changes {
		for i, step := range c.path {
			entry := written.Follow(c.path[:i+1]).Node
			if key := nameKey(entry); step.Key == "" && key != "" {
				tests = append(tests, operation{"test", pointer(c.path[:i+1]) + "/" + key, entry.Child(key).JSON()})
			}
		}
		if c.to == nil {
			edits = append(edits, operation{Op: "remove", Path: pointer(c.path)})
		} else {
			edits = append(edits, operation{"add", pointer(c.path), c.to.JSON()})
		}
	}
	tests = lo.UniqBy(tests, func(test operation) string { return test.Path })
	return lo.Must(json.Marshal(slices.Concat(tests, edits)))
}

var escapePointer = strings.NewReplacer("~", "~0", "/", "~1")

func pointer(path tree.Path) (text string) {
	for _, step := range path {
		text += "/" + lo.Ternary(step.Key == "", strconv.Itoa(step.Index), escapePointer.Replace(step.Key))
	}
	return text
}

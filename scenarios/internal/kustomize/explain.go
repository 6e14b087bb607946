package kustomize

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsim/driftsim/internal/tree"
)

// Kustomize's errors quote whole patches, generators and objects, secrets included. So they are never
// shown: each is recognized, and only the names and paths in it are used.

// cause is one kind of error. Its message may use the pattern's groups, as $1.
type cause struct {
	pattern *regexp.Regexp
	message string
	// marks are texts that are written where the fault is, the likeliest first.
	marks []string
}

// id matches an object as kustomize names it, Kind.version.group/name.namespace, and gives its kind and name.
const id = `"?([\pL\d]+)\.[\w.\[\]-]*/([^\s"':;]+)\.[\w\[\]-]+`

var causes = []cause{
	{
		regexp.MustCompile(`(?:no matches for Id|no resource matches strategic merge patch) ` + id),
		"the patch for $1 $2 matches no object; correct its apiVersion, kind, name or namespace, or add the object", []string{"$2"},
	},
	{
		regexp.MustCompile(`already registered id: ` + id),
		"$1 $2 is in the tree twice; list it once, and give changes to it under `patches`", []string{"resources:"},
	},
	{
		regexp.MustCompile(`resource with name (\S+) does not match a config`),
		"`replicas` names $1, which is no Deployment or StatefulSet of the tree; correct the name", []string{"$1", "replicas:"},
	},
	{
		regexp.MustCompile(`(\w+) operation does not apply: doc is missing (?:path|key|from path|destination path): "?([^\s":]+)`),
		"the patch cannot $1 $2, since the object lacks that path; correct it, or add its parent first", []string{"$2", "patches:"},
	},
	{
		regexp.MustCompile(`testing value (\S+) failed`),
		"the patch's test of $1 fails; correct the path or the value", []string{"$1", "patches:"},
	},
	{
		regexp.MustCompile(`unable to parse SM or JSON patch|must specify a target for JSON patch`),
		"a patch is neither a manifest with a kind and a name, nor a list of operations with a `target`; complete it",
		[]string{"patches:"},
	},
	{
		regexp.MustCompile(`Name:"([^"]+)"[^}]*} (?:does not exist; cannot merge|exists; behavior must be)`),
		"the generator of $1 has the wrong `behavior`; give merge or replace if a base has that name, and none otherwise",
		[]string{"$1"},
	},
	{
		regexp.MustCompile(`literal source|env source|file source|illegally repeats the key|not a valid key`),
		"a generator's entry is malformed or repeated, and is not shown since it may be secret; write each key once, as KEY=VALUE",
		[]string{"secretGenerator:", "configMapGenerator:"},
	},
	{
		regexp.MustCompile(`nothing selected by|multiple matches for selector|replacement (?:source|target)`),
		"a replacement does not find its source or target; check its names and field paths", []string{"replacements:"},
	},
	{
		regexp.MustCompile(`expected kind (?:!= )?'Component'`),
		"a folder is listed as the wrong thing; list one of `kind: Component` under `components`, and any other under `resources`",
		[]string{"components:", "resources:"},
	},
	{
		regexp.MustCompile(`cycle detected`),
		"a base includes, or lies above, the folder that uses it; move it beside that folder", []string{"resources:"},
	},
	{regexp.MustCompile(`Found multiple kustomization files`), "a folder has several kustomization files; keep one", nil},
}

var (
	failedFolder    = regexp.MustCompile(`recursed accumulation of path '([^']+)'`)
	missingPath     = regexp.MustCompile(`evalsymlink failure on '([^']+)'`)
	noKustomization = regexp.MustCompile(`unable to find one of .* in directory '([^']+)'`)
	outsideRoot     = regexp.MustCompile(`security; file '([^']+)' is not in or below`)
	notAnObject     = regexp.MustCompile(
		`missing (metadata\.name|kind|Resource metadata)|wrong node kind|MalformedYAML|unable to parse SM`)
)

// lastMatch returns the first group of a pattern's last match, which is about the innermost tree.
func lastMatch(pattern *regexp.Regexp, text string) string {
	matches := pattern.FindAllStringSubmatch(text, -1)
	if matches == nil {
		return ""
	}
	return matches[len(matches)-1][1]
}

// explain records the fault that an error of kustomize's stands for.
func (b *build) explain(folder, text string) {
	text = strings.ReplaceAll(text, `\"`, `"`) // a component's errors are quoted
	if inner := lastMatch(failedFolder, text); inner != "" {
		folder = inner
	}
	if b.explainPath(text) || notAnObject.MatchString(text) && b.explainManifest() {
		return
	}
	for _, c := range causes {
		match := c.pattern.FindStringSubmatchIndex(text)
		if match == nil {
			continue
		}
		var marks []string
		for _, mark := range c.marks {
			marks = append(marks, string(c.pattern.ExpandString(nil, mark, text, match)))
		}
		b.faults.Add(b.find(folder, marks), "", "%s", c.pattern.ExpandString(nil, c.message, text, match))
		return
	}
	b.faults.Add(b.find(folder, nil), "", "kustomize cannot build this, and its reason is not shown since it may quote a secret; "+
		"run `kubectl kustomize %s` to see it", shellescape.Quote(b.folder))
}

// explainPath reports whether the error is about a path, and records it where the path is written.
func (b *build) explainPath(text string) bool {
	at := func(path string) tree.Place {
		if place, named := b.references[RealPath(path)]; named {
			return place
		}
		return tree.Place{File: FileIn(b.folder)}
	}
	missing, bare, outside := lastMatch(missingPath, text), lastMatch(noKustomization, text), lastMatch(outsideRoot, text)
	switch {
	case missing != "":
		remedy := tree.Unfilled(tree.Shown(missing))
		if remedy == "" {
			remedy = "correct the path, which is relative to this file"
		}
		b.faults.Add(at(missing), "", "%s does not exist; %s", tree.Shown(b.shown(missing)), remedy)
	case outside != "":
		b.faults.Add(at(outside), "", "%s is outside this folder, which kustomize does not allow by default; %s",
			b.shown(outside), b.pipe("kubectl kustomize --load-restrictor LoadRestrictionsNone"))
	case bare != "":
		b.faults.Add(at(bare), "", "the folder %s has no kustomization.yaml; add one, or list its files", b.shown(bare))
	default:
		return false
	}
	return true
}

// explainManifest reports whether the file that was read last has a document that is no manifest, and records that.
func (b *build) explainManifest() bool {
	last := b.order[len(b.order)-1]
	for _, document := range last.documents {
		v := tree.Read(document, "", &b.faults)
		if last.kustomization != nil || document.Kind == tree.List || v.Get("items").Given() || !v.Mapping() {
			continue
		}
		v.Need("kind", "Deployment")
		v.Get("metadata").Need("name", "web")
	}
	return b.faults.Len() > 0
}

// find returns the first place that has a mark, in a folder's kustomization or in its patches. A mark that
// ends in a colon is a key of the kustomization. Without any, the place is the kustomization itself.
func (b *build) find(folder string, marks []string) tree.Place {
	i := slices.IndexFunc(b.order, func(f *file) bool { return f.kustomization != nil && filepath.Dir(f.path) == folder })
	if i < 0 {
		return tree.Place{File: FileIn(b.folder)}
	}
	k := b.order[i].kustomization
	documents := append(b.patchesOf(b.order[i]), k)
	for _, mark := range marks {
		if key, isKey := strings.CutSuffix(mark, ":"); isKey && k.Child(key) != nil {
			return k.Child(key).Place
		}
		for _, document := range documents {
			if found := withText(document, mark); found != nil {
				return found.Place
			}
		}
	}
	return tree.Place{File: k.File}
}

// withText returns the first single value of a document that reads so, or nil.
func withText(n *tree.Node, text string) *tree.Node {
	if n.Kind < tree.List && n.Text == text {
		return n
	}
	for _, item := range n.Items {
		if found := withText(item, text); found != nil {
			return found
		}
	}
	return nil
}

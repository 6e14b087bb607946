package kustomize

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"

	"github.com/driftsim/driftsim/internal/tree"
)

// remote matches all that kustomize would download or clone. It has no switch for that, so what names
// such a thing must never reach it.
var remote = regexp.MustCompile(`(?is)^(git::|https?:|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@.*[:/]|github\.com[:/])`)

// plainKeys hold text that is never a path. All other text is taken for one, so that a field which
// is not known here is guarded too.
var plainKeys = []string{
	"metadata", "literals", "commonAnnotations", "annotations", "commonLabels", "labels", "images", "imageTags",
	"imageTag", "patch", "jsonOp", "value", "sourceValue", "options", "generatorOptions", "target",
}

// dataKeys name the files that a generator takes in.
var dataKeys = []string{"files", "envs", "env"}

func under(path tree.Path, keys []string) bool {
	return slices.ContainsFunc(path, func(step tree.Step) bool { return slices.Contains(keys, step.Key) })
}

// checkPaths refuses what is remote in a kustomization or in a plugin's configuration, and notes the local paths.
func (b *build) checkPaths(v tree.Value, folder string) {
	v.Rewrite(func(path tree.Path, text *tree.Node) *tree.Node {
		if under(path, plainKeys) {
			return text
		}
		// A generator's file may be written as KEY=PATH.
		_, afterKey, hasKey := strings.Cut(text.Text, "=")
		if remote.MatchString(text.Text) || remote.MatchString(afterKey) {
			// The address is not quoted, since it may hold a token.
			b.faults.Add(text.Place, v.Follow(path).Path, "is remote, and nothing is fetched; %s", b.pipe("kubectl kustomize"))
		}
		name := text.Text
		if hasKey && under(path, dataKeys) {
			name = afterKey
		}
		target := resolved(folder, name)
		if under(path, dataKeys) {
			b.data[target] = true
		}
		if _, named := b.references[target]; !named {
			b.references[target] = text.Place
		}
		return text
	})
}

func resolved(folder, path string) string {
	if filepath.IsAbs(path) {
		return RealPath(path)
	}
	return RealPath(filepath.Join(folder, path))
}

// checkPlugins lets pass only the generators and transformers that are built into kustomize, with local paths.
func (b *build) checkPlugins(entry tree.Value, folder string) {
	configurations := b.pluginConfigurations(entry, folder)
	if configurations == nil {
		return
	}
	for _, configuration := range configurations.Resources() {
		text, err := configuration.MarshalJSON()
		switch {
		case configuration.GetApiVersion() != konfig.BuiltinPluginApiVersion:
			entry.Fail("needs the plugin %s, and no plugin is run; %s",
				configuration.GetKind(), b.pipe("kustomize build --enable-alpha-plugins --enable-exec"))
		case configuration.GetKind() == "HelmChartInflationGenerator":
			b.refuseHelm(entry)
		case err != nil:
			entry.Fail("is not a plugin's configuration; check that its keys are text, and that none is given twice")
		default:
			b.checkPaths(tree.Read(tree.FromJSON(text, entry.Node), entry.Path, &b.faults), folder)
		}
	}
}

// pluginConfigurations reads an entry as kustomize will: as inline YAML, as a file, or as a tree, whose
// patches may change the paths in it. It returns nil after a fault.
func (b *build) pluginConfigurations(entry tree.Value, folder string) resmap.ResMap {
	if b.faults.Len() > 0 {
		return nil
	}
	factory := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory())
	if inline, err := factory.NewResMapFromBytes([]byte(entry.Text)); err == nil {
		return inline
	}
	path := resolved(folder, entry.Text)
	if b.entered[path] {
		entry.Fail("leads back to itself; remove it")
		return nil
	}
	if b.IsDir(path) {
		b.entered[path] = true
		defer delete(b.entered, path)
		return b.run(path)
	}
	text, err := b.ReadFile(path)
	if err == nil {
		if configurations, err := factory.NewResMapFromBytes(text); err == nil {
			return configurations
		}
	}
	if b.faults.Len() == 0 {
		entry.Fail("gives no plugin's configuration; check the path, and that each has an apiVersion, a kind and a name")
	}
	return nil
}

func (b *build) refuseHelm(v tree.Value) {
	b.faults.Add(v.Place, v.Path, "needs Helm, which is not run; %s", b.pipe("kustomize build --enable-helm"))
}

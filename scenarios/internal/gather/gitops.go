package gather

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
)

// The fields with which Flux's Kustomization and a source of Argo CD's Application change what a folder holds.
var (
	fluxEdits = []string{"patches", "components", "targetNamespace", "namePrefix", "nameSuffix", "postBuild"}
	argoEdits = []string{"kustomize", "helm", "plugin"}
)

// warnOfDeployedFolders names the folders that Flux or Argo CD would deploy and that are not read as they would
// read them. Their paths are not followed, since they start at the root of a repository that may be another.
func (p *pass) warnOfDeployedFolders() {
	var unread, edited []string
	for _, document := range p.out.Manifests {
		sources, edits := deployedFolders(tree.Read(document, "", &tree.Faults{}))
		for _, source := range sources {
			path := filepath.Clean(source.Get("path").Text)
			if path != "." && !p.hasRead(path) && !slices.Contains(unread, path) {
				unread = append(unread, path)
			}
			if slices.ContainsFunc(edits, func(field string) bool { return source.Get(field).Given() }) {
				edited = append(edited, source.String())
			}
		}
	}
	const missing = "Flux or Argo CD deploys folders that are not among the inputs, so their pods are missing"
	p.warn(missing+"; name them too: %s.", unread)
	p.warn("The patches, namespaces and values that Flux or Argo CD adds to a folder are not applied; give them with -n, "+
		"--var or --set, or pipe in `flux build kustomization` or `argocd app manifests`: %s.", edited)
	if len(unread) > 0 {
		p.out.hints.Add(tree.Place{}, "", missing+"; name them too: %s", tree.Enumerate(unread, namesShown))
	}
}

// deployedFolders returns the parts of a manifest that have a folder's `path`, and their fields that edit it.
func deployedFolders(v tree.Value) (sources []tree.Value, edits []string) {
	spec := v.Get("spec")
	switch kinds.GroupOf(v.Get("apiVersion").Text) + " " + v.Get("kind").Text {
	case "kustomize.toolkit.fluxcd.io Kustomization":
		return []tree.Value{spec}, fluxEdits
	case "argoproj.io Application":
		return append(spec.Get("sources").List(), spec.Get("source")), argoEdits
	}
	return nil, nil
}

// hasRead reports whether a file has been read in or below a folder whose path ends so.
func (p *pass) hasRead(folder string) bool {
	part := "/" + strings.Trim(filepath.ToSlash(folder), "/") + "/"
	return lo.SomeBy(lo.Keys(p.read), func(path string) bool { return strings.Contains(filepath.ToSlash(path), part) })
}

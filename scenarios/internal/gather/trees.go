package gather

import (
	"bytes"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/scenarios/internal/kustomize"
	"github.com/driftsim/driftsim/scenarios/internal/patch"
)

// kustomization is a folder that has one.
type kustomization struct {
	folder string
	file   string  // its real path
	search *search // that found it; nil if it was named
	result *kustomize.Result
}

// tree notes a kustomize tree, which is built once all are known. Of the folder's other files, only a Scenario is read.
func (p *pass) tree(folder string, s *search) {
	k := &kustomization{folder: folder, file: kustomize.RealPath(kustomize.FileIn(folder))}
	if folder != s.folder {
		k.search = s
	}
	p.found++
	p.trees = append(p.trees, k)
	for _, e := range p.entries(folder) {
		if !e.info.IsDir() && resemblesScenario(p.contentOf(e.path).text) {
			p.visit(e, s)
		}
	}
}

// usedByAnother reports whether a tree is a base or a component of one that has been built.
func (p *pass) usedByAnother(k *kustomization) bool {
	return slices.ContainsFunc(p.trees, func(other *kustomization) bool {
		if other == k || other.result == nil || !other.result.Files[k.file] {
			return false
		}
		// Two trees that use each other are both kept, so that their fault is told.
		return k.result == nil || !k.result.Files[other.file]
	})
}

// buildTrees returns the trees that are no part of another.
func (p *pass) buildTrees() []*kustomization {
	for _, k := range p.trees {
		if k.search == nil || !kustomize.IsComponent(k.file) {
			k.result = kustomize.Build(k.folder, p.vars)
		}
	}
	roots := slices.DeleteFunc(slices.Clone(p.trees), func(k *kustomization) bool { return k.result == nil || p.usedByAnother(k) })
	var searched, empty []string
	for _, k := range roots {
		for i, object := range k.result.Objects {
			k.result.Objects[i].Node = p.inNamespace(object.Node, object.FirstName, object.FirstNamespace)
		}
		maps.Copy(p.read, k.result.Files)
		empty = append(empty, k.result.Empty...)
		if k.search != nil {
			searched = append(searched, k.folder)
		}
	}
	refused := p.refuseOverlays(roots)
	for _, k := range roots {
		// Trees may share a base, and so its faults.
		p.faults.List = append(p.faults.List, lo.Without(lo.Uniq(k.result.Faults.List), p.faults.List...)...)
	}
	if refused {
		return nil
	}
	if len(searched) > 1 {
		p.warn("These kustomize trees are added up as one cluster: %s.", searched)
	}
	p.warn("A kustomization lists files that are empty; check what wrote them: %s.", empty)
	p.warnOfUnlisted()
	return roots
}

// refuseOverlays reports whether trees that were found in one folder are alternatives: they make workloads
// or NodePools of the same manifests, or of the same names.
func (p *pass) refuseOverlays(roots []*kustomization) (refused bool) {
	for _, s := range p.searches {
		var rivals []string
		byOrigin, byKey := map[tree.Place]string{}, map[string]string{}
		for _, k := range roots {
			if k.search != s {
				continue
			}
			for _, object := range k.result.Objects {
				if !tellsTreesApart(object.Node) {
					continue
				}
				for _, other := range []string{byOrigin[object.Origin], byKey[key(object.Node)]} {
					if other != "" && other != k.folder {
						rivals = append(rivals, other, k.folder)
					}
				}
				byKey[key(object.Node)] = k.folder
				if object.Origin.File != "" {
					byOrigin[object.Origin] = k.folder
				}
			}
		}
		if len(rivals) > 0 {
			const most = 20
			slices.Sort(rivals)
			p.faults.Add(tree.Place{File: s.folder}, "", "holds several overlays of the same objects, which are not added up: %s; "+
				"name the ones that this cluster runs, with any other folders that it needs",
				tree.Enumerate(slices.Compact(rivals), most))
			refused = true
		}
	}
	return refused
}

// madeIntoPods are the kinds without a pod template that operators make workloads of.
var madeIntoPods = []string{"HelmRelease", "Prometheus", "Alertmanager", "ThanosRuler", "Cluster", "Kafka"}

// tellsTreesApart is false for what independent trees may well share, such as a Namespace or a ConfigMap.
func tellsTreesApart(document *tree.Node) bool {
	kind, _ := kindOf(document)
	name := tree.Read(document, "", nil).Get("kind").Text
	return kind.HasPods() || kind.Name == "NodePool" || slices.Contains(madeIntoPods, name)
}

// addRendered adds the trees' objects. One that is there already, and just the same, counts once.
func (p *pass) addRendered(roots []*kustomization) {
	if len(roots) == 0 {
		return
	}
	known := lo.KeyBy(p.out.Manifests, key)
	for _, k := range roots {
		for _, object := range k.result.Objects {
			first := known[key(object.Node)]
			switch {
			case first == nil:
				known[key(object.Node)] = object.Node
			case bytes.Equal(first.JSON(), object.JSON()):
				continue
			case first.Place == object.Place && roleOf(first) == manifest.Modelled:
				p.faults.Add(tree.Place{File: k.folder}, "", "has its own version of %s (%v), which another input has too; "+
					"give only one environment's files", key(first), first.Place)
				continue
			}
			p.out.Manifests = append(p.out.Manifests, object.Node)
		}
	}
}

// warnOfUnlisted names the manifests that lie in a tree's folder and that no tree reads.
func (p *pass) warnOfUnlisted() {
	var unlisted []string
	for _, k := range p.trees {
		_ = filepath.WalkDir(k.folder, func(path string, e fs.DirEntry, err error) error {
			hidden := path != k.folder && strings.HasPrefix(filepath.Base(path), ".")
			switch {
			case err != nil: // what cannot be read here is not an input
			case hidden && e.IsDir():
				return fs.SkipDir
			case hidden || !e.Type().IsRegular() || !slices.Contains(extensions, filepath.Ext(path)):
			case p.read[kustomize.RealPath(path)] || patch.IsMarked(p.contentOf(path).text):
			case savedResult.Match(p.contentOf(path).text):
			case resemblesManifest(p.contentOf(path).text):
				unlisted = append(unlisted, path)
			}
			return nil
		})
	}
	p.warn("Left out because no kustomization that is built lists them: %s.", unlisted)
}

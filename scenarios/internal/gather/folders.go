package gather

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/scenarios/internal/kustomize"
)

var extensions = []string{".yaml", ".yml", ".json"}

// search is the reading of one folder that was named, and of all below it.
type search struct {
	folder string
	files  []entry
}

type entry struct {
	path string
	info fs.FileInfo
}

func among(infos []fs.FileInfo, info fs.FileInfo) bool {
	return slices.ContainsFunc(infos, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}

// path reads a file or folder that was named.
func (p *pass) path(path string) {
	folder := filepath.Dir(path)
	if filepath.Clean(path) == kustomize.FileIn(folder) || filepath.Base(path) == "Chart.yaml" {
		path = folder
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		p.unreadable(path, err)
	case info.IsDir() && kustomize.FileIn(path) == "" && isChart(path):
		p.faults.Add(tree.Place{File: path}, "", "is a Helm chart, which is not rendered; pipe it in: %s", helmCommand(path))
	default:
		s := &search{folder: path}
		p.searches = append(p.searches, s)
		p.visit(entry{path, info}, s)
	}
}

// visit reads a file or folder, unless it has been read under any name.
func (p *pass) visit(e entry, s *search) {
	searched := e.path != s.folder
	if !e.info.IsDir() {
		s.files = append(s.files, e)
	}
	if among(p.seen, e.info) || searched && among(p.named, e.info) {
		p.found++
		return
	}
	p.seen = append(p.seen, e.info)
	switch {
	case !e.info.IsDir():
		p.read[kustomize.RealPath(e.path)] = true
		if p.file(e.path, searched) {
			p.scenarioFiles = append(p.scenarioFiles, e.info)
		}
	case kustomize.FileIn(e.path) != "":
		p.tree(e.path, s)
	case isChart(e.path):
		p.found++
		p.charts = append(p.charts, e.path)
	default:
		for _, child := range p.entries(e.path) {
			p.visit(child, s)
		}
	}
}

// entries are the folders in a folder, and the files that may be manifests, but for hidden ones.
func (p *pass) entries(folder string) (entries []entry) {
	children, err := os.ReadDir(folder)
	if err != nil {
		p.unreadable(folder, err)
	}
	for _, child := range children {
		path := filepath.Join(folder, child.Name())
		info, err := os.Stat(path) // follows links, unlike the child
		wanted := slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
		switch {
		case strings.HasPrefix(child.Name(), "."):
		case err == nil && (wanted || info.IsDir()):
			entries = append(entries, entry{path, info})
		case wanted:
			p.unreadable(path, err)
		}
	}
	return entries
}

// refuseAlternatives refuses Scenarios that only lie in one folder, since they are more often
// different experiments than parts of one, and have no order.
func (p *pass) refuseAlternatives() {
	for _, s := range p.searches {
		var paths []string
		var infos []fs.FileInfo
		for _, file := range s.files {
			if among(p.scenarioFiles, file.info) && !among(infos, file.info) {
				paths, infos = append(paths, file.path), append(infos, file.info)
			}
		}
		if len(paths) > 1 && !lo.EveryBy(infos, func(info fs.FileInfo) bool { return among(p.named, info) }) {
			p.faults.Add(tree.Place{File: s.folder}, "", "holds several Scenarios, which may be alternatives: %s; "+
				"to merge them, name each in order, or else name just one beside the manifests", tree.Enumerate(paths, namesShown))
		}
	}
}

func isChart(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, "Chart.yaml"))
	return err == nil
}

func helmCommand(chart string) string {
	if !filepath.IsAbs(chart) && !strings.HasPrefix(chart, ".") {
		chart = "./" + chart // Helm would look for a repository of that name
	}
	return fmt.Sprintf("`helm template RELEASE %s | driftsim run -`, with your values and the other inputs", shellescape.Quote(chart))
}

// warnOfCharts does not refuse a chart that lies in a folder, since its output may be among the inputs.
func (p *pass) warnOfCharts() {
	if len(p.charts) == 0 {
		return
	}
	command := helmCommand(p.charts[0])
	p.out.Warnings = append(p.out.Warnings, fmt.Sprintf(
		"Helm charts are not rendered, so their pods are missing unless you pipe them in: %s. Use %s.",
		tree.Enumerate(p.charts, namesShown), command))
	p.out.hints.Add(tree.Place{File: p.charts[0]}, "", "is a Helm chart, which is not rendered; pipe it in: %s", command)
}

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// readCheckouts reads the paths of --path from two checkouts of a repository. A path may be new, or deleted.
// Each side's name is the absolute path of its checkout, which no other text resembles.
func (a *app) readCheckouts(cluster *dump.Cluster, baseRoot, nextRoot string, shared []string) (base, next sim.Side, err error) {
	for _, root := range []string{baseRoot, nextRoot} {
		if !isFolder(root) {
			return base, next, fmt.Errorf("%s is no folder; with --path, each side is a checkout", root)
		}
	}
	for _, path := range a.checkoutPaths {
		if !filepath.IsLocal(path) {
			return base, next, fmt.Errorf("--path %s leaves the checkouts; give it from their root", path)
		}
		if isMissing(filepath.Join(baseRoot, path)) && isMissing(filepath.Join(nextRoot, path)) {
			return base, next, fmt.Errorf("--path %s is in neither checkout", path)
		}
	}
	base, badBase := a.readCheckout(cluster, baseRoot, shared)
	next, badNext := a.readCheckout(cluster, nextRoot, shared)
	return base, next, errors.Join(badBase, badNext)
}

func (a *app) readCheckout(cluster *dump.Cluster, root string, shared []string) (side sim.Side, err error) {
	absolute, err := filepath.Abs(root)
	if err != nil {
		return side, err
	}
	side.Name, err = filepath.EvalSymlinks(absolute) // as kustomize names files
	if err != nil {
		return side, err
	}
	var inputs []string
	for _, path := range a.checkoutPaths {
		inputs = append(inputs, filepath.Join(side.Name, path))
	}
	inputs = slices.DeleteFunc(inputs, isMissing)
	if len(inputs) == 0 {
		return side, fmt.Errorf("%s has none of the paths of --path; if the manifests were moved, give both places", root)
	}
	side.Scenario, err = a.readOver(cluster, append(inputs, shared...))
	return side, err
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// nameFromRoots rewrites a comparison of two checkouts to name each file as their repository does.
func nameFromRoots(c *result.Comparison) {
	roots := []string{c.Base + string(filepath.Separator), c.New + string(filepath.Separator)}
	slices.SortFunc(roots, func(a, b string) int { return len(b) - len(a) }) // one may lie within the other
	shorten := strings.NewReplacer(roots[0], "", roots[1], "").Replace
	c.Base, c.New = filepath.Base(c.Base), filepath.Base(c.New)
	for i, edit := range c.Edits {
		c.Edits[i].File = shorten(edit.File)
	}
	for _, findings := range [][]result.Finding{c.Findings.New, c.Findings.Gone} {
		for i, finding := range findings {
			findings[i].Source, findings[i].Text = shorten(finding.Source), shorten(finding.Text)
		}
	}
	for _, texts := range [][]string{c.Warnings.New, c.Warnings.Gone, c.Notes} {
		for i, text := range texts {
			texts[i] = shorten(text)
		}
	}
	if c.Merge != nil {
		c.Merge.Unknown = shorten(c.Merge.Unknown)
	}
}

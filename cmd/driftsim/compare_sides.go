package main

import (
	"bufio"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// readSides reads both sides of a comparison. The shared inputs, and any live cluster, go with each side's manifests.
func (a *app) readSides(ctx context.Context, basePath, nextPath string, shared []string) (base, next sim.Side, err error) {
	var cluster *dump.Cluster
	if a.cluster.given() {
		cluster, err = a.readCluster(ctx, everyKind)
		if err != nil {
			return base, next, err
		}
	}
	if len(a.checkoutPaths) > 0 {
		return a.readCheckouts(cluster, basePath, nextPath, shared)
	}
	base, badBase := a.readSide(cluster, basePath, shared)
	next, badNext := a.readSide(cluster, nextPath, shared)
	if base.Saved != nil && next.Saved != nil && (len(shared)+len(a.settings) > 0 || cluster != nil) {
		return base, next, errors.New("both sides are saved results, which no further input or --set can change")
	}
	return base, next, errors.Join(badBase, badNext)
}

// manifestLine matches what a manifest has and a result does not: a kind, in YAML or at the top of JSON.
var manifestLine = regexp.MustCompile(`(?m)(?:^|\r)(?:[- ]*kind:|\s{0,4}"kind":)|\A\s*\{[^{\[]*"kind":`)

// readSide reads manifests or a saved result. Where the path does not say which it is, its first lines do.
func (a *app) readSide(cluster *dump.Cluster, path string, shared []string) (side sim.Side, err error) {
	load := func(input string) (*scenarios.Scenario, error) {
		return a.readOver(cluster, append([]string{input}, shared...))
	}
	if namesManifests(path) {
		side.Name = path
		side.Scenario, err = load(path)
		return side, err
	}
	name, in, err := a.openResult(path)
	if err != nil {
		return side, err
	}
	defer func() { _ = in.Close() }() // it was only read
	side.Name = name
	buffered := bufio.NewReaderSize(in, headBytes)
	head, _ := buffered.Peek(headBytes) // whoever reads on gets any error again
	switch info, _ := os.Stat(path); {
	case !manifestLine.Match(tree.UTF8(head)):
		side.Saved, err = result.Read(name, buffered)
	case info != nil && info.Mode().IsRegular():
		side.Scenario, err = load(path)
	default: // a pipe can be read only once
		stdin := a.stdin
		a.stdin = buffered
		side.Scenario, err = load("-")
		a.stdin = stdin
	}
	return side, err
}

// namesManifests is true for YAML, for a folder that --out did not write, and for what may be an example's name.
func namesManifests(path string) bool {
	if isFolder(path) {
		_, err := os.Stat(filepath.Join(path, jsonName))
		return err != nil
	}
	_, err := os.Stat(path)
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml" || err != nil && path != "-" && extension != ".json"
}

// headBytes is how far into a file its first manifest must show.
const headBytes = 64 << 10

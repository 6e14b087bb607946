package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const shardFile = "results.json"

func (f *sweepFlags) parseShard() (*sim.Shard, error) {
	i, n, _ := strings.Cut(f.shard, "/")
	index, badIndex := strconv.Atoi(i)
	count, badCount := strconv.Atoi(n)
	if badIndex != nil || badCount != nil {
		return nil, fmt.Errorf("--shard %q is not i/n; write 0/4 for the first of four", f.shard)
	}
	shard := &sim.Shard{Index: index, Count: count}
	switch err := shard.Check(); {
	case err != nil:
		return nil, fmt.Errorf("--shard: %w", err)
	case f.format != "text" && f.format != "json":
		return nil, fmt.Errorf("a shard is partial, so it has no --format %s; ask that of `driftsim merge`", f.format)
	case f.format != "json" && f.out == "":
		return nil, errors.New("the shard's runs would be lost; add --out DIR, or --format json")
	}
	return shard, nil
}

// checkShard refuses a shard that could not be merged: one of a live cluster,
// or one in a loop that would leave only the last of them.
func (a *app) checkShard(folder string, shard *sim.Shard) error {
	if a.cluster.given() {
		return errors.New("shards must share one input, and a live cluster changes between reads; " + a.cluster.freezeHint())
	}
	path := filepath.Join(folder, shardFile)
	if info, err := os.Stat(path); folder == "" || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if there, err := a.readResult(path); err == nil && there.Shard != nil && there.Shard.Count == shard.Count && there.Shard.Index != shard.Index {
		return fmt.Errorf("%s holds shard %d/%d, which this one would replace; give each shard its own --out", path, there.Shard.Index, there.Shard.Count)
	}
	return nil
}

// finishShard writes no table, chart or page, which could be taken for the whole sweep's.
func (a *app) finishShard(shard *result.Sweep, s simulation) error {
	shard.Shard.Inputs, shard.Shard.Settings, shard.Shard.Namespace = a.inputs, a.settings, a.namespace
	a.warn(shard.Warnings)
	var files []output
	if s.out != "" {
		files = []output{{filepath.Join(s.out, shardFile), func(w io.Writer) error { return report.JSON(w, shard) }}}
	}
	render := report.ShardText
	if s.format == "json" {
		render = report.JSON[*result.Sweep]
	}
	s.out = ""
	err := a.publish(s, func(_ format, w io.Writer) error { return render(w, shard) }, files)
	if err == nil && shard.Interrupted {
		return context.Canceled
	}
	return err
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func (f *sweepFlags) setShard(text string) error {
	i, n, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(i)
	count, badCount := strconv.Atoi(n)
	if badIndex != nil || badCount != nil {
		return errors.New("it is not i/n; write 0/4 for the first of four")
	}
	f.Shard = &sim.Shard{Index: index, Count: count}
	return f.Shard.Check()
}

// A shard has no table, chart or page, which could be taken for the whole sweep's.
var shardFormats = formats[*result.Sweep]{"text": report.ShardText, "json": report.JSON[*result.Sweep]}

// checkShard refuses a shard that could not be merged, or that would take the place of another.
func (a *app) checkShard(f sweepFlags) error {
	switch {
	case shardFormats[f.format] == nil:
		return fmt.Errorf("a shard is partial, so it has no --format %s; ask that of `driftsim merge`", f.format)
	case f.format != "json" && f.out == "":
		return errors.New("the shard's runs would be lost; add --out DIR, or --format json")
	case a.cluster.given():
		return errors.New("shards must share one input, and a live cluster changes between reads; " + a.cluster.freezeHint())
	}
	path := filepath.Join(f.out, jsonName)
	if info, err := os.Stat(path); f.out == "" || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	there, err := a.readResult(path)
	if err == nil && there.Shard != nil && there.Shard.Count == f.Shard.Count && there.Shard.Index != f.Shard.Index {
		return fmt.Errorf("%s holds shard %d/%d, which this one would replace; give each shard its own --out",
			path, there.Shard.Index, there.Shard.Count)
	}
	return nil
}

func (a *app) finishShard(shard *result.Sweep, to destination) error {
	shard.Shard.Inputs, shard.Shard.Settings, shard.Shard.Namespace = a.inputs, a.settings, a.namespace
	a.warn(shard.Warnings)
	var files []output
	if to.out != "" {
		files = []output{{filepath.Join(to.out, jsonName), shardFormats.writer("json", shard)}}
	}
	err := a.publish(files, shardFormats.writer(to.format, shard))
	if err == nil && shard.Interrupted {
		return context.Canceled
	}
	return err
}

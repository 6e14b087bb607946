package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/driftsim/driftsim/sim/result"
)

const checkpointName = "checkpoint"

// checkpoint keeps each finished run as a file in OUT/checkpoint/FINGERPRINT, so that
// sweeps which share a folder never see each other's.
type checkpoint struct {
	app          *app
	root, folder string
	failure      sync.Once
}

func (a *app) newCheckpoint(out string) *checkpoint {
	return &checkpoint{app: a, root: filepath.Join(out, checkpointName)}
}

func (c *checkpoint) Open(fingerprint string) {
	c.folder = filepath.Join(c.root, fingerprint)
	saved, _ := fs.Glob(os.DirFS(c.folder), "*.json") // both are absent unless a sweep was cut short
	others, _ := os.ReadDir(c.root)
	switch {
	case len(saved) > 0:
		c.app.tell(fmt.Sprintf("resuming from %s; runs already finished: %d", c.folder, len(saved)))
	case len(others) > 0 && c.app.live:
		c.app.tell("starting afresh: the cluster or the settings have changed since the runs in " + c.root + ". " +
			"For a sweep that can carry on, " + c.app.cluster.freezeHint())
	case len(others) > 0:
		c.app.tell("starting afresh: the runs in " + c.root + " are of another input, settings, shard or version")
	}
}

func (c *checkpoint) path(cell int, seed int64) string {
	return filepath.Join(c.folder, fmt.Sprintf("cell-%d-seed-%d.json", cell, seed))
}

// Load passes over a file that cannot be read, as after a power cut: its run is made again.
func (c *checkpoint) Load(cell int, seed int64) *result.Run {
	var run result.Run
	content, err := os.ReadFile(c.path(cell, seed))
	if err != nil || json.Unmarshal(content, &run) != nil || run.APIVersion != result.APIVersion || run.Seed != seed {
		return nil
	}
	return &run
}

func (c *checkpoint) Save(cell int, run *result.Run) {
	content, err := json.Marshal(run)
	if err == nil {
		err = os.MkdirAll(c.folder, 0o777)
	}
	if err == nil {
		err = replace(c.path(cell, run.Seed), content)
	}
	if err != nil {
		c.failure.Do(func() {
			c.app.tell(fmt.Sprintf("warning: %v. The sweep goes on, but would repeat these runs if interrupted.",
				cannotWrite(c.folder, err)))
		})
	}
}

// close drops the runs once the results that hold them are safe, and otherwise says that they are kept.
func (c *checkpoint) close(safe bool) {
	switch _, err := os.Stat(c.folder); {
	case err != nil:
	case safe:
		_ = os.RemoveAll(c.folder) // what stays is harmless
		_ = os.Remove(c.root)      // fails, as it should, if it holds another sweep's runs
	case c.app.live:
		c.app.tell("the finished runs are kept in " + c.root + ", but serve only while the cluster does not change. " +
			"For a sweep that can carry on, " + c.app.cluster.freezeHint())
	default:
		c.app.tell("the finished runs are kept in " + c.root + "; the same command carries on from them")
	}
}

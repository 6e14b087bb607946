package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAVarThatPlaysAPartIsQuoted(t *testing.T) {
	input, out := savedAs(t, strings.Replace(read(t, twoNodes), "count: 2", "count: $NODES", 1)), t.TempDir()
	got := driftsim(t, exitDone, "run", input, "--var", "TOKEN=hunter2", "--var", "NODES=3", "--var=KEY=hunter3", "--out", out)
	assert.Contains(t, got.stdout, "Replaced 3 nodes")
	assert.Contains(t, read(t, out, reportName), "--var NODES=3")
	assert.NotContains(t, read(t, out, reportName), "hunter")

	a := &app{args: []string{"sweep", "--var=NODES=3", "--", "--var=x"}}
	assert.Equal(t, []string{"run", "--var", "NODES=3"}, a.withInput([]string{"run"}, nil))
}

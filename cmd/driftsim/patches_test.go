package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// quickTuning tunes two pools, with a PDB and an annotation among the changes.
var quickTuning = strings.Fields("tune --verify=false --min-available 75% --min-available api=50% --pdb 1 " +
	"--do-not-disrupt 3m --interval 0s")

// tunedTree has a kustomize tree in input/, its tuning in input/out/, and the two together in around/.
func tunedTree(t *testing.T) (stdout string) {
	t.Helper()
	manifests := read(t, "testdata/two-pools.yaml")
	t.Chdir(t.TempDir())
	var objects, experiment []string
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		if strings.Contains(document, "kind: Scenario") {
			experiment = append(experiment, document)
		} else {
			objects = append(objects, document)
		}
	}
	putFile(t, strings.Join(objects, "\n---\n"), "input/all.yaml")
	putFile(t, strings.Join(experiment, "\n---\n"), "scenario.yaml")
	putFile(t, "resources: [all.yaml]", "input/kustomization.yaml")
	putFile(t, "resources: [../input]\ncomponents: [../input/out/patches]", "around/kustomization.yaml")
	return driftsim(t, exitDone, append(quickTuning, "input", "scenario.yaml", "--out", "input/out")...).stdout
}

func TestThePatchesKeepThePromiseSeedForSeed(t *testing.T) {
	assert.Contains(t, tunedTree(t), "The patches are in input/out/patches")
	tuned := decode[result.Sweep](t, read(t, "input/out/results.json"))
	again := decode[result.Sweep](t,
		driftsim(t, exitDone, "run", "around", "scenario.yaml", "--seeds", "20", "--format", "json").stdout).Cells[0]
	assert.Equal(t, tuned.Recommendation.NodePools, again.Budgets)
	require.Len(t, again.Runs, 20)
	for seed, promised := range tuned.Recommended().Runs {
		assert.Equal(t, promised.Summary, again.Runs[seed].Summary)
		assert.Equal(t, promised.Workloads, again.Runs[seed].Workloads)
	}
	summary := read(t, "input/out/patches/README.md")
	assert.Contains(t, summary, "It held on 20 of 20 seeds")
	assert.Contains(t, summary, "spec.maxUnavailable: 1 # was")

	assert.NotContains(t, driftsim(t, exitDone, "validate", "input", "scenario.yaml").stderr, "input/out")
	refused := driftsim(t, exitBadInput, "tune", "around", "scenario.yaml", "--out", "input/out")
	assert.Contains(t, refused.stderr, "which is part of the input")
}

func TestARealAPIServerTakesThePatchedManifests(t *testing.T) {
	server := startAPIServer(t)
	tunedTree(t)
	server.kubectl(t, io.Discard, "apply", "--dry-run=server", "--validate=strict", "-n", "default", "-k", "around")
}

func TestATuningLeavesNoStalePatchAndNoFileOfTheUsersChanged(t *testing.T) {
	manifests := read(t, "testdata/two-pools.yaml")
	t.Chdir(t.TempDir())
	putFile(t, manifests, "cluster.yaml")
	putFile(t, "mine", "patches/notes.txt")
	before := driftsim(t, exitDone, "run", ".")
	driftsim(t, exitDone, append(quickTuning, ".", "--out", ".")...)
	require.Contains(t, names(t, "patches"), "nodepool_default.yaml")
	assert.Equal(t, before, driftsim(t, exitDone, "run", "."))

	driftsim(t, exitCheckFailed, "tune", ".", "--verify=false", "--budget", "1", "--interval", "0s", "--deadline", "1s", "--out", ".")
	assert.Equal(t, []string{"notes.txt"}, names(t, "patches"))
	assert.Equal(t, manifests, read(t, "cluster.yaml"))

	own := putFile(t, "resources: []", "other/patches/kustomization.yaml")
	refused := driftsim(t, exitBadInput, "tune", "cluster.yaml", "--out", "other")
	assert.Contains(t, refused.stderr, "holds your own kustomization.yaml")
	assert.Equal(t, []string{filepath.Base(own)}, names(t, "other/patches"))
}

func TestEditsToWorkloadsAreComponentsApart(t *testing.T) {
	scenario, err := scenarios.Load("java-slow-start")
	require.NoError(t, err)
	const budget, replicas = "nodepool/default:spec.disruption.budgets=[{nodes: 7}]", "deployment/checkout:spec.replicas=20"
	tuned := decode[result.Sweep](t, read(t, "testdata/v1/tuning.json"))
	tuned.Recommendation.Set = []string{budget}
	tuned.Tuning.WithEdits = &result.EditedPlan{Set: []string{budget, replicas}}
	tuned.Tuning.Unprotected = []result.Unprotected{
		{Workload: "default/checkout", Edit: &result.Protection{WorkloadEdit: result.WorkloadEdit{Set: []string{replicas}}}},
	}
	out := t.TempDir()
	_, err = (&app{}).writePatches(scenario, &tuned, out)
	require.NoError(t, err)
	const pool, workload = "nodepool_default.yaml", "deployment_default_checkout.yaml"
	folder := filepath.Join(out, "patches")
	assert.Equal(t, []string{"README.md", "kustomization.yaml", pool, "with-edits", "workloads"}, names(t, folder))
	assert.Equal(t, []string{workload, "kustomization.yaml"}, names(t, filepath.Join(folder, "workloads")))
	assert.Equal(t, []string{workload, "kustomization.yaml", pool}, names(t, filepath.Join(folder, "with-edits")))

	tuned.Tuning.WithEdits, tuned.Tuning.Unprotected = nil, nil
	_, err = (&app{}).writePatches(scenario, &tuned, out)
	require.NoError(t, err)
	assert.Equal(t, []string{"README.md", "kustomization.yaml", pool}, names(t, folder))
}

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func putFile(t *testing.T, content string, path ...string) string {
	t.Helper()
	file := filepath.Join(path...)
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o777))
	require.NoError(t, os.WriteFile(file, []byte(content), 0o666))
	return file
}

// shardOf runs one shard of a sweep and returns its folder.
func shardOf(t *testing.T, part string, args ...string) string {
	t.Helper()
	out := t.TempDir()
	driftsim(t, exitDone, append([]string{"sweep", "--shard", part, "--out", out}, args...)...)
	return out
}

var commandOnPage = regexp.MustCompile(`<pre class="command">driftsim (sweep|merge) .*</pre>`)

// assertSameFiles compares every byte but the command line that the page quotes.
func assertSameFiles(t *testing.T, want, got string) {
	t.Helper()
	require.Equal(t, names(t, want), names(t, got))
	for _, name := range names(t, want) {
		assert.True(t, commandOnPage.ReplaceAllString(read(t, want, name), "") == commandOnPage.ReplaceAllString(read(t, got, name), ""), name)
	}
}

func TestMergedShardsAreTheWholeSweep(t *testing.T) {
	for name, c := range map[string]struct {
		shards, status int
		args           []string
		holds          string
	}{
		"confirmed, with more shards than runs": {5, exitDone, []string{twoNodes, "--budget", "1,2", "--seeds", "2", "--seed", "7"}, `"agree": true`},
		"a failed check, and a warning in some cells": {3, exitCheckFailed, []string{
			twoNodes, "--seeds", "2", "--verify=false", "--set", "expect=[{measure: rolloutSeconds, max: 3600}]",
			"--vary", "nodepool/default:spec.limits.cpu=[4, 100]",
		}, `"With nodepool/default:spec.limits.cpu 4: `},
		"no axis": {2, exitDone, []string{twoNodes, "--seeds", "3", "--set", "events=[]"}, "Only the seeds were swept"},
	} {
		t.Run(name, func(t *testing.T) {
			whole, merged := t.TempDir(), t.TempDir()
			want := driftsim(t, c.status, append([]string{"sweep", "--out", whole}, c.args...)...)
			require.Contains(t, read(t, whole, "results.json"), c.holds)
			merge := []string{"merge", "--out", merged}
			for i := c.shards - 1; i >= 0; i-- {
				merge = append(merge, shardOf(t, fmt.Sprintf("%d/%d", i, c.shards), c.args...))
			}
			got := driftsim(t, c.status, merge...)
			assert.Equal(t, want.stdout, got.stdout)
			assert.Equal(t, want.stderr, strings.ReplaceAll(got.stderr, merged, whole))
			assertSameFiles(t, whole, merged)
		})
	}
}

// Jobs, requests, node groups and faults each add fields to a run, which must survive being saved.
func TestEveryKindOfRunSurvivesAShard(t *testing.T) {
	for _, example := range []string{"bad-ami", "gang-jobs", "spot-storm", "two-autoscalers"} {
		args := []string{example, "--seeds", "1", "--budget", "25%", "--interval", "0s", "--verify=false"}
		want, got := invoke(t.Context(), nil, append([]string{"sweep"}, args...)...), invoke(t.Context(), nil, "merge", shardOf(t, "0/1", args...))
		require.NotEmpty(t, want.stdout, want.stderr)
		assert.Equal(t, want.stdout, got.stdout, example)
	}
}

func TestAShardSaysThatItIsPartial(t *testing.T) {
	out := t.TempDir()
	args := []string{"sweep", twoNodes, "--budget", "1,2", "--seeds", "3", "--set", "expect=[{measure: rolloutSeconds, max: 1}]", "--shard", "1/2", "--out", out}
	assert.Regexp(t, `^PARTIAL: shard 1/2 of two-nodes, with 3 of the sweep's 6 runs`, driftsim(t, exitDone, args...).stdout)
	assert.Equal(t, []string{"results.json"}, names(t, out))
	shard := decode[result.Sweep](t, read(t, out, "results.json"))
	assert.Contains(t, shard.Shard.Partial, "shard 1/2")
	assert.Empty(t, shard.Cells[0].Stats)
	assert.Empty(t, shard.Cells[0].Checks)
	driftsim(t, exitBadInput, "compare", out, out)
	assert.Contains(t, driftsim(t, exitBadInput, append(args, "--shard", "0/2")...).stderr, "give each shard its own --out")
}

func TestMergeNamesWhatIsWrong(t *testing.T) {
	args := []string{twoNodes, "--budget", "1,2", "--seeds", "1", "--verify=false"}
	second := func(more ...string) string { return shardOf(t, "1/2", append(slices.Clone(args), more...)...) }
	first, sound := shardOf(t, "0/2", args...), second()
	edited := func(shard, from, to string) string {
		return putFile(t, strings.ReplaceAll(read(t, shard, "results.json"), from, to), t.TempDir(), "edited.json")
	}
	older := func(shard string) string { return edited(shard, `"version": "`, `"version": "old `) }
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	stopped := invoke(ctx, nil, append([]string{"sweep", "--shard", "1/2", "--format", "json"}, args...)...)
	require.Equal(t, exitInterrupted, stopped.status)
	otherInput := putFile(t, strings.Replace(read(t, twoNodes), "register: 15s", "register: 16s", 1), t.TempDir(), "two-nodes.yaml")

	for _, c := range []struct {
		want  string
		given []string
	}{
		{"shard 1/2 is missing", []string{first}},
		{"shards 0/4, 1/4, 3/4 are missing", []string{shardOf(t, "2/4", args...)}},
		{"shard 1/2 is repeated", []string{first, sound, sound}},
		{"shard 1/2 was interrupted", []string{first, putFile(t, stopped.stdout, t.TempDir(), "1.json")}},
		{"number of shards (3 against 2)", []string{first, shardOf(t, "1/3", args...)}},
		{"seeds (1 from 2 against 1 from 1)", []string{first, second("--seed", "2")}},
		{"differ in axes", []string{first, second("--interval", "5m")}},
		{"differ in charts", []string{first, second("--chart", "costUSD")}},
		{"--verify (true against false)", []string{first, second("--verify")}},
		{"engine (karpenter against fast)", []string{first, second("--engine", "karpenter")}},
		{"input or --set", []string{first, second("--set", "deploy/web:spec.replicas=1")}},
		{"input or --set", []string{first, shardOf(t, "1/2", append([]string{otherInput}, args[1:]...)...)}},
		{"differ in version", []string{first, older(sound)}},
		{"merge them with the version that ran them", []string{older(first), older(sound)}},
		{"does not hold the runs of its shard", []string{first, edited(sound, `"seed": 1`, `"seed": 9`)}},
		{"does not hold the runs of its shard", []string{first, edited(first, `"index": 0`, `"index": 1`)}},
		{"does not hold the runs of its shard", []string{first, edited(sound, `"peakNodes"`, `"peak"`)}},
		{"there is no shard -1/2", []string{first, edited(sound, `"index": 1`, `"index": -1`)}},
		{"is not a shard", []string{first, edited(sound, `"shard"`, `"other"`)}},
		{"not the input that the shards were run on", []string{first, sound, "--input", otherInput}},
		{"no shards", nil},
	} {
		assert.Contains(t, driftsim(t, exitBadInput, append([]string{"merge"}, c.given...)...).stderr, c.want)
	}
}

func TestShardsMergeWhereverTheirInputWas(t *testing.T) {
	// With no name in the Scenario, it takes its file's.
	text := strings.Replace(read(t, twoNodes), "name: two-nodes\n", "", 1)
	here, there := putFile(t, text, t.TempDir(), "here.yaml"), putFile(t, "# A copy.\n"+text, t.TempDir(), "there.yaml")
	args := []string{"--budget", "2", "--seeds", "2"}
	want := driftsim(t, exitDone, append([]string{"sweep", here, "--format", "json"}, args...)...).stdout
	merge := []string{"merge", "--format", "json", shardOf(t, "1/2", append(args, there)...), shardOf(t, "0/2", append(args, here)...)}
	assert.Equal(t, want, driftsim(t, exitDone, append(merge, "--input", there)...).stdout)

	for _, lose := range []func(){
		func() { putFile(t, strings.Replace(text, "replicas: 2", "replicas: 1", 1), here) },
		func() { require.NoError(t, os.Remove(here)) },
	} {
		lose()
		got := driftsim(t, exitDone, merge...)
		assert.Contains(t, got.stderr, "Give it with --input")
		sweep := decode[result.Sweep](t, got.stdout)
		assert.Equal(t, sim.UnconfirmedWithoutInput, sweep.Unconfirmed)
		assert.Equal(t, decode[result.Sweep](t, want).Cells, sweep.Cells)
	}
}

func TestALoadSeriesIsPartOfTheInput(t *testing.T) {
	with := func(part, load string) string {
		folder := t.TempDir()
		putFile(t, "time,cores\n2026-01-05T00:00:00Z,1\n2026-01-05T00:01:00Z,"+load+"\n", folder, "load.csv")
		text := strings.Replace(read(t, twoNodes), "events:", "demand: [{target: deployment/web, csv: load.csv}]\nevents:", 1)
		return shardOf(t, part, putFile(t, text, folder, "s.yaml"), "--budget", "1", "--seeds", "2", "--verify=false")
	}
	first := with("0/2", "2")
	driftsim(t, exitDone, "merge", first, with("1/2", "2"))
	assert.Contains(t, driftsim(t, exitBadInput, "merge", first, with("1/2", "3")).stderr, "differ in input")
}

func TestAShardHoldsNoVar(t *testing.T) {
	text := strings.NewReplacer("replicas: 2", "replicas: ${N}", "image: web", "image: ${IMAGE}").Replace(read(t, twoNodes))
	input, vars := putFile(t, text, t.TempDir(), "s.yaml"), []string{"--var", "N=2", "--var", "IMAGE=hush"}
	shard := shardOf(t, "0/1", append(vars, input, "--budget", "1", "--seeds", "1", "--verify=false")...)
	assert.NotContains(t, read(t, shard, "results.json"), "hush")
	driftsim(t, exitDone, append([]string{"merge", shard, "--input", input}, vars...)...)
	driftsim(t, exitBadInput, "merge", shard, "--input", input, "--var", "N=1", "--var", "IMAGE=hush")
}

func TestBadShardsAndSizes(t *testing.T) {
	wide := "100"
	for i := range 100 {
		wide += fmt.Sprint(",", i)
	}
	for flags, want := range map[string]string{
		"--shard 4/4":              "count from 0/4 to 3/4",
		"--shard /4":               "is not i/n",
		"--shard=":                 "is not i/n",
		"--shard 0/0":              "limit of 1 to 10000",
		"--shard 0/2":              "runs would be lost",
		"--shard 0/2 --format csv": "a shard is partial",
		"--seeds 11112":            "use 1 to 11111 seeds", // of 9 cells
		"--seeds 11112 --shard 0/9 --format json":  "limit of 1 to 100000 runs",
		"--budget " + wide + " --interval " + wide: "limit of 10000 cells",
	} {
		assert.Contains(t, driftsim(t, exitBadInput, strings.Fields("sweep "+twoNodes+" "+flags)...).stderr, want)
	}
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/yaml"
)

const repository = "../.."

// fewerSeeds keeps the shipped sweeps short. The later flag wins.
const fewerSeeds = "--seeds=1"

func TestTheJobsPodsPrintShardsThatMerge(t *testing.T) {
	var job batchv1.Job
	require.NoError(t, yaml.UnmarshalStrict([]byte(read(t, repository, "deploy/sweep-job.yaml")), &job))
	container := job.Spec.Template.Spec.Containers[0]
	assert.Contains(t, read(t, repository, "deploy/collect.sh"), " -c "+container.Name+" ")

	// A ConfigMap's volume holds links into a hidden folder. The Service makes a warning.
	volume, logs := t.TempDir(), t.TempDir()
	putFile(t, read(t, twoNodes)+"---\n{apiVersion: v1, kind: Service, metadata: {name: web}}\n", volume, "..data", "s.yaml")
	require.NoError(t, os.Symlink(filepath.Join("..data", "s.yaml"), filepath.Join(volume, "s.yaml")))
	merge := []string{"merge"}
	for i := range *job.Spec.Completions {
		inPod := strings.NewReplacer("$(JOB_COMPLETION_INDEX)", fmt.Sprint(i), container.VolumeMounts[0].MountPath, volume)
		var args []string
		for _, arg := range container.Args {
			args = append(args, inPod.Replace(arg))
		}
		got := driftsim(t, exitDone, append(args, fewerSeeds, "--verify=false")...)
		merge = append(merge, putFile(t, got.stderr+got.stdout, logs, fmt.Sprint(i, ".json")))
	}
	assert.Contains(t, driftsim(t, exitDone, merge...).stdout, "BUDGET  INTERVAL")
}

func TestTheWorkflowsCommandsWork(t *testing.T) {
	var workflow struct {
		Jobs map[string]struct {
			Strategy struct{ Matrix struct{ Part []int } }
			Steps    []struct {
				Run  string
				With struct{ Path string }
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(read(t, repository, "deploy/sweep-workflow.yml")), &workflow))
	// commandOf gives a job's driftsim command, and the path that the step after it uploads.
	commandOf := func(name string) (command, uploaded string) {
		steps := workflow.Jobs[name].Steps
		command, found := strings.CutPrefix(steps[len(steps)-2].Run, "./driftsim ")
		require.True(t, found, name)
		command, _, _ = strings.Cut(command, ">>")
		return command, steps[len(steps)-1].With.Path
	}
	input, artifacts := read(t, twoNodes), t.TempDir()
	newRunner := func() {
		t.Chdir(t.TempDir())
		putFile(t, input, "k8s", "s.yaml")
	}
	var shards []string
	command, uploaded := commandOf("shard")
	parts := workflow.Jobs["shard"].Strategy.Matrix.Part
	for i := range parts {
		newRunner()
		line := strings.NewReplacer("${{ strategy.job-index }}", fmt.Sprint(i), "${{ strategy.job-total }}",
			fmt.Sprint(len(parts))).Replace(command)
		driftsim(t, exitDone, append(strings.Fields(line), fewerSeeds)...)
		shards = append(shards, filepath.Dir(putFile(t, read(t, uploaded), artifacts, fmt.Sprint("shard-", i), filepath.Base(uploaded))))
	}
	newRunner()
	command, uploaded = commandOf("merge")
	got := driftsim(t, exitDone, strings.Fields(strings.Replace(command, "shards/*", strings.Join(shards, " "), 1))...)
	assert.Contains(t, got.stdout, "The real controllers confirm")
	assert.Equal(t, sweepFiles, names(t, uploaded))
}

func TestTheDockerfileBuildsThisCommandWithThisGo(t *testing.T) {
	dockerfile := read(t, repository, "Dockerfile")
	assert.Contains(t, dockerfile,
		" golang:"+regexp.MustCompile(`(?m)^go (.+)$`).FindStringSubmatch(read(t, repository, "go.mod"))[1]+" ")
	build := regexp.MustCompile(`go build .*-o (\S+) (\S+)`).FindStringSubmatch(dockerfile)
	require.NotNil(t, build)
	assert.FileExists(t, filepath.Join(repository, build[2], "main.go"))
	assert.Contains(t, dockerfile, "COPY --from=build "+build[1]+" ")
}

package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// TestMain lets the tests' program stand in for driftsim, so that a script can run it without another build.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_DRIFTSIM") != "" {
		main()
	}
	os.Exit(m.Run())
}

// stubGH keeps a pull request's comments in $COMMENTS, and answers the calls that deploy/compare.sh makes.
const stubGH = `#!/usr/bin/env bash
set -eu
last=${!#}
save() { jq --rawfile body "${last#body=@}" "$1" "$COMMENTS" >"$COMMENTS.new" && mv "$COMMENTS.new" "$COMMENTS"; }
case "$GH_TOKEN: $*" in
  *": pr view 7 --repo shop/infra --json comments --jq "*) jq -r "$last" "$COMMENTS" ;;
  "write: api --silent --method POST repos/shop/infra/issues/7/comments --field "*)
    save '.comments += [{$body, viewerDidAuthor: true, url: "pull/7#issuecomment-\(.comments | length)"}]' ;;
  "write: api --silent --method PATCH repos/shop/infra/issues/comments/"*) save ".comments[${5##*/}].body = \$body" ;;
  *) exit 1 ;;
esac
`

// pipeline is a repository with a branch main and a branch change, and a runner to gate the change on.
type pipeline struct {
	t                     *testing.T
	origin, home, project string
	environment           []string
}

func newPipeline(t *testing.T, files map[string]string) *pipeline {
	for _, tool := range []string{"git", "curl", "jq", "openssl"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip("it needs " + tool)
		}
	}
	project, err := filepath.Abs(repository)
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)
	p := &pipeline{t: t, origin: t.TempDir(), home: t.TempDir(), project: project}
	for name, script := range map[string]string{
		"bin/gh": stubGH, "driftsim": fmt.Sprintf("#!/bin/sh\nRUN_AS_DRIFTSIM=1 exec %q \"$@\"\n", self),
	} {
		require.NoError(t, os.Chmod(putFile(t, script, p.home, name), 0o755))
	}
	p.environment = []string{
		"PATH=" + p.home + "/bin:" + os.Getenv("PATH"), "HOME=" + p.home, "TMPDIR=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1",
		"COMMENTS=" + putFile(t, `{"comments": []}`, p.home, "comments.json"),
	}
	putFile(t, "[user]\nname = test\nemail = test@example.invalid\n[uploadpack]\nallowFilter = true\n", p.home, ".gitconfig")

	archive := fmt.Sprintf("driftsim_1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	p.run(p.home, "tar", "-czf", archive, "driftsim")
	putFile(t, fmt.Sprintf("%x  driftsim_1.2.3_plan9_386.tar.gz\n%x  %s\n",
		sha256.Sum256(nil), sha256.Sum256([]byte(read(t, p.home, archive))), archive), p.home, "checksums.txt")

	p.git("init", "--initial-branch", "main")
	p.commit(files)
	p.git("switch", "--create", "change")
	return p
}

func (p *pipeline) run(folder, program string, args ...string) string {
	p.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = folder, p.environment
	output, err := cmd.CombinedOutput()
	require.NoError(p.t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func (p *pipeline) git(args ...string) string { return p.run(p.origin, "git", args...) }

// commit writes files, and deletes those whose text is empty.
func (p *pipeline) commit(files map[string]string) {
	for path, text := range files {
		file := putFile(p.t, text, p.origin, path)
		if text == "" {
			require.NoError(p.t, os.Remove(file))
		}
	}
	p.git("add", "--all")
	p.git("commit", "--allow-empty", "--message", "Edit")
}

// job is what one run of the script left.
type job struct {
	status                 int
	log, summary, checkout string
	outputs                map[string]string
}

// runJob runs a command in a shallow clone of the origin's current branch.
func (p *pipeline) runJob(command string, environment ...string) job {
	j := job{checkout: filepath.Join(p.t.TempDir(), "the checkout")}
	p.run(p.home, "git", "clone", "--depth", "1", "file://"+p.origin, j.checkout)
	cmd := exec.Command("bash", "-e", "-c", command)
	cmd.Dir, cmd.Env = j.checkout, append(environment, p.environment...)
	log, _ := cmd.CombinedOutput() // the status tells
	j.status, j.log = cmd.ProcessState.ExitCode(), string(log)
	return j
}

// expression matches one of a workflow, and captures its first term.
var expression = regexp.MustCompile(`(?s)\$\{\{ (\S+).*?\}\}`)

// runAction runs the step of action.yml as GitHub would. Inputs are given as names and values in turn.
func (p *pipeline) runAction(inputs ...string) job {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	require.NoError(p.t, yaml.Unmarshal([]byte(read(p.t, p.project, "action.yml")), &action))
	temp := p.t.TempDir()
	values := map[string]string{
		"github.base_ref": "main", "github.token": "write", "github.event.pull_request.number": "7", "github.run_id": "1",
		"github.repository": "shop/infra", "github.server_url": "https://example.invalid", "runner.temp": temp,
	}
	evaluate := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(whole string) string {
			value, known := values[expression.FindStringSubmatch(whole)[1]]
			require.True(p.t, known, whole)
			return value
		})
	}
	for name, input := range action.Inputs {
		values["inputs."+name] = evaluate(input.Default)
	}
	values["inputs.release"] = "file://" + p.home
	for i := 0; i < len(inputs); i += 2 {
		require.Contains(p.t, action.Inputs, inputs[i])
		values["inputs."+inputs[i]] = inputs[i+1]
	}
	summary, outputs := putFile(p.t, "", temp, "summary"), putFile(p.t, "", temp, "outputs")
	environment := []string{
		"GITHUB_ACTIONS=true", "GITHUB_ACTION_PATH=" + p.project, "GITHUB_REPOSITORY=shop/infra",
		"GITHUB_STEP_SUMMARY=" + summary, "GITHUB_OUTPUT=" + outputs,
	}
	step := action.Runs.Steps[0]
	require.NotContains(p.t, step.Run, "${{", "an input must never become shell code")
	for name, value := range step.Env {
		environment = append(environment, name+"="+evaluate(value))
	}
	j := p.runJob(step.Run, environment...)
	j.summary, j.outputs = read(p.t, summary), map[string]string{}
	for line := range strings.Lines(read(p.t, outputs)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		j.outputs[name] = value
	}
	return j
}

// comments are those that the stub of gh holds.
func (p *pipeline) comments() (bodies []string) {
	var pullRequest struct{ Comments []struct{ Body string } }
	require.NoError(p.t, yaml.Unmarshal([]byte(read(p.t, p.home, "comments.json")), &pullRequest))
	for _, comment := range pullRequest.Comments {
		bodies = append(bodies, comment.Body)
	}
	return bodies
}

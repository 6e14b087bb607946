package main

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// completions are the words that the shell is offered, without their descriptions.
func completions(t *testing.T, args ...string) (words []string) {
	t.Helper()
	for line := range strings.Lines(driftsim(t, 0, append([]string{"__completeNoDesc"}, args...)...).stdout) {
		if !strings.HasPrefix(line, ":") {
			words = append(words, strings.TrimSpace(line))
		}
	}
	return words
}

func TestFlagsCompleteToWhatTheirCommandTakes(t *testing.T) {
	assert.Equal(t, []string{"fast", "karpenter"}, completions(t, "sweep", "--engine", ""))
	assert.Equal(t, []string{"text", "json"}, completions(t, "verify", "--format", ""))
	assert.Equal(t, []string{"text", "json", "junit", "markdown"}, completions(t, "compare", "--format", ""))
	assert.ElementsMatch(t, slices.Collect(maps.Keys(formats)), completions(t, "run", "--format", ""))
}

func TestAnExampleDoesNotHideAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.Equal(t, []string{"spot-storm"}, completions(t, "run", "sp"))
	require.NoError(t, os.WriteFile("spare.yaml", nil, 0o600))
	assert.Empty(t, completions(t, "run", "sp"), "files are left to the shell")
	assert.Equal(t, []string{"spot-storm"}, completions(t, "run", "spo"))
	assert.Equal(t, []string{"spot-storm"}, completions(t, "examples", "sp"))
}

func TestCompletionScripts(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		assert.Contains(t, driftsim(t, 0, "completion", shell).stdout, "__complete", shell)
	}
	assert.Empty(t, driftsim(t, 2, "completion", "tcsh").stdout)
	assert.Empty(t, driftsim(t, 2, "completion").stdout)
}

func TestEveryCommandsExamplesUseItsFlags(t *testing.T) {
	root, flag := (&app{}).rootCommand(), regexp.MustCompile(` --([a-z-]+)`)
	for _, cmd := range append(root.Commands(), root) {
		assert.False(t, cmd.Hidden, cmd.Name())
		if cmd.Name() != "version" {
			assert.Contains(t, cmd.Example, cmd.CommandPath(), cmd.Name())
		}
		for _, call := range regexp.MustCompile(`driftsim ([a-z]+)[^|\n]*`).FindAllStringSubmatch(cmd.Example, -1) {
			called, _, err := root.Find(call[1:])
			require.NoError(t, err, call[0])
			for _, name := range flag.FindAllStringSubmatch(call[0], -1) {
				assert.NotNil(t, called.Flag(name[1]), call[0])
			}
		}
	}
}

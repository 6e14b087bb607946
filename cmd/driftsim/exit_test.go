package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/sim/result"
)

func TestAFaultGivesTheCommandThatReplaysItsCell(t *testing.T) {
	t.Setenv("DRIFTSIM_DEBUG", "")
	var stderr strings.Builder
	a := &app{stderr: &stderr, inputs: []string{"it's here/"}, settings: []string{"workloads[0].startup=1m"}}
	fault := &result.InternalError{Engine: "karpenter", Seed: 31, Settings: []string{"karpenter.budget=10%"}, Cause: "node overfull",
		Stack: "goroutine 1"}

	assert.Equal(t, exitFault, a.exit(fmt.Errorf("wrapped: %w", fault)))
	assert.Equal(t, `driftsim: internal fault: node overfull
This is a bug in driftsim, not in your input. To replay it with a stack trace:
  DRIFTSIM_DEBUG=1 driftsim run --engine karpenter --seed 31 --set 'workloads[0].startup=1m' --set karpenter.budget=10% 'it'"'"'s here/'
`, stderr.String())

	t.Setenv("DRIFTSIM_DEBUG", "1")
	a.exit(fault)
	assert.Contains(t, stderr.String(), "goroutine 1")
}

type panickingWriter struct{}

func (panickingWriter) Write([]byte) (int, error) { panic("boom") }

func TestAPanicBecomesAFault(t *testing.T) {
	t.Setenv("DRIFTSIM_DEBUG", "")
	var stderr strings.Builder
	assert.Equal(t, exitFault, run(t.Context(), []string{"version"}, nil, panickingWriter{}, &stderr))
	assert.Regexp(t, `(?s)internal fault: boom\n.* driftsim version\n$`, stderr.String())
}

func TestWarningsAppearOnceAndInert(t *testing.T) {
	var stderr strings.Builder
	a := &app{stderr: &stderr, warned: map[string]bool{}}
	a.warn([]string{"a\x1b[2J"})
	a.warn([]string{"a\x1b[2J", "b"})
	assert.Equal(t, "warning: a\\x1b[2J\nwarning: b\n", stderr.String())
}

func TestAReplayReadsTheSameClusterAndNamespace(t *testing.T) {
	var stderr strings.Builder
	a := &app{
		stderr: &stderr, inputs: []string{"times.yaml"}, namespace: "shop", live: true,
		vars: []string{"N=3", "TOKEN=hush"}, usedVars: []string{"N=3"},
		cluster: clusterFlags{kubeconfig: "my config", context: "prod", timeout: dump.DefaultTimeout},
	}
	assert.Equal(t, exitFault, a.exit(&result.InternalError{Engine: "fast", Seed: 3}))
	assert.Contains(t, stderr.String(),
		"run --engine fast --seed 3 --kubeconfig 'my config' --context prod --namespace shop --var N=3 times.yaml\n")
	assert.Contains(t, stderr.String(), "driftsim import --kubeconfig 'my config' --context prod > cluster.yaml")
}

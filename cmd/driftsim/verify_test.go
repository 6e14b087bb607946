package main

import (
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

func TestADisagreementFailsVerifyAndStillReports(t *testing.T) {
	var stdout, stderr strings.Builder
	a := &app{stdout: &stdout, stderr: &stderr}
	assert.Equal(t, exitCheckFailed, a.exit(a.finishVerify(&result.Verification{Differences: 1}, "text")))
	assert.Regexp(t, "^The engines DO NOT AGREE", stdout.String())
}

func TestADisagreementOnlyWarnsInASweep(t *testing.T) {
	var stdout, stderr strings.Builder
	a := &app{stdout: &stdout, stderr: &stderr, inputs: []string{"in.yaml"}, settings: []string{"timeout=1h"}}
	sweep := &result.Sweep{Verification: &result.Verification{Karpenter: result.Cell{
		Settings: map[string]string{"budget": "10%", "podAges": "mixed"}, Runs: []result.Run{{Seed: 4}, {Seed: 5}},
	}}}
	require.NoError(t, a.finishSweep(sweep, "json", nil))
	assert.Regexp(t, "^warning: "+
		".*\n  driftsim verify --seed 4 --seeds 2 --budget 10% --set timeout=1h --set podAges=mixed in.yaml\n$", stderr.String())
}

func TestAFaultInAVerificationIsReplayedByVerify(t *testing.T) {
	for _, c := range []struct{ command, engine, want string }{
		{"verify", "fast", "verify --seed 9 --seeds 1"},
		{"verify", "karpenter", "verify --seed 9 --seeds 1"},
		{"sweep", "karpenter", "verify --seed 9 --seeds 1"},
		{"sweep", "fast", "run --engine fast --seed 9"},
		{"sweep --engine karpenter", "karpenter", "run --engine karpenter --seed 9"},
	} {
		// A missing input ends the command once it has taken in its flags.
		a := &app{}
		root := a.rootCommand()
		root.SetArgs(strings.Fields(c.command + " --set timeout=1h missing.yaml"))
		require.ErrorContains(t, root.Execute(), "missing.yaml")
		assert.Equal(t, c.want+" --set timeout=1h missing.yaml",
			shellescape.QuoteCommand(a.replayArgs(&result.InternalError{Engine: c.engine, Seed: 9})))
	}
}

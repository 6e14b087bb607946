package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHelpNamesTheProgramAsItWasCalled(t *testing.T) {
	for program, name := range map[string]string{"/bin/kubectl-driftsim": "kubectl driftsim", "/bin/driftsim": "driftsim"} {
		var help strings.Builder
		root := (&app{stdout: &help}).rootCommand()
		nameAsCalled(root, program)
		root.SetArgs([]string{"compare", "--help"})
		require.NoError(t, root.Execute())
		assert.Contains(t, help.String(), "Usage:\n  "+name+" compare BASE NEW")
		assert.Contains(t, help.String(), "Examples:\n  "+name+" compare base/k8s")
	}
}

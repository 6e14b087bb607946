package scenariotest

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
)

// OnBase starts a kustomization that builds on the base of InRepository.
const OnBase = "resources: [../base]\n"

// InFolder makes a folder of files the working directory.
func InFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

// InRepository adds a pool, and a base with web and its PDB, to the files.
func InRepository(t *testing.T, files map[string]string) {
	t.Helper()
	all := map[string]string{
		"pool.yaml": Pool, "base/kustomization.yaml": "resources: [web.yaml, pdb.yaml]", "base/web.yaml": Web, "base/pdb.yaml": PDB,
	}
	maps.Copy(all, files)
	InFolder(t, all)
}

// MustLoad loads inputs that have no fault.
func MustLoad(t *testing.T, inputs ...string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Load(inputs...)
	require.NoError(t, err)
	return s
}

// ReplicasOf gives the replicas of each workload, by "namespace/name".
func ReplicasOf(s *scenarios.Scenario) map[string]int {
	replicas := map[string]int{}
	for _, w := range s.Spec().Objects.Workloads {
		replicas[w.Namespace+"/"+w.Name] = w.Replicas
	}
	return replicas
}

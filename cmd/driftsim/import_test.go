package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnImportedDumpRunsAsItIs(t *testing.T) {
	const dump = `apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: a
    labels: {karpenter.sh/nodepool: default, karpenter.sh/initialized: "true", node.kubernetes.io/instance-type: m5.large}
  status: {allocatable: {cpu: 1930m, memory: 7Gi, pods: "29"}}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {name: default}
  spec: {template: {spec: {requirements: [], nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}}
kind: List
`
	imported := invoke(t.Context(), strings.NewReader(dump), "import", "-")
	assert.Contains(t, imported.stderr, "note: No pods were found")
	path := filepath.Join(t.TempDir(), "cluster.yaml")
	require.NoError(t, os.WriteFile(path, []byte(imported.stdout), 0o600))
	assert.Contains(t, driftsim(t, exitDone, "run", path).stdout, "Replaced 1 node")

	assert.Contains(t, driftsim(t, exitBadInput, "import").stderr, "kubectl get nodepools,nodeclaims")
	assert.Contains(t, driftsim(t, exitBadInput, "import", path+".gone").stderr, "cannot be read")
	assert.Contains(t, driftsim(t, exitBadInput, "import", path, "--now", "noon").stderr, "--now")
}

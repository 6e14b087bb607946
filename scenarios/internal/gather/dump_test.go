package gather_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/internal/dump"
	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/scenarios"
)

const (
	dumpedNode = `apiVersion: v1
kind: Node
metadata:
  name: a
  creationTimestamp: "2026-03-01T00:00:00Z"
  labels:
    karpenter.sh/nodepool: default
    karpenter.sh/capacity-type: on-demand
    node.kubernetes.io/instance-type: m5.xlarge
    topology.kubernetes.io/zone: us-east-1a
status:
  allocatable: {cpu: 3920m, memory: 14Gi, pods: "58"}
  conditions: [{type: Ready, status: "True"}]
`
	dumpedPod = `apiVersion: v1
kind: Pod
metadata:
  name: web-1-a
  namespace: default
  creationTimestamp: "2026-03-02T00:00:00Z"
  labels: {app: web, pod-template-hash: "1"}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, controller: true}]
spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 500m}}}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
`
)

var dumpedWeb = Swap(Web, "{name: web}", "{name: web, namespace: default, uid: a}", "replicas: 4", "replicas: 2")

// listOf writes objects as kubectl does.
func listOf(objects ...string) string {
	text := "apiVersion: v1\nitems:\n"
	for _, object := range objects {
		text += "- " + strings.ReplaceAll(strings.TrimSpace(object), "\n", "\n  ") + "\n"
	}
	return text + "kind: List\n"
}

func wholeDump() string {
	return listOf(dumpedNode, Pool, dumpedWeb, dumpedPod, Swap(dumpedPod, "web-1-a", "web-1-b"))
}

func TestADumpIsImportedAsAClusterIs(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(wholeDump()))
	require.NoError(t, err)
	InFolder(t, map[string]string{
		"times.yaml": Header + "name: prod\nworkloads: [{target: deploy/web, shutdown: 5s}]",
		"dump.yaml":  wholeDump(), "dump.json": string(asJSON),
		"parts/pdbs.yaml":  "apiVersion: v1\nitems: []\nkind: List\n",
		"parts/nodes.yaml": dumpedNode, "parts/pools.yaml": listOf(Pool), "parts/web.yaml": dumpedWeb,
		"parts/pods.yaml": listOf(dumpedPod, Swap(dumpedPod, "web-1-a", "web-1-b")),
	})
	cluster, err := dump.Read(t.Context(), dump.Source{Name: "dump", Text: strings.NewReader(wholeDump())})
	require.NoError(t, err)
	live, err := scenarios.Loader{Cluster: cluster, ClusterName: "prod"}.Load("times.yaml")
	require.NoError(t, err)
	require.Len(t, live.Spec().Nodes, 1)
	assert.NotEmpty(t, live.Spec().Nodes[0].Pods)
	assert.Len(t, live.Spec().Events, 1)
	assert.Equal(t, 5*time.Second, live.Spec().Objects.Workloads[0].Timing.Shutdown.Quantile(0.5))
	assert.Contains(t, Remarks(live), "pdb")
	for _, input := range []string{"dump.yaml", "dump.json", "parts", "-"} {
		s, err := scenarios.Loader{Stdin: strings.NewReader(wholeDump()), Vars: []string{"A=b"}}.Load("times.yaml", input)
		require.NoError(t, err, input)
		assert.Equal(t, live.Spec(), s.Spec(), input)
		assert.Equal(t, live.Fingerprint(), s.Fingerprint(), input)
		assert.Empty(t, s.Vars())
	}

	_, err = scenarios.Loader{Cluster: cluster}.Load("dump.yaml")
	require.ErrorContains(t, err, "give one or the other")
	_, err = scenarios.Load(".")
	require.ErrorContains(t, err, "may be two dumps")
	assert.Empty(t, MustLoad(t, "parts/pools.yaml", "parts/web.yaml").Spec().Nodes)
}

func TestAManifestReplacesWhatIsImported(t *testing.T) {
	for written, want := range map[string]int{"replicas: 9": 9, "replicas: 1": 1, "paused: false": 2} {
		InFolder(t, map[string]string{"dump.yaml": wholeDump(), "web.yaml": Swap(Web, "replicas: 4", written)})
		s := MustLoad(t, "web.yaml", "dump.yaml")
		assert.Equal(t, map[string]int{"default/web": want}, ReplicasOf(s))
		assert.Contains(t, Remarks(s), "replace these objects of the cluster: deployment/default/web.")
	}
}

func TestAWhatIfUnsettlesOnlyWhatItMust(t *testing.T) {
	InFolder(t, map[string]string{
		"dump.yaml": wholeDump(), "same.yaml": Web + "---\n" + Pool,
		"large.yaml": Swap(Web, "500m", "3"), "spot.yaml": Swap(Pool, "on-demand", "spot"),
	})
	same := MustLoad(t, "dump.yaml", "same.yaml").Spec().Nodes[0]
	assert.NotEmpty(t, same.Pods)
	assert.False(t, same.Drifted)
	assert.Empty(t, MustLoad(t, "dump.yaml", "large.yaml").Spec().Nodes[0].Pods)
	assert.True(t, MustLoad(t, "dump.yaml", "spot.yaml").Spec().Nodes[0].Drifted)
}

func TestAFaultInAnImportNamesItsObject(t *testing.T) {
	InFolder(t, map[string]string{"dump.yaml": Swap(wholeDump(), "replicas: 2", "replicas: 999999"), "web.yaml": Web})
	_, err := scenarios.Load("dump.yaml")
	require.ErrorContains(t, err, "the imported deployment/default/web: spec.replicas")
	require.ErrorContains(t, err, "add a corrected manifest")
	MustLoad(t, "dump.yaml", "web.yaml")
}

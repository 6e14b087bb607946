package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

const oneReplacement = `{"time":"2024-03-02T10:00:00.000Z","message":"disrupting via drift replace, terminating 1 candidates ip-1/m5.large/spot and replacing with spot node from types m5.large"}
{"time":"2024-03-02T10:00:00.100Z","message":"created nodeclaim","nodeclaim":"default-a"}
{"time":"2024-03-02T10:00:03.100Z","message":"launched nodeclaim","nodeclaim":"default-a"}
{"time":"2024-03-02T10:00:45.600Z","message":"initialized nodeclaim","nodeclaim":"default-a","node":"ip-2"}
{"time":"2024-03-02T10:00:50.000Z","message":"tainted node","node":"ip-1"}
{"time":"2024-03-02T10:01:00.000Z","message":"deleted node","node":"ip-1"}
`

const calibratedManifests = `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web, resources: {requests: {cpu: 1}}}]}}
`

const calibratedPod = `apiVersion: v1
kind: Pod
metadata:
  name: web-abc-1
  namespace: default
  labels: {pod-template-hash: abc}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-abc, controller: true}]
spec: {containers: [{name: main, env: [{name: TOKEN, value: SECRET}]}]}
status:
  conditions: [{type: PodScheduled, status: "True", message: SECRET, lastTransitionTime: "2024-03-02T10:00:50Z"}]
  containerStatuses: [{state: {running: {startedAt: "2024-03-02T10:00:59Z"}}}]
`

func TestCalibratePrintsAScenarioThatLoadsAsItIs(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(folder, name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	manifests := write("k8s.yaml", calibratedManifests)
	// The second pod's workload is not among the manifests, so naming it would be an error.
	dump := write("dump.yaml", calibratedPod+"---\n"+strings.ReplaceAll(calibratedPod, "web", "other"))
	args := []string{"calibrate", manifests, "--log", write("k.log", oneReplacement), "--dump", dump, "--seeds", "2"}
	got := driftsim(t, exitDone, args...)
	assert.Regexp(t, `First start to last node gone +1m +\d`, got.stdout)
	assert.Contains(t, got.stdout, "launch: 3s  # 1 sample; too few to trust")
	assert.Contains(t, got.stdout, "share their data")
	assert.NotContains(t, got.stdout+got.stderr, "SECRET")

	loaded, err := scenarios.Load(manifests, write("fitted.yaml", got.stdout))
	require.NoError(t, err)
	spec := loaded.Spec()
	assert.Equal(t, "40s", (spec.Cloud.Latency.Register.Quantile(0.5) + spec.Cloud.Latency.Ready.Quantile(0.5)).String())
	assert.Equal(t, "9s", spec.Objects.Workloads[0].Timing.ImagePull.String())
	assert.True(t, spec.MayDrift())

	var c result.Calibration
	require.NoError(t, json.Unmarshal([]byte(driftsim(t, exitDone, append(args, "--format", "json")...).stdout), &c))
	assert.Equal(t, 2, c.Rollout.Measures[0].Predicted.N)
}

func TestCalibrateSaysWhenTheLogAndTheScenarioAreOfOtherWork(t *testing.T) {
	got := invoke(t.Context(), strings.NewReader(oneReplacement), "calibrate", twoNodes, "--log", "-", "--seeds", "1")
	require.Equal(t, exitDone, got.status, got.stderr)
	assert.Contains(t, got.stdout, "The numbers of nodes differ")
}

func TestCalibrateRefusesBadUsage(t *testing.T) {
	for want, args := range map[string][]string{
		"nothing to fit to":          {twoNodes},
		"read only once":             {"--log", "-", "--dump", "-"},
		"use text or json":           {"--log", "-", "--format", "csv"},
		"are for the prediction":     {"--log", "-", "--seeds", "3"},
		"absent.log: cannot be read": {"--log", "absent.log"},
		"stdin: no line is about":    {"--log", "-"},
	} {
		assert.Contains(t, driftsim(t, exitBadInput, append([]string{"calibrate"}, args...)...).stderr, want)
	}
}

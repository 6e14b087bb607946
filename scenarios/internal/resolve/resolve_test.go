package resolve_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

func TestDefaults(t *testing.T) {
	s := MustParse(t, Pool, Web, PDB)
	got := s.Spec()
	assert.Equal(t, "in", s.Name())
	assert.Equal(t, "1 NodePool, 1 Deployment with 4 pods, 1 PDB, 1 event", s.Describe())
	assert.Equal(t, "2026-01-05T00:00:00Z", got.Start.Format(time.RFC3339))
	assert.Equal(t, 720*time.Hour, got.Timeout)
	assert.Equal(t, karpenter.Defaults(), got.Karpenter)
	assert.Equal(t, []string{"default"}, got.Events[0].Action.(spec.Drift).NodePools)
	assert.Equal(t, "AL2023", got.Objects.NodeClasses[0].AMIFamily())
	assert.Equal(t, "default", got.Objects.PDBs[0].Namespace)
	assert.Empty(t, s.Warnings())
}

func TestCRDDefaults(t *testing.T) {
	objects := MustParse(t, Pool, Class).Spec().Objects
	p := objects.NodePools[0].Spec
	assert.Equal(t, 720*time.Hour, *p.Template.Spec.ExpireAfter.Duration)
	assert.Equal(t, time.Duration(0), *p.Disruption.ConsolidateAfter.Duration)
	assert.EqualValues(t, "WhenEmptyOrUnderutilized", p.Disruption.ConsolidationPolicy)
	require.Len(t, p.Disruption.Budgets, 1)
	assert.Equal(t, "10%", p.Disruption.Budgets[0].Nodes)
	assert.Equal(t, "required", *objects.NodeClasses[0].Spec.MetadataOptions.HTTPTokens)
}

func TestScenarioFields(t *testing.T) {
	got := MustParse(t, Header+`
name: full
start: 2026-03-02T10:00:00+01:00
duration: 1d12h
seed: 7
podAges: byNode
cloud:
  zones: [a, b]
  spotDiscount: 25%
  instanceTypes: [{name: c4, cpu: 3900m, memory: 1Gi, price: 0.2}]
  latency: {launch: 0, register: {p50: 25s, p95: 40s}, ready: {min: 10s, max: 20s}, terminate: {samples: [1m, 3m, 2m]}}
  startupTaints: [{key: cni, removeAfter: never}]
nodes: [{nodePool: default, instanceType: c4, zone: b, age: 3d, pods: {deployment/web: 2}}]
karpenter: {budget: 3, driftInterval: 7m, pacing: cooldown, preferencePolicy: Ignore, featureGates: {NodeRepair: true}}
sweep: {budget: [1, 10%], interval: [0, 300s, 90m], seeds: 5, vary: {cloud.latency.ready: [5s, {p50: 1s, p95: 2s}], name: ["12"]}}
expect:
  - {measure: rolloutSeconds, stat: p95, max: 2h}
  - {measure: minReady, workload: default/web, min: 3}
`, Pool+"      startupTaints: [{key: cni, effect: NoSchedule}]", Web).Spec()

	assert.Equal(t, "2026-03-02T09:00:00Z", got.Start.Format(time.RFC3339))
	assert.Equal(t, 36*time.Hour, got.Timeout)
	assert.True(t, got.RunToEnd && got.PodAgesByNode && got.Cloud.StartupTaints["cni"].Never)
	assert.EqualValues(t, 7, got.Seed)
	assert.InDelta(t, 0.25, got.Cloud.SpotDiscount, 0)
	assert.Equal(t, "{0s p50 25s, p95 40s 10s to 20s 3 samples 10s}", fmt.Sprint(got.Cloud.Latency))
	_, allocatable, err := got.Cloud.Types[0].Size(nil)
	require.NoError(t, err)
	assert.Equal(t, []int64{3900, 1 << 30, 110, 100 << 30}, allocatable[:4])
	assert.Equal(t, []spec.Nodes{{
		Where: "in.yaml:15", NodePool: "default", InstanceType: "c4", Zone: "b", Count: 1, Age: new(72 * time.Hour),
		Pods: []spec.Pods{{Workload: "deployment/default/web", Count: 2}},
	}}, got.Nodes)

	want := karpenter.Defaults()
	want.DriftBudget, want.DriftInterval, want.Pacing, want.IgnorePreferences, want.NodeRepair = "3", 7*time.Minute, karpenter.Cooldown, true, true
	assert.Equal(t, want, got.Karpenter)
	assert.Equal(t, spec.Sweep{
		Budgets: []string{"1", "10%"}, Intervals: []string{"0s", "5m", "1h30m"}, Seeds: 5,
		Vary: []spec.Axis{{Path: "cloud.latency.ready", Values: []string{"5s", "{p50: 1s, p95: 2s}"}}, {Path: "name", Values: []string{`"12"`}}},
	}, got.Sweep)
	assert.Equal(t, []spec.Expectation{
		{Measure: "rolloutSeconds", Stat: "p95", Max: new(7200.0)},
		{Measure: "minReady", Workload: "default/web", Min: new(3.0)},
	}, got.Expect)
}

func TestLaterTimingsWinFieldByField(t *testing.T) {
	agent := Swap(Web, "Deployment", "DaemonSet", "name: web", "name: agent", "  replicas: 4\n", "")
	workloads := MustParse(t, Header+`workloads:
  - {target: "*", startup: 10s, shutdown: 5s}
  - {target: deployment/web, startup: 2m, preStop: 3s}`, Pool, Web, agent).Spec().Objects.Workloads
	assert.Equal(t, "{0s 0s 10s 0s 0s 0s 5s 0s 0s}", fmt.Sprint(workloads[0].Timing))
	assert.Equal(t, "{0s 0s 2m0s 0s 0s 3s 5s 0s 0s}", fmt.Sprint(workloads[1].Timing))
}

func TestPreStopFromManifest(t *testing.T) {
	for hook, want := range map[string]time.Duration{
		`{sleep: {seconds: 15}}`:                               15 * time.Second,
		`{exec: {command: [sleep, "20"]}}`:                     20 * time.Second,
		`{exec: {command: [/bin/sh, -c, "/bin/sleep 1m"]}}`:    time.Minute,
		`{exec: {command: [bash, -c, "drain.sh && sleep 5"]}}`: 0,
		`{httpGet: {port: 80}}`:                                0,
	} {
		s := MustParse(t, Pool, InContainer("lifecycle: {preStop: "+hook+"}"))
		assert.Equal(t, want, s.Spec().Objects.Workloads[0].Timing.PreStop, hook)
		assert.Equal(t, want == 0, len(s.Warnings()) == 1, hook)
	}
}

func TestEventsBuildOnEarlierOnes(t *testing.T) {
	got := MustParse(t, Header+`
workloads: [{target: deployment/api, startup: 9s}]
events:
  - {at: 9m, patch: {target: nodepool/default, merge: {spec: {disruption: {budgets: [{nodes: "0"}]}}}}}
  - {at: 1m, patch: {target: nodepool/default, merge: {spec: {weight: 5}}}}
  - at: 2m
    apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api, namespace: shop}
      spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c}]}}}
  - {at: 3m, scale: {target: deployment/api, replicas: 12}}
  - {at: 4m, patch: {target: deployment/api, merge: {metadata: {labels: {c: d}}}}}
  - {at: 9m, releaseAMI: {detectAfter: 5s}}
  - {at: 9m, drift: }
`, Pool, "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {team: a}}").Spec()

	var log []string
	for _, e := range got.Events {
		log = append(log, fmt.Sprintf("%v %s %s: %s", e.At, e.Name, e.Target, e.Detail))
	}
	require.Equal(t, []string{
		"1m0s patch default: NodePool default patched: spec.weight",
		"2m0s apply api: Deployment api applied",
		"3m0s scale api: Deployment api scaled to 12",
		"4m0s patch api: Deployment api patched: metadata.labels.c",
		"9m0s patch default: NodePool default patched: spec.disruption.budgets",
		"9m0s releaseAMI default: a new AMI for EC2NodeClass default",
		"9m0s drift default: NodePool default template edited",
	}, log)
	assert.Nil(t, got.Objects.NodePools[0].Spec.Weight)
	patched := got.Events[4].Applied().NodePools[0].Spec
	assert.EqualValues(t, 5, *patched.Weight)
	assert.Equal(t, "0", patched.Disruption.Budgets[0].Nodes)
	for i, replicas := range []int{1, 12, 12} {
		api := got.Events[1+i].Applied().Workloads[0]
		assert.Equal(t, replicas, api.Replicas)
		assert.Equal(t, "9s", api.Timing.Startup.String())
	}
	assert.Equal(t, map[string]map[string]string{"shop": {"team": "a", "kubernetes.io/metadata.name": "shop"}}, got.Namespaces)
}

func TestAppliedPoolBringsItsStandInClass(t *testing.T) {
	applied := "    " + strings.ReplaceAll(Swap(Pool, "default", "new"), "\n", "\n    ")
	apply := MustParse(t, Header+"events:\n- at: 1m\n  apply:\n"+applied, Pool).Spec().Events[0].Applied()
	require.Len(t, apply.NodeClasses, 1)
	assert.Equal(t, "new", apply.NodeClasses[0].Name)
}

func TestPriorities(t *testing.T) {
	const classes = `{apiVersion: v1, kind: List, items: [
  {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 10, globalDefault: true},
  {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 99}]}`
	for name, want := range map[string]int32{`""`: 10, "high": 99, "system-node-critical": 2_000_001_000, "absent": 0} {
		got := MustParse(t, Pool, classes, InPod("priorityClassName: "+name)).Spec()
		assert.Equal(t, want, *got.Objects.Workloads[0].Template.Spec.Priority, name)
	}
}

func TestSecretsAreDropped(t *testing.T) {
	annotated := `{name: default, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}`
	got := MustParse(t, Swap(Pool, "{name: default}", annotated), Web+`          env: [{name: KEY, valeu: hunter2}]
          args: [hunter2]
          lifecycle: {preStop: {exec: {command: [logout, hunter2]}}}
      volumes: [{name: hunter2}]`).Spec()
	text, err := json.Marshal([]any{got.Objects.NodePools, got.Objects.Workloads[0].Template})
	require.NoError(t, err)
	assert.NotContains(t, string(text)+strings.Join(got.Warnings, ""), "hunter2")
}

func BenchmarkWith(b *testing.B) {
	base := MustParse(b, Pool, Web, PDB)
	for b.Loop() {
		_, err := base.With("karpenter.budget=10%", "karpenter.driftInterval=5m")
		require.NoError(b, err)
	}
}

func TestTheFormatsDefaultsAreThoseOfTheCloudModel(t *testing.T) {
	got, want := MustParse(t, Pool).Spec().Cloud, ec2.Defaults()
	assert.Equal(t, want.Latency, got.Latency)
	assert.Equal(t, want.FleetLimit, got.FleetLimit)
	assert.Equal(t, want.SpotDiscount, got.SpotDiscount)
}

package scenarios_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/karpenter"
)

func TestDefaults(t *testing.T) {
	s := mustParse(t, pool, web, pdb)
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
	objects := mustParse(t, pool, class).Spec().Objects
	p := objects.NodePools[0].Spec
	assert.Equal(t, 720*time.Hour, *p.Template.Spec.ExpireAfter.Duration)
	assert.Equal(t, time.Duration(0), *p.Disruption.ConsolidateAfter.Duration)
	assert.EqualValues(t, "WhenEmptyOrUnderutilized", p.Disruption.ConsolidationPolicy)
	require.Len(t, p.Disruption.Budgets, 1)
	assert.Equal(t, "10%", p.Disruption.Budgets[0].Nodes)
	assert.Equal(t, "required", *objects.NodeClasses[0].Spec.MetadataOptions.HTTPTokens)
}

func TestScenarioFields(t *testing.T) {
	got := mustParse(t, header+`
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
`, pool+"      startupTaints: [{key: cni, effect: NoSchedule}]", web).Spec()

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
	agent := swap(web, "Deployment", "DaemonSet", "name: web", "name: agent", "  replicas: 4\n", "")
	workloads := mustParse(t, header+`workloads:
  - {target: "*", startup: 10s, shutdown: 5s}
  - {target: deployment/web, startup: 2m, preStop: 3s}`, pool, web, agent).Spec().Objects.Workloads
	assert.Equal(t, "{0s 10s 0s 0s 0s 5s 0s}", fmt.Sprint(workloads[0].Timing))
	assert.Equal(t, "{0s 2m0s 0s 0s 3s 5s 0s}", fmt.Sprint(workloads[1].Timing))
}

func TestPreStopFromManifest(t *testing.T) {
	for hook, want := range map[string]time.Duration{
		`{sleep: {seconds: 15}}`:                               15 * time.Second,
		`{exec: {command: [sleep, "20"]}}`:                     20 * time.Second,
		`{exec: {command: [/bin/sh, -c, "/bin/sleep 1m"]}}`:    time.Minute,
		`{exec: {command: [bash, -c, "drain.sh && sleep 5"]}}`: 0,
		`{httpGet: {port: 80}}`:                                0,
	} {
		s := mustParse(t, pool, inContainer("lifecycle: {preStop: "+hook+"}"))
		assert.Equal(t, want, s.Spec().Objects.Workloads[0].Timing.PreStop, hook)
		assert.Equal(t, want == 0, len(s.Warnings()) == 1, hook)
	}
}

func TestEventsBuildOnEarlierOnes(t *testing.T) {
	got := mustParse(t, header+`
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
`, pool, "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {team: a}}").Spec()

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
	applied := "    " + strings.ReplaceAll(swap(pool, "default", "new"), "\n", "\n    ")
	apply := mustParse(t, header+"events:\n- at: 1m\n  apply:\n"+applied, pool).Spec().Events[0].Applied()
	require.Len(t, apply.NodeClasses, 1)
	assert.Equal(t, "new", apply.NodeClasses[0].Name)
}

func TestPriorities(t *testing.T) {
	const classes = `{apiVersion: v1, kind: List, items: [
  {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 10, globalDefault: true},
  {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 99}]}`
	for name, want := range map[string]int32{`""`: 10, "high": 99, "system-node-critical": 2_000_001_000, "absent": 0} {
		got := mustParse(t, pool, classes, inPod("priorityClassName: "+name)).Spec()
		assert.Equal(t, want, *got.Objects.Workloads[0].Template.Spec.Priority, name)
	}
}

func TestSecretsAreDropped(t *testing.T) {
	annotated := `{name: default, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}`
	got := mustParse(t, swap(pool, "{name: default}", annotated), web+`          env: [{name: KEY, valeu: hunter2}]
          args: [hunter2]
          lifecycle: {preStop: {exec: {command: [logout, hunter2]}}}
      volumes: [{name: hunter2}]`).Spec()
	text, err := json.Marshal([]any{got.Objects.NodePools, got.Objects.Workloads[0].Template})
	require.NoError(t, err)
	assert.NotContains(t, string(text)+strings.Join(got.Warnings, ""), "hunter2")
}

func TestWith(t *testing.T) {
	base := mustParse(t, pool, web, pdb)
	s, err := base.With(
		"karpenter.budget=10%", "karpenter.driftInterval=5m", "cloud.latency.register={p50: 25s, p95: 40s}",
		"workloads[0].target=deployment/web", "workloads[0].startup=3m", "events[1]={at: 1h, releaseAMI: {}}",
		"deployment/web:spec.replicas=40", `deployment/web:spec.template.metadata.annotations["karpenter.sh/do-not-disrupt"]=true`,
		"nodepool/default:spec.disruption.budgets[0].nodes=2", "ec2nodeclass/default:spec.kubelet.maxPods=20",
		"pdb/web:spec.minAvailable=50%", "pdb/web:spec.maxUnavailable=null",
	)
	require.NoError(t, err)
	got := s.Spec()
	assert.Equal(t, "1 NodePool, 1 Deployment with 40 pods, 1 PDB, 2 events", s.Describe())
	assert.Equal(t, "10%", got.Karpenter.DriftBudget)
	assert.Equal(t, "p50 25s, p95 40s", got.Cloud.Latency.Register.String())
	assert.Equal(t, "3m0s", got.Objects.Workloads[0].Timing.Startup.String())
	assert.Equal(t, "true", got.Objects.Workloads[0].Template.Annotations["karpenter.sh/do-not-disrupt"])
	assert.Equal(t, "2", got.Objects.NodePools[0].Spec.Disruption.Budgets[0].Nodes)
	assert.EqualValues(t, 20, *got.Objects.NodeClasses[0].Spec.Kubelet.MaxPods)
	assert.Nil(t, got.Objects.PDBs[0].Spec.MaxUnavailable)
	assert.Contains(t, s.Assumptions()[0], "drift every NodePool at 0s")

	again, err := base.With()
	require.NoError(t, err)
	assert.Equal(t, mustParse(t, pool, web, pdb).Spec(), again.Spec())
	assert.Equal(t, again.Spec(), base.Spec())
}

func TestBadSetting(t *testing.T) {
	base := mustParse(t, header+"events: [{at: 1h, drift: {}}]", pool, web)
	for setting, want := range map[string]string{
		"karpenter.budget":                "write path=value",
		"karpenter.bugdet=1":              "karpenter.bugdet: unknown field; did you mean budget?",
		"karpenter..budget=1":             "not a path",
		"karpenter.budget={":              "not valid YAML",
		"events[2].at=1m":                 "[1] appends",
		"events.at=1m":                    "as in events[0].at",
		"events[0].at.p50=1m":             "set the whole of it",
		"manifests=[a]":                   "name them as inputs",
		"deployment/api:spec.replicas=1":  "no object is called",
		"deployment/web.spec.replicas=1":  "put a colon",
		"deployment/web:spec.replicas=-1": "spec.replicas: -1 is out of range",
		"deployment/web:kind=DaemonSet":   "cannot change",
		"timeout=5m":                      "in.yaml:3: events[0].at: 1h is after the run ends",
	} {
		_, err := base.With(setting)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "setting "+setting)
	}
}

func TestWithIsSafeForConcurrentUse(t *testing.T) {
	base := mustParse(t, header+"events: [{at: 0s, patch: {target: nodepool/default, merge: {spec: {weight: 1}}}}]", pool, web)
	var group sync.WaitGroup
	for i := 1; i <= 16; i++ {
		group.Go(func() {
			s, err := base.With(fmt.Sprint("nodepool/default:spec.limits.cpu=", i), fmt.Sprint("deployment/web:spec.replicas=", i))
			if assert.NoError(t, err) {
				limit := s.Spec().Events[0].Applied().NodePools[0].Spec.Limits["cpu"]
				assert.EqualValues(t, i, limit.Value())
				assert.Equal(t, i, s.Spec().Objects.Workloads[0].Replicas)
			}
		})
	}
	group.Wait()
}

func BenchmarkWith(b *testing.B) {
	base := mustParse(b, pool, web, pdb)
	for b.Loop() {
		_, err := base.With("karpenter.budget=10%", "karpenter.driftInterval=5m")
		require.NoError(b, err)
	}
}

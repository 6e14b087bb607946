package scenarios_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

const patchedPool = `
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.k8s.aws/instance-cpu, operator: In, values: ["4"]}
`

const patchedApp = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations:
    spec:
      containers:
        - name: app
          env: [{name: TOKEN, value: hunter2}]
          resources: {requests: {cpu: "1"}}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: "75%", selector: {matchLabels: {app: web}}}
`

func writeTree(t *testing.T, files map[string]string) {
	t.Helper()
	for path, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	}
}

// writePatches puts the Component in the folder patches.
func writePatches(t *testing.T, s *scenarios.Scenario, settings ...string) result.Patches {
	t.Helper()
	patches, err := s.Patches(settings...)
	require.NoError(t, err)
	for _, file := range patches.Files {
		writeTree(t, map[string]string{"patches/" + file.Name: string(file.Text)})
		assert.NotContains(t, string(file.Text), "hunter2")
		assert.NotContains(t, string(file.Text), "expireAfter", "a default was patched in")
	}
	return patches
}

// assertBuildsTo builds a folder with kustomize itself, and requires the objects that the settings give.
func assertBuildsTo(t *testing.T, loader scenarios.Loader, folder string, s *scenarios.Scenario, settings ...string) {
	t.Helper()
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), folder)
	require.NoError(t, err)
	loader.Stdin = strings.NewReader(string(lo.Must(built.AsYaml())))
	got, err := loader.Load("-")
	require.NoError(t, err)
	want := lo.Must(s.With(settings...)).Spec().Objects
	assert.Equal(t, want.NodePools, got.Spec().Objects.NodePools)
	assert.Equal(t, want.Workloads, got.Spec().Objects.Workloads)
	assert.Equal(t, want.PDBs, got.Spec().Objects.PDBs)
}

const aroundInput = "resources: [../input]\ncomponents: [../patches]\n"

func TestPatchesGiveWhatTheSettingsGive(t *testing.T) {
	const pod = "deployment/web:spec.template."
	for name, settings := range map[string][]string{
		"nothing":                   nil,
		"a pool's first budgets":    {`nodepool/general:spec.disruption.budgets=[{nodes: 1}, {nodes: "0", schedule: "@daily", duration: 1h}]`},
		"limits":                    {"nodepool/general:spec.limits.cpu=52"},
		"a requirement's values":    {"nodepool/general:spec.template.spec.requirements[0].values=[8, 16]"},
		"another requirement":       {"nodepool/general:spec.template.spec.requirements[1]={key: a, operator: Exists}"},
		"the other size of a PDB":   {"pdb/web:spec.minAvailable=null", "pdb/web:spec.maxUnavailable=1"},
		"a count for a share":       {"pdb/web:spec.minAvailable=3"},
		"a new PDB":                 {"pdb/web=null", "pdb/NAMESPACE/all={maxUnavailable: 1, selector: {matchLabels: {app: web}}}"},
		"an annotation, unquoted":   {pod + `metadata.annotations["karpenter.sh/do-not-disrupt"]=true`},
		"a probe, and one more pod": {pod + "spec.containers[0].readinessProbe.initialDelaySeconds=90", "deployment/web:spec.replicas=5"},
		"a field of an entry gone":  {pod + "spec.containers[0].resources.requests={memory: 1Gi}"},
		"a list that would merge": {
			pod + "spec.topologySpreadConstraints=[{maxSkew: 2, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}]",
		},
	} {
		for _, namespace := range []string{"default", "shop"} {
			t.Run(name+" in "+namespace, func(t *testing.T) {
				t.Chdir(t.TempDir())
				writeTree(t, map[string]string{
					"input/all.yaml": patchedPool + "---" + patchedApp, "input/kustomization.yaml": "resources: [all.yaml]",
					"around/kustomization.yaml": aroundInput,
				})
				settings := lo.Map(settings, func(s string, _ int) string { return strings.ReplaceAll(s, "NAMESPACE", namespace) })
				loader := scenarios.Loader{Namespace: namespace}
				s := lo.Must(loader.Load("input/all.yaml"))
				patches := writePatches(t, s, settings...)
				assert.Empty(t, patches.ByHand)
				assert.Empty(t, patches.Settings)
				assertBuildsTo(t, loader, "around", s, settings...)
			})
		}
	}
}

func TestPatchesFindRenamedObjects(t *testing.T) {
	t.Chdir(t.TempDir())
	const overlay = "resources: [../base]\nnamespace: shop\nnamePrefix: prod-\n"
	writeTree(t, map[string]string{
		"base/all.yaml": patchedPool + "---" + patchedApp, "base/kustomization.yaml": "resources: [all.yaml]",
		"input/kustomization.yaml": overlay, "around/kustomization.yaml": aroundInput,
		"within/kustomization.yaml": overlay + "components: [../patches]",
	})
	s := lo.Must(scenarios.Load("input"))
	settings := []string{"nodepool/prod-general:spec.disruption.budgets=[{nodes: 2}]", "deployment/shop/prod-web:spec.replicas=9"}
	writePatches(t, s, settings...)
	assertBuildsTo(t, scenarios.Loader{}, "around", s, settings...)
	assertBuildsTo(t, scenarios.Loader{}, "within", s, settings...)
}

func TestAPatchLeavesTheOtherUsesOfABaseAlone(t *testing.T) {
	for name, c := range map[string]struct{ a, b, object string }{
		"by namespace": {"namespace: a", "namespace: b", "a/web"},
		"by prefix":    {"namePrefix: a-", "namePrefix: b-", "default/a-web"},
		"by label":     {"labels: [{pairs: {track: a}}]", "namePrefix: b-", "default/web"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			writeTree(t, map[string]string{
				"base/app.yaml": patchedApp, "base/kustomization.yaml": "resources: [app.yaml]",
				"a/kustomization.yaml": "resources: [../base]\n" + c.a, "b/kustomization.yaml": "resources: [../base]\n" + c.b,
				"input/pool.yaml": patchedPool, "input/kustomization.yaml": "resources: [pool.yaml, ../a, ../b]",
				"around/kustomization.yaml": aroundInput,
			})
			s, setting := lo.Must(scenarios.Load("input")), "deployment/"+c.object+":spec.replicas=9"
			writePatches(t, s, setting)
			assertBuildsTo(t, scenarios.Loader{}, "around", s, setting)
		})
	}
}

func TestPatchesOfAnOldNodePoolKeepToItsVersion(t *testing.T) {
	t.Chdir(t.TempDir())
	writeTree(t, map[string]string{
		"input/pool.yaml":          strings.Replace(patchedPool, "karpenter.sh/v1", "karpenter.sh/v1beta1", 1),
		"input/kustomization.yaml": "resources: [pool.yaml]", "around/kustomization.yaml": aroundInput,
	})
	s, budgets := lo.Must(scenarios.Load("input")), "nodepool/general:spec.disruption.budgets=[{nodes: 2}]"
	patches := writePatches(t, s, budgets, "nodepool/general:spec.template.spec.expireAfter=24h")
	require.Len(t, patches.ByHand, 1)
	assert.Equal(t, "spec.template.spec.expireAfter", patches.ByHand[0].Field)
	assertBuildsTo(t, scenarios.Loader{}, "around", s, budgets)
}

func TestWhatNoPatchCanMakeIsListed(t *testing.T) {
	s, err := scenarios.Parse("input.yaml", []byte(patchedPool+`---
{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: main}, spec: {replicas: 1}}
---
{apiVersion: driftsim/v1, kind: Scenario, karpenter: {budget: 3}, events: [{at: 0s, drift: {}}]}`))
	require.NoError(t, err)
	patches, err := s.Patches("statefulset/prometheus-main:spec.replicas=2", "karpenter.budget=null", "karpenter.driftInterval=null")
	require.NoError(t, err)
	assert.Empty(t, patches.Changes)
	assert.Equal(t, []string{"karpenter.budget=null"}, patches.Settings)
	assert.Equal(t, []result.FieldChange{{
		Object: "statefulset/default/prometheus-main", Field: "spec.replicas", From: "1", To: "2",
		Obstacle: "an operator makes it, so change prometheus/default/main to that effect",
	}}, patches.ByHand)

	patches, err = s.Patches("prometheus/main:spec.replicas=2")
	require.NoError(t, err)
	assert.Empty(t, patches.ByHand, "the operator sees to what it makes")
	assert.Len(t, patches.Changes, 1)
}

func TestAPickedVariantIsPatchedInAndAnUnpickedOneIsNot(t *testing.T) {
	s, err := scenarios.Parse("input.yaml", []byte(patchedPool+"---"+patchedApp+`---
apiVersion: driftsim/v1
kind: Scenario
events: [{at: 0s, drift: {}}]
sweep:
  vary:
    size: {small: {"deployment/web:spec.replicas": 2}, large: {"deployment/web:spec.replicas": 9}}
    limit: {low: {"nodepool/general:spec.limits.cpu": 50}, none: {}}`))
	require.NoError(t, err)
	assert.Equal(t, []result.FieldChange{{Object: "deployment/default/web", Field: "spec.replicas", From: "4", To: "2"}},
		lo.Must(s.Patches("size=small")).Changes)
}

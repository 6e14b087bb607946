package scenarios_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func TestWith(t *testing.T) {
	base := MustParse(t, Pool, Web, PDB)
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
	assert.Equal(t, MustParse(t, Pool, Web, PDB).Spec(), again.Spec())
	assert.Equal(t, again.Spec(), base.Spec())
}

func TestBadSetting(t *testing.T) {
	base := MustParse(t, Header+"events: [{at: 1h, drift: {}}]", Pool, Web)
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
	base := MustParse(t, Header+"events: [{at: 0s, patch: {target: nodepool/default, merge: {spec: {weight: 1}}}}]", Pool, Web)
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

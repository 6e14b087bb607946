package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func rollout(name, spec string) string {
	return object("argoproj.io/v1alpha1", "Rollout", "name: "+name,
		"spec: {replicas: 6, strategy: {canary: {steps: [{setWeight: '${WEIGHT}'}, {pause: {}}]}}, "+spec+"}")
}

const ownTemplate = "selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {" + oneContainer + "}}"

func TestARolloutIsAWorkloadLikeAnyOther(t *testing.T) {
	hpa := object("autoscaling/v2", "HorizontalPodAutoscaler", "name: web",
		"spec: {minReplicas: 8, maxReplicas: 20, scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web}}")
	s := mustParse(t, rollout("web", ownTemplate), hpa, Header+`
workloads: [{target: ro/web, startup: 1m}]
events: [{at: 1m, scale: {target: rollout/web, replicas: 9}}]
expect: [{measure: minReady, workload: default/web, min: 5}]`)
	assert.Equal(t, map[string]int{"rollout/default/web": 8}, replicasOf(s))
	assert.Equal(t, 9, s.Spec().Events[0].Applied().Workloads[0].Replicas)
	assert.Equal(t, "default/web", s.Spec().Expect[0].Workload)

	_, err := s.With(`events[0]={at: 1m, patch: {target: rollout/web, merge: {spec: {template: {metadata: {labels: {v: b}}}}}}}`)
	assert.ErrorContains(t, err, "only Deployments' rolling updates are modelled")
}

func TestWorkloadRef(t *testing.T) {
	const ref = "workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web"
	running := web("", "", oneContainer)
	idle := strings.Replace(running, "replicas: 2", "replicas: 0", 1)
	for name, c := range map[string]struct {
		documents []string
		replicas  map[string]int
	}{
		"scaled to 0":          {[]string{idle, rollout("web", ref+"}")}, map[string]int{"rollout/default/web": 6}},
		"scaled down by Argo":  {[]string{running, rollout("web", ref+", scaleDown: onsuccess}")}, map[string]int{"rollout/default/web": 6}},
		"left running":         {[]string{running, rollout("new", ref+"}")}, map[string]int{"rollout/default/new": 6, "deployment/default/web": 2}},
		"running, of one name": {[]string{running, rollout("web", ref+"}")}, map[string]int{"rollout/default/web": 6, "deployment/default/web-deployment": 2}},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.replicas, replicasOf(mustParse(t, c.documents...))) })
	}

	edited, err := mustParse(t, idle, rollout("web", ref+"}")).
		With("deploy/web:spec.template.spec.containers[0].resources.requests.cpu=2", "rollout/web:spec.replicas=3")
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"rollout/default/web": 3}, replicasOf(edited))
	assert.Equal(t, "2 0", requestsOf(workload(t, edited, "rollout/default/web")))

	assert.Regexp(t, "missing from the run.*rollout/default/web", mustParse(t, rollout("web", ref+"}")).Warnings()[0])
}

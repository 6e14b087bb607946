package gather_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"

	"github.com/driftsim/driftsim/scenarios"
)

func TestLoadMixesInputs(t *testing.T) {
	InFolder(t, map[string]string{
		"plan/rollout.yaml":    Header + "events: [{at: 0s, drift: {}}]\nmanifests: [../k8s, .]",
		"k8s/pool.yml":         Pool,
		"k8s/apps/web.yaml":    Web,
		"k8s/empty.yaml":       "# nothing yet",
		"k8s/.git/broken.yaml": "{",
		"k8s/README.md":        "{",
		"k8s/out/results.json": `{"apiVersion": "driftsim/v1", "engine": "karpenter"}`,
	})
	require.NoError(t, os.Symlink("..", "k8s/apps/loop"))
	s, err := scenarios.Loader{Stdin: strings.NewReader(PDB)}.Load("-", "plan/rollout.yaml", "k8s", "./k8s/pool.yml")
	require.NoError(t, err)
	assert.Equal(t, "rollout", s.Name())
	assert.Equal(t, "1 NodePool, 1 Deployment with 4 pods, 1 PDB, 1 event", s.Describe())
}

func TestEmptyInputIsRefused(t *testing.T) {
	InFolder(t, map[string]string{"pool.yaml": Pool, "charts/web.tpl": Web})
	_, err := scenarios.Loader{Stdin: strings.NewReader("")}.Load("pool.yaml", "-", "charts")
	require.ErrorContains(t, err, "stdin: holds no manifests")
	require.ErrorContains(t, err, "charts: holds no manifests")
}

func TestAnOutputFolderThatHidesAnExampleIsNamed(t *testing.T) {
	InFolder(t, map[string]string{"bad-ami/results.json": `{"apiVersion": "driftsim/v1", "engine": "fast"}`})
	_, err := scenarios.Load("bad-ami")
	assert.ErrorContains(t, err, "wins over the example")
}

func TestOverlaysAreNotAddedUp(t *testing.T) {
	InRepository(t, map[string]string{
		"prod/kustomization.yaml":    OnBase + "namespace: prod",
		"staging/kustomization.yaml": OnBase + "namePrefix: staging-",
		"same/kustomization.yaml":    OnBase + "namespace: prod",
		"big/kustomization.yaml":     OnBase + "namespace: prod\nreplicas: [{name: web, count: 9}]",
	})
	_, err := scenarios.Load(".")
	require.ErrorContains(t, err, "not added up: big, prod, same, staging;")
	assert.Equal(t, map[string]int{"prod/web": 4, "default/staging-web": 4},
		ReplicasOf(MustLoad(t, "prod", "staging", "same", "pool.yaml")))
	_, err = scenarios.Load("prod", "big", "pool.yaml")
	require.ErrorContains(t, err, "big: has its own version of deployment/prod/web")
}

func TestARepositoryIsSearched(t *testing.T) {
	const flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\nspec: {path: ./apps/b}"
	InFolder(t, map[string]string{
		"karpenter/pool.yaml": Pool, "cluster/kustomization.yaml": flux,
		"apps/common/kustomization.yaml": "resources: [ns.yaml]",
		"apps/common/ns.yaml":            "{apiVersion: v1, kind: Namespace, metadata: {name: a}}",
		"apps/a/kustomization.yaml":      "resources: [../common, web.yaml]", "apps/a/web.yaml": Web,
		"apps/a/old.yaml": Swap(Web, "web", "old"), "apps/a/plan.yaml": Header + "name: plan",
		"apps/b/kustomization.yaml": "resources: [../common, api.yaml]", "apps/b/api.yaml": Swap(Web, "web", "api"),
		"charts/db/Chart.yaml": "apiVersion: v2\nname: db", "charts/db/templates/db.yaml": Swap(Web, "4", "{{ .Values.n }}"),
		"values.yaml":   "image: {{ .Values.image }}\nextra:\n  - apiVersion: v1\n    kind: Secret",
		"tsconfig.json": "{\n  // a comment\n  \"a\": [}",
	})
	s := MustLoad(t, ".")
	assert.Equal(t, map[string]int{"default/web": 4, "default/api": 4}, ReplicasOf(s))
	assert.Equal(t, "plan", s.Name())
	assert.Contains(t, s.Warnings()[0], "helm template RELEASE ./charts/db | driftsim run -")
	assert.Contains(t, Remarks(s), "lists them: apps/a/old.yaml.")
	assert.NotContains(t, Remarks(s), "name them too")
	assert.Contains(t, Remarks(MustLoad(t, "cluster", "karpenter")), "name them too: apps/b.")

	_, err := scenarios.Load("karpenter", "charts/db")
	require.ErrorContains(t, err, "helm template")
	_, err = scenarios.Load("karpenter", "values.yaml")
	require.ErrorContains(t, err, "values.yaml:1")
	for _, broken := range []string{Web + "  - [", "# web\n " + Web, `{"kind": "Deployment", "apiVersion": "apps/v1", `, "\t" + Header} {
		require.NoError(t, os.WriteFile("broken.yaml", []byte(broken), 0o600))
		_, err = scenarios.Load(".")
		require.ErrorContains(t, err, "broken.yaml:", broken)
	}
}

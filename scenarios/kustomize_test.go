package scenarios_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/scenarios"
)

const (
	webPatch  = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n"
	onBase    = "resources: [../base]\n"
	component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
)

// inRepository adds a pool, and a base with web and its PDB, to the files.
func inRepository(t *testing.T, files map[string]string) {
	t.Helper()
	all := map[string]string{
		"pool.yaml": Pool, "base/kustomization.yaml": "resources: [web.yaml, pdb.yaml]", "base/web.yaml": Web, "base/pdb.yaml": PDB,
	}
	maps.Copy(all, files)
	inFolder(t, all)
}

func mustLoad(t *testing.T, inputs ...string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Load(inputs...)
	require.NoError(t, err)
	return s
}

func replicasOf(s *scenarios.Scenario) map[string]int {
	replicas := map[string]int{}
	for _, w := range s.Spec().Objects.Workloads {
		replicas[w.Namespace+"/"+w.Name] = w.Replicas
	}
	return replicas
}

func TestAnOverlayIsBuilt(t *testing.T) {
	inRepository(t, map[string]string{
		"prod/kustomization.yaml": `bases: [../base]
namespace: shop
namePrefix: prod-
commonlabels: {env: prod}
commonAnnotations: {docs: "https://example.com/runbook"}
components: [../big]
configMapGenerator: [{name: settings, files: [app.conf], literals: ["URL=https://example.com"]}]
`,
		"prod/app.conf":          "{{ not: yaml",
		"big/kustomization.yaml": component + "patches: [{path: six.yaml}]",
		"big/six.yaml":           webPatch + "  replicas: 6",
	})
	for _, inputs := range [][]string{{"prod", "pool.yaml"}, {"prod/kustomization.yaml", "pool.yaml"}, {"."}, {"base", "prod", "pool.yaml"}} {
		s := mustLoad(t, inputs...)
		assert.Equal(t, map[string]int{"shop/prod-web": 6}, replicasOf(s), inputs)
		assert.Equal(t, map[string]string{"app": "web", "env": "prod"}, s.Spec().Objects.PDBs[0].Spec.Selector.MatchLabels)
	}
}

func TestFaultsInATreeNameWhatWasWritten(t *testing.T) {
	const jsonPatch = onBase + "patches:\n- target: {kind: Deployment}\n  patch: |\n    - op: replace\n      path: %s\n      value: -1\n"
	for _, c := range []struct{ kustomization, file, text, place, says string }{
		{onBase + "namePrefix: a-", "base/web.yaml", Swap(Web, "500m", "lots"), "base/web.yaml:12", "lots"},
		{onBase, "base/web.yaml", Web + "  - [", "base/web.yaml:4", "not valid YAML"},
		{onBase, "base/web.yaml", Swap(Web, "{name: web}", "{}"), "base/web.yaml:3", "missing"},
		{onBase + "patches: [{path: p.yaml}]", "prod/p.yaml", webPatch + "  replicas: many", "prod/p.yaml:5", "many"},
		{onBase + "patches: [{path: p.yaml}]", "prod/p.yaml", Swap(webPatch, "web", "wob"), "prod/p.yaml:3", "Deployment wob matches no object"},
		{onBase + "components: [../c]", "c/kustomization.yaml", component + "resources: [no.yaml]", "c/kustomization.yaml:3", "c/no.yaml does not exist"},
		{"resources: [../pool.yaml]", "", "", "prod/kustomization.yaml:1", "--load-restrictor"},
		{fmt.Sprintf(jsonPatch, "/spec/replicas"), "", "", "prod/kustomization.yaml:7", "-1"},
		{fmt.Sprintf(jsonPatch, "/spec/no/such"), "", "", "prod/kustomization.yaml:6", "lacks that path"},
		{onBase + "replicas:\n- {name: web, count: -3}", "", "", "prod/kustomization.yaml:3", "-3"},
		{onBase + "replicas:\n- {name: wob, count: 3}", "", "", "prod/kustomization.yaml:3", "wob"},
		{onBase + "replicas:\n- {name: web, count: ${N}}", "", "", "prod/kustomization.yaml:3", "--var N="},
		{onBase + "patchs: []", "", "", "prod/kustomization.yaml:2", "did you mean patches?"},
		{"resources:\n- ../base\n- ../gone", "", "", "prod/kustomization.yaml:3", "gone does not exist"},
		{"resources: [../base, web.yaml]", "prod/web.yaml", Web, "prod/kustomization.yaml:1", "Deployment web is in the tree twice"},
		{"resources: [.]", "", "", "prod/kustomization.yaml:1", "includes"},
		{"# nothing", "", "", "prod/kustomization.yaml", "is empty"},
		{onBase + "helmCharts: [{name: redis}]", "", "", "prod/kustomization.yaml:2", "kustomize build --enable-helm prod | driftsim run -"},
		{"generators: [g.yaml]", "prod/g.yaml", "{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: a}}", "prod/kustomization.yaml:1", "no plugin is run"},
	} {
		t.Run(c.says, func(t *testing.T) {
			files := map[string]string{"prod/kustomization.yaml": c.kustomization}
			if c.file != "" {
				files[c.file] = c.text
			}
			inRepository(t, files)
			_, err := scenarios.Load("prod", "pool.yaml")
			require.ErrorContains(t, err, c.says)
			assert.Regexp(t, "^"+c.place+": ", err.Error())
		})
	}
}

func TestAnEmptyPatchIsNamed(t *testing.T) {
	inRepository(t, map[string]string{"prod/kustomization.yaml": onBase + "patches: [{path: p.yaml}]", "prod/p.yaml": ""})
	assert.Contains(t, Remarks(mustLoad(t, "prod", "pool.yaml")), "check what wrote them: prod/p.yaml.")
}

func TestNothingRemoteIsFetched(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	const transformer = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: %s}"
	for _, text := range []string{
		"resources: [URL]", "bases: [URL]", "components: [URL]", "crds: [URL]", "configurations: [URL]", "openapi: {path: URL}",
		"resources: [git::URL]", "resources: [" + strings.ToUpper(server.URL) + "/a/b]", "resources: [${REMOTE}]",
		"resources: ['ssh://git@" + server.Listener.Addr().String() + "/a/b']", "resources: ['file://" + t.TempDir() + "']",
		"patches: [{path: URL}]", "patchesStrategicMerge: [URL]", "patchesJson6902: [{path: URL, target: {name: a}}]",
		"replacements: [{path: URL}]", "configMapGenerator: [{name: a, files: [key=URL]}]", "secretGenerator: [{name: a, envs: [URL]}]",
		"generators: [URL]", "validators: [URL]", "Transformers: [remote.yaml]", "transformers: [../edited]", "resources: [../linked]",
		"transformers: ['" + fmt.Sprintf(transformer, "URL") + "']",
	} {
		t.Run(text[:10], func(t *testing.T) {
			withURL := strings.NewReplacer("URL", server.URL+"/org/repo").Replace
			inRepository(t, map[string]string{
				"prod/kustomization.yaml":   "resources: [../deep]",
				"deep/kustomization.yaml":   withURL(text),
				"deep/remote.yaml":          withURL(fmt.Sprintf(transformer, "URL")),
				"linked/other.yaml":         withURL("resources: [URL]"),
				"edited/local.yaml":         fmt.Sprintf(transformer, "patch.yaml"),
				"edited/kustomization.yaml": withURL("resources: [local.yaml]\npatches: [{patch: '" + fmt.Sprintf(transformer, "URL") + "'}]"),
			})
			require.NoError(t, os.Symlink("other.yaml", "linked/kustomization.yaml"))
			_, err := scenarios.Loader{Vars: []string{withURL("REMOTE=URL")}}.Load("prod", "pool.yaml")
			require.ErrorContains(t, err, "nothing is fetched")
			require.ErrorContains(t, err, "kubectl kustomize prod | driftsim run -")
		})
	}
	assert.Zero(t, requests.Load())
}

func TestGeneratorsKeepTheirSecrets(t *testing.T) {
	for _, text := range []string{
		"secretGenerator: [{name: a, literals: [hunter2]}]",
		"secretGenerator: [{name: a, literals: [A=hunter2, A=hunter2]}]",
		"secretGenerator: [{name: a, literals: [7654321]}]",
		"secretGenerator: [{name: a, A=hunter2}]",
		"secretGenerator: [{name: a, envs: [twice.env]}]",
		"secretGenerator: [{name: a, behavior: merge, literals: [A=hunter2]}]",
		"patches: [{patch: 'stringData: {a: hunter2}'}]",
	} {
		inRepository(t, map[string]string{"prod/kustomization.yaml": onBase + text, "prod/twice.env": "A=hunter2\nA=hunter2"})
		_, err := scenarios.Load("prod", "pool.yaml")
		require.ErrorContains(t, err, "prod/kustomization.yaml:2", text)
		assert.NotRegexp(t, "hunter2|7654321", err.Error())
	}
}

func TestTreesTakePlaceholdersAndWindowsFiles(t *testing.T) {
	windows := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(Swap(text, "\n", "\r\n"))
		require.NoError(t, err)
		return encoded
	}
	inRepository(t, map[string]string{
		"prod/kustomization.yaml": windows(onBase + "patches: [{path: p.yaml}]\n"),
		"prod/p.yaml":             windows(webPatch + "  replicas: ${N}\n"),
		"base/web.yaml":           "\ufeff" + InContainer("env: [{name: A, value: ${TOKEN}}]"),
	})
	s, err := scenarios.Loader{Vars: []string{"N=7", "TOKEN=x"}, Namespace: "shop"}.Load("prod", "pool.yaml")
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"shop/web": 7}, replicasOf(s))
	assert.Equal(t, []string{"N=7"}, s.Vars())
	_, err = scenarios.Load("prod", "pool.yaml")
	require.ErrorContains(t, err, "prod/p.yaml:5: spec.replicas: is not filled in, and its value plays a part; give ${N} a value")
}

func TestOverlaysAreNotAddedUp(t *testing.T) {
	inRepository(t, map[string]string{
		"prod/kustomization.yaml":    onBase + "namespace: prod",
		"staging/kustomization.yaml": onBase + "namePrefix: staging-",
		"same/kustomization.yaml":    onBase + "namespace: prod",
		"big/kustomization.yaml":     onBase + "namespace: prod\nreplicas: [{name: web, count: 9}]",
	})
	_, err := scenarios.Load(".")
	require.ErrorContains(t, err, "not added up: big, prod, same, staging;")
	assert.Equal(t, map[string]int{"prod/web": 4, "default/staging-web": 4}, replicasOf(mustLoad(t, "prod", "staging", "same", "pool.yaml")))
	_, err = scenarios.Load("prod", "big", "pool.yaml")
	require.ErrorContains(t, err, "big: has its own version of deployment/prod/web")
}

func TestARepositoryIsSearched(t *testing.T) {
	const flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\nspec: {path: ./apps/b}"
	inFolder(t, map[string]string{
		"karpenter/pool.yaml": Pool, "cluster/kustomization.yaml": flux,
		"apps/common/kustomization.yaml": "resources: [ns.yaml]", "apps/common/ns.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: a}}",
		"apps/a/kustomization.yaml": "resources: [../common, web.yaml]", "apps/a/web.yaml": Web,
		"apps/a/old.yaml": Swap(Web, "web", "old"), "apps/a/plan.yaml": Header + "name: plan",
		"apps/b/kustomization.yaml": "resources: [../common, api.yaml]", "apps/b/api.yaml": Swap(Web, "web", "api"),
		"charts/db/Chart.yaml": "apiVersion: v2\nname: db", "charts/db/templates/db.yaml": Swap(Web, "4", "{{ .Values.n }}"),
		"values.yaml":   "image: {{ .Values.image }}\nextra:\n  - apiVersion: v1\n    kind: Secret",
		"tsconfig.json": "{\n  // a comment\n  \"a\": [}",
	})
	s := mustLoad(t, ".")
	assert.Equal(t, map[string]int{"default/web": 4, "default/api": 4}, replicasOf(s))
	assert.Equal(t, "plan", s.Name())
	assert.Contains(t, s.Warnings()[0], "helm template RELEASE ./charts/db | driftsim run -")
	assert.Contains(t, Remarks(s), "lists them: apps/a/old.yaml.")
	assert.NotContains(t, Remarks(s), "name them too")
	assert.Contains(t, Remarks(mustLoad(t, "cluster", "karpenter")), "name them too: apps/b.")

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

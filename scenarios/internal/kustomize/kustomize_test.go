package kustomize_test

import (
	"fmt"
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
	component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
)

func TestAnOverlayIsBuilt(t *testing.T) {
	InRepository(t, map[string]string{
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
	for _, inputs := range [][]string{{"prod", "pool.yaml"}, {"prod/kustomization.yaml", "pool.yaml"}, {"."},
		{"base", "prod", "pool.yaml"}} {
		s := MustLoad(t, inputs...)
		assert.Equal(t, map[string]int{"shop/prod-web": 6}, ReplicasOf(s), inputs)
		assert.Equal(t, map[string]string{"app": "web", "env": "prod"}, s.Spec().Objects.PDBs[0].Spec.Selector.MatchLabels)
	}
}

func TestFaultsInATreeNameWhatWasWritten(t *testing.T) {
	const jsonPatch = OnBase + "patches:\n- target: {kind: Deployment}\n  patch: |\n    - op: replace\n      path: %s\n      value: -1\n"
	for _, c := range []struct{ kustomization, file, text, place, says string }{
		{OnBase + "namePrefix: a-", "base/web.yaml", Swap(Web, "500m", "lots"), "base/web.yaml:12", "lots"},
		{OnBase, "base/web.yaml", Web + "  - [", "base/web.yaml:4", "not valid YAML"},
		{OnBase, "base/web.yaml", Swap(Web, "{name: web}", "{}"), "base/web.yaml:3", "missing"},
		{OnBase + "patches: [{path: p.yaml}]", "prod/p.yaml", webPatch + "  replicas: many", "prod/p.yaml:5", "many"},
		{OnBase + "patches: [{path: p.yaml}]", "prod/p.yaml", Swap(webPatch, "web", "wob"), "prod/p.yaml:3",
			"Deployment wob matches no object"},
		{OnBase + "components: [../c]", "c/kustomization.yaml", component + "resources: [no.yaml]", "c/kustomization.yaml:3",
			"c/no.yaml does not exist"},
		{"resources: [../pool.yaml]", "", "", "prod/kustomization.yaml:1", "--load-restrictor"},
		{fmt.Sprintf(jsonPatch, "/spec/replicas"), "", "", "prod/kustomization.yaml:7", "-1"},
		{fmt.Sprintf(jsonPatch, "/spec/no/such"), "", "", "prod/kustomization.yaml:6", "lacks that path"},
		{OnBase + "replicas:\n- {name: web, count: -3}", "", "", "prod/kustomization.yaml:3", "-3"},
		{OnBase + "replicas:\n- {name: wob, count: 3}", "", "", "prod/kustomization.yaml:3", "wob"},
		{OnBase + "replicas:\n- {name: web, count: ${N}}", "", "", "prod/kustomization.yaml:3", "--var N="},
		{OnBase + "patchs: []", "", "", "prod/kustomization.yaml:2", "did you mean patches?"},
		{"resources:\n- ../base\n- ../gone", "", "", "prod/kustomization.yaml:3", "gone does not exist"},
		{"resources: [../base, web.yaml]", "prod/web.yaml", Web, "prod/kustomization.yaml:1", "Deployment web is in the tree twice"},
		{"resources: [.]", "", "", "prod/kustomization.yaml:1", "includes"},
		{"# nothing", "", "", "prod/kustomization.yaml", "is empty"},
		{OnBase + "helmCharts: [{name: redis}]", "", "", "prod/kustomization.yaml:2",
			"kustomize build --enable-helm prod | driftsim run -"},
		{"generators: [g.yaml]", "prod/g.yaml", "{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: a}}",
			"prod/kustomization.yaml:1", "no plugin is run"},
	} {
		t.Run(c.says, func(t *testing.T) {
			files := map[string]string{"prod/kustomization.yaml": c.kustomization}
			if c.file != "" {
				files[c.file] = c.text
			}
			InRepository(t, files)
			_, err := scenarios.Load("prod", "pool.yaml")
			require.ErrorContains(t, err, c.says)
			assert.Regexp(t, "^"+c.place+": ", err.Error())
		})
	}
}

func TestAnEmptyPatchIsNamed(t *testing.T) {
	InRepository(t, map[string]string{"prod/kustomization.yaml": OnBase + "patches: [{path: p.yaml}]", "prod/p.yaml": ""})
	assert.Contains(t, Remarks(MustLoad(t, "prod", "pool.yaml")), "check what wrote them: prod/p.yaml.")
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
			InRepository(t, map[string]string{
				"prod/kustomization.yaml": "resources: [../deep]",
				"deep/kustomization.yaml": withURL(text),
				"deep/remote.yaml":        withURL(fmt.Sprintf(transformer, "URL")),
				"linked/other.yaml":       withURL("resources: [URL]"),
				"edited/local.yaml":       fmt.Sprintf(transformer, "patch.yaml"),
				"edited/kustomization.yaml": withURL("resources: [local.yaml]\npatches: [{patch: '" + fmt.Sprintf(transformer,
					"URL") + "'}]"),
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
		InRepository(t, map[string]string{"prod/kustomization.yaml": OnBase + text, "prod/twice.env": "A=hunter2\nA=hunter2"})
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
	InRepository(t, map[string]string{
		"prod/kustomization.yaml": windows(OnBase + "patches: [{path: p.yaml}]\n"),
		"prod/p.yaml":             windows(webPatch + "  replicas: ${N}\n"),
		"base/web.yaml":           "\ufeff" + Web + "          env: [{name: A, value: ${TOKEN}}]\n",
	})
	s, err := scenarios.Loader{Vars: []string{"N=7", "TOKEN=x"}, Namespace: "shop"}.Load("prod", "pool.yaml")
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"shop/web": 7}, ReplicasOf(s))
	assert.Equal(t, []string{"N=7"}, s.Vars())
	_, err = scenarios.Load("prod", "pool.yaml")
	require.ErrorContains(t, err, "prod/p.yaml:5: spec.replicas: is not filled in, and its value plays a part; give ${N} a value")
}

package scenarios_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/scenarios"
)

func TestHelmTestHooksAreNotMissed(t *testing.T) {
	assert.NotContains(t, Remarks(MustParse(t, Pool, "{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {helm.sh/hook: test}}}")), "Left out")
}

func TestExamples(t *testing.T) {
	examples := scenarios.Examples()
	require.NotEmpty(t, examples)
	for _, example := range examples {
		assert.NotEmpty(t, example.Summary, example.Name)
		_, err := scenarios.Load(example.Name)
		require.NoError(t, err)
	}

	name := examples[0].Name
	_, err := scenarios.Load(name + "x")
	require.ErrorContains(t, err, "did you mean the example "+name+"?")

	InFolder(t, map[string]string{name: Header + "name: mine\n---\n" + Pool})
	s, err := scenarios.Load(name)
	require.NoError(t, err)
	assert.Equal(t, "mine", s.Name())
}

func TestSpellingsOfOneInputAgree(t *testing.T) {
	plain := Pool + "---\n" + Web
	asJSON := func(text string) string {
		converted, err := yaml.YAMLToJSON([]byte(text))
		require.NoError(t, err)
		return string(converted)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	want := MustParse(t, plain).Spec()
	for name, text := range map[string]string{
		"reordered":      "---\n" + Web + "---\n---\n" + Pool,
		"CRLF":           strings.ReplaceAll(plain, "\n", "\r\n"),
		"BOM":            "\ufeff" + plain,
		"joined BOMs":    "\ufeff" + Pool + "---\n\ufeff" + Web,
		"JSON in a row":  asJSON(Pool) + "\n" + asJSON(Web) + "\n",
		"repeated label": Swap(plain, "{labels: {app: web}}", "{labels: {app: web, app: web}}"),
		"slip in List":   `{"kind": "list", "items": [` + asJSON(Pool) + "," + asJSON(Web) + "]}",
		"typed list":     Pool + "---\n" + `{"apiVersion": "apps/v1", "kind": "DeploymentList", "items": [` + asJSON(Swap(Web, "apiVersion: apps/v1\nkind: Deployment\n", "")) + "]}",
		"UTF-16":         utf16,
		"JSON list":      "{\n\t\"kind\": \"List\",\n\t\"items\": [" + asJSON(Pool) + "," + asJSON(Web) + "]\n}",
		"JSON escapes":   Swap("["+asJSON(Pool)+","+asJSON(Web)+"]", "/", `\/`, `{"name":"web"}`, `{"name":"web","uid":"\ud83d\ude00\\"}`),
		"anchors": Swap(plain, "{matchLabels: {app: web}}", "{matchLabels: &l {app: web}}", "{labels: {app: web}}", "{labels: *l}",
			"replicas: 4", "<<: [{replicas: 4}, {replicas: 9, selector: {}}]"),
		"exported": Swap(plain, "{name: web}", "{name: web, uid: a, creationTimestamp: null, managedFields: [{}]}") + "status: {replicas: 9}",
	} {
		assert.Equal(t, want, MustParse(t, text).Spec(), name)
	}
}

// Any one value may be replaced by a wrong one: the answer is a scenario or an Error.
func TestDamagedInputNeverPanics(t *testing.T) {
	sound := strings.Join([]string{Header + `
cloud: {zones: [a], latency: {ready: {p50: 1s, p95: 2s}}, instanceTypes: [{name: c4, cpu: 4, memory: 8Gi, price: 1}]}
nodes: [{nodePool: default, instanceType: c4, count: 2, pods: {deployment/web: 1}}]
workloads: [{target: deployment/web, startup: {samples: [1s]}}]
events:
  - {at: 1s, scale: {target: deployment/web, replicas: 2}}
  - {at: 2s, patch: {target: nodepool/default, merge: {spec: {weight: 1}}}}
  - {at: 3s, releaseAMI: {nodeClass: default}}
  - {at: 4s, apply: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: 1}}}
sweep: {budget: [1], vary: {karpenter.pacing: [window]}}
expect: [{measure: minReady, workload: web, min: 1}]
`, Pool, Class, Web, PDB, AutoClass, Swap(AutoPool, "{name: default}", "{name: auto}"), Swap(OldClass, "default", "old"),
		Swap(OldPool, "default", "old") + "      kubelet: {maxPods: 9}\n  disruption: {expireAfter: 1h}\n"}, "---\n")
	MustParse(t, sound)
	var spans [][]int
	for _, pattern := range []string{`[\w./@-]+`, `\{[^{}]*\}`, `\[[^\[\]]*\]`, `(?m)^\w+:\n( .*\n)+`, `(?m)^ +\w+:\n(    .*\n)+`} {
		spans = append(spans, regexp.MustCompile(pattern).FindAllStringIndex(sound, -1)...)
	}
	wrong := []string{"", "null", `""`, "{}", "[]", "[null]", "{a: b}", "-1", "0", "1e30", ".nan", "true", "x", "${X}"}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			span := rapid.SampledFrom(spans).Draw(t, "span")
			_, err := Parse(sound[:span[0]] + rapid.SampledFrom(wrong).Draw(t, "value") + sound[span[1]:])
			if err != nil {
				var fault *scenarios.Error
				require.ErrorAs(t, err, &fault)
				require.Equal(t, "in.yaml", fault.File)
				require.Contains(t, fault.Message, "; ")
			}
		}
	})
}

package scenarios_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/scenarios"
)

func TestScenariosMerge(t *testing.T) {
	for _, c := range [][3]string{
		{"karpenter: {budget: 2, driftInterval: 5m}", "karpenter: {budget: 3}", "karpenter: {budget: 3, driftInterval: 5m}"},
		{
			"workloads: [{target: deploy/web, startup: 1m, warmup: 2m}]", `workloads: [{target: "*", startup: 5s}]`,
			"workloads: [{target: deploy/web, startup: 5s, warmup: 2m}]",
		},
		{"events: [{at: 1m, drift: {}}]", "events: [{at: 2m, drift: {}}]", "events: [{at: 2m, drift: {}}]"},
		{
			"expect: [{measure: rolloutSeconds, max: 1h}, {measure: evictions, max: 9}]", "expect: [{measure: rolloutSeconds, max: 2h}]",
			"expect: [{measure: rolloutSeconds, max: 2h}, {measure: evictions, max: 9}]",
		},
		{"timeout: 1h", "duration: 2h", "duration: 2h"},
		{"duration: 2h", "timeout: 1h", "timeout: 1h"},
		{"name: a\nseed: 5\nkarpenter: {budget: 2}", "seed: null\nkarpenter:", "name: a\nkarpenter: {budget: 2}"},
	} {
		got, want := *MustParse(t, Pool, Web, Header+c[0], Header+c[1]).Spec(), *MustParse(t, Pool, Web, Header+c[2]).Spec()
		got.Warnings, got.Unread = want.Warnings, want.Unread        // a list that is replaced is warned of
		got.Defaults.WorkloadEntries = want.Defaults.WorkloadEntries // two entries may say what one does
		assert.Equal(t, want, got, c[1])
	}
}

func TestADistributionIsOneValue(t *testing.T) {
	s := MustParse(t, Pool, Header+"cloud: {latency: {ready: {p50: 1s, p95: 2s}, launch: 9s}}", Header+"cloud: {latency: {ready: {min: 3s, max: 5s}}}")
	assert.Equal(t, 4*time.Second, s.Spec().Cloud.Latency.Ready.Quantile(0.5))
	assert.Equal(t, 9*time.Second, s.Spec().Cloud.Latency.Launch.Quantile(0.5))
}

func TestMergedValuesKeepTheirFiles(t *testing.T) {
	InFolder(t, map[string]string{
		"a/load.yaml":    Header + "manifests: [k8s.yaml]\ndemand: [{target: deploy/web, metric: cpu, csv: load.csv}]\nevents: [{at: 1m, drift: {}}]",
		"a/k8s.yaml":     Pool + "---\n" + Web,
		"a/load.csv":     "time,cpu\n2026-02-02T00:00:00Z,1\n2026-02-02T01:00:00Z,2\n",
		"b/later.yaml":   Header + "events: [{at: 2m, drift: {}}]",
		"b/broken.yaml":  Header + "karpenter: {pacing: fast}",
		"c/include.yaml": Header + "manifests: [../a/load.yaml]\nevents: [{at: 3m, drift: {}}]",
	})
	s := MustLoad(t, "a/load.yaml", "b/later.yaml")
	assert.Equal(t, "load", s.Name())
	assert.Equal(t, time.February, s.Spec().Start.Month())
	assert.Contains(t, s.Warnings()[0], "`events` at b/later.yaml:3 replaces that at a/load.yaml:5")
	assert.Equal(t, 3*time.Minute, MustLoad(t, "c").Spec().Events[0].At)
	_, err := scenarios.Load("b/broken.yaml", "a")
	require.ErrorContains(t, err, "b/broken.yaml:3: karpenter.pacing")
}

func TestScenariosOfOneFolderMergeOnlyIfNamed(t *testing.T) {
	InFolder(t, map[string]string{"pool.yaml": Pool, "a.yaml": Header + "seed: 2", "b.yaml": Header + "seed: 3"})
	for _, inputs := range [][]string{{"."}, {"a.yaml", "."}, {".", "a.yaml"}} {
		_, err := scenarios.Load(inputs...)
		require.ErrorContains(t, err, "may be alternatives: a.yaml, b.yaml", inputs)
	}
	assert.EqualValues(t, 2, MustLoad(t, ".", "b.yaml", "a.yaml").Spec().Seed)
}

func TestNamespaceIsForManifestsThatNameNone(t *testing.T) {
	load := func(namespace string, documents ...string) (*scenarios.Scenario, error) {
		return scenarios.Loader{Stdin: strings.NewReader(strings.Join(documents, "\n---\n")), Namespace: namespace}.Load("-")
	}
	const apply = Header + "events: [{at: 0s, apply: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: 1}}}]"
	s, err := load("shop", Pool, Web, Swap(Web, "{name: web}", "{name: web, namespace: default}"), apply)
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"shop/web": 4, "default/web": 4}, ReplicasOf(s))
	assert.Equal(t, "shop", s.Spec().Events[0].Applied().PDBs[0].Namespace)

	fingerprint := func(namespace string) string {
		s, err := load(namespace, Pool, apply)
		require.NoError(t, err)
		return s.Fingerprint()
	}
	assert.Equal(t, fingerprint(""), fingerprint("default"))
	assert.NotEqual(t, fingerprint(""), fingerprint("shop"))
	_, err = load("My Shop", Pool)
	require.ErrorContains(t, err, "not a valid namespace")
}

func TestStartIsReadAsTyped(t *testing.T) {
	want := time.Date(2026, time.January, 5, 7, 30, 0, 0, time.UTC)
	for _, text := range []string{"2026-01-05 07:30:00Z", "2026-01-05T08:30:00+0100", "2026-01-05 07:30 UTC", "1767598200"} {
		assert.Equal(t, want, MustParse(t, Pool, Header+"start: "+text).Spec().Start, text)
	}
	assert.Equal(t, want.Truncate(24*time.Hour), MustParse(t, Pool, Header+"start: 2026-01-05").Spec().Start)
	_, err := Parse(Pool, Header+"start: 2026-01-05 07:30")
	require.ErrorContains(t, err, "add Z for UTC")
}

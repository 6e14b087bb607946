package scenarios_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/scenarios"
)

// requireExplained holds a refusal to the form "place: cause; remedy".
func requireExplained(t *testing.T, err error) {
	if err != nil {
		fault := FirstError(t, err)
		require.NotEmpty(t, fault.File, err)
		require.Contains(t, fault.Message, "; ")
	}
}

func FuzzParse(f *testing.F) {
	for _, example := range scenarios.Examples() {
		if len(example.Text) < 3000 {
			f.Add(string(example.Text))
		}
	}
	for _, text := range []string{Web, PDB, OldClass, AutoClass, Swap(Class, "subnet-1", "${ID}"), Swap(Web, "{labels: {", "{labels: {v: $V, ")} {
		f.Add(Pool + "---\n" + text)
	}
	f.Add(AutoPool)
	f.Add(OldPool + "      kubelet: {maxPods: 20}\n  disruption: {expireAfter: 1h}")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "manifests") || strings.Contains(text, "csv") {
			t.Skip("would read other files")
		}
		_, err := Parse(text)
		requireExplained(t, err)
	})
}

func FuzzWith(f *testing.F) {
	base := MustParse(f, AutoPool, Web, PDB)
	for _, setting := range []string{
		"karpenter.budget=10 %", "events[1]={at: 5 min, scale: {target: deploy/web, replicas: 2}}", "pdb/web=null", "sweep.vary={a: {b: {seed: 1}}}",
		`deploy/web:spec.template.metadata.annotations["a.b/c"]=true`, "nodepool/default:spec.disruption.budgets[0].nodes=2", "cloud.latency.ready={p50: 1s, p95: 2s}",
	} {
		f.Add(setting)
	}
	f.Fuzz(func(t *testing.T, setting string) {
		if strings.Contains(setting, "csv") {
			t.Skip("would read other files")
		}
		_, err := base.With(setting)
		requireExplained(t, err)
	})
}

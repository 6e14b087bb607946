package scenarios_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

// oneType spares each input the work of the whole catalogue of instance types.
const oneType = Header + "cloud: {zones: [a], instanceTypes: [{name: c4, cpu: 4, memory: 8Gi, price: 1}]}\n"

// mayReadFiles reports whether an input could name a file, which a fuzz test must leave alone.
func mayReadFiles(text string) bool {
	return strings.Contains(text, "manifests") || strings.Contains(text, "csv") || strings.Contains(text, `\`)
}

// A file loads, or is refused in the form "file:line: cause; remedy".
func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"nodes: [{nodePool: default, instanceType: c4, count: 2, age: 1d, pods: {deploy/web: 1}}]",
		"workloads: [{target: deploy/web, startup: {p50: 1s, p95: 2s}, shutdown: {samples: [1s]}}]",
		"events: [{at: 0s, drift: {}}, {at: 1m, scale: {target: deploy/web, replicas: 2}}]",
		"events: [{at: 2s, patch: {target: nodepool/default, merge: {spec: {weight: 1}}}}]",
		"karpenter: {budget: 10%, driftInterval: 5m}\nsweep: {budget: [1], vary: {podAges: [mixed]}}",
		"seed: 2\ntimeout: 1h\nexpect: [{measure: minReady, workload: web, min: 1}]",
		"---\n" + PDB, "---\n" + OldClass, "---\n" + Swap(Class, "subnet-1", "${ID}"),
		"---\n" + Swap(OldPool, "default", "old"), "---\n" + Swap(Web, "web", "api"),
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if mayReadFiles(text) {
			t.Skip("could read other files")
		}
		file := Pool + "---\n" + Web + "---\n" + oneType + text
		if _, err := Parse(file); err != nil {
			fault := FirstError(t, err)
			require.Contains(t, fault.Message, "; ")
			if !strings.HasPrefix(fault.File, "the imported ") { // a Node makes the file a dump
				require.Equal(t, "in.yaml", fault.File, err)
				require.Positive(t, fault.Line, err)
			}
		}
	})
}

// A --set applies, or is refused with its place and a remedy. Either way, the scenario that it started from stays as it was.
func FuzzWith(f *testing.F) {
	base := MustParse(f, oneType, Pool, Web, PDB)
	before := base.Fingerprint()
	for _, setting := range []string{
		"karpenter.budget=10 %", "events[0]={at: 5 min, scale: {target: deploy/web, replicas: 2}}", "pdb/web=null",
		"sweep.vary={a: {b: {seed: 1}}}", `deploy/web:spec.template.metadata.annotations["a.b/c"]=true`,
		"nodepool/default:spec.disruption.budgets[0].nodes=2", "cloud.latency.ready={p50: 1s, p95: 2s}",
	} {
		f.Add(setting)
	}
	f.Fuzz(func(t *testing.T, setting string) {
		if mayReadFiles(setting) {
			t.Skip("could read other files")
		}
		if _, err := base.With(setting); err != nil {
			fault := FirstError(t, err)
			require.NotEmpty(t, fault.File, err)
			require.Contains(t, fault.Message, "; ")
		}
		require.Equal(t, before, base.Fingerprint())
	})
}

package resolve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func TestBadScenario(t *testing.T) {
	const c4 = "{name: c4, cpu: 4, memory: 8Gi, price: 1}"
	for _, c := range []struct{ line, field, message string }{
		{"evnets: []", "evnets", "did you mean events?"},
		{"timeout: 300", "timeout", "write 300s for seconds"},
		{"timeout: -5m", "timeout", "negative"},
		{"timeout: 4000d", "timeout", "ten years"},
		{"duration: 0s", "duration", "more than 0s"},
		{"start: 01/02/2026", "start", "2026-01-05T09:00:00Z"},
		{"seed: 1.5", "seed", "whole number"},
		{"podAges: bynode", "podAges", "did you mean byNode?"},
		{"manifests: [absent/]", "manifests[0]", "relative to this file"},
		{"cloud: {prices: {m5.larg: 0.1}}", `cloud.prices["m5.larg"]`, "did you mean m5.large?"},
		{"cloud: {prices: {m5.large: {onDemand: 0.1, spot: 0.2}}}", `cloud.prices["m5.large"].spot`, "above the on-demand price"},
		{"karpenter: {budget: 150%}", "karpenter.budget", "up to 100%"},
		{"karpenter: {budget:3}", "karpenter.budget:3", "a space after the colon"},
		{"karpenter: {driftInterval: 7m10s}", "karpenter.driftInterval", "use 7m, or `pacing: cooldown`"},
		{"karpenter: {driftInterval: 30s}", "karpenter.driftInterval", "use 2m, or"},
		{"karpenter: {pollInterval: 10ms}", "karpenter.pollInterval", "1s to 1h"},
		{"karpenter: {featureGates: {CapacityBuffer: true}}", "karpenter.featureGates.CapacityBuffer", "not modelled"},
		{"cloud: {zones: []}", "cloud.zones", "at least one"},
		{"cloud: {zones: [a, a]}", "cloud.zones[1]", "twice"},
		{"cloud: {spotDiscount: 0.6}", "cloud.spotDiscount", "60%"},
		{"cloud: {spotDiscount: NaN%}", "cloud.spotDiscount", "60%"},
		{"cloud: {latency: {ready: {p50: 9s, p95: 3s}}}", "cloud.latency.ready.p95", "swap"},
		{"cloud: {latency: {ready: {p50: 0s, p95: 3s}}}", "cloud.latency.ready.p50", "{min, max}"},
		{"cloud: {latency: {ready: {p50: 9s}}}", "cloud.latency.ready", "{p50: 25s, p95: 40s}"},
		{"cloud: {latency: {ready: {samples: []}}}", "cloud.latency.ready.samples", "at least one"},
		{"cloud: {instanceTypes: [{name: c4, cpu: 4, memory: 16, price: 1}]}", "cloud.instanceTypes[0].memory", "add a unit"},
		{"cloud: {instanceTypes: [{name: c4, cpu: 4, memory: 8Gi}]}", "cloud.instanceTypes[0].price", "price: 0.2"},
		{"cloud: {instanceTypes: [" + c4 + ", " + c4 + "]}", "cloud.instanceTypes[1].name", "twice"},
		{"cloud: {startupTaints: [{key: cni, removeAfter: 5s}]}", "cloud.startupTaints[0].key", "no NodePool has"},
		{"nodes: {count: 3}", "nodes", "a list belongs"},
		{"nodes: [{nodePool: defualt, instanceType: m5.large}]", "nodes[0].nodePool", "did you mean default?"},
		{"nodes: [{nodePool: default, instanceType: m5.larg}]", "nodes[0].instanceType", "did you mean m5.large?"},
		{"nodes: [{nodePool: default, instanceType: m5.large, zone: mars}]", "nodes[0].zone", "us-east-1a"},
		{"nodes: [{nodePool: default, instanceType: m5.large, capacityType: spot}]", "nodes[0].capacityType", "ruled out"},
		{"nodes: [{nodePool: default, instanceType: m5.large, count: 10001}]", "nodes[0].count", "0 to 10000"},
		{"nodes: [{nodePool: default, instanceType: m5.large, count: 3, pods: {deployment/web: 2}}]", "nodes[0].pods.deployment/web", "6, above its 4 replicas"},
		{"workloads: [{startup: 1m}]", "workloads[0].target", "target: deployment/web"},
		{"workloads: [{target: web, startup: 1m}]", "workloads[0].target", "did you mean deployment/default/web?"},
		{"workloads: [{target: deployment/wbe}]", "workloads[0].target", "did you mean deployment/web?"},
		{"events: [{drift: {}}]", "events[0].at", "at: 0s"},
		{"events: [{at: 0s}]", "events[0]", "does nothing"},
		{"events: [{at: 31d, drift: {}}]", "events[0].at", "raise timeout"},
		{"events: [{at: 0s, drift: {}, releaseAMI: {}}]", "events[0]", "its own"},
		{"events: [{at: 0s, drift: default}]", "events[0].drift", "a mapping belongs"},
		{"events: [{at: 0s, delete: {}}]", "events[0].delete", "names nothing"},
		{"events: [{at: 0s, delete: {target: deployment/web, nodes: {}}}]", "events[0].delete", "has both"},
		{"events: [{at: 0s, delete: {target: ec2nodeclass/default}}]", "events[0].delete.target", "did you mean nodepool/default"},
		{"events: [{at: 0s, delete: {pods: {count: 1}}}]", "events[0].delete.pods.of", "missing"},
		{"events: [{at: 0s, delete: {pods: {of: deployment/web, count: 0}}}]", "events[0].delete.pods.count", "from 1"},
		{"events: [{at: 1s, restart: {target: deployment/web}}, {at: 0s, delete: {target: deployment/web}}]", "events[0].restart.target", "deleted by an earlier event"},
		{"events: [{at: 0s, apply: {apiVersion: v1, kind: Pod}}]", "events[0].apply.kind", "not modelled"},
		{"events: [{at: 0s, patch: {target: deployment/web, merge: {spec: {paused: true, template: {metadata: {labels: {v: b}}}}}}}]", "events[0].patch.merge", "paused"},
		{"events: [{at: 0s, patch: {target: deployment/web, merge: {spec: {replicas: null}}}}]", "events[0].patch.merge", "give spec.replicas"},
		{"events: [{at: 0s, patch: {target: deployment/web, merge: {metadata: {name: b}}}}]", "events[0].patch.merge.metadata.name", "cannot change"},
		{"events: [{at: 0s, patch: {target: nodepool/default, merge: {spec: {weight: 0}}}}]", "events[0].patch.merge.spec.weight", "greater than or equal to 1"},
		{"sweep: {seeds: 1001}", "sweep.seeds", "1 to 1000"},
		{"sweep: {interval: [60m, 1h]}", "sweep.interval[1]", "twice"},
		{"sweep: {vary: {podAge: [mixed]}}", "podAge", "did you mean podAges?"},
		{"sweep: {vary: {timeout: [1h, 5]}}", "timeout", "no unit"},
		{"expect: [{measure: rolloutSecond, max: 1}]", "expect[0].measure", "did you mean rolloutSeconds?"},
		{"expect: [{measure: peakNodes}]", "expect[0]", "add min or max"},
		{"expect: [{measure: minReady, min: 1}]", "expect[0].workload", "missing"},
		{"expect: [{measure: peakNodes, workload: default/web, max: 1}]", "expect[0].workload", "whole run"},
	} {
		t.Run(c.line, func(t *testing.T) {
			_, err := Parse(Header+c.line, Pool, Web)
			AssertFault(t, err, 3, c.field, c.message)
		})
	}
}

func TestStartingNodesMustSuitTheirPool(t *testing.T) {
	narrow := Pool + "        - {key: kubernetes.io/arch, operator: In, values: [arm64]}\n" +
		"        - {key: topology.kubernetes.io/zone, operator: In, values: [us-east-1b]}"
	_, err := Parse(Header+"nodes: [{nodePool: default, instanceType: m5.large}]", narrow)
	AssertFault(t, err, 3, "nodes[0].instanceType", "kubernetes.io/arch In [arm64]")
	_, err = Parse(Header+"nodes: [{nodePool: default, instanceType: m6g.large, zone: us-east-1a}]", narrow)
	AssertFault(t, err, 3, "nodes[0].zone", "In [us-east-1b]")
}

func TestAmbiguousTarget(t *testing.T) {
	_, err := Parse(Header+"workloads: [{target: deployment/web}]", Pool, Web, Swap(Web, "{name: web}", "{name: web, namespace: shop}"))
	AssertFault(t, err, 3, "workloads[0].target", "deployment/default/web, deployment/shop/web")
}

func TestNoNodePool(t *testing.T) {
	_, err := Parse(Web)
	require.ErrorContains(t, err, "in.yaml: no NodePool was found")
}

func TestSeveralErrorsAtOnce(t *testing.T) {
	_, err := Parse(Header+"karpenter: {pacing: slow}\nevents: [{at: 5, drift: {}}]", Pool)
	require.EqualError(t, err, `in.yaml:3: karpenter.pacing: "slow" is not known; use one of window, cooldown
in.yaml:4: events[0].at: 5 has no unit; write 5s for seconds or 5m for minutes`)

	_, err = Parse(Header+"events:"+strings.Repeat("\n- {at: 5, drift: {}}", 25), Pool)
	lines := strings.Split(err.Error(), "\n")
	require.Len(t, lines, 11)
	assert.Contains(t, lines[10], "and 15 more")
}

func TestAliasesCannotExhaustMemory(t *testing.T) {
	var text strings.Builder
	text.WriteString("a0: &a0 [x, x]\n")
	for i := 1; i < 40; i++ {
		fmt.Fprintf(&text, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	_, err := Parse(text.String())
	require.ErrorContains(t, err, "expands to more than")
}

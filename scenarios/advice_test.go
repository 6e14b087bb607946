package scenarios_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const drift = header + "events: [{at: 0s, drift: {}}]\n"

func TestWarnings(t *testing.T) {
	budgets := func(text string) string {
		return pool + "  disruption: {consolidateAfter: 0s, budgets: [" + text + "]}"
	}
	other := func(kind, name string) string {
		return "{apiVersion: v1, kind: " + kind + ", metadata: {name: " + name + "}}"
	}
	annotated := func(key string) string {
		return swap(web, "{labels:", `{annotations: {scheduler.alpha.kubernetes.io/`+key+`: ""}, labels:`)
	}
	for want, documents := range map[string][]string{
		"change the result: ResourceQuota/db.":                      {pool, web, other("ResourceQuota", "db")},
		"with --context: Pod/a.":                                    {pool, web, other("Pod", "a")},
		"no part: Secret, Service, documents that are no manifests": {pool, web, other("Service", "a"), other("Service", "b"), other("Secret", "c"), "a: b"},
		"deployment/default/web spec.template.spec.replicas":        {pool, inPod("replicas: 3")},
		"PersistentVolumeClaims are not in the input":               {pool, inPod("volumes: [{name: a, persistentVolumeClaim: {claimName: a}}]")},
		"Readiness gates":                                           {pool, inPod("readinessGates: [{conditionType: a}]")},
		"Custom schedulers":                                         {pool, inPod("schedulerName: volcano")},
		"RuntimeClasses are not in the input":                       {pool, inPod("runtimeClassName: kata")},
		"postStart":                                                 {pool, inContainer("lifecycle: {postStart: {sleep: {seconds: 1}}}")},
		"treated as always set":                                     {pool, inPod(`nodeSelector: {karpenter.sh/initialized: "true"}`)},
		"whom; add them: gold":                                      {pool, inPod("priorityClassName: gold")},
		"to the pod's spec.tolerations":                             {pool, annotated("tolerations")},
		"to the pod's spec.affinity":                                {pool, annotated("affinity")},
		"the pod's spec.priorityClassName":                          {pool, annotated("critical-pod")},
		"tolerate node.kubernetes.io/not-ready":                     {pool, inPod("tolerations: [{key: node.alpha.kubernetes.io/notReady, operator: Exists}]")},
		"successor is node.kubernetes.io/unreachable":               {pool + "      taints: [{key: node.alpha.kubernetes.io/unreachable, effect: NoExecute}]", web},
		"Capacity reservations":                                     {pool, web, class + "  capacityReservationSelectorTerms: [{id: cr-1}]"},
		"killed after 30s, p95 of startup 3m": {
			drift + `workloads: [{target: "*", startup: {p50: 30s, p95: 3m}}]`, pool, inContainer("livenessProbe: {initialDelaySeconds: 10}") + probe,
		},
		`("0 25 * * *")`:           {budgets(`{nodes: "0", schedule: "0 25 * * *", duration: 1h}`), web},
		"budget of zero":           {drift + "karpenter: {budget: 3}", budgets(`{nodes: "0"}`), web},
		"select no workload":       {pool, web, swap(pdb, "{name: web}", "{name: web, namespace: shop}")},
		"(again and web)":          {pool, web, pdb, swap(pdb, "name: web", "name: again")},
		"insists on it and loops":  {drift + "cloud: {instanceTypes: [{name: a, cpu: 1, memory: 1Gi, price: 1}]}", swap(pool, "[on-demand]", "[on-demand, spot]"), web},
		"no instance type meets":   {pool + "        - {key: node.kubernetes.io/instance-type, operator: In, values: [z9.huge]}", web},
		"allows none of cloud":     {drift + "cloud: {zones: [a]}", pool + "        - {key: topology.kubernetes.io/zone, operator: In, values: [b]}", web},
		"so they expire at 0s":     {drift + "nodes: [{nodePool: default, instanceType: m5.large, age: 31d}]", pool, web},
		"There are no workloads":   {pool},
		"nothing starts a rollout": {header, pool, web},
	} {
		t.Run(want, func(t *testing.T) {
			warnings := mustParse(t, documents...).Warnings()
			require.Len(t, warnings, 1)
			assert.Contains(t, warnings[0], want)
		})
	}
}

func TestAssumptions(t *testing.T) {
	const release = header + "events: [{at: 0s, releaseAMI: {}}]"
	for want, documents := range map[string][]string{
		"drift every NodePool at 0s":            {pool},
		"launch 2.5s, ready 20s, terminate 1m.": {drift + "cloud: {latency: {register: 9s}}", pool},
		"a floor: default/web (0s).":            {pool, web},
		"run one pod: default/web.":             {pool, swap(web, "  replicas: 4\n", "")},
		"Spot costs 60% less":                   {swap(pool, "on-demand", "spot")},
		"(cloud.startupTaints): cni.":           {pool + "      startupTaints: [{key: cni, effect: NoSchedule}]"},
		"not in the input: default.":            {pool},
		"eu-west-1a, eu-west-1b, eu-west-1c.":   {pool + "        - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1b]}"},
		"after up to 24h":                       {release, pool, class},
		"within seconds":                        {release, pool, swap(class, "latest", "v20260101")},
		"after up to 2m":                        {release, pool},
	} {
		assert.Contains(t, strings.Join(mustParse(t, documents...).Assumptions(), "\n"), want)
	}
}

func TestOnlyPodAgesIsAssumedWhenAllIsGiven(t *testing.T) {
	assumptions := mustParse(t, drift+`
cloud: {zones: [a], latency: {launch: 1s, register: 1s, ready: 1s, terminate: 1s}}
nodes: [{nodePool: default, instanceType: m5.large, age: 1h}]
workloads: [{target: "*", imagePull: 0s, startup: 0s, shutdown: 0s}]`, pool, class, web).Assumptions()
	require.Len(t, assumptions, 1)
	assert.Contains(t, assumptions[0], "podAges: mixed")
}

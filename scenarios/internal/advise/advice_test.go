package advise_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func TestWarnings(t *testing.T) {
	budgets := func(text string) string {
		return Pool + "  disruption: {consolidateAfter: 0s, budgets: [" + text + "]}"
	}
	other := func(kind, name string) string {
		return "{apiVersion: v1, kind: " + kind + ", metadata: {name: " + name + "}}"
	}
	annotated := func(key string) string {
		return Swap(Web, "{labels:", `{annotations: {scheduler.alpha.kubernetes.io/`+key+`: ""}, labels:`)
	}
	for want, documents := range map[string][]string{
		"change the result: ResourceQuota/db.":                      {Pool, Web, other("ResourceQuota", "db")},
		"with --context: Pod/a.":                                    {Pool, Web, other("Pod", "a")},
		"no part: Secret, Service, documents that are no manifests": {Pool, Web, other("Service", "a"), other("Service", "b"), other("Secret", "c"), "a: b"},
		"deployment/default/web spec.template.spec.replicas":        {Pool, InPod("replicas: 3")},
		"PersistentVolumeClaims are not in the input":               {Pool, InPod("volumes: [{name: a, persistentVolumeClaim: {claimName: a}}]")},
		"Readiness gates":                                           {Pool, InPod("readinessGates: [{conditionType: a}]")},
		"Custom schedulers":                                         {Pool, InPod("schedulerName: volcano")},
		"RuntimeClasses are not in the input":                       {Pool, InPod("runtimeClassName: kata")},
		"postStart":                                                 {Pool, InContainer("lifecycle: {postStart: {sleep: {seconds: 1}}}")},
		"treated as always set":                                     {Pool, InPod(`nodeSelector: {karpenter.sh/initialized: "true"}`)},
		"whom; add them: gold":                                      {Pool, InPod("priorityClassName: gold")},
		"to the pod's spec.tolerations":                             {Pool, annotated("tolerations")},
		"to the pod's spec.affinity":                                {Pool, annotated("affinity")},
		"the pod's spec.priorityClassName":                          {Pool, annotated("critical-pod")},
		"tolerate node.kubernetes.io/not-ready":                     {Pool, InPod("tolerations: [{key: node.alpha.kubernetes.io/notReady, operator: Exists}]")},
		"successor is node.kubernetes.io/unreachable":               {Pool + "      taints: [{key: node.alpha.kubernetes.io/unreachable, effect: NoExecute}]", Web},
		"Capacity reservations of unknown":                          {Pool, Web, Class + "  capacityReservationSelectorTerms: [{id: cr-1}]"},
		"killed after 30s, p95 of startup 3m": {
			Drift + `workloads: [{target: "*", startup: {p50: 30s, p95: 3m}}]`, Pool, InContainer("livenessProbe: {initialDelaySeconds: 10}") + probe,
		},
		`("0 25 * * *")`:           {budgets(`{nodes: "0", schedule: "0 25 * * *", duration: 1h}`), Web},
		"budget of zero":           {Drift + "karpenter: {budget: 3}", budgets(`{nodes: "0"}`), Web},
		"select no workload":       {Pool, Web, Swap(PDB, "{name: web}", "{name: web, namespace: shop}")},
		"(again and web)":          {Pool, Web, PDB, Swap(PDB, "name: web", "name: again")},
		"insists on it and loops":  {Drift + "cloud: {instanceTypes: [{name: a, cpu: 1, memory: 1Gi, price: 1}]}", Swap(Pool, "[on-demand]", "[on-demand, spot]"), Web},
		"no instance type meets":   {Pool + "        - {key: node.kubernetes.io/instance-type, operator: In, values: [z9.huge]}", Web},
		"allows none of cloud":     {Drift + "cloud: {zones: [a]}", Pool + "        - {key: topology.kubernetes.io/zone, operator: In, values: [b]}", Web},
		"so they expire at 0s":     {Drift + "nodes: [{nodePool: default, instanceType: m5.large, age: 31d}]", Pool, Web},
		"There are no workloads":   {Pool},
		"nothing starts a rollout": {Header, Pool, Web},
	} {
		t.Run(want, func(t *testing.T) {
			warnings := MustParse(t, documents...).Warnings()
			require.Len(t, warnings, 1)
			assert.Contains(t, warnings[0], want)
		})
	}
}

func TestAssumptions(t *testing.T) {
	const release = Header + "events: [{at: 0s, releaseAMI: {}}]"
	for want, documents := range map[string][]string{
		"drift every NodePool at 0s":           {Pool},
		"launch 2.5s, ready 4s, terminate 1m.": {Drift + "cloud: {latency: {register: 9s}}", Pool},
		"a floor: default/web (0s).":           {Pool, Web},
		"run one pod: default/web.":            {Pool, Swap(Web, "  replicas: 4\n", "")},
		"Spot costs 60% less":                  {Swap(Pool, "on-demand", "spot")},
		"(cloud.startupTaints): cni.":          {Pool + "      startupTaints: [{key: cni, effect: NoSchedule}]"},
		"not in the input: default.":           {Pool},
		"eu-west-1a, eu-west-1b, eu-west-1c.":  {Pool + "        - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1b]}"},
		"after up to 24h":                      {release, Pool, Class},
		"within seconds":                       {release, Pool, Swap(Class, "latest", "v20260101")},
		"after up to 2m":                       {release, Pool},
	} {
		assert.Contains(t, strings.Join(MustParse(t, documents...).Assumptions(), "\n"), want)
	}
}

func TestOnlyPodAgesIsAssumedWhenAllIsGiven(t *testing.T) {
	assumptions := MustParse(t, Drift+`
cloud: {zones: [a], latency: {launch: 1s, register: 1s, ready: 1s, terminate: 1s}}
nodes: [{nodePool: default, instanceType: m5.large, age: 1h}]
workloads: [{target: "*", imagePull: 0s, startup: 0s, shutdown: 0s}]`, Pool, Class, Web).Assumptions()
	require.Len(t, assumptions, 1)
	assert.Contains(t, assumptions[0], "podAges: mixed")
}

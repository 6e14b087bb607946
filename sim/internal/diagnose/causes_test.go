package diagnose_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	webRef, poolRef, groupRef = "deployment/default/web", "nodepool/default", "nodegroup/main"

	zoneKey, hostKey = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
	webSelector      = "labelSelector: {matchLabels: {app: web}}"
	webCPU           = WebPod + "spec.containers[0].resources.requests.cpu="
)

// causeCase is a story, what its finding must say, and a part of the settings of a fix, if it must have one.
type causeCase struct {
	story             Story
	object, says, fix string
}

func (c causeCase) check(t *testing.T, engine string, harm result.Harm) Played {
	t.Helper()
	run := c.story.Run(t, engine)
	for _, f := range run.Findings {
		if f.Harm == harm && f.Object == c.object {
			assert.Contains(t, f.Text, c.says)
			if c.fix != "" {
				require.NotEmpty(t, f.Fixes)
				assert.Contains(t, f.Fixes[0].Set[0], c.fix)
			}
			return run
		}
	}
	require.Failf(t, "no such finding", "%s of %s", harm, c.object)
	return run
}

func spreadOver(key string) string {
	return WebPod + "spec.topologySpreadConstraints=[{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, topologyKey: " +
		key + ", " + webSelector + "}]"
}

func apartOver(key string) string {
	return WebPod + "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution=[{topologyKey: " +
		key + ", " + webSelector + "}]"
}

func scaleWebTo(replicas string) string {
	return "{at: 0s, scale: {target: deployment/web, replicas: " + replicas + "}}"
}

func TestAPendingPodGetsTheConstraintThatRuledItOut(t *testing.T) {
	const api, apiPod = "deployment/default/api", "deployment/api:spec.template.spec."
	const port = "ports: [{containerPort: 80, hostPort: 80}]"
	OnEachEngine(t, func(t *testing.T, engine string) {
		for kind, base := range map[string]Story{"pool": ThreeNodes().Events(), "group": ScalingGroup()} {
			withAPI := base.Add(Deployment("api", 0, "1")).Events("{at: 0s, scale: {target: deployment/api, replicas: 1}}")
			onePerZone := base.Sized(2, 1).Events(scaleWebTo("3"))
			cases := map[string]causeCase{
				"label": {withAPI.Set(apiPod + "nodeSelector={team: shop}"),
					api, "select team=shop, and nodes have no such label", `labels["team"]`},
				"resource": {withAPI.Set(apiPod + "containers[0].resources.requests.memory=20Gi"),
					api, "requests 20Gi memory, and the most that a node has after its DaemonSets is 16Gi (c4)", ""},
				"anti-affinity": {onePerZone.Set(apartOver(zoneKey)), webRef, "required pod anti-affinity over " + zoneKey, "podAntiAffinity"},
				"affinity": {withAPI.Set(apiPod + "affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution=" +
					"[{topologyKey: " + hostKey + ", " + webSelector + "}]"), api, "needs a pod of " + webRef, "podAffinity"},
				"host port": {withAPI.Add(Daemons("agent", "0", "")).Set(apiPod+"containers[0]={name: main, "+port+"}",
					"daemonset/agent:spec.template.spec.containers[0]={name: main, "+port+"}"),
					api, "host port of the pods is taken by daemonset/default/agent", ""},
			}
			if kind == "pool" {
				cases["limit"] = causeCase{base.Set(Pool + "limits={cpu: 12, memory: 1Ti}").Events(scaleWebTo("9")),
					poolRef, "limits.cpu is 12, with 12 in use, and another node takes 4.", "limits.cpu=20"}
				cases["taint"] = causeCase{withAPI.Set(Template+"taints=[{key: gpu, effect: NoSchedule}]", WebPod+"spec.tolerations=[{key: gpu}]"),
					api, "the taint gpu:NoSchedule", "tolerations"}
			} else {
				cases["limit"] = causeCase{base.Events(scaleWebTo("23")), groupRef, "is at its maximum of 10", "max=12"}
			}
			for name, c := range cases {
				t.Run(kind+" "+name, func(t *testing.T) {
					AssertWarns(t, c.check(t, engine, result.HarmPending).Remedies, c.says)
				})
			}
		}
	})
}

func TestAGroupOverSeveralZonesMissesTheZoneOfAVolume(t *testing.T) {
	story := ScalingGroup().Sized(1, 2).Set("nodes[0].zone=a").Add(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db},
		spec: {replicas: 0, selector: {matchLabels: {app: db}}, volumeClaimTemplates: [{metadata: {name: data},
		spec: {storageClassName: only-b, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],
		template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main}]}}}}`,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: only-b}, provisioner: ebs.csi.aws.com,
		volumeBindingMode: WaitForFirstConsumer, allowedTopologies: [{matchLabelExpressions: [{key: `+zoneKey+`, values: [b]}]}]}`).
		Events("{at: 0s, scale: {target: statefulset/db, replicas: 1}}")
	causeCase{story, groupRef, "volume needs the zone b, but the Cluster Autoscaler takes a new node to be in a", "zones: [b]"}.
		check(t, "fast", result.HarmPending)
	causeCase{story.Set("clusterAutoscaler.nodeGroups[0].zones=[a]"), "statefulset/default/db",
		"volumes need the zone b, and their nodes can be only in a", ""}.check(t, "fast", result.HarmPending)
}

func TestWhatHoldsARolloutOrAnUpdateIsNamed(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		for name, c := range map[string]causeCase{
			"a zone that another pool brings": {
				ThreeNodes().Sized(2, 2).Add(NodePool("spare")).Set(spreadOver(zoneKey),
					"nodepool/spare:spec.template.spec.requirements[2]={key: "+zoneKey+", operator: In, values: [a, z]}"),
				"nodepool/spare", "it counts z because of nodepool/spare", `requirements[2].values=["a"]`},
			"a label that the pool lost": {
				ThreeNodes().Set(Pool+"template.metadata.labels={team: old}", WebPod+"spec.nodeSelector={team: old}").
					Events(Patch("0s", poolRef, "{spec: {template: {metadata: {labels: {team: new}}}}}")),
				webRef, "6 pods of " + webRef + " would fit on no other node", "nodeSelector"},
			"a surge pod": {
				ThreeNodes().Sized(2, 1).Set(apartOver(zoneKey)).Events("{at: 0s, restart: {target: deployment/web}}"),
				webRef, "(pods: 1 in a and 1 in b)", "maxUnavailable=1"},
		} {
			t.Run(name, func(t *testing.T) { c.check(t, engine, result.HarmStuck) })
		}
	})
}

func TestOverloadGetsItsCause(t *testing.T) {
	const hpaRef = "hpa/default/web"
	loaded := ThreeNodes().Events().Set("duration=1h", "demand=[{target: deployment/web, steps: {0s: 6, 5m: 20}}]")
	scaled := loaded.Add(`{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {minReplicas: 6,
		maxReplicas: 20, targetCPUUtilizationPercentage: 80, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	limited := scaled.Set(Pool + "limits={cpu: 12}")
	for name, c := range map[string]causeCase{
		"no HPA":                          {loaded, webRef, "takes 10 pods. It has 6 replicas, and no HPA", "replicas=10"},
		"maximum":                         {scaled.Set("hpa/web:spec.maxReplicas=8"), hpaRef, "stops at maxReplicas of 8", "maxReplicas=10"},
		"slow to add":                     {scaled, hpaRef, "too few were warm at 5m", "minReplicas=10"},
		"limit at a peak that has passed": {limited.Set("demand[0].steps={0s: 6, 5m: 20, 35m: 6}"), poolRef, "no node took", "limits.cpu="},
		"limit":                           {limited, poolRef, "limits.cpu is 12", "limits.cpu="},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, "fast", result.HarmOverload) })
	}
}

func TestAnIdleNodeGetsTheReasonThatItStays(t *testing.T) {
	small := func(s Story) Story { return s.Sized(3, 1).Set(webCPU + "500m") }
	pool := small(ThreeNodes().Consolidating("WhenEmptyOrUnderutilized", "0s"))
	group := small(ScalingGroup()).Set("duration=30m")
	large := pool.Sized(1, 2).Set("nodes[0].instanceType=c8", webCPU+"1200m")
	const preferApart = WebPod + "spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution=" +
		"[{weight: 1, podAffinityTerm: {topologyKey: " + hostKey + ", " + webSelector + "}}]"
	OnEachEngine(t, func(t *testing.T, engine string) {
		for _, c := range []causeCase{
			{pool.Set(Pool + "disruption.consolidationPolicy=WhenEmpty"), poolRef, "is WhenEmpty", ""},
			{pool.Set(Pool + "disruption.consolidateAfter=Never"), poolRef, "3 mostly idle nodes at 12% of CPU requested, for $0.60", ""},
			{pool.Set(Budgets + `[{nodes: "0"}]`), poolRef, "A budget of 0", ""},
			{pool.Add(PDB("web", "web", "minAvailable: 3")), "pdb/default/web", "No eviction is allowed", ""},
			{pool.Set(WebPod + DoNotDisrupt + `"true"`), webRef, "do-not-disrupt", ""},
			{pool.Set(spreadOver(hostKey)), webRef, "required topology spread over " + hostKey, ""},
			{pool.Set(preferApart), webRef, "preferred pod anti-affinity", ""},
			{large.Allowing("c2, c8"), poolRef, "2 nodes of c2 would cost less", ""},
			{OnSpot().Consolidating("WhenEmptyOrUnderutilized", "0s").Sized(1, 1).Allowing("m5.large, m5.2xlarge").Set(webCPU + "500m"),
				poolRef, "SpotToSpotConsolidation is off", ""},
			{group.Set("clusterAutoscaler.nodeGroups[0].min=3"), groupRef, "at its min", ""},
			{group.Set(WebPod + "spec.volumes=[{name: tmp, emptyDir: {}}]"), webRef, "local storage", ""},
			{group.Set(apartOver(hostKey)), webRef, "required pod anti-affinity over " + hostKey, ""},
		} {
			t.Run(c.says, func(t *testing.T) { assert.Empty(t, c.check(t, engine, result.HarmIdle).Remedies) })
		}
		for _, thrifty := range []Story{pool, group} {
			for _, f := range thrifty.Run(t, engine).Findings {
				assert.NotEqual(t, result.HarmIdle, f.Harm, "the last node has no cheaper place")
			}
		}
	})
}

package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	scan     = 10 // the Cluster Autoscaler's interval
	caFlag   = "clusterAutoscaler."
	caGroups = "clusterAutoscaler.nodeGroups="
	evictAs  = `metadata.annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"]=`
)

// scalingGroup is threeNodes with a node group "main" of 0 to 10 c4 nodes in the place of the NodePool, and no events.
func scalingGroup() story {
	return threeNodes().events().set("nodepool/default=null", caGroups+"[{name: main, instanceType: c4, max: 10}]",
		"nodes=[{nodeGroup: main, count: 3, pods: {deployment/web: 2}}]")
}

// halfEmpty has one pod of web on each of the three nodes, which is just the threshold, and runs for an hour.
func halfEmpty() story { return scalingGroup().sized(3, 1).set("duration=1h") }

func scaleWeb(replicas int) string {
	return fmt.Sprintf("{at: 100s, scale: {target: deployment/web, replicas: %d}}", replicas)
}

// grown sums the nodes that were asked of each group.
func (p played) grown() map[string]int {
	sum := map[string]int{}
	for _, e := range p.log.of("scale-up") {
		var nodes int
		_, _ = fmt.Sscan(detail(e, "nodes"), &nodes)
		sum[e.Name] += nodes
	}
	return sum
}

func TestScaleUpPaysForPodsOnce(t *testing.T) {
	run := scalingGroup().events(scaleWeb(13)).set("cloud.latency.register=5m").run(t, "fast")
	assert.Equal(t, result.Settled, run.Outcome)
	assert.Equal(t, []string{"4"}, run.log.of("scale-up").values("nodes"))
	assertBetween(t, 102, 102+scan, run.log.of("scale-up").first(t).Seconds, "the scale-up")
	assert.Contains(t, run.ClusterAutoscaler, "not linked")
}

func TestTheAutoscalerBuildsTheStartingCluster(t *testing.T) {
	run := scalingGroup().set("nodes=null").run(t, "fast")
	assert.Len(t, run.log.of("present"), 3)
	assert.Empty(t, run.grown())
}

func TestTheEstimateFollowsTheSchedulersFilters(t *testing.T) {
	const daemon = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
 template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: a, image: a, resources: {requests: {cpu: 500m}}}]}}}}`
	const selector = "labelSelector: {matchLabels: {app: web}}"
	none := scalingGroup().set("nodes=null", "deployment/web:spec.replicas=0").events(scaleWeb(6))
	zonal := none.set(caGroups + "[{name: a, instanceType: c8, zones: [a], min: 1, max: 9}, {name: b, instanceType: c4, zones: [b], min: 1, max: 9}]")
	for name, test := range map[string]struct {
		story story
		want  map[string]int
	}{
		"resources":  {none, map[string]int{"main": 3}},
		"DaemonSets": {none.add(daemon), map[string]int{"main": 6}},
		"anti-affinity": {none.set(webPod + "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution=[{topologyKey: kubernetes.io/hostname, " + selector + "}]"),
			map[string]int{"main": 6}},
		"zone spread": {zonal.set(webPod + "spec.topologySpreadConstraints=[{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, " + selector + "}]"),
			map[string]int{"b": 1}},
		"taints": {none.set(caGroups + "[{name: a, instanceType: c4, max: 9, taints: [{key: x, effect: NoSchedule}]}, {name: b, instanceType: c8, max: 9}]"),
			map[string]int{"b": 2}},
		"balancing": {none.events(scaleWeb(8)).set(caFlag+"balanceSimilarNodeGroups=true", caGroups+"[{name: a, instanceType: c4, zones: [a], max: 3}, {name: b, instanceType: c4, zones: [b], max: 3}]"),
			map[string]int{"a": 2, "b": 2}},
	} {
		t.Run(name, func(t *testing.T) {
			run := test.story.run(t, "fast")
			assert.Equal(t, test.want, run.grown())
			assert.Equal(t, result.Settled, run.Outcome)
		})
	}
}

// Five pods of 2 CPUs: "small" takes two with no waste, "mid" all on three nodes, and "big" all on two.
func TestExpanders(t *testing.T) {
	s := scalingGroup().set("nodes=null", "deployment/web:spec.replicas=0", caGroups+
		"[{name: small, instanceType: c2, max: 2, priority: 1}, {name: mid, instanceType: c4, max: 9, priority: 1}, {name: big, instanceType: c8, max: 9, priority: 5}]").events(scaleWeb(5))
	for expander, want := range map[string]string{"least-waste": "small", "priority": "big", "least-nodes,most-pods": "big", "most-pods,least-waste": "mid"} {
		assert.Equal(t, want, s.set(caFlag+"expander="+expander).run(t, "fast").log.of("scale-up").first(t).Name, expander)
	}
	drawn := map[string]bool{}
	for seed := range 20 {
		drawn[s.set(caFlag+"expander=random", fmt.Sprint("seed=", seed)).run(t, "fast").log.of("scale-up").first(t).Name] = true
	}
	assert.Len(t, drawn, 3)
}

func TestAnUnsettledRunSaysWhyNoGroupGrows(t *testing.T) {
	more := scalingGroup().events(scaleWeb(30))
	for why, test := range map[string]struct {
		story   story
		outcome result.Outcome
	}{
		"node group main is at its maximum of 10": {more, result.Stuck},
		"maxNodesTotal":                      {more.set(caFlag + "maxNodesTotal=5"), result.Stuck},
		"a new node of no group would fit":   {scalingGroup().add(deployment("huge", 1, "5")), result.Stuck},
		"below expendablePodsPriorityCutoff": {more.set(caFlag + "expendablePodsPriorityCutoff=1"), result.Stuck},
		"in back-off because EC2 answered":   {more.events("{at: 0s, shortage: {}}", scaleWeb(8)).set("timeout=5m"), result.Timeout},
		"the Cluster Autoscaler has stopped": {scalingGroup().sized(8, 2).events("{at: 0s, failNodes: {nodes: {count: 4}, mode: notReady}}"), result.Stuck},
	} {
		t.Run(why, func(t *testing.T) {
			run := test.story.run(t, "fast")
			assert.Equal(t, test.outcome, run.Outcome)
			assertWarns(t, run.Remedies, why)
		})
	}
}

func TestAGroupBacksOffForLongerEachTime(t *testing.T) {
	run := scalingGroup().events("{at: 0s, shortage: {}}", scaleWeb(8)).set("duration=2h").run(t, "fast")
	failures, tries := run.log.of("backed-off").times(), run.log.of("scale-up").times()
	require.Greater(t, len(tries), 5)
	for i, minutes := range []float64{5, 10, 20, 30, 30} {
		assertBetween(t, 0, 2+60+scan, failures[i]-tries[i], "the time to learn of the refusal")
		assertBetween(t, 60*minutes-0.01, 60*minutes+scan, tries[i+1]-failures[i], "the back-off")
	}
}

func TestNodesThatDoNotRegisterTimeOutAndAnotherGroupIsTried(t *testing.T) {
	run := scalingGroup().events(scaleWeb(8)).set("duration=20m", "cloud.latency.register=1h", caFlag+"expander=priority",
		firstGroup+"priority=1", caFlag+"nodeGroups[1]={name: spare, instanceType: c4, max: 5}").run(t, "fast")
	asked := run.log.of("scale-up").about("main").first(t).Seconds
	assertBetween(t, 900, 900+scan, run.log.of("backed-off").first(t).Seconds-asked, "the timeout")
	assertBetween(t, 900, 900+2*scan, run.log.of("scale-up").about("spare").first(t).Seconds-asked, "the second choice")
	assert.Len(t, run.log.of("instance-gone"), 1)
}

func TestScaleDownDrainsANodeThatStaysUnneeded(t *testing.T) {
	run := halfEmpty().run(t, "fast")
	require.Len(t, run.starts("Underutilized"), 1)
	start := run.starts("Underutilized")[0]
	assertBetween(t, 600, 600+2*scan, start, "the removal")
	assert.InDelta(t, start+5, run.log.of("pod-evicted").first(t).Seconds, 0.01)
	assert.Equal(t, 2, run.Summary.FinalNodes)
	assert.Empty(t, run.grown())
	taints := strings.Join(run.log.of("taint-added").values("taint"), " ")
	assert.Regexp(t, "^DeletionCandidateOfClusterAutoscaler.* ToBeDeletedByClusterAutoscaler", taints)
}

func TestWhatBlocksScaleDown(t *testing.T) {
	const volumes = webPod + "spec.volumes="
	scratch, strict := halfEmpty().set(volumes+"[{name: tmp, emptyDir: {}}]"), halfEmpty().add(pdb("web", "web", "maxUnavailable: 0"))
	for name, test := range map[string]struct {
		story story
		nodes int
	}{
		"threshold":           {halfEmpty().set(caFlag + "scaleDownUtilizationThreshold=0.49"), 3},
		"minimum":             {halfEmpty().set(firstGroup + "min=3"), 3},
		"disabled":            {halfEmpty().set(caFlag + "scaleDownEnabled=false"), 3},
		"no room elsewhere":   {halfEmpty().set(webPod + "spec.containers[0].ports=[{containerPort: 80, hostPort: 80}]"), 3},
		"unsafe":              {halfEmpty().set(webPod + evictAs + `"false"`), 3},
		"on completion":       {halfEmpty().set(webPod + evictAs + "on-completion"), 3},
		"PDB":                 {strict, 3},
		"PDB deleted":         {strict.events("{at: 20m, delete: {target: pdb/web}}"), 2},
		"emptyDir":            {scratch, 3},
		"hostPath":            {halfEmpty().set(volumes + "[{name: tmp, hostPath: {path: /x}}]"), 3},
		"emptyDir in memory":  {halfEmpty().set(volumes + "[{name: tmp, emptyDir: {medium: Memory}}]"), 2},
		"emptyDir, but safe":  {scratch.set(webPod + evictAs + `"true"`), 2},
		"emptyDir, listed":    {scratch.set(webPod + `metadata.annotations["cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"]=x,tmp`), 2},
		"emptyDir, by a flag": {scratch.set(caFlag + "skipNodesWithLocalStorage=false"), 2},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, test.nodes, test.story.run(t, "fast").Summary.FinalNodes) })
	}
}

func TestASystemPodBlocksForItsFirstHour(t *testing.T) {
	dns := strings.Replace(deployment("dns", 3, "1"), "{name: dns}", "{name: dns, namespace: kube-system}", 1)
	run := scalingGroup().sized(3, 0).add(dns).set("duration=2h", "nodes[0].age=30m", "nodes[0].pods={deployment/dns: 1}").run(t, "fast")
	assertBetween(t, 1800+600-leadSeconds, 1800+300+600+2*scan, run.starts("Underutilized")[0], "the first removal")
}

const leadSeconds = 10 // by which the starting pods are older than their nodes' age says

func TestScaleDownParallelism(t *testing.T) {
	empty := scalingGroup().set(firstGroup+"max=30", "duration=1h").sized(25, 0).run(t, "fast")
	starts := empty.starts("Empty")
	require.Len(t, starts, 25)
	assert.Equal(t, starts[0], starts[9])
	assert.GreaterOrEqual(t, starts[10], starts[0]+5)

	sparse := scalingGroup().sized(8, 1).set("duration=1h", webPod+"spec.containers[0].resources.requests.cpu=100m")
	one, four := sparse.run(t, "fast").starts("Underutilized"), sparse.set(caFlag+"maxDrainParallelism=4").run(t, "fast").starts("Underutilized")
	require.Len(t, one, 7)
	assert.GreaterOrEqual(t, one[1], one[0]+5+shutdown)
	assert.Equal(t, four[0], four[3])
}

func TestAScaleUpDelaysEveryScaleDown(t *testing.T) {
	run := scalingGroup().set("duration=1h", caFlag+"scaleDownDelayAfterAdd=30m", caFlag+"nodeGroups[1]={name: idle, instanceType: c2, initial: 1, max: 1, taints: [{key: x, effect: NoSchedule}]}").
		events(scaleWeb(8)).run(t, "fast")
	assertBetween(t, 1800, 1800+scan, run.starts("Empty")[0]-run.log.of("scale-up").first(t).Seconds, "the delay")
}

func TestADrainThatAPDBRefusesIsGivenUp(t *testing.T) {
	run := halfEmpty().add(pdb("web", "web", "maxUnavailable: 0")).set(webPod+evictAs+`"true"`, "duration=13m").run(t, "fast")
	assert.InDelta(t, run.starts("Underutilized")[0]+5+110, run.log.of("scale-down-failed").first(t).Seconds, 0.01)
	assert.Empty(t, run.log.of("pod-evicted"))
}

func TestAnUnreadyNodeGoesAfterTheUnreadyTime(t *testing.T) {
	run := scalingGroup().events("{at: 0s, failNodes: {nodes: {count: 1}, mode: unreachable}}").run(t, "fast")
	const overdue = 30 + 30 + 30 // its pods count until twice their grace period, and a little more, has passed
	assertBetween(t, 1200+overdue-slack, 1200+overdue+2*scan, run.starts("Unready")[0]-run.log.with("by=taint-manager").first(t).Seconds, "the wait")
	assert.Equal(t, result.Settled, run.Outcome)
}

// Edits of a PDB that selects nothing make every scan run, and must change nothing.
func TestSleepingThroughScansChangesNothing(t *testing.T) {
	const noise = "{at: %ds, apply: %s}"
	for name, test := range map[string]struct {
		story  story
		events []string
	}{
		"up and down": {scalingGroup(), []string{scaleWeb(19), "{at: 8m, scale: {target: deployment/web, replicas: 5}}"}},
		"shortage":    {scalingGroup(), []string{"{at: 0s, shortage: {for: 12m}}", scaleWeb(9)}},
		"blocked":     {halfEmpty().add(pdb("web", "web", "maxUnavailable: 0")), []string{"{at: 13m, delete: {target: pdb/web}}"}},
		"broken":      {scalingGroup(), []string{"{at: 0s, failNodes: {nodes: {count: 1}, mode: unreachable}}"}},
		"requests":    {requesting(atomicClass, 8).add(provisioningRequest("second", atomicClass, 6)), []string{scaleWeb(3)}},
	} {
		t.Run(name, func(t *testing.T) {
			logOf := func(events []string) eventLog {
				return test.story.events(events...).set("duration=40m").run(t, "fast").log.where(func(e result.Event) bool { return e.Name != "noise" })
			}
			quiet := logOf(test.events)
			for at := 0; at < 2400; at += scan {
				test.events = append(test.events, fmt.Sprintf(noise, at, pdb("noise", "none", "maxUnavailable: 1")))
			}
			assertSameLog(t, quiet, logOf(test.events))
		})
	}
}

package clusterautoscaler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	scan    = 10 // the Cluster Autoscaler's interval
	evictAs = `metadata.annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"]=`
)

// halfEmpty has one pod of web on each of the three nodes, which is just the threshold, and runs for an hour.
func halfEmpty() Story { return ScalingGroup().Sized(3, 1).Set("duration=1h") }

func scaleWeb(replicas int) string {
	return fmt.Sprintf("{at: 100s, scale: {target: deployment/web, replicas: %d}}", replicas)
}

func TestScaleUpPaysForPodsOnce(t *testing.T) {
	run := ScalingGroup().Events(scaleWeb(13)).Set("cloud.latency.register=5m").Run(t, "fast")
	assert.Equal(t, result.Settled, run.Outcome)
	assert.Equal(t, []string{"4"}, run.Log.Of("scale-up").Values("nodes"))
	AssertBetween(t, 102, 102+scan, run.Log.Of("scale-up").First(t).Seconds, "the scale-up")
	assert.Contains(t, run.ClusterAutoscaler, "not linked")
}

func TestTheAutoscalerBuildsTheStartingCluster(t *testing.T) {
	run := ScalingGroup().Set("nodes=null").Run(t, "fast")
	assert.Len(t, run.Log.Of("present"), 3)
	assert.Empty(t, run.Grown())
}

func TestTheEstimateFollowsTheSchedulersFilters(t *testing.T) {
	const daemon = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
 template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: a, image: a, resources: {requests: {cpu: 500m}}}]}}}}`
	const selector = "labelSelector: {matchLabels: {app: web}}"
	none := ScalingGroup().Set("nodes=null", "deployment/web:spec.replicas=0").Events(scaleWeb(6))
	zonal := none.Set(NodeGroups + "[{name: a, instanceType: c8, zones: [a], min: 1, max: 9}, {name: b, instanceType: c4, zones: [b], min: 1, max: 9}]")
	for name, test := range map[string]struct {
		story Story
		want  map[string]int
	}{
		"resources":  {none, map[string]int{"main": 3}},
		"DaemonSets": {none.Add(daemon), map[string]int{"main": 6}},
		"anti-affinity": {none.Set(WebPod + "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution=[{topologyKey: kubernetes.io/hostname, " + selector + "}]"),
			map[string]int{"main": 6}},
		"zone spread": {zonal.Set(WebPod + "spec.topologySpreadConstraints=[{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, " + selector + "}]"),
			map[string]int{"b": 1}},
		"taints": {none.Set(NodeGroups + "[{name: a, instanceType: c4, max: 9, taints: [{key: x, effect: NoSchedule}]}, {name: b, instanceType: c8, max: 9}]"),
			map[string]int{"b": 2}},
		"balancing": {none.Events(scaleWeb(8)).Set(AutoscalerFlag+"balanceSimilarNodeGroups=true", NodeGroups+"[{name: a, instanceType: c4, zones: [a], max: 3}, {name: b, instanceType: c4, zones: [b], max: 3}]"),
			map[string]int{"a": 2, "b": 2}},
	} {
		t.Run(name, func(t *testing.T) {
			run := test.story.Run(t, "fast")
			assert.Equal(t, test.want, run.Grown())
			assert.Equal(t, result.Settled, run.Outcome)
		})
	}
}

// Five pods of 2 CPUs: "small" takes two with no waste, "mid" all on three nodes, and "big" all on two.
func TestExpanders(t *testing.T) {
	s := ScalingGroup().Set("nodes=null", "deployment/web:spec.replicas=0", NodeGroups+
		"[{name: small, instanceType: c2, max: 2, priority: 1}, {name: mid, instanceType: c4, max: 9, priority: 1}, {name: big, instanceType: c8, max: 9, priority: 5}]").Events(scaleWeb(5))
	for expander, want := range map[string]string{"least-waste": "small", "priority": "big", "least-nodes,most-pods": "big", "most-pods,least-waste": "mid"} {
		assert.Equal(t, want, s.Set(AutoscalerFlag+"expander="+expander).Run(t, "fast").Log.Of("scale-up").First(t).Name, expander)
	}
	drawn := map[string]bool{}
	for seed := range 20 {
		drawn[s.Set(AutoscalerFlag+"expander=random", fmt.Sprint("seed=", seed)).Run(t, "fast").Log.Of("scale-up").First(t).Name] = true
	}
	assert.Len(t, drawn, 3)
}

func TestAnUnsettledRunSaysWhyNoGroupGrows(t *testing.T) {
	more := ScalingGroup().Events(scaleWeb(30))
	for why, test := range map[string]struct {
		story   Story
		outcome result.Outcome
	}{
		"the group is at its maximum of 10":  {more, result.Stuck},
		"maxNodesTotal":                      {more.Set(AutoscalerFlag + "maxNodesTotal=5"), result.Stuck},
		"a pod requests 5 cpu":               {ScalingGroup().Add(Deployment("huge", 1, "5")), result.Stuck},
		"below expendablePodsPriorityCutoff": {more.Set(AutoscalerFlag + "expendablePodsPriorityCutoff=1"), result.Stuck},
		"in back-off because EC2 answered":   {more.Events("{at: 0s, shortage: {}}", scaleWeb(8)).Set("timeout=5m"), result.Timeout},
		"the Cluster Autoscaler has stopped": {ScalingGroup().Sized(8, 2).Events("{at: 0s, failNodes: {nodes: {count: 4}, mode: notReady}}"), result.Stuck},
	} {
		t.Run(why, func(t *testing.T) {
			run := test.story.Run(t, "fast")
			assert.Equal(t, test.outcome, run.Outcome)
			AssertWarns(t, run.Remedies, why)
		})
	}
}

func TestAGroupBacksOffForLongerEachTime(t *testing.T) {
	run := ScalingGroup().Events("{at: 0s, shortage: {}}", scaleWeb(8)).Set("duration=2h").Run(t, "fast")
	failures, tries := run.Log.Of("backed-off").Times(), run.Log.Of("scale-up").Times()
	require.Greater(t, len(tries), 5)
	for i, minutes := range []float64{5, 10, 20, 30, 30} {
		AssertBetween(t, 0, 2+60+scan, failures[i]-tries[i], "the time to learn of the refusal")
		AssertBetween(t, 60*minutes-0.01, 60*minutes+scan, tries[i+1]-failures[i], "the back-off")
	}
}

func TestNodesThatDoNotRegisterTimeOutAndAnotherGroupIsTried(t *testing.T) {
	run := ScalingGroup().Events(scaleWeb(8)).Set("duration=20m", "cloud.latency.register=1h", AutoscalerFlag+"expander=priority",
		FirstGroup+"priority=1", AutoscalerFlag+"nodeGroups[1]={name: spare, instanceType: c4, max: 5}").Run(t, "fast")
	asked := run.Log.Of("scale-up").About("main").First(t).Seconds
	AssertBetween(t, 900, 900+scan, run.Log.Of("backed-off").First(t).Seconds-asked, "the timeout")
	AssertBetween(t, 900, 900+2*scan, run.Log.Of("scale-up").About("spare").First(t).Seconds-asked, "the second choice")
	assert.Len(t, run.Log.Of("instance-gone"), 1)
}

func TestScaleDownDrainsANodeThatStaysUnneeded(t *testing.T) {
	run := halfEmpty().Run(t, "fast")
	require.Len(t, run.Starts("Underutilized"), 1)
	start := run.Starts("Underutilized")[0]
	AssertBetween(t, 600, 600+2*scan, start, "the removal")
	assert.InDelta(t, start+5, run.Log.Of("pod-evicted").First(t).Seconds, 0.01)
	assert.Equal(t, 2, run.Summary.FinalNodes)
	assert.Empty(t, run.Grown())
	taints := strings.Join(run.Log.Of("taint-added").Values("taint"), " ")
	assert.Regexp(t, "^DeletionCandidateOfClusterAutoscaler.* ToBeDeletedByClusterAutoscaler", taints)
}

func TestWhatBlocksScaleDown(t *testing.T) {
	const volumes = WebPod + "spec.volumes="
	scratch, strict := halfEmpty().Set(volumes+"[{name: tmp, emptyDir: {}}]"), halfEmpty().Add(PDB("web", "web", "maxUnavailable: 0"))
	for name, test := range map[string]struct {
		story Story
		nodes int
	}{
		"threshold":           {halfEmpty().Set(AutoscalerFlag + "scaleDownUtilizationThreshold=0.49"), 3},
		"minimum":             {halfEmpty().Set(FirstGroup + "min=3"), 3},
		"disabled":            {halfEmpty().Set(AutoscalerFlag + "scaleDownEnabled=false"), 3},
		"no room elsewhere":   {halfEmpty().Set(WebPod + "spec.containers[0].ports=[{containerPort: 80, hostPort: 80}]"), 3},
		"unsafe":              {halfEmpty().Set(WebPod + evictAs + `"false"`), 3},
		"on completion":       {halfEmpty().Set(WebPod + evictAs + "on-completion"), 3},
		"PDB":                 {strict, 3},
		"PDB deleted":         {strict.Events("{at: 20m, delete: {target: pdb/web}}"), 2},
		"emptyDir":            {scratch, 3},
		"hostPath":            {halfEmpty().Set(volumes + "[{name: tmp, hostPath: {path: /x}}]"), 3},
		"emptyDir in memory":  {halfEmpty().Set(volumes + "[{name: tmp, emptyDir: {medium: Memory}}]"), 2},
		"emptyDir, but safe":  {scratch.Set(WebPod + evictAs + `"true"`), 2},
		"emptyDir, listed":    {scratch.Set(WebPod + `metadata.annotations["cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"]=x,tmp`), 2},
		"emptyDir, by a flag": {scratch.Set(AutoscalerFlag + "skipNodesWithLocalStorage=false"), 2},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, test.nodes, test.story.Run(t, "fast").Summary.FinalNodes) })
	}
}

func TestASystemPodBlocksForItsFirstHour(t *testing.T) {
	dns := strings.Replace(Deployment("dns", 3, "1"), "{name: dns}", "{name: dns, namespace: kube-system}", 1)
	run := ScalingGroup().Sized(3, 0).Add(dns).Set("duration=2h", "nodes[0].age=30m", "nodes[0].pods={deployment/dns: 1}").Run(t, "fast")
	AssertBetween(t, 1800+600-leadSeconds, 1800+300+600+2*scan, run.Starts("Underutilized")[0], "the first removal")
}

const leadSeconds = 10 // by which the starting pods are older than their nodes' age says

func TestScaleDownParallelism(t *testing.T) {
	empty := ScalingGroup().Set(FirstGroup+"max=30", "duration=1h").Sized(25, 0).Run(t, "fast")
	starts := empty.Starts("Empty")
	require.Len(t, starts, 25)
	assert.Equal(t, starts[0], starts[9])
	assert.GreaterOrEqual(t, starts[10], starts[0]+5)

	sparse := ScalingGroup().Sized(8, 1).Set("duration=1h", WebPod+"spec.containers[0].resources.requests.cpu=100m")
	one, four := sparse.Run(t, "fast").Starts("Underutilized"), sparse.Set(AutoscalerFlag+"maxDrainParallelism=4").Run(t, "fast").Starts("Underutilized")
	require.Len(t, one, 7)
	assert.GreaterOrEqual(t, one[1], one[0]+5+Shutdown)
	assert.Equal(t, four[0], four[3])
}

func TestAScaleUpDelaysEveryScaleDown(t *testing.T) {
	run := ScalingGroup().Set("duration=1h", AutoscalerFlag+"scaleDownDelayAfterAdd=30m", AutoscalerFlag+"nodeGroups[1]={name: idle, instanceType: c2, initial: 1, max: 1, taints: [{key: x, effect: NoSchedule}]}").
		Events(scaleWeb(8)).Run(t, "fast")
	AssertBetween(t, 1800, 1800+scan, run.Starts("Empty")[0]-run.Log.Of("scale-up").First(t).Seconds, "the delay")
}

func TestADrainThatAPDBRefusesIsGivenUp(t *testing.T) {
	run := halfEmpty().Add(PDB("web", "web", "maxUnavailable: 0")).Set(WebPod+evictAs+`"true"`, "duration=13m").Run(t, "fast")
	assert.InDelta(t, run.Starts("Underutilized")[0]+5+110, run.Log.Of("scale-down-failed").First(t).Seconds, 0.01)
	assert.Empty(t, run.Log.Of("pod-evicted"))
}

func TestAnUnreadyNodeGoesAfterTheUnreadyTime(t *testing.T) {
	run := ScalingGroup().Events("{at: 0s, failNodes: {nodes: {count: 1}, mode: unreachable}}").Run(t, "fast")
	const overdue = 30 + 30 + 30 // its pods count until twice their grace period, and a little more, has passed
	AssertBetween(t, 1200+overdue-Slack, 1200+overdue+2*scan, run.Starts("Unready")[0]-run.Log.With("by=taint-manager").First(t).Seconds, "the wait")
	assert.Equal(t, result.Settled, run.Outcome)
}

// Edits of a PDB that selects nothing make every scan run, and must change nothing.
func TestSleepingThroughScansChangesNothing(t *testing.T) {
	const noise = "{at: %ds, apply: %s}"
	for name, test := range map[string]struct {
		story  Story
		events []string
	}{
		"up and down": {ScalingGroup(), []string{scaleWeb(19), "{at: 8m, scale: {target: deployment/web, replicas: 5}}"}},
		"shortage":    {ScalingGroup(), []string{"{at: 0s, shortage: {for: 12m}}", scaleWeb(9)}},
		"blocked":     {halfEmpty().Add(PDB("web", "web", "maxUnavailable: 0")), []string{"{at: 13m, delete: {target: pdb/web}}"}},
		"broken":      {ScalingGroup(), []string{"{at: 0s, failNodes: {nodes: {count: 1}, mode: unreachable}}"}},
		"requests":    {requesting(AtomicClass, 8).Add(ProvisioningRequest("second", AtomicClass, 6)), []string{scaleWeb(3)}},
	} {
		t.Run(name, func(t *testing.T) {
			logOf := func(events []string) EventLog {
				return test.story.Events(events...).Set("duration=40m").Run(t, "fast").Log.Where(func(e result.Event) bool { return e.Name != "noise" })
			}
			quiet := logOf(test.events)
			for at := 0; at < 2400; at += scan {
				test.events = append(test.events, fmt.Sprintf(noise, at, PDB("noise", "none", "maxUnavailable: 1")))
			}
			AssertSameLog(t, quiet, logOf(test.events))
		})
	}
}

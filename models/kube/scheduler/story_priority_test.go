package scheduler_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

const addOneWebPod = "{at: 0s, scale: {target: deployment/web, replicas: 5}}"

func priorityClass(name, fields string) string {
	return fmt.Sprintf("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, %s}", name, fields)
}

// withPlaceholders is two nodes full of web, and a third that two placeholder pods keep.
func withPlaceholders() Story {
	return ThreeNodes().Sized(2, 2).Add(Deployment("spare", 2, "2"), priorityClass("spare", "value: -10")).Set(
		"deployment/spare:spec.template.spec.priorityClassName=spare", "deployment/spare:spec.template.spec.terminationGracePeriodSeconds=0",
		"nodes[1]={nodePool: default, instanceType: c4, count: 1, pods: {deployment/spare: 2}}")
}

func TestAPodTakesAPlaceholdersRoomAndThePlaceholderGetsANode(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := withPlaceholders().Events(addOneWebPod).Run(t, engine)
		require.Equal(t, result.Settled, p.Outcome)
		assert.Equal(t, [2]int{1, 1}, [2]int{p.Summary.Preemptions, p.Summary.NodesLaunched})
		AssertBetween(t, Startup, Startup+Slack, p.Log.OfPods("web").Of("pod-ready").First(t).Seconds, "the new pod's start")
		assert.Greater(t, p.Log.OfPods("spare").Of("pod-ready").First(t).Seconds, float64(Boot+Startup))
	})
}

func TestKarpenterLaunchesNothingForANominatedPod(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		// The victim takes 25s to go, and its successor is scaled away.
		p := withPlaceholders().Set("deployment/spare:spec.template.spec.terminationGracePeriodSeconds=30", "workloads[1]={target: deployment/spare, shutdown: 25s}").
			Events(addOneWebPod, "{at: 500ms, scale: {target: deployment/spare, replicas: 1}}").Run(t, engine)
		assert.Zero(t, p.Summary.NodesLaunched)
		AssertBetween(t, 25+Startup, 25+Startup+Slack, p.Log.OfPods("web").Of("pod-ready").First(t).Seconds, "the new pod's start")
	})
}

func TestAClassThatNeverPreemptsWaitsForANode(t *testing.T) {
	p := withPlaceholders().Add(priorityClass("polite", "value: 100, globalDefault: true, preemptionPolicy: Never")).Events(addOneWebPod).Run(t, "fast")
	assert.Zero(t, p.Summary.Preemptions)
	assert.Greater(t, p.Log.OfPods("web").Of("pod-ready").First(t).Seconds, float64(Boot+Startup))
}

func TestTheStartPreemptsOnlyWhereNoNodeCanBeAdded(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		s := withPlaceholders().Events().Set("deployment/web:spec.replicas=6", "duration=1m")
		for limit, spare := range map[string]int{"12": 0, "16": 2} {
			p := s.Set(Pool+"limits={cpu: "+limit+"}").Run(t, engine)
			assert.Equal(t, [2]int{6, spare}, [2]int{p.Web().MinReady, p.Workloads["default/spare"].MinReady})
			assert.Zero(t, p.Summary.Preemptions)
		}
	})
}

func TestACriticalDaemonSetMakesRoomOnFullNodes(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		s := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 0"))
		p := s.Events("{at: 0s, apply: "+Daemons("cni", "100m", "priorityClassName: system-node-critical")+"}").Run(t, engine)
		require.Equal(t, result.Settled, p.Outcome)
		assert.Equal(t, [2]int{3, 3}, [2]int{p.Summary.Preemptions, p.Web().MinReady})

		p = s.Events("{at: 0s, apply: "+Daemons("cni", "100m", "")+"}").Run(t, engine)
		assert.Zero(t, p.Summary.Preemptions)
		AssertWarns(t, p.Warnings, "daemonset/default/cni ends with no room")
	})
}

func TestADrainGoesInFourWavesByClassName(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		p := ThreeNodes().Sized(1, 1).Add(
			Deployment("dns", 1, "100m"), priorityClass("highest", "value: 1000000000"),
			Daemons("logs", "100m", "priorityClassName: highest"), Daemons("cni", "100m", "priorityClassName: system-node-critical"),
		).Set(WebPod+"spec.priorityClassName=highest", "deployment/dns:spec.template.spec.priorityClassName=system-cluster-critical").Run(t, engine)
		last := -float64(Shutdown)
		for _, workload := range []string{"web", "logs", "dns", "cni"} {
			at := p.Log.OfPods(workload).Of("pod-evicted").First(t).Seconds
			assert.GreaterOrEqual(t, at, last+Shutdown, "%s waits until the wave before it is gone", workload)
			last = at
		}
	})
}

func TestOnlyATolerationInTheSpecOpensANodeForCriticalAddons(t *testing.T) {
	const toleration = "[{key: CriticalAddonsOnly, operator: Exists}]"
	s := ThreeNodes().Events().Set("nodes=null", "duration=1s", Template+"taints=[{key: CriticalAddonsOnly, effect: NoSchedule}]")
	for name, c := range map[string]struct {
		settings []string
		ready    int
	}{
		"a toleration":       {[]string{WebPod + "spec.tolerations=" + toleration}, 6},
		"a critical class":   {[]string{WebPod + "spec.priorityClassName=system-cluster-critical"}, 0},
		"the old annotation": {[]string{WebPod + `metadata.annotations={scheduler.alpha.kubernetes.io/tolerations: '[{"key":"CriticalAddonsOnly","operator":"Exists"}]'}`}, 0},
		"a second taint":     {[]string{WebPod + "spec.tolerations=" + toleration, Template + "taints[1]={key: gpu, effect: NoSchedule}"}, 0},
	} {
		assert.Equal(t, c.ready, s.Set(c.settings...).Run(t, "fast").Web().MinReady, name)
	}
}

func TestTheOldFormsChangeNothing(t *testing.T) {
	s := withPlaceholders().Events(addOneWebPod, "{at: 2m, failNodes: {nodes: {count: 1, hosting: deployment/web}}}").Set("duration=15m")
	want := s.Run(t, "fast")
	require.Positive(t, want.Summary.TaintDeletions)
	old := s.Set(
		`deployment/spare:spec.template.metadata.annotations={scheduler.alpha.kubernetes.io/critical-pod: ""}`,
		WebPod+`metadata.annotations={scheduler.alpha.kubernetes.io/affinity: '{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[]}}}'}`,
		WebPod+"spec.tolerations=[{key: node.alpha.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]",
	).Run(t, "fast")
	AssertSameLog(t, want.Log, old.Log)
	assert.Len(t, old.Warnings, len(want.Warnings)+3)
}

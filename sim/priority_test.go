package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

const addOneWebPod = "{at: 0s, scale: {target: deployment/web, replicas: 5}}"

func priorityClass(name, fields string) string {
	return fmt.Sprintf("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, %s}", name, fields)
}

// daemons is a DaemonSet with the given fields in its pods' spec.
func daemons(name, cpu, fields string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}},
		template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, resources: {requests: {cpu: %[2]q}},
		readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}}], %[3]s}}}}`, name, cpu, fields)
}

// withPlaceholders is two nodes full of web, and a third that two placeholder pods keep.
func withPlaceholders() story {
	return threeNodes().sized(2, 2).add(deployment("spare", 2, "2"), priorityClass("spare", "value: -10")).set(
		"deployment/spare:spec.template.spec.priorityClassName=spare", "deployment/spare:spec.template.spec.terminationGracePeriodSeconds=0",
		"nodes[1]={nodePool: default, instanceType: c4, count: 1, pods: {deployment/spare: 2}}")
}

func (l eventLog) ofPods(workload string) eventLog {
	return l.where(func(e result.Event) bool { return e.Kind == "Pod" && strings.HasPrefix(e.Name, workload+"-") })
}

func TestAPodTakesAPlaceholdersRoomAndThePlaceholderGetsANode(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := withPlaceholders().events(addOneWebPod).run(t, engine)
		require.Equal(t, result.Settled, p.Outcome)
		assert.Equal(t, [2]int{1, 1}, [2]int{p.Summary.Preemptions, p.Summary.NodesLaunched})
		assertBetween(t, startup, startup+slack, p.log.ofPods("web").of("pod-ready").first(t).Seconds, "the new pod's start")
		assert.Greater(t, p.log.ofPods("spare").of("pod-ready").first(t).Seconds, float64(boot+startup))
	})
}

func TestKarpenterLaunchesNothingForANominatedPod(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		// The victim takes 25s to go, and its successor is scaled away.
		p := withPlaceholders().set("deployment/spare:spec.template.spec.terminationGracePeriodSeconds=30", "workloads[1]={target: deployment/spare, shutdown: 25s}").
			events(addOneWebPod, "{at: 500ms, scale: {target: deployment/spare, replicas: 1}}").run(t, engine)
		assert.Zero(t, p.Summary.NodesLaunched)
		assertBetween(t, 25+startup, 25+startup+slack, p.log.ofPods("web").of("pod-ready").first(t).Seconds, "the new pod's start")
	})
}

func TestAClassThatNeverPreemptsWaitsForANode(t *testing.T) {
	p := withPlaceholders().add(priorityClass("polite", "value: 100, globalDefault: true, preemptionPolicy: Never")).events(addOneWebPod).run(t, "fast")
	assert.Zero(t, p.Summary.Preemptions)
	assert.Greater(t, p.log.ofPods("web").of("pod-ready").first(t).Seconds, float64(boot+startup))
}

func TestTheStartPreemptsOnlyWhereNoNodeCanBeAdded(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		s := withPlaceholders().events().set("deployment/web:spec.replicas=6", "duration=1m")
		for limit, spare := range map[string]int{"12": 0, "16": 2} {
			p := s.set(pool+"limits={cpu: "+limit+"}").run(t, engine)
			assert.Equal(t, [2]int{6, spare}, [2]int{p.web().MinReady, p.Workloads["default/spare"].MinReady})
			assert.Zero(t, p.Summary.Preemptions)
		}
	})
}

func TestACriticalDaemonSetMakesRoomOnFullNodes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		s := threeNodes().add(pdb("web", "web", "maxUnavailable: 0"))
		p := s.events("{at: 0s, apply: "+daemons("cni", "100m", "priorityClassName: system-node-critical")+"}").run(t, engine)
		require.Equal(t, result.Settled, p.Outcome)
		assert.Equal(t, [2]int{3, 3}, [2]int{p.Summary.Preemptions, p.web().MinReady})

		p = s.events("{at: 0s, apply: "+daemons("cni", "100m", "")+"}").run(t, engine)
		assert.Zero(t, p.Summary.Preemptions)
		assertWarns(t, p.Warnings, "daemonset/default/cni ends with no room")
	})
}

func TestADrainGoesInFourWavesByClassName(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		p := threeNodes().sized(1, 1).add(
			deployment("dns", 1, "100m"), priorityClass("highest", "value: 1000000000"),
			daemons("logs", "100m", "priorityClassName: highest"), daemons("cni", "100m", "priorityClassName: system-node-critical"),
		).set(webPod+"spec.priorityClassName=highest", "deployment/dns:spec.template.spec.priorityClassName=system-cluster-critical").run(t, engine)
		last := -float64(shutdown)
		for _, workload := range []string{"web", "logs", "dns", "cni"} {
			at := p.log.ofPods(workload).of("pod-evicted").first(t).Seconds
			assert.GreaterOrEqual(t, at, last+shutdown, "%s waits until the wave before it is gone", workload)
			last = at
		}
	})
}

func TestOnlyATolerationInTheSpecOpensANodeForCriticalAddons(t *testing.T) {
	const toleration = "[{key: CriticalAddonsOnly, operator: Exists}]"
	s := threeNodes().events().set("nodes=null", "duration=1s", template+"taints=[{key: CriticalAddonsOnly, effect: NoSchedule}]")
	for name, c := range map[string]struct {
		settings []string
		ready    int
	}{
		"a toleration":       {[]string{webPod + "spec.tolerations=" + toleration}, 6},
		"a critical class":   {[]string{webPod + "spec.priorityClassName=system-cluster-critical"}, 0},
		"the old annotation": {[]string{webPod + `metadata.annotations={scheduler.alpha.kubernetes.io/tolerations: '[{"key":"CriticalAddonsOnly","operator":"Exists"}]'}`}, 0},
		"a second taint":     {[]string{webPod + "spec.tolerations=" + toleration, template + "taints[1]={key: gpu, effect: NoSchedule}"}, 0},
	} {
		assert.Equal(t, c.ready, s.set(c.settings...).run(t, "fast").web().MinReady, name)
	}
}

func TestTheOldFormsChangeNothing(t *testing.T) {
	s := withPlaceholders().events(addOneWebPod, "{at: 2m, failNodes: {nodes: {count: 1, hosting: deployment/web}}}").set("duration=15m")
	want := s.run(t, "fast")
	require.Positive(t, want.Summary.TaintDeletions)
	old := s.set(
		`deployment/spare:spec.template.metadata.annotations={scheduler.alpha.kubernetes.io/critical-pod: ""}`,
		webPod+`metadata.annotations={scheduler.alpha.kubernetes.io/affinity: '{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[]}}}'}`,
		webPod+"spec.tolerations=[{key: node.alpha.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]",
	).run(t, "fast")
	assertSameLog(t, want.log, old.log)
	assert.Len(t, old.Warnings, len(want.Warnings)+3)
}

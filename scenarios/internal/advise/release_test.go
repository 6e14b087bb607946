package advise_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func TestADifferenceIsNamedOnlyWhereTheInputAndTheVersionMeetIt(t *testing.T) {
	spread := func(more string) string {
		return "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, " +
			"whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}" + more + "}]"
	}
	port := InContainer("ports: [{containerPort: 80, hostPort: 80}]")
	daemon := Swap(port, "Deployment", "DaemonSet", "  replicas: 4\n", "", "web", "agent")
	database := Swap(InPod(spread("")), "Deployment", "StatefulSet") + "  volumeClaimTemplates: [{metadata: {name: data}}]\n"
	flexible := Pool + "        - {key: karpenter.k8s.aws/instance-family, operator: Exists, minValues: 2}\n"
	for _, c := range []struct {
		meets, spared, words string
		documents            []string
	}{
		{"1.2.0", "1.3.0", "ignores a spread's matchLabelKeys", []string{Pool, InPod(spread(", nodeTaintsPolicy: Honor"))}},
		{"1.3.3", "1.4.0", "host port a DaemonSet takes", []string{Pool, port, daemon}},
		{"1.7.0", "1.8.0", "pod-level resources", []string{Pool, InPod("resources: {requests: {cpu: 1}}")}},
		{"1.8.4", "1.8.5", "cannot schedule some topology spreads", []string{Pool, InPod(spread(""))}},
		{"1.8.5", "1.9.0", "only the zone of a pod's volume", []string{Pool, database}},
		{"1.5.0", "1.5.4", "skips empty nodes", []string{Pool + "  disruption: {consolidateAfter: Never}\n", Web}},
		{"1.15.0", "1.14.0", "minValues counts only", []string{flexible, Web}},
	} {
		remarks := func(version string, documents ...string) string {
			return Remarks(MustParse(t, append(documents, Drift+"karpenter: {version: "+version+"}")...))
		}
		assert.Contains(t, remarks(c.meets, c.documents...), c.words)
		assert.NotContains(t, remarks(c.spared, c.documents...), c.words)
		assert.NotContains(t, remarks(c.meets, Pool, Web), c.words)
	}
}

func TestTheNewRepairIsNamedWhereANodeBreaks(t *testing.T) {
	const repairing = "karpenter: {version: 1.15.0, featureGates: {NodeRepair: true}}"
	failure := Header + "events: [{at: 0s, failNodes: {nodes: {count: 1}}}]\n"
	assert.Contains(t, Remarks(MustParse(t, failure+repairing, Pool, Web)), "LEGACY_NODE_REPAIR")
	assert.NotContains(t, Remarks(MustParse(t, Drift+repairing, Pool, Web)), "LEGACY_NODE_REPAIR")
}

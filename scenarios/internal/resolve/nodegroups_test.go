package resolve_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/models/cluster"
)

func withGroup(fields string) string {
	return Header + "clusterAutoscaler: {nodeGroups: [{" + fields + "}]}\n"
}

func TestBadNodeGroups(t *testing.T) {
	const sound = "name: a, instanceType: m5.large, max: 2, "
	for _, c := range []struct{ fields, field, message string }{
		{"instanceType: m5.large, max: 2", "[0].name", "missing"},
		{"name: a b, instanceType: m5.large, max: 2", "[0].name", "not a node group's name"},
		{sound + "}, {" + sound, "[1].name", "rename one"},
		{"name: a, max: 2", "[0].instanceType", "missing"},
		{"name: a, instanceType: m5.larg, max: 2", "[0].instanceType", "did you mean m5.large?"},
		{"name: a, instanceType: m5.large", "[0].max", "missing"},
		{sound + "min: 3", "[0].min", "from 0 to 2"},
		{sound + "min: 1, initial: 0", "[0].initial", "from 1 to 2"},
		{sound + "zones: [mars]", "[0].zones[0]", "not known"},
		{sound + "zones: [us-east-1a, us-east-1a]", "[0].zones[1]", "twice"},
		{sound + "nodeClass: other", "[0].nodeClass", "no EC2NodeClass"},
		{sound + "labels: {team: a b}", "[0].labels.team", "not a label"},
		{sound + "labels: {kubernetes.io/arch: arm64}", `[0].labels["kubernetes.io/arch"]`, "itself"},
		{sound + "labels: {karpenter.sh/nodepool: a}", `[0].labels["karpenter.sh/nodepool"]`, "one of its own"},
		{sound + "taints: [{key: a}]", "[0].taints[0].effect", "missing"},
	} {
		_, err := Parse(withGroup(c.fields), Web)
		AssertFault(t, err, 3, "clusterAutoscaler.nodeGroups"+c.field, c.message)
	}
}

func TestBadUsesOfANodeGroup(t *testing.T) {
	for _, c := range []struct{ line, field, message string }{
		{"nodes: [{nodeGroup: system, count: 3}]", "nodes[0].count", "above its max of 2"},
		{"nodes: [{nodeGroup: system, instanceType: m5.xlarge}]", "nodes[0].instanceType", "m5.large"},
		{"nodes: [{nodePool: system, instanceType: m5.large}]", "nodes[0].nodePool", "write nodeGroup"},
		{"events: [{at: 0s, cordon: {nodes: {nodeGroup: sistem}}}]", "events[0].cordon.nodes.nodeGroup", "did you mean system?"},
		{"events: [{at: 0s, cordon: {nodes: {nodePool: system}}}]", "events[0].cordon.nodes.nodePool", "write nodeGroup"},
		{"events: [{at: 0s, drift: {nodePool: system}}]", "events[0].drift.nodePool", "rolling update is not modelled"},
	} {
		_, err := Parse(withGroup("name: system, instanceType: m5.large, min: 2, max: 2")+c.line, Pool, Class, Web)
		AssertFault(t, err, 4, c.field, c.message)
	}
	_, err := Parse(withGroup("name: default, instanceType: m5.large, max: 0"), Pool, Class, Web)
	AssertFault(t, err, 3, "clusterAutoscaler.nodeGroups[0].name", "a NodePool is called")
}

func TestAGroupsPodLimit(t *testing.T) {
	// The network interfaces of these three have addresses for 29, 234 and 737 pods.
	for fields, pods := range map[string]int64{"m5.large": 29, "m5.4xlarge": 110, "m5.16xlarge": 250, "m5.4xlarge, nodeClass: default": 234} {
		s := MustParse(t, withGroup("name: a, max: 1, instanceType: "+fields), Class, Web)
		assert.Equal(t, pods, s.Spec().Groups[0].Model.Allocatable[cluster.Pods], fields)
	}
}

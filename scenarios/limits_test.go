package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func TestInputPastALimitIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ text, limit string }{
		"bytes":        {strings.Repeat("#", 64<<20+1), "64 MiB"},
		"entries":      {"[" + strings.Repeat(",", 5_000_000) + "]", "5000000 lines and list entries"},
		"aliased text": {"a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a, ", 1000) + "]", "1000000 values"},
		"nesting":      {"a: " + strings.Repeat("[", 201) + strings.Repeat("]", 201), "200 levels"},
		"deep nesting": {strings.Repeat("[", 20_000), "200 levels"},
		"key":          {"? " + strings.Repeat("k", 1025) + "\n: 1", "1024 bytes"},
		"replicas":     {Pool + "---\n" + Swap(Web, "replicas: 4", "replicas: 250001"), "0 to 250000"},
		"nodes":        {Header + "nodes: [&n {nodePool: default, instanceType: m5.large, count: 5001}, *n]\n---\n" + Pool, "limit of 10000"},
		"events":       {Header + "events: [&e {at: 0s, drift: {}}" + strings.Repeat(", *e", 10_000) + "]\n---\n" + Pool, "limit of 10000"},
	} {
		_, err := Parse(c.text)
		require.ErrorContains(t, err, c.limit, name)
	}
}

// largeCluster has 30 pods on each node, and a Deployment for each five nodes. Each node is listed, as after an import.
func largeCluster(nodes int) []string {
	var scenario strings.Builder
	documents := []string{"", Pool}
	for i := range nodes / 5 {
		documents = append(documents, Swap(Web, "web", fmt.Sprint("web-", i), "replicas: 4", "replicas: 150"))
	}
	for i := range nodes {
		scenario.WriteString("  - {nodePool: default, instanceType: m5.8xlarge, pods: {")
		for j := range 30 {
			fmt.Fprintf(&scenario, "deployment/default/web-%d: 1, ", (i*30+j)%(nodes/5))
		}
		scenario.WriteString("}}\n")
	}
	documents[0] = Header + "nodes:\n" + scenario.String()
	return documents
}

func TestTheLargestClusterLoads(t *testing.T) {
	s := MustParse(t, largeCluster(5000)...)
	assert.Len(t, s.Spec().Nodes, 5000)
	assert.Contains(t, s.Describe(), "1000 Deployments with 150000 pods")
}

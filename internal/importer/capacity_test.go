package importer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/models/ec2"
)

func TestAnImportKeepsWhatDecidesTheSizeOfNewNodes(t *testing.T) {
	withEnv := func(kind, name, variable string) string {
		return strings.NewReplacer("namespace: shop", "namespace: kube-system", "name: main,", "name: main, env: ["+variable+"],").
			Replace(controller(kind, name, ""))
	}
	node := strings.Replace(machine{name: "a"}.String(), "allocatable:", "capacity: {memory: 15993Mi}, allocatable:", 1)
	got := importOf(t, pool, node,
		withEnv("Deployment", "karpenter", "{name: VM_MEMORY_OVERHEAD_PERCENT, value: '0.05'}"),
		withEnv("DaemonSet", "aws-node", "{name: ENABLE_PREFIX_DELEGATION, value: 'false'}"))
	sizing := got.Cloud.Sizing
	assert.Equal(t, map[ec2.TypeAndFamily]int64{{InstanceType: "m5.xlarge", AMIFamily: "AL2023"}: 15993 << 20}, sizing.Memory)
	assert.Equal(t, &ec2.Estimate{MemoryOverhead: 0.05}, sizing.Estimate)
	assert.Equal(t, new(false), sizing.PrefixDelegation)
}

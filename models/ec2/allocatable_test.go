package ec2_test

import (
	"slices"
	"testing"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/internal/modeltest"
)

const (
	al2023       = "amiSelectorTerms: [{alias: al2023@latest}], "
	bottlerocket = "amiSelectorTerms: [{alias: bottlerocket@latest}], "
	windows      = "amiSelectorTerms: [{alias: windows2022@latest}], "
)

func class(spec string) *awsv1.EC2NodeClass {
	return &awsv1.EC2NodeClass{Spec: modeltest.Parse[awsv1.EC2NodeClassSpec](spec)}
}

func named(name string) *ec2.Type {
	return ec2.Catalogue()[slices.IndexFunc(ec2.Catalogue(), func(t *ec2.Type) bool { return t.Name == name })]
}

func TestAllocatable(t *testing.T) {
	for _, c := range []struct {
		name, class               string
		milliCPU, memoryMiB, pods int64
	}{
		// These three are in the provider's reference of instance types.
		{"m5.large", al2023, 1930, 6903, 29},
		{"c6g.2xlarge", al2023, 7910, 14103, 58},
		{"r6i.8xlarge", al2023, 31850, 239554, 234},

		// An m5.large has 7577 MiB, of which 11 a pod plus 255 are reserved, and 100 kept for eviction.
		{"m5.large", al2023 + "kubelet: {maxPods: 110}", 1930, 6903, 110},
		{"m5.large", bottlerocket + "kubelet: {maxPods: 110}", 1930, 6012, 110},
		{
			"m5.large",
			al2023 + "networkInterfaces: [{interfaceType: interface}, {deviceIndex: 1, interfaceType: efa-only}]",
			1930, 7002, 20,
		},
		{"m5.large", windows, 1930, 6012, 110},
		{"m5.large", al2023 + "kubelet: {podsPerCore: 4}", 1930, 6903, 8},
		{"m5.large", al2023 + "kubelet: {podsPerCore: 40}", 1930, 6903, 29},
		{"m5.large", bottlerocket + "kubelet: {podsPerCore: 4}", 1930, 6903, 29},
		{"m5.large", al2023 + "kubelet: {kubeReserved: {cpu: 200m}}", 1800, 6903, 29},
		{"m5.large", al2023 + "kubelet: {kubeReserved: {memory: 1Gi}}", 1930, 6453, 29},
		{"m5.large", al2023 + "kubelet: {systemReserved: {cpu: 100m, memory: 100Mi}}", 1830, 6803, 29},
		{"m5.large", al2023 + "kubelet: {evictionHard: {memory.available: 500Mi}}", 1930, 6503, 29},
		{"m5.large", al2023 + "kubelet: {evictionHard: {memory.available: 50%}}", 1930, 3214, 29},
		{"m5.large", al2023 + "kubelet: {evictionHard: {memory.available: 100%}}", 1930, 7003, 29},
		{"m5.large", al2023 + "kubelet: {evictionSoft: {memory.available: 500Mi}}", 1930, 6903, 29},
	} {
		_, got, err := named(c.name).Size(class(c.class))
		require.NoError(t, err)
		assert.Equal(t, []int64{
			c.milliCPU, c.memoryMiB, c.pods,
		}, []int64{got[cluster.CPU], got[cluster.Memory] / modeltest.Mi, got[cluster.Pods]}, "%s with %s", c.name, c.class)
	}
}

func TestAllocatableDisk(t *testing.T) {
	const volumes = "blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 10Gi}}, " +
		"{deviceName: /dev/xvdb, ebs: {volumeSize: 100Gi}}]"
	for spec, want := range map[string]int64{
		al2023:                 17 * modeltest.Gi,
		al2023 + volumes:       8 * modeltest.Gi,
		bottlerocket + volumes: 89 * modeltest.Gi,
		al2023 + "blockDeviceMappings: [{deviceName: /dev/xvdc, rootVolume: true, ebs: {volumeSize: 50Gi}}]": 44 * modeltest.Gi,
		al2023 + "instanceStorePolicy: RAID0": 67.5e9 - modeltest.Gi, // of 75 GB
	} {
		_, got, err := named("m5d.large").Size(class(spec))
		require.NoError(t, err)
		assert.Equal(t, want, got[cluster.Storage], spec)
	}
}

func TestAcceleratorsAreResources(t *testing.T) {
	for name, want := range map[string][]int64{
		"g4dn.xlarge": {1, 0, 0, 0}, "g4ad.xlarge": {0, 1, 0, 0}, "inf1.xlarge": {0, 0, 1, 0},
		"dl1.24xlarge": {0, 0, 0, 8}, "g6f.large": {0, 0, 0, 0},
	} {
		_, got, err := named(name).Size(class(al2023))
		require.NoError(t, err)
		assert.Equal(t, want,
			[]int64{got[cluster.NvidiaGPU], got[cluster.AMDGPU], got[cluster.Neuron], got[cluster.Gaudi]}, name)
	}
}

func TestADeclaredTypeHasNothingReserved(t *testing.T) {
	size := cluster.Resources{cluster.CPU: 3900, cluster.Memory: modeltest.Gi, cluster.Pods: 110}
	_, got, err := ec2.Declare("c4", size, 0.2).Size(class(al2023 + "kubelet: {kubeReserved: {cpu: 200m}}"))
	require.NoError(t, err)
	assert.Equal(t, size, got)
}

func TestABadKubeletSettingIsNamed(t *testing.T) {
	_, _, err := named("m5.large").Size(class(al2023 + "kubelet: {kubeReserved: {memory: lots}}"))
	assert.EqualError(t, err, `kubeReserved.memory: "lots" is not a quantity or percentage`)
}

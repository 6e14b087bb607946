package ec2_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/internal/modeltest"
)

// offering is the default cloud with only these types.
func offering(names ...string) ec2.Config {
	cfg := ec2.Defaults()
	cfg.Types = nil
	for _, name := range names {
		cfg.Types = append(cfg.Types, named(name))
	}
	return cfg
}

func requirements(list string) scheduling.Requirements {
	spec := modeltest.Parse[karpv1.NodeClaimSpec]("requirements: [" + list + "]")
	return scheduling.NewNodeSelectorRequirementsWithMinValues(spec.Requirements...)
}

func TestLaunchChoice(t *testing.T) {
	const (
		onDemand  = "{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}, "
		spot      = "{key: karpenter.sh/capacity-type, operator: In, values: [spot]}, "
		diversity = "{key: node.kubernetes.io/instance-type, operator: Exists, minValues: 2}, "
	)
	general := []string{"m5.xlarge", "m5.large", "m6g.large", "c5.large"}
	for name, c := range map[string]struct {
		types        []string
		requirements string
		requests     cluster.Resources
		want         string
	}{
		"the cheapest": {general, onDemand, cluster.Resources{}, "m6g.large on-demand"},
		"that is compatible": {
			general, onDemand + "{key: kubernetes.io/arch, operator: In, values: [amd64]}",
			cluster.Resources{}, "c5.large on-demand",
		},
		"by a numeric bound": {
			general, onDemand + "{key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ['2']}",
			cluster.Resources{}, "m5.xlarge on-demand",
		},
		"that just fits": {general, onDemand, cluster.Resources{cluster.CPU: 1930}, "m6g.large on-demand"},
		"by allocatable": {general, onDemand, cluster.Resources{cluster.CPU: 1931}, "m5.xlarge on-demand"},
		"nothing fits":   {general, "", cluster.Resources{cluster.CPU: 4000}, ""},
		"no such zone": {
			general, "{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}", cluster.Resources{}, "",
		},
		"an absent label is NotIn": {
			general, onDemand + "{key: karpenter.k8s.aws/instance-gpu-name, operator: NotIn, values: [t4]}",
			cluster.Resources{}, "m6g.large on-demand",
		},
		"but does not exist": {
			general, "{key: karpenter.k8s.aws/instance-gpu-name, operator: Exists}", cluster.Resources{}, "",
		},
		"spot if allowed":           {general, "", cluster.Resources{}, "m6g.large spot"},
		"unless it is dearer":       {[]string{"t2.nano", "m5.large"}, "", cluster.Resources{}, "t2.nano on-demand"},
		"or even so with minValues": {[]string{"t2.nano", "m5.large"}, diversity, cluster.Resources{}, "m5.large spot"},
		"a type not sold as spot":   {[]string{"t2.nano"}, spot, cluster.Resources{}, ""},
		"no GPU if another will do": {
			[]string{"g4dn.xlarge", "r6i.8xlarge"}, onDemand, cluster.Resources{}, "r6i.8xlarge on-demand",
		},
		"nor metal": {
			[]string{"m5.metal", "u-6tb1.56xlarge"}, onDemand, cluster.Resources{}, "u-6tb1.56xlarge on-demand",
		},
		"but metal if none is spot": {[]string{"m5.metal", "u-6tb1.56xlarge"}, spot, cluster.Resources{}, "m5.metal spot"},
		"a GPU when one is needed": {
			[]string{"g4dn.xlarge", "r6i.8xlarge"}, onDemand, cluster.Resources{cluster.NvidiaGPU: 1}, "g4dn.xlarge on-demand",
		},
		"or cheapest with minValues": {
			[]string{"g4dn.xlarge", "r6i.8xlarge"}, onDemand + diversity, cluster.Resources{}, "g4dn.xlarge on-demand",
		},
	} {
		cfg, got := offering(c.types...), ""
		if o := cfg.Cheapest(cfg.ChoiceFor(cfg.Models(class(al2023)),
			requirements(c.requirements), c.requests)); o.Model != nil {
			got = o.Name + " " + o.CapacityType
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestAClassRulesOutTypes(t *testing.T) {
	cfg := offering("c5.large", "m5.large", "m6g.large")
	for spec, want := range map[string][]string{
		windows: {"c5.large", "m5.large"},
		al2023 + "kubelet: {systemReserved: {memory: 4Gi}}": {"m5.large", "m6g.large"},
	} {
		var got []string
		for _, m := range cfg.Models(class(spec)) {
			got = append(got, m.Name)
		}
		assert.Equal(t, want, got, spec)
	}
}

func TestLaunchesUseEveryAllowedZone(t *testing.T) {
	w := modeltest.New(1)
	cloud := ec2.NewCloud(offering("m5.large"), w.Cluster)
	choice := cloud.ChoiceFor(cloud.Models(class(al2023)),
		requirements("{key: topology.kubernetes.io/zone, operator: NotIn, values: [us-east-1b]}"), cluster.Resources{})
	zones := map[string]bool{}
	for range 20 {
		o, _ := cloud.Fulfil(w.NewNode("default"), cloud.Shortlist(choice))
		zones[o.Zone] = true
	}
	assert.Equal(t, map[string]bool{"us-east-1a": true, "us-east-1c": true}, zones)
}

package karpenter

import (
	"math/rand/v2"
	"slices"
	"testing"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/stretchr/testify/require"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/ec2"
)

func TestACachedShortlistIsTheCloudsOwn(t *testing.T) {
	cloud := &ec2.Cloud{Config: ec2.Defaults()}
	models := cloud.Models(&awsv1.EC2NodeClass{Spec: awsv1.EC2NodeClassSpec{AMIFamily: &awsv1.AMIFamilyAL2023}})
	models = slices.DeleteFunc(models, func(m *ec2.Model) bool { return !m.Spot || m.Incompatible })
	draws := rand.New(rand.NewPCG(1, 1))
	coin := func() bool { return draws.IntN(2) == 0 }
	var cache shortlists
	for range 8 * maxShortlists {
		choice := ec2.Choice{
			Models: []*ec2.Model{models[0], models[draws.IntN(len(models)/20)*20]}, Zones: cloud.Zones[draws.IntN(3):],
			OnDemand: coin(), Spot: coin(), MinValues: coin(), Hidden: ec2.Hidden{},
		}
		hidden := ec2.Market{Type: models[0].Type, Zone: cloud.Zones[2], CapacityType: karpv1.CapacityTypeOnDemand}
		choice.Hidden.Set(hidden, coin())
		require.True(t, slices.Equal(cloud.Shortlist(choice), cache.of(cloud, choice)), "%+v", choice)
		require.LessOrEqual(t, cache.size, maxShortlists)
	}
}

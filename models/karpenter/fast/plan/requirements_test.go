package plan

import (
	"slices"
	"testing"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/internal/modeltest"
)

func TestTypeSetsIntersectAsListsDo(t *testing.T) {
	modeltest.Check(t, func(t *rapid.T) {
		n := rapid.SampledFrom([]int{0, 1, 63, 64, 65, 130}).Draw(t, "types")
		members := rapid.SliceOfN(rapid.Bool(), n, n)
		a, b := members.Draw(t, "a"), members.Draw(t, "b")
		setA, setB := typesWhere(n, func(i int) bool { return a[i] }), typesWhere(n, func(i int) bool { return b[i] })
		var inA, inBoth []int
		for i := range n {
			require.Equal(t, a[i], setA.has(i))
			if a[i] {
				inA = append(inA, i)
			}
			if a[i] && b[i] {
				inBoth = append(inBoth, i)
			}
		}
		require.Equal(t, inA, slices.Collect(setA.within(nil)))
		require.Equal(t, inBoth, slices.Collect(setA.within(setB)))
	})
}

var labelValues = map[string][]string{
	corev1.LabelTopologyZone:    zones,
	corev1.LabelArchStable:      {"amd64", "arm64"},
	karpv1.CapacityTypeLabelKey: {"on-demand", "spot"},
	awsv1.LabelInstanceFamily:   {"c5", "m5", "r6g"},
	"team":                      {"shop", "bank"},
}

func drawRequirements(t *rapid.T) scheduling.Requirements {
	key := rapid.SampledFrom(slices.Sorted(slices.Values(lo.Keys(labelValues)))).Draw(t, "key")
	operator := rapid.SampledFrom([]corev1.NodeSelectorOperator{"In", "NotIn"}).Draw(t, "operator")
	values := rapid.SliceOfN(rapid.SampledFrom(labelValues[key]), 1, 2).Draw(t, "values")
	return scheduling.NewRequirements(scheduling.NewRequirement(key, operator, values...))
}

// One planner serves all the cases, so that a wrong entry in a cache shows in a later one.
func TestNarrowingAgreesWithKarpentersRequirements(t *testing.T) {
	p := New(newFleet(1).Fleet, false)
	root := p.Template("default").root
	modeltest.Check(t, func(t *rapid.T) {
		got, want := root, scheduling.NewRequirements(root.requirements.Values()...)
		for range 4 {
			more := drawRequirements(t)
			next := p.with(got, more)
			require.Equal(t, want.IsCompatible(more, scheduling.AllowUndefinedWellKnownLabels), next != nil)
			if next == nil {
				continue
			}
			require.Same(t, next, p.with(next, more), "equal requirements are interned once")
			got = next
			want.Add(more.Values()...)
		}
		key := p.topologyKey(corev1.LabelTopologyZone)
		for _, zone := range zones {
			allowed, domain := want.Get(key.label).Has(zone), key.domain(zone)
			require.Equal(t, allowed, got.domains(key).allows(domain), zone)
			require.Equal(t, allowed, p.narrowToDomains(got, key, []int{domain}) != nil, zone)
		}
		for i, m := range root.template.models {
			offered := slices.ContainsFunc(zones, want.Get(key.label).Has) &&
				slices.ContainsFunc(labelValues[karpv1.CapacityTypeLabelKey], want.Get(karpv1.CapacityTypeLabelKey).Has)
			meets := scheduling.NewLabelRequirements(m.Labels).Intersects(want) == nil
			require.Equal(t, offered && meets, got.types().has(i), m.Name)
		}
	})
}

func TestShortListsOfTypesAnswerAsTheFullListDoes(t *testing.T) {
	p := New(newFleet(1).Fleet, false)
	root := p.Template("default").root
	modeltest.Check(t, func(t *rapid.T) {
		reqs := lo.CoalesceOrEmpty(p.with(root, drawRequirements(t)), root)
		requests := cluster.Resources{
			cluster.CPU:    rapid.Int64Range(0, 20).Draw(t, "cores") * 1000,
			cluster.Memory: rapid.Int64Range(0, 140).Draw(t, "Gi") * modeltest.Gi,
		}
		price := float64(rapid.IntRange(0, 100).Draw(t, "cents")) / 100
		fitting := reqs.fitting(nil, &requests)
		require.Equal(t, len(fitting) > 0, reqs.holds(&requests))
		cheaper := slices.ContainsFunc(fitting, func(i int) bool { return p.price(reqs, i) < price })
		require.Equal(t, cheaper, p.anyCheaper(reqs, &requests, ceiling{price: price}))
	})
}

func TestAHiddenTypeIsOfferedNoMoreOnceOfferingsAreForgotten(t *testing.T) {
	f := newFleet(1)
	p := New(f.Fleet, false)
	root := p.Template("default").root
	require.True(t, root.types().has(0))
	for _, zone := range zones {
		for _, capacityType := range labelValues[karpv1.CapacityTypeLabelKey] {
			f.Hidden().Set(ec2.Market{Type: root.template.models[0].Type, Zone: zone, CapacityType: capacityType}, true)
		}
	}
	p.forgetOfferings()
	require.False(t, root.types().has(0))
	require.True(t, root.types().has(1))
}

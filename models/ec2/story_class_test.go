package ec2_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	classStatus = "ec2nodeclass/default:status."
	x86Image    = "{name: amazon-eks-node-al2023-x86_64-standard-1.34-v20260801}"
	armImage    = "{name: amazon-eks-node-al2023-arm64-standard-1.34-v20260801}"
)

// onEC2 is ThreeNodes on on-demand m5.2xlarge, in a pool that allows the given types.
func onEC2(types string) Story {
	return OnSpot().Allowing(types).Set(Template + "requirements[0].values=[on-demand]")
}

func withImages(s Story, terms ...string) Story {
	return s.Set(classSpec+"amiFamily=AL2023", classSpec+"amiSelectorTerms=["+strings.Join(terms, ", ")+"]")
}

func shownImage(id, architecture string) string {
	return "{id: " + id + ", requirements: [{key: kubernetes.io/arch, operator: In, values: [" + architecture + "]}]}"
}

func editing(spec string) string { return Patch("0s", "ec2nodeclass/default", "{spec: {"+spec+"}}") }

// launched lists the distinct values of one detail of the launches.
func launched(run Played, key string) []string {
	return slices.Compact(slices.Sorted(slices.Values(run.Log.Of("launched").Values(key))))
}

func TestTypesThatAClassRulesOut(t *testing.T) {
	const card = "networkInterfaces: [{interfaceType: interface}, "
	for spec, want := range map[string]map[string]bool{
		al2023:       {"a1.large": false, "c6g.large": true, "m4.large": true},
		bottlerocket: {"a1.large": true},
		al2023 + "connectionTracking: {tcpEstablishedTimeout: 600}":  {"m4.large": false, "m5.metal": false, "m5.large": true},
		al2023 + "cpuOptions: {nestedVirtualization: enabled}":       {"m7i.large": false, "m8i.large": true},
		al2023 + "networkInterfaces: [{interfaceType: interface}]":   {"m4.large": false, "m5.large": true},
		al2023 + card + "{deviceIndex: 3}]":                          {"m5.large": false, "m5.xlarge": true},
		al2023 + card + "{networkCardIndex: 1}]":                     {"m5.24xlarge": false, "p4d.24xlarge": true},
		al2023 + card + "{deviceIndex: 1, interfaceType: efa-only}]": {"c5n.large": false, "c5n.18xlarge": true},
	} {
		for _, name := range slices.Sorted(maps.Keys(want)) {
			cfg := offering(name)
			choice := ec2.Choice{Models: cfg.Models(class(spec)), Zones: cfg.Zones, OnDemand: true}
			assert.Equal(t, want[name], cfg.Cheapest(choice).Model != nil, "%s with %s", name, spec)
		}
	}
}

func TestOnlyTypesWithAnImageAreLaunched(t *testing.T) {
	both := onEC2("m5.2xlarge, m6g.2xlarge").Sized(1, 2)
	shown := classStatus + "amis=[" + shownImage("ami-1", "amd64") + "]"
	OnEachEngine(t, func(t *testing.T, engine string) {
		for name, c := range map[string]struct {
			story Story
			want  string
		}{
			"an alias":            {both, "m6g.2xlarge"},
			"one of each":         {withImages(both, x86Image, armImage), "m6g.2xlarge"},
			"a name":              {withImages(both, x86Image), "m5.2xlarge"},
			"a parameter":         {withImages(both, "{ssmParameter: /aws/service/eks/optimized-ami/1.31/amazon-linux-2/recommended}"), "m5.2xlarge"},
			"the status":          {withImages(both, "{tags: {team: shop}}").Set(shown), "m5.2xlarge"},
			"an ID and its nodes": {withImages(both, "{id: ami-1}"), "m5.2xlarge"},
		} {
			assert.Equal(t, []string{c.want}, launched(c.story.Run(t, engine), "type"), name)
		}
	})
}

func TestConsolidationTriesATypeThatHasNoImage(t *testing.T) {
	story := withImages(onEC2("m5.2xlarge, m6g.2xlarge"), x86Image).Sized(1, 2).Consolidating("WhenEmptyOrUnderutilized", "0s")
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := story.Run(t, engine)
		assert.Positive(t, run.Summary.FailedLaunches)
		assert.Zero(t, run.Summary.Evictions)
		AssertWarns(t, run.Warnings, "has no AMI")
	})
}

func TestANodeDriftsOnlyIfItsOwnImageChanges(t *testing.T) {
	named := withImages(onEC2("m5.2xlarge"), x86Image)
	aliased := onEC2("m5.2xlarge").Set(classStatus + "amis=[" + shownImage("ami-1", "amd64") + "," + shownImage("ami-2", "arm64") + "]")
	dated := func(date string) string { return strings.Replace(x86Image, "20260801", date, 1) }
	for _, c := range []struct {
		story    Story
		terms    string
		replaced int
	}{
		{named, x86Image + ", " + armImage, 0},
		{named, x86Image + ", " + dated("20260701"), 0},
		{named, x86Image + ", " + dated("20260901"), 3},
		{named, x86Image + ", {id: ami-9}", 3},
		{aliased, "{id: ami-1}", 0},
		{aliased, "{id: ami-9}", 3},
	} {
		run := c.story.Events(editing("amiFamily: AL2023, amiSelectorTerms: ["+c.terms+"]")).Run(t, "fast")
		assert.Equal(t, c.replaced, run.Summary.NodesReplaced, c.terms)
	}
}

func TestAClassLaunchesWhereItHasSubnets(t *testing.T) {
	inB := ThreeNodes().Set("nodes[0].zone=b")
	OnEachEngine(t, func(t *testing.T, engine string) {
		for _, setting := range []string{classSpec + "subnetSelectorTerms=[{id: subnet-1}]", classStatus + "subnets=[{id: subnet-1, zone: b}]"} {
			assert.Equal(t, []string{"b"}, launched(inB.Set(setting).Sized(6, 2).Run(t, engine), "zone"), setting)
		}
	})
}

func TestDroppingASubnetDriftsOnlyItsNodes(t *testing.T) {
	story := ThreeNodes().Sized(4, 2).Set(classStatus + "subnets=[{id: subnet-1, zone: a}, {id: subnet-2, zone: b}]").
		Events(editing("subnetSelectorTerms: [{id: subnet-2}]"))
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := story.Run(t, engine)
		assert.Equal(t, 2, run.Summary.NodesReplaced)
		assert.Equal(t, []string{"b"}, launched(run, "zone"))
	})
}

// reserving has its three nodes in a reservation of the given size.
func reserving(count, capacityTypes string) Story {
	return onEC2("m5.2xlarge").Set(Template+"requirements[0].values=["+capacityTypes+"]", "nodes[0].capacityType=reserved",
		classSpec+"capacityReservationSelectorTerms=[{id: cr-1}]",
		classStatus+"capacityReservations=[{id: cr-1, instanceType: m5.2xlarge, availabilityZone: b}]",
		"cloud.capacityReservations=[{id: cr-1, count: "+count+"}]")
}

func TestDriftNeedsASpareInstanceInAReservation(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		spare := reserving("4", "reserved").Run(t, engine)
		assert.Equal(t, result.Settled, spare.Outcome)
		assert.Equal(t, 3, spare.Summary.NodesReplaced)
		assert.Equal(t, 4, spare.Summary.PeakNodes)
		assert.Equal(t, []string{"b"}, launched(spare, "zone"))
		assert.Equal(t, []string{"0.384"}, launched(spare, "price"), "it is billed as on demand")

		full := reserving("3", "reserved").Run(t, engine)
		assert.Equal(t, result.Stuck, full.Outcome)
		assert.Zero(t, full.Summary.NodesLaunched)
		assert.Contains(t, full.Advice(), "reservation cr-1 is full")

		unknown := reserving("null", "reserved").Run(t, engine)
		assert.Equal(t, result.Settled, unknown.Outcome)
		AssertWarns(t, unknown.Warnings, "always have room")
	})
}

func TestAReservationIsFilledFirst(t *testing.T) {
	growing := reserving("5", "reserved, on-demand").Events("{at: 0s, scale: {target: deployment/web, replicas: 14}}")
	returning := reserving("3", "reserved, on-demand").Consolidating("WhenEmptyOrUnderutilized", "30s").Events(DriftNow)
	OnEachEngine(t, func(t *testing.T, engine string) {
		assert.Equal(t, []string{"reserved", "reserved", "on-demand", "on-demand"},
			growing.Run(t, engine).Log.Of("launched").Values("capacity_type"))

		bought := returning.Run(t, engine).Log.Of("launched").Values("capacity_type")
		assert.Equal(t, "on-demand", bought[0])
		assert.Equal(t, "reserved", bought[len(bought)-1], "consolidation moves back in")
	})
	AssertDecisionsAgree(t, growing)
	AssertDecisionsAgree(t, returning)
}

func TestNodesOfADroppedReservationDrift(t *testing.T) {
	story := reserving("3", "reserved, on-demand").Events(editing("capacityReservationSelectorTerms: null"))
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := story.Run(t, engine)
		assert.Equal(t, 3, run.Summary.NodesReplaced)
		assert.Equal(t, []string{"on-demand"}, launched(run, "capacity_type"))
	})
}

func overlay(name, key, value, effect string) string {
	return "{apiVersion: karpenter.sh/v1alpha1, kind: NodeOverlay, metadata: {name: " + name + "}, spec: {" + effect +
		", requirements: [{key: " + key + ", operator: In, values: [" + value + "]}]}}"
}

func onC8(name, effect string) string {
	return overlay(name, "node.kubernetes.io/instance-type", "c8", effect)
}

const overlaysOn = "karpenter.featureGates.NodeOverlay=true"

func TestOverlaysChangeTheChoiceAndNotTheBill(t *testing.T) {
	base := ThreeNodes().Sized(1, 2).Allowing("c4, c8") // at 0.2 and 0.36
	half := onC8("a", `priceAdjustment: "-50%"`)
	OnEachEngine(t, func(t *testing.T, engine string) {
		for name, c := range map[string]struct {
			overlays []string
			billed   string
		}{
			"a share":      {[]string{half}, "0.36"},
			"an amount":    {[]string{onC8("a", `priceAdjustment: "-0.1"`)}, "0.2"},
			"a price":      {[]string{onC8("a", `price: "0.1"`)}, "0.36"},
			"more weight":  {[]string{half, onC8("b", `weight: 5, priceAdjustment: "-10%"`)}, "0.2"},
			"a conflict":   {[]string{half, onC8("b", `price: "1"`)}, "0.2"},
			"another pool": {[]string{overlay("a", "karpenter.sh/nodepool", "batch", `price: "0.1"`)}, "0.2"},
		} {
			run := base.Add(c.overlays...).Set(overlaysOn).Run(t, engine)
			assert.Equal(t, []string{c.billed}, launched(run, "price"), name)
		}
		off := base.Add(half).Run(t, engine)
		assert.Equal(t, []string{"0.2"}, launched(off, "price"))
		AssertWarns(t, off.Warnings, "without their feature gate")
	})
}

func TestConsolidationGoesByOverlaidPrices(t *testing.T) {
	base := ThreeNodes().Sized(1, 2).Allowing("c4, c8").Consolidating("WhenEmptyOrUnderutilized", "0s").Set(overlaysOn)
	dearer := base.Add(overlay("a", "node.kubernetes.io/instance-type", "c4", `price: "1"`))
	zonal := base.Add(overlay("a", "topology.kubernetes.io/zone", "b", `priceAdjustment: "-90%"`)).Set("nodes[0].zone=a")
	OnEachEngine(t, func(t *testing.T, engine string) {
		assert.Equal(t, []string{"c8"}, dearer.Run(t, engine).Log.Of("launched").Values("type"))
		assert.Zero(t, zonal.Run(t, engine).Summary.NodesLaunched, "the launch might get the dearer zone")
		assert.Equal(t, []string{"b"}, launched(zonal.Events(DriftNow).Run(t, engine), "zone"))
	})
	AssertDecisionsAgree(t, dearer)
	AssertDecisionsAgree(t, zonal)
}

func TestAnOverlayAddsCapacity(t *testing.T) {
	story := ThreeNodes().Allowing("c4, c8").Add(onC8("a", "capacity: {nvidia.com/gpu: 4}"), Deployment("gpu", 0, "1")).
		Set(overlaysOn, "deployment/gpu:spec.template.spec.containers[0].resources.limits={nvidia.com/gpu: 1}").
		Events("{at: 0s, scale: {target: deployment/gpu, replicas: 4}}")
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := story.Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, []string{"c8"}, run.Log.Of("launched").Values("type"))
	})
}

func TestAnInstanceThatFailsItsStatusChecksIsDeletedByForce(t *testing.T) {
	guarded := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 0")).Set(Budgets + `[{nodes: "0"}]`)
	OnEachEngine(t, func(t *testing.T, engine string) {
		run := guarded.Events("{at: 0s, failNodes: {nodes: {count: 1}, mode: impaired}}").Run(t, engine)
		assert.Equal(t, result.Settled, run.Outcome)
		assert.Equal(t, 1, run.Summary.NodesRemoved)
		asked := run.Log.Of("removal-requested").First(t)
		assert.Equal(t, "status-check", Detail(asked, "reason"))
		AssertBetween(t, 120, 240, asked.Seconds, "two minutes, and up to two polls")
		assert.InDelta(t, asked.Seconds, run.Log.Of("pod-deleted").First(t).Seconds, 2, "past the PDB")

		for _, mode := range []string{"unreachable", "impaired, for: 100s"} {
			run := guarded.Events("{at: 0s, failNodes: {nodes: {count: 1}, mode: "+mode+"}}").Run(t, engine)
			assert.Empty(t, run.Log.Of("removal-requested"), mode)
		}
	})
}

func TestStatusChecksByVersion(t *testing.T) {
	story := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 0")).Set("duration=5m").
		Events("{at: 0s, failNodes: {nodes: {count: 1}, mode: impaired}}")
	for version, want := range map[string]struct{ asked, forced int }{"1.11.0": {0, 0}, "1.12.1": {1, 0}, "1.12.2": {1, 2}} {
		log := story.Set("karpenter.version="+version).Run(t, "fast").Log
		assert.Len(t, log.Of("removal-requested"), want.asked, version)
		assert.Len(t, log.Of("pod-deleted"), want.forced, version)
	}
}

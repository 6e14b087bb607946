package karpenter_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/karpenter"
)

func TestClassEditsThatDrift(t *testing.T) {
	const (
		ami    = "amiSelectorTerms: [{alias: al2023@v20260101}], "
		groups = "securityGroupSelectorTerms: [{id: sg-1}, {id: sg-2}], "
		subnet = "subnetSelectorTerms: [{id: subnet-2}], "
	)
	for spec, want := range map[string]string{
		"tags: {team: shop}, " + ami + groups + subnet:     "NodeClassDrift",
		"amiSelectorTerms: [{alias: bottlerocket@latest}]": "NodeClassDrift",
		"kubelet: {maxPods: 50}":                           "NodeClassDrift",
		ami + groups + subnet:                              "AMIDrift",
		groups + subnet:                                    "SecurityGroupDrift",
		subnet:                                             "SubnetDrift",
		"subnetSelectorTerms: [{id: subnet-2}, {id: subnet-1}]": "",
		"ipPrefixCount: 1": "",
	} {
		f := newFleet(1, karpenter.Defaults())
		n := f.adopt()
		f.ApplyClass(nodeClass(spec))
		assert.Equal(t, want, f.pool.Class.Seen.DriftOf(n), spec)
		assert.Equal(t, want != "", n.Outdated, spec)
	}
}

func TestAReleaseOutdatesAtOnceButIsSeenLater(t *testing.T) {
	for resource, reason := range map[karpenter.CloudResource]string{
		karpenter.AMI: "AMIDrift", karpenter.SecurityGroups: "SecurityGroupDrift", karpenter.Subnets: "SubnetDrift",
	} {
		f := newFleet(1, karpenter.Defaults())
		old := f.adopt()
		f.Release("default", resource, new(engine.Fixed(time.Minute)))
		assert.True(t, old.Outdated, reason)

		f.world.Run(time.Minute - 1)
		assert.Empty(t, f.pool.Class.Seen.DriftOf(old), reason)
		assert.True(t, f.launch(t, f.claim()).Outdated, "%s: a launch still gets the old one", reason)

		f.world.Run(1)
		assert.Equal(t, reason, f.pool.Class.Seen.DriftOf(old))
		assert.False(t, f.launch(t, f.claim()).Outdated, reason)
	}
}

func TestALookupFindsTheNewestRelease(t *testing.T) {
	f := newFleet(1, karpenter.Defaults())
	f.Release("default", karpenter.AMI, new(engine.Fixed(time.Minute)))
	f.Release("default", karpenter.AMI, new(engine.Fixed(time.Hour)))
	f.world.Run(time.Minute)
	assert.False(t, f.launch(t, f.claim()).Outdated)
}

func TestDetectionTakesUpToTheLifeOfTheCaches(t *testing.T) {
	for _, c := range []struct {
		spec     string
		resource karpenter.CloudResource
		longest  time.Duration
	}{
		{"amiSelectorTerms: [{alias: al2023@latest}]", karpenter.AMI, 24 * time.Hour},
		{"amiSelectorTerms: [{ssmParameter: /golden}]", karpenter.AMI, 7 * time.Minute},
		{"amiSelectorTerms: [{name: golden-*}]", karpenter.AMI, 2 * time.Minute},
		{"amiSelectorTerms: [{alias: al2023@v20260101}]", karpenter.AMI, 0},
		{"amiSelectorTerms: [{id: ami-1}]", karpenter.AMI, 0},
		{"", karpenter.SecurityGroups, 2 * time.Minute},
		{"", karpenter.Subnets, 2 * time.Minute},
	} {
		var delays []time.Duration
		for seed := range engine.Seed(50) {
			f := newFleet(seed, karpenter.Defaults())
			f.ApplyClass(nodeClass(c.spec))
			f.Release("default", c.resource, nil)
			f.OnChange(func() { delays = append(delays, f.world.Now()) })
			f.world.Run(100 * time.Hour)
		}
		assert.LessOrEqual(t, slices.Min(delays), c.longest/5, "%+v", c)
		assert.GreaterOrEqual(t, slices.Max(delays), c.longest*4/5, "%+v", c)
		assert.LessOrEqual(t, slices.Max(delays), c.longest, "%+v", c)
	}
}

func TestAnEditRefreshesLookups(t *testing.T) {
	f := newFleet(1, karpenter.Defaults())
	f.Release("default", karpenter.Subnets, new(engine.Fixed(time.Minute)))
	f.ApplyClass(nodeClass("tags: {team: shop}"))
	assert.False(t, f.launch(t, f.claim()).Outdated)
}

// The SSM cache is keyed by the parameter's name, not by the class's generation.
func TestAnEditDoesNotRefreshAnAlias(t *testing.T) {
	f := newFleet(1, karpenter.Defaults())
	f.Release("default", karpenter.AMI, new(engine.Fixed(time.Hour)))
	f.ApplyClass(nodeClass("tags: {team: shop}"))
	assert.True(t, f.launch(t, f.claim()).Outdated)
}

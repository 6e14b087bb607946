package resolve_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func poolWith(key, operator, values string) string {
	return Pool + "        - {key: " + key + ", operator: " + operator + ", values: [" + values + "]}\n"
}

func TestZonesHaveNamesAndIDs(t *testing.T) {
	const id = "topology.k8s.aws/zone-id"
	in := func(zone string) string { return InPod("nodeSelector: {topology.ebs.csi.aws.com/zone: " + zone + "}") }
	withSubnets := Class + "status: {subnets: [{id: s1, zone: eu-west-1a, zoneID: euw1-az3}, {id: s2, zone: eu-west-1b, zoneID: euw1-az1}]}"
	for name, c := range map[string]struct {
		scenario, pool, class, web, want string
		assumed                          bool
	}{
		"nothing named": {"", Pool, Class, Web, "us-east-1a=use1-az1 us-east-1b=use1-az2 us-east-1c=use1-az3", false},
		"a name":        {"", Pool, Class, in("eu-central-1b"), "eu-central-1a=euc1-az1 eu-central-1b=euc1-az2 eu-central-1c=euc1-az3", false},
		"a region": {"", poolWith("topology.kubernetes.io/region", "In", "us-gov-west-1"), Class, Web,
			"us-gov-west-1a=usgw1-az1 us-gov-west-1b=usgw1-az2 us-gov-west-1c=usgw1-az3", false},
		"IDs with gaps": {"", poolWith(id, "In", "apne1-az1, apne1-az2, apne1-az4"), Class, Web,
			"ap-northeast-1a=apne1-az1 ap-northeast-1b=apne1-az2 ap-northeast-1d=apne1-az4", true},
		"an ID ruled out": {"", poolWith(id, "NotIn", "usw2-az2"), Class, Web, "us-west-2a=usw2-az1 us-west-2b=usw2-az2 us-west-2c=usw2-az3", true},
		"a name must be one of the IDs": {"", poolWith(id, "In", "use1-az4, use1-az6"), Class, in("us-east-1c"),
			"us-east-1a=use1-az1 us-east-1c=use1-az4 us-east-1f=use1-az6", true},
		"names given": {"cloud: {zones: [us-east-1a, us-east-1b]}", poolWith(id, "In", "use1-az6"), Class, in("us-east-1b"),
			"us-east-1a=use1-az1 us-east-1b=use1-az6", true},
		"IDs given": {"cloud: {zones: [use2-az1, use2-az3]}", poolWith(id, "Exists", ""), Class, in("us-east-2b"),
			"us-east-2b=use2-az1 us-east-2c=use2-az3", false},
		"pairs given":      {"cloud: {zones: [{name: us-east-1a, id: use1-az6}]}", poolWith(id, "In", "use1-az6"), Class, Web, "us-east-1a=use1-az6", false},
		"subnets":          {"", poolWith(id, "In", "euw1-az3"), withSubnets, Web, "eu-west-1a=euw1-az3 eu-west-1b=euw1-az1", false},
		"a name for an ID": {"cloud: {zones: [eu-west-1a]}", poolWith(id, "In", "eu-west-1a"), Class, Web, "eu-west-1a=eu-west-1a", false},
	} {
		t.Run(name, func(t *testing.T) {
			s := MustParse(t, Header+c.scenario, c.pool, c.class, c.web)
			var pairs []string
			for _, zone := range s.Spec().Cloud.Zones {
				pairs = append(pairs, zone+"="+s.Spec().Cloud.ZoneID(zone))
			}
			assert.Equal(t, c.want, strings.Join(pairs, " "))
			assert.Equal(t, c.assumed, strings.Contains(strings.Join(s.Assumptions(), "\n"), "differs by account"))
		})
	}
}

func TestBadZones(t *testing.T) {
	for _, c := range []struct{ line, field, message string }{
		{"cloud: {zones: [{name: us-east-1a}]}", "cloud.zones[0].id", "missing"},
		{"cloud: {zones: [{name: us-east-1a, id: euw1-az1}]}", "cloud.zones[0].id", "is in eu-west-1"},
		{"cloud: {zones: [{name: a, id: use1-az1}, {name: b, id: use1-az1}]}", "cloud.zones[1].id", "given twice"},
		{"nodes: [{nodePool: default, instanceType: m5.large, zone: use1-az9}]", "nodes[0].zone", "not known"},
	} {
		_, err := Parse(Header+c.line, Pool, Class, Web)
		AssertFault(t, err, 3, c.field, c.message)
	}
}

func TestLabelsThatDeserveAWarning(t *testing.T) {
	warnings := func(documents ...string) string { return strings.Join(MustParse(t, documents...).Warnings(), "\n") }
	const tenancy = "karpenter.k8s.aws/instance-tenancy"
	assert.Contains(t, warnings(poolWith(tenancy, "In", "dedicated"), Class, Web), "Dedicated tenancy")
	assert.NotContains(t, warnings(poolWith(tenancy, "In", "dedicated, default"), Class, Web), "Dedicated tenancy")
	assert.Contains(t, warnings(poolWith(tenancy, "NotIn", "dedicated, default"), Class, Web), "can launch nothing")
	spread := "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.ebs.csi.aws.com/zone, whenUnsatisfiable: DoNotSchedule}]"
	assert.Contains(t, warnings(Pool, Class, InPod(spread)), "does not translate")
}

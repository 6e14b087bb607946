package ec2_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/internal/modeltest"
)

const zoneA = "us-east-1a"

type account struct {
	modeltest.World
	cloud *ec2.Cloud
}

func newAccount(cfg ec2.Config) account {
	w := modeltest.New(1)
	return account{w, ec2.NewCloud(cfg, w.Cluster)}
}

// ask launches one type in zone a, and returns its claim and EC2's error.
func (a account) ask(name, capacityType string) (*cluster.Node, string) {
	n := a.NewNode("default")
	a.CreateClaim(n, "", 0, nil)
	o, refusals := a.cloud.Fulfil(n,
		[]ec2.Offering{{Model: &ec2.Model{Type: named(name)}, Zone: zoneA, CapacityType: capacityType}})
	if o.Model == nil {
		return n, refusals[0].Code
	}
	a.cloud.Launch(n, o, ec2.Boot{})
	return n, ""
}

func TestAShortageHasAScopeAndAnEnd(t *testing.T) {
	for scope, fails := range map[ec2.Scope]bool{
		{}:                                       true,
		{InstanceType: "m5.large"}:               true,
		{InstanceType: "m5.xlarge"}:              false,
		{InstanceFamily: "m5"}:                   true,
		{InstanceFamily: "m5a"}:                  false,
		{Zone: "us-east-1b"}:                     false,
		{Zone: zoneA, CapacityType: "spot"}:      true,
		{Zone: zoneA, CapacityType: "on-demand"}: false,
	} {
		a, shortage := newAccount(ec2.Defaults()), &ec2.Incident{Kind: ec2.Shortage, Scope: scope}
		a.cloud.Begin(shortage)
		_, code := a.ask("m5.large", "spot")
		assert.Equal(t, fails, code == "InsufficientInstanceCapacity", scope)
		a.cloud.End(shortage)
		_, code = a.ask("m5.large", "spot")
		assert.Empty(t, code, scope)
	}
}

func TestQuotaGroups(t *testing.T) {
	for name, want := range map[string]string{
		"m5.large": "standard", "im4gn.large": "standard", "d3.xlarge": "standard",
		"t3.micro": "standard", "h1.2xlarge": "standard",
		"g4dn.xlarge": "g", "gr6.4xlarge": "g", "vt1.3xlarge": "g", "p4d.24xlarge": "p", "x2gd.large": "x", "f2.6xlarge": "f",
		"inf2.xlarge": "inf", "trn1.2xlarge": "trn", "dl1.24xlarge": "dl",
		"hpc7g.4xlarge": "hpc", "u-6tb1.56xlarge": "highMemory",
	} {
		var refusing []string
		for _, group := range ec2.QuotaGroups {
			cfg := ec2.Defaults()
			cfg.Quotas = map[ec2.Quota]int64{{CapacityType: "on-demand", Group: group}: 0}
			if _, code := newAccount(cfg).ask(name, "on-demand"); code != "" {
				refusing = append(refusing, group)
			}
		}
		assert.Equal(t, []string{want}, refusing, name)
	}
}

func TestQuotasCountTheVCPUsOfRunningInstances(t *testing.T) {
	cfg := ec2.Defaults()
	cfg.Quotas = map[ec2.Quota]int64{
		{CapacityType: "on-demand", Group: "standard"}: 6, {CapacityType: "spot", Group: "standard"}: 2,
	}
	a := newAccount(cfg)
	first, _ := a.ask("m5.xlarge", "on-demand")
	for _, step := range [][3]string{
		{"c5.xlarge", "on-demand", "VcpuLimitExceeded"}, {"c5.large", "on-demand", ""},
		{"c5.large", "spot", ""}, {"c5.large", "spot", "MaxSpotInstanceCountExceeded"},
	} {
		_, code := a.ask(step[0], step[1])
		assert.Equal(t, step[2], code, step)
	}
	a.cloud.Terminate(first)
	_, code := a.ask("c5.xlarge", "on-demand")
	assert.Empty(t, code)
}

func TestTheBucketHoldsFiftyCallsAndGainsFiveASecond(t *testing.T) {
	a := newAccount(ec2.Defaults())
	admitted := func() (calls int) {
		for a.cloud.Admit() {
			calls++
		}
		return calls
	}
	assert.Equal(t, 50, admitted())
	a.Run(2 * time.Second)
	assert.Equal(t, 10, admitted())
}

func TestAShortlistHasSixtyTypesOfOneCapacityType(t *testing.T) {
	cfg := ec2.Defaults()
	choice := cfg.ChoiceFor(cfg.Models(class(al2023)),
		requirements("{key: karpenter.k8s.aws/instance-category, operator: In, values: [m]}"), cluster.Resources{})
	choice.Hidden = ec2.Hidden{}
	var asked []string
	for shortlist := cfg.Shortlist(choice); len(shortlist) > 0; shortlist = cfg.Shortlist(choice) {
		require.LessOrEqual(t, len(shortlist), 60*len(cfg.Zones))
		for i, o := range shortlist {
			require.Equal(t, shortlist[0].CapacityType, o.CapacityType)
			require.GreaterOrEqual(t, o.Price, shortlist[max(i-1, 0)].Price)
			require.True(t, choice.Hidden.Set(o.Market(), true), "it was hidden already")
		}
		asked = append(asked, shortlist[0].CapacityType)
	}
	assert.Equal(t, []string{"spot", "on-demand"}, asked[:2], "the spot that is left is dearer than on-demand")
	choice.Hidden, choice.Spot = nil, false
	assert.Len(t, cfg.Shortlist(choice), 60*len(cfg.Zones))
}

// A boot takes 20 s to join and 4 more to be Ready.
func TestOutagesSilenceNodesAndHoldUpBoots(t *testing.T) {
	for begins, want := range map[time.Duration]struct{ joined, ready, faults []float64 }{
		10 * time.Second: {[]float64{200}, []float64{204}, nil},
		22 * time.Second: {[]float64{20}, []float64{200}, []float64{22, 200}},
		60 * time.Second: {[]float64{20}, []float64{24}, []float64{60, 200}},
	} {
		a := newAccount(ec2.Defaults())
		joined, ready, faults := a.Times(cluster.NodeCreated), a.Times(cluster.NodeReady), a.Times(cluster.FailureChanged)
		a.ask("m5.large", "on-demand")
		for _, ends := range []time.Duration{100 * time.Second, 200 * time.Second} { // they overlap
			outage := &ec2.Incident{Kind: ec2.Outage, Scope: ec2.Scope{Zone: zoneA}}
			a.Loop.At(begins, func() { a.cloud.Begin(outage) })
			a.Loop.At(ends, func() { a.cloud.End(outage) })
		}
		a.Run(150 * time.Second)
		_, code := a.ask("m5.large", "on-demand")
		assert.Equal(t, "InsufficientInstanceCapacity", code)
		a.Run(time.Hour)
		assert.Equal(t, modeltest.Seconds(slices.Concat(want.joined, want.ready, want.faults)...),
			slices.Concat(*joined, *ready, *faults), begins)
	}
}

func TestASpotInstanceGoesTwoMinutesAfterItsNotice(t *testing.T) {
	for terminated, want := range map[float64][]float64{
		130: {100, 190},      // in time
		230: {100, 220, 280}, // silent at 220 s; asking late does not start the shutdown anew
		999: {100, 220, 280},
	} {
		a := newAccount(ec2.Defaults())
		notices, faults, gone := a.Times(cluster.Interrupted), a.Times(cluster.FailureChanged), a.Times(cluster.InstanceGone)
		n, _ := a.ask("m5.large", "spot")
		for _, at := range modeltest.Seconds(100, 110) {
			a.Loop.At(at, func() { a.cloud.Interrupt(n) })
		}
		a.Loop.At(modeltest.Seconds(terminated)[0], func() { a.cloud.Terminate(n) })
		a.Run(time.Hour)
		assert.Equal(t, modeltest.Seconds(want...), slices.Concat(*notices, *faults, *gone), terminated)
	}
}

func TestRisksInterruptTheirShareOfSpotInstances(t *testing.T) {
	const instances = 1000
	third := ec2.Risk{Share: 1.0 / 3, Per: time.Hour}
	for name, c := range map[string]struct {
		standing, storm ec2.Risk
		capacityType    string
		want            float64 // after two hours, with a storm in the first
	}{
		"standing":  {third, ec2.Risk{}, "spot", 1 - 4.0/9},
		"storm":     {ec2.Risk{}, third, "spot", 1.0 / 3},
		"both":      {third, third, "spot", 1 - 8.0/27},
		"on-demand": {third, third, "on-demand", 0},
	} {
		cfg := ec2.Defaults()
		cfg.Interruptions = c.standing
		a, storm := newAccount(cfg), &ec2.Incident{Kind: ec2.Storm, Risk: c.storm}
		notices := a.Times(cluster.Interrupted)
		for i := range instances {
			if i == instances/2 {
				a.cloud.Begin(storm)
			}
			a.ask("m5.large", c.capacityType)
		}
		a.Run(time.Hour)
		a.cloud.End(storm)
		a.Run(time.Hour)
		assert.InDelta(t, instances*c.want, len(*notices), 4*math.Sqrt(instances*c.want*(1-c.want)), name)
	}
}

func TestLaterOverridesWinStepByStep(t *testing.T) {
	seconds := func(s time.Duration) *engine.Dist { return new(engine.Fixed(s * time.Second)) }
	cfg := ec2.Defaults()
	cfg.Overrides = []ec2.Override{
		{AMIFamily: "Windows2022", Register: seconds(300), Ready: seconds(40)},
		{GPU: true, Terminate: seconds(350)},
		{Scope: ec2.Scope{InstanceFamily: "g5"}, Register: seconds(90)},
	}
	for c, want := range map[[2]string]string{
		{al2023, "m5.large"}: "20s 4s 1m0s", {al2023, "g4dn.xlarge"}: "20s 4s 5m50s",
		{windows, "m5.large"}: "5m0s 40s 1m0s", {windows, "g5.xlarge"}: "1m30s 40s 5m50s",
	} {
		cfg.Types = []*ec2.Type{named(c[1])}
		l := cfg.LatencyOf(ec2.Offering{Model: cfg.Models(class(c[0]))[0]})
		assert.Equal(t, want, l.Register.String()+" "+l.Ready.String()+" "+l.Terminate.String(), c)
	}
}

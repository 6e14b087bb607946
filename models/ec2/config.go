package ec2

import (
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
)

// Config describes the cloud of a scenario.
type Config struct {
	Zones        []string
	ZoneIDs      map[string]string // by name; see ZoneID
	Types        []*Type
	Account      Account
	Overlays     []*Overlay // those in force, in order of precedence
	SpotDiscount float64    // share taken off the on-demand price, from 0 to below 1
	Sizing       Sizing
	Latency      Latency
	Overrides    []Override // later ones win
	// StartupTaints gives, by taint key, the time from a node's Ready until
	// something removes the taint. A key that is absent goes at once.
	StartupTaints map[string]StartupTaint

	Quotas map[Quota]int64 // in vCPUs; one that is absent has no limit
	// FleetLimit is the account's bucket for CreateFleet calls. The zero value has no limit.
	FleetLimit engine.Bucket
	// Interruptions is the standing risk to spot instances.
	Interruptions Risk
}

// Instant is the same cloud with nothing that takes time or goes wrong, to build a starting cluster in.
func (cfg *Config) Instant() Config {
	return Config{
		Zones: cfg.Zones, ZoneIDs: cfg.ZoneIDs, Types: cfg.Types, SpotDiscount: cfg.SpotDiscount,
		Sizing: cfg.Sizing, Account: cfg.Account, Overlays: cfg.Overlays,
	}
}

// Latency holds the steps of an instance's life.
type Latency struct {
	Launch    engine.Dist // claim created -> instance launched
	Register  engine.Dist // launched -> Node exists
	Ready     engine.Dist // Node exists -> Ready
	Terminate engine.Dist // termination requested -> instance gone
	Detach    engine.Dist // pod gone -> its volumes detached
}

// Override replaces some latencies for some instances. An empty field does not narrow it.
type Override struct {
	Scope
	AMIFamily string
	GPU       bool

	Register, Ready, Terminate *engine.Dist
}

// The latencies that differ by default, each from a single public observation.
const (
	WindowsRegister = 300 * time.Second
	GPUTerminate    = 350 * time.Second
)

// LatencyOf gives the latencies of an instance of the offering.
func (cfg *Config) LatencyOf(o Offering) Latency {
	l := cfg.Latency
	for _, r := range cfg.Overrides {
		if r.Covers(o) && is(r.AMIFamily, o.amiFamily) && (!r.GPU || o.Labels[awsv1.LabelInstanceGPUName] != "") {
			l.Register, l.Ready = lo.FromPtrOr(r.Register, l.Register), lo.FromPtrOr(r.Ready, l.Ready)
			l.Terminate = lo.FromPtrOr(r.Terminate, l.Terminate)
		}
	}
	return l
}

// StartupTaint says when a startup taint is removed.
type StartupTaint struct {
	After engine.Dist
	Never bool
}

// Defaults is the cloud of a scenario that says nothing. The package's comment gives the latencies' sources. They are
// typical figures, so they have no spread. The spot discount is an assumption: the catalogue has no spot prices.
func Defaults() Config {
	return Config{
		Zones:        []string{"us-east-1a", "us-east-1b", "us-east-1c"},
		Types:        Catalogue(),
		SpotDiscount: 0.6,
		FleetLimit:   engine.Bucket{Burst: 50, Every: time.Second / 5},
		Latency: Latency{
			Launch:    engine.Fixed(2500 * time.Millisecond),
			Register:  engine.Fixed(20 * time.Second),
			Ready:     engine.Fixed(4 * time.Second),
			Terminate: engine.Fixed(time.Minute),
			Detach:    engine.Fixed(10 * time.Second),
		},
	}
}

package ec2

import (
	"time"

	"github.com/driftsim/driftsim/engine"
)

// Config describes the cloud of a scenario.
type Config struct {
	Zones        []string
	Types        []*Type
	SpotDiscount float64 // share taken off the on-demand price, from 0 to below 1
	Latency      Latency
	// StartupTaints gives, by taint key, the time from a node's Ready until
	// something removes the taint. A key that is absent goes at once.
	StartupTaints map[string]StartupTaint
}

// Latency holds the steps of an instance's life.
type Latency struct {
	Launch    engine.Dist // claim created -> instance launched
	Register  engine.Dist // launched -> Node exists
	Ready     engine.Dist // Node exists -> Ready
	Terminate engine.Dist // termination requested -> instance gone
	Detach    engine.Dist // pod gone -> its volumes detached
}

// StartupTaint says when a startup taint is removed.
type StartupTaint struct {
	After engine.Dist
	Never bool
}

// Defaults is the cloud of a scenario that says nothing. The latencies are
// single public observations (terminate and detach are guesses), so they have no spread.
// The spot discount is an assumption: the catalogue has no spot prices.
func Defaults() Config {
	return Config{
		Zones:        []string{"us-east-1a", "us-east-1b", "us-east-1c"},
		Types:        Catalogue(),
		SpotDiscount: 0.6,
		Latency: Latency{
			Launch:    engine.Fixed(2500 * time.Millisecond),
			Register:  engine.Fixed(25 * time.Second),
			Ready:     engine.Fixed(20 * time.Second),
			Terminate: engine.Fixed(time.Minute),
			Detach:    engine.Fixed(10 * time.Second),
		},
	}
}

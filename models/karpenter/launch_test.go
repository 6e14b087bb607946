package karpenter_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

// attempt begins a launch, which goes on as time passes.
func (f fleet) attempt(team string) *karpenter.Attempt {
	choice := f.Cloud.ChoiceFor(f.pool.Class.Models, f.pool.Requirements, cluster.Resources{})
	a := f.BeginLaunch(f.claim(), f.pool.Class, choice, ec2.Boot{Labels: map[string]string{"team": team}})
	var step func()
	step = func() {
		if wait := a.Step(); wait > 0 {
			f.world.Loop.After(wait, step)
		}
	}
	step()
	return a
}

func TestRefusalsAreHiddenForThreeMinutesEvenAfterASuccess(t *testing.T) {
	f := newFleet(1, karpenter.Defaults())
	f.Cloud.Begin(&ec2.Incident{Kind: ec2.Shortage, Scope: ec2.Scope{Zone: "us-east-1a"}})
	var changes []time.Duration
	f.OnHidden(func() { changes = append(changes, f.world.Now()) })
	failures := f.world.Times(cluster.LaunchFailed)
	for range 20 { // so that some try that zone first
		f.attempt("shop")
	}
	f.world.Run(time.Minute)
	assert.Empty(t, *failures)
	assert.Equal(t, ec2.Hidden{
		f.Cloud.Types[0]: {{Type: f.Cloud.Types[0], Zone: "us-east-1a", CapacityType: "on-demand"}},
	}, f.Hidden())
	f.world.Run(time.Hour)
	assert.Empty(t, f.Hidden())
	if assert.Len(t, changes, 2) {
		assert.InDelta(t, 185, (changes[1] - changes[0]).Seconds(), 5, "and until the next sweep")
	}
}

func TestALaunchGoesByWhatWasKnownWhenItBegan(t *testing.T) {
	f := newFleet(1, karpenter.Defaults())
	f.Cloud.Begin(&ec2.Incident{Kind: ec2.Shortage})
	var attempts []*karpenter.Attempt
	for range 3 { // the first is answered at 2.5 s
		attempts = append(attempts, f.attempt("shop"))
		f.world.Run(2 * time.Second)
	}
	f.world.Run(time.Minute)
	assert.Equal(t, []string{ec2.InsufficientCapacity, ec2.InsufficientCapacity, karpenter.NoOffering},
		[]string{attempts[0].Code, attempts[1].Code, attempts[2].Code})
}

func TestOnlyIdenticalLaunchesOfOneBatchShareACall(t *testing.T) {
	for name, c := range map[string]struct {
		claims, teams int
		apart         time.Duration
		launched      int
	}{
		"at once":         {10, 1, 0, 10},
		"two kinds":       {10, 2, 0, 5},
		"within the lull": {10, 1, 34 * time.Millisecond, 10},
		"after it":        {10, 1, 35 * time.Millisecond, 1},
		"for a second":    {60, 1, 20 * time.Millisecond, 50},
		"a thousand":      {1001, 1, 0, 1000},
	} {
		f := newFleet(1, karpenter.Defaults())
		f.Cloud.FleetLimit = engine.Bucket{Burst: 1, Every: time.Hour}
		launched, failed := f.world.Times(cluster.Launched), f.world.Times(cluster.LaunchFailed)
		for i := range c.claims {
			f.attempt(strconv.Itoa(i % c.teams))
			f.world.Run(c.apart)
		}
		f.world.Run(time.Minute)
		assert.Equal(t, []int{c.launched, c.claims - c.launched}, []int{len(*launched), len(*failed)}, name)
		assert.Empty(t, f.Hidden(), "throttling says nothing of capacity")
	}
}

func TestTheSDKRetriesTwiceWithinSixSeconds(t *testing.T) {
	f := newFleet(1, karpenter.Defaults())
	f.Cloud.FleetLimit = engine.Bucket{Burst: 1, Every: time.Hour}
	failed := f.world.Times(cluster.LaunchFailed)
	for i := range 200 {
		f.attempt(strconv.Itoa(i))
	}
	f.world.Run(time.Minute)
	assert.Len(t, *failed, 199)
	assert.InDelta(t, 5.5, slices.Max(*failed).Seconds(), 0.5)
}

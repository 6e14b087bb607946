package karpenter

import (
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// An offering that EC2 refused is hidden for a time, and then until the cache is next swept.
const (
	hideFor     = 3 * time.Minute
	sweepPeriod = 10 * time.Second
)

// provider is what the AWS provider remembers between calls.
type provider struct {
	hidden        ec2.Hidden
	hiddenUntil   map[ec2.Market]time.Duration
	offeringsSeen []func()
	calls         callBatch
	shortlists    shortlists
}

func (f *Fleet) startProvider() {
	f.hidden, f.hiddenUntil = ec2.Hidden{}, map[ec2.Market]time.Duration{}
	f.OnOwn(func(e cluster.Event) {
		if e.Node.CapacityType == karpv1.CapacityTypeReserved {
			f.offeringsChanged()
		}
	}, cluster.Launched, cluster.InstanceGone)
	if !f.InterruptionQueue {
		return
	}
	c := f.Cluster
	f.OnOwn(func(e cluster.Event) {
		market := f.Cloud.Market(e.Node)
		c.Loop.After(c.APIDelay, func() {
			f.hide(market)
			if !e.Node.Reached(cluster.ClaimDeleting) {
				c.RequestRemoval(e.Node, "interruption")
			}
		})
	}, cluster.Interrupted)
}

// Hidden is the offerings that Karpenter believes to be unavailable. The set is kept up to date in place.
func (f *Fleet) Hidden() ec2.Hidden { return f.hidden }

// OnHidden calls fn after each change to the hidden offerings, or to the room in a reservation.
func (f *Fleet) OnHidden(fn func()) { f.offeringsSeen = append(f.offeringsSeen, fn) }

func (f *Fleet) hide(markets ...ec2.Market) {
	if len(markets) == 0 {
		return
	}
	c := f.Cluster
	until := engine.NextTick(c.Now()+hideFor, c.Seed.For("offerings-sweep").Phase(sweepPeriod), sweepPeriod)
	for _, m := range markets {
		f.hiddenUntil[m] = until
	}
	f.updateHidden(markets)
	c.Loop.At(until, func() { f.updateHidden(markets) })
}

func (f *Fleet) updateHidden(markets []ec2.Market) {
	changed := false
	for _, m := range markets {
		changed = f.hidden.Set(m, f.Cluster.Now() < f.hiddenUntil[m]) || changed
	}
	if changed {
		f.offeringsChanged()
	}
}

func (f *Fleet) offeringsChanged() {
	for _, fn := range f.offeringsSeen {
		fn()
	}
}

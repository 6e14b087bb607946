package ec2

import (
	"math"
	"slices"
	"strconv"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// SpotNotice is the time from EC2's warning until it takes a spot instance.
const SpotNotice = 2 * time.Minute

// Risk is the chance, below 1, that a spot instance is interrupted within a time.
// Instances are interrupted independently, and no more often as they age.
type Risk struct {
	Share float64
	Per   time.Duration
}

// draw gives the time until an interruption, or Never for one that no run would see.
func (r Risk) draw(s *engine.Stream) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	wait := float64(r.Per) * math.Log(s.Float64()) / math.Log1p(-r.Share)
	if wait > float64(century) {
		return engine.Never
	}
	return time.Duration(wait).Round(time.Millisecond) // coarser than processors' differences in Log
}

// expose schedules an instance's interruption by a storm's risk or, without a storm, by the standing risk.
func (cloud *Cloud) expose(in *instance, storm *Incident) {
	risk, purpose := cloud.Interruptions, "interruption"
	if storm != nil {
		risk, purpose = storm.Risk, "storm "+strconv.Itoa(in.storms)
		in.storms++
	}
	if risk.Share == 0 || in.CapacityType != karpv1.CapacityTypeSpot {
		return
	}
	if wait := risk.draw(cloud.stream(in.Node, purpose)); wait != engine.Never {
		timer := cloud.c.Loop.At(max(cloud.c.Now(), 0)+wait, func() {
			if storm == nil || slices.Contains(cloud.incidents, storm) {
				cloud.Interrupt(in.Node)
			}
		})
		// A blocked rollout is stuck, even though chance would take its nodes in the end.
		timer.Poll = true
		in.risks = append(in.risks, timer)
	}
}

// StormAffectsAny reports whether a storm affects any spot instance that runs now.
func (cloud *Cloud) StormAffectsAny(storm *Incident) bool {
	return slices.ContainsFunc(cloud.within(storm), func(in *instance) bool {
		return in.CapacityType == karpv1.CapacityTypeSpot
	})
}

// Interrupt gives notice that a spot instance will be taken, unless it is going already.
func (cloud *Cloud) Interrupt(n *cluster.Node) {
	in := cloud.instances[n]
	if in.off || in.hasNotice {
		return
	}
	in.hasNotice = true
	cloud.c.Interrupt(n, "spot")
	in.risks = append(in.risks, cloud.c.Loop.After(SpotNotice, func() {
		// To the cluster, a shutdown that it did not ask for is a node gone silent.
		if n.Present() {
			cloud.c.Fail(n, cluster.Unreachable)
		}
		cloud.shutDown(in)
	}))
}

// HasNotice reports whether a node's instance has had a spot interruption notice.
func (cloud *Cloud) HasNotice(n *cluster.Node) bool {
	in := cloud.instances[n]
	return in != nil && in.hasNotice
}

// Market is where a launched node's instance came from.
func (cloud *Cloud) Market(n *cluster.Node) Market { return cloud.instances[n].offering.Market() }

package karpenter

import (
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// Launch starts the instance for a claim, from what its class has resolved so
// far. It reports false if nothing on offer meets the claim.
func (f *Fleet) Launch(n *cluster.Node, class *Class, choice ec2.Choice, boot ec2.Boot) bool {
	offering, ok := f.Cloud.Choose(n, choice)
	if ok {
		boot.Image = class.Seen.Image(n)
		f.Cloud.Launch(n, offering, boot)
		f.judge(n)
	}
	return ok
}

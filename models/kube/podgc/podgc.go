package podgc

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

const (
	period     = 20 * time.Second
	quarantine = 40 * time.Second
)

// Start collects the pods of a Node that is gone, which their controllers count as
// replicas until then, and the terminating pods of one that is out of service.
func Start(c *cluster.Cluster) {
	phase := c.Seed.For("pod-gc").Phase(period)
	collect := func(n *cluster.Node, wait time.Duration, due func(*cluster.Pod) bool) {
		c.Loop.At(engine.NextTick(c.Now(), phase, period)+wait, func() {
			for _, p := range slices.Clone(n.Pods) {
				if due(p) {
					c.DeleteAs(cluster.PodGC, p, 0)
					c.RemovePod(p)
				}
			}
			if !n.Present() {
				c.DeleteFinished(n.Finished)
			}
		})
	}
	c.On(func(e cluster.Event) {
		if len(e.Node.Pods)+len(e.Node.Finished) > 0 {
			collect(e.Node, quarantine, func(*cluster.Pod) bool { return true })
		}
	}, cluster.NodeGone)
	c.On(func(e cluster.Event) {
		if n := e.Node; n != nil && abandoned(n) {
			collect(n, 0, func(p *cluster.Pod) bool { return p.Terminating && abandoned(n) })
		}
	}, cluster.TaintAdded, cluster.ConditionChanged, cluster.PodEvicted, cluster.PodDeleted)
}

func abandoned(n *cluster.Node) bool { return n.Present() && !n.Ready() && n.OutOfService() }

package nodegroup

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/nodelifecycle"
)

// retryPeriod is an assumption: AWS says only that a group keeps trying.
const retryPeriod = time.Minute

func (groups Groups) follow(c *cluster.Cluster) {
	on := func(t cluster.EventType, react func(*Group, cluster.Event)) {
		c.On(func(e cluster.Event) {
			if e.Node.Grouped {
				c.Loop.After(0, func() { react(groups.Named(e.Node.Pool), e) })
			}
		}, t)
	}
	// Without Karpenter, a node counts as registered once it exists, and as initialized once it is Ready.
	reach := func(milestone cluster.EventType) func(*Group, cluster.Event) {
		return func(_ *Group, e cluster.Event) {
			if e.Node.Present() {
				c.Reach(e.Node, milestone)
			}
		}
	}
	on(cluster.NodeCreated, reach(cluster.Registered))
	on(cluster.NodeReady, reach(cluster.Initialized))
	on(cluster.Interrupted, func(g *Group, e cluster.Event) { g.evacuate(e.Node) })
	on(cluster.InstanceGone, func(g *Group, e cluster.Event) {
		// The Node of an instance that was lost stays until the control plane misses it.
		if n := e.Node; n.Retired() || !n.Present() {
			g.remove(n)
		}
	})
	on(cluster.RemovalRequested, func(g *Group, e cluster.Event) {
		if n := e.Node; e.Reason == nodelifecycle.InstanceGone || n.Reached(cluster.InstanceGone) {
			g.remove(n)
		} else {
			// No finalizer drains it, the kubelet does not register again, and to EC2 nothing is wrong.
			g.deleteNode(n)
		}
	})
}

func (g *Group) claim(at time.Duration) *cluster.Node {
	n := g.c.NewNode(g.Name)
	n.Grouped = true
	g.nodes = append(g.nodes, n)
	g.c.CreateClaim(n, "", at, nil)
	return n
}

func (g *Group) launchMissing() {
	for range g.Missing() {
		n := g.claim(g.c.Now())
		g.c.Loop.After(g.cloud.LaunchTime(n), func() { g.launch(n) })
	}
}

// launch takes the zone with the fewest instances among those in which EC2 has one.
func (g *Group) launch(n *cluster.Node) {
	if n.Reached(cluster.ClaimDeleting) {
		return
	}
	zone, code := g.openZone()
	if code == "" {
		g.cloud.Launch(n, g.offering(zone), g.boot(zone))
		return
	}
	g.Failure, g.failed = code, g.c.Now()
	g.c.FailLaunch(n, code)
	g.release(n)
	g.remove(n)
}

func (g *Group) openZone() (zone, code string) {
	for _, zone = range g.zonesByNeed() {
		code = g.cloud.Refuses(g.offering(zone))
		if code == "" {
			break
		}
	}
	return zone, code
}

func (g *Group) zonesByNeed() []string {
	count := map[string]int{}
	for _, n := range g.nodes {
		if n.Machine != nil {
			count[n.Zone]++
		}
	}
	return slices.SortedStableFunc(slices.Values(g.Zones), func(a, b string) int { return count[a] - count[b] })
}

// retry wakes a refused group. Tries that would get the same answer are slept through.
func (g *Group) retry() {
	if g.Failure == "" || g.fill.Due() != engine.Never {
		return
	}
	g.c.Loop.At(engine.NextTick(max(g.c.Now(), g.failed+1), g.failed, retryPeriod), func() {
		if _, code := g.openZone(); code == "" && g.Failure != "" {
			g.Failure = ""
			g.launchMissing()
		}
	})
}

// evacuate answers a spot notice as EKS does: it asks for a replacement and drains the node at once.
// A real group often has an earlier warning, and then drains only once the replacement is Ready.
func (g *Group) evacuate(n *cluster.Node) {
	if !g.release(n) {
		return
	}
	g.fill.Set(g.c.Now())
	if !n.Present() {
		g.end(n)
		return
	}
	g.drains.Drain([]*cluster.Node{n}, 0, func(_ *cluster.Node, failure string) {
		if failure == "" {
			g.end(n)
		}
	})
}

// release takes a node off the group's count, and reports whether it was on it.
func (g *Group) release(n *cluster.Node) bool {
	i := slices.Index(g.nodes, n)
	if i >= 0 {
		g.nodes = slices.Delete(g.nodes, i, i+1)
		g.c.Reach(n, cluster.ClaimDeleting)
	}
	return i >= 0
}

func (g *Group) end(n *cluster.Node) {
	switch {
	case !n.Reached(cluster.Launched):
		g.remove(n)
	case !n.Reached(cluster.InstanceTerminating):
		if n.Present() && !slices.ContainsFunc(n.Pods, func(p *cluster.Pod) bool { return !p.Workload.Daemon() }) {
			g.c.Reach(n, cluster.Drained)
		}
		g.cloud.Terminate(n)
	}
}

func (g *Group) deleteNode(n *cluster.Node) {
	if n.Present() {
		g.c.Reach(n, cluster.NodeDeleting)
		g.c.Reach(n, cluster.NodeGone)
	}
}

func (g *Group) remove(n *cluster.Node) {
	g.deleteNode(n)
	g.c.Reach(n, cluster.ClaimGone)
}

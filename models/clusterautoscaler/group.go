package clusterautoscaler

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/scheduler"
	"github.com/driftsim/driftsim/models/nodegroup"
)

const (
	// cacheRefresh is how often the AWS provider reads the groups, and so learns of failed launches.
	cacheRefresh = time.Minute
	// startupTime is how long a node may take to become Ready before it counts as unready.
	startupTime = 15 * time.Minute
)

// group is what the autoscaler knows of a node group.
type group struct {
	*nodegroup.Group
	templates    map[string]*cluster.Node        // by zone
	unregistered map[*cluster.Node]time.Duration // since when
	askedIn      []string                        // the zones of the templates of its upcoming nodes
	placeholders []*scheduler.NodeInfo           // its upcoming nodes in the snapshot

	deadline   time.Duration // of the scale-up under way, or Never
	refusedAt  time.Duration // when EC2 first refused a launch that the autoscaler has not heard of, or Never
	unfillable int           // refused instances that the group's minimum keeps in its target

	backoff      time.Duration
	backoffUntil time.Duration
	failedAt     time.Duration
	failure      string
}

func (a *Autoscaler) watchGroups(groups nodegroup.Groups) {
	for _, g := range groups {
		a.groups = append(a.groups, &group{
			Group: g, templates: map[string]*cluster.Node{}, unregistered: map[*cluster.Node]time.Duration{},
			deadline: engine.Never, refusedAt: engine.Never, backoffUntil: longAgo, failedAt: longAgo,
		})
	}
	a.c.On(func(e cluster.Event) {
		switch g := a.groupOf(e.Node); {
		case g == nil:
		case e.Type == cluster.Initialized:
			a.delivered(g)
		default:
			g.refusedAt = min(g.refusedAt, e.At)
		}
	}, cluster.Initialized, cluster.LaunchFailed)
}

func (a *Autoscaler) groupOf(n *cluster.Node) *group {
	return lo.FindOrElse(a.groups, nil, func(g *group) bool { return g.Name == n.Pool })
}

// starting reports whether a Node is young and has not been Ready yet. An upcoming node stands for it.
func (a *Autoscaler) starting(n *cluster.Node) bool {
	return n.Grouped && !n.Reached(cluster.Initialized) && a.c.Now() < n.CreatedAt+startupTime
}

// upcoming counts the nodes that a group is still expected to bring.
func (a *Autoscaler) upcoming(g *group) int {
	nodes := max(0, g.Missing()-g.unfillable)
	for _, n := range g.Nodes() {
		since, seen := g.unregistered[n]
		if n.Present() && a.starting(n) || !n.Present() && (!seen || a.c.Now() < since+a.MaxNodeProvisionTime) {
			nodes++
		}
	}
	return nodes
}

// checkGroups gives up on instances that do not come, and judges the cluster's health.
func (a *Autoscaler) checkGroups() {
	for _, g := range a.groups {
		g.unfillable = min(g.unfillable, g.Missing())
		if a.upcoming(g) == 0 && !slices.ContainsFunc(g.Nodes(), neverReady) {
			g.deadline = engine.Never
		}
		if a.due(g.deadline) {
			a.backOff(g, "its new nodes were not Ready within maxNodeProvisionTime")
		}
		a.removeUnregistered(g)
	}
	unready, total := a.countUnready(a.c.Joined)
	if unhealthy := a.tooMany(unready, total); unhealthy != a.unhealthy {
		a.unhealthy = unhealthy
		event := lo.Ternary(unhealthy, "unhealthy", "healthy")
		a.note("ClusterAutoscaler", "cluster", event, fmt.Sprintf("%d of %d nodes are not Ready", unready, total))
	}
	for _, g := range a.groups {
		if !a.unhealthy && g.refusedAt != engine.Never && a.due(engine.NextTick(g.refusedAt, a.refreshedAt, cacheRefresh)) {
			a.dropRefused(g)
		}
		a.gaveUp(g)
	}
}

func neverReady(n *cluster.Node) bool { return !n.Reached(cluster.Initialized) }

// Halted reports whether so many nodes are unready that the autoscaler does nothing.
func (a *Autoscaler) Halted() bool { return a.unhealthy }

func (a *Autoscaler) countUnready(nodes []*cluster.Node) (unready, total int) {
	for _, n := range nodes {
		if !n.Present() {
			continue
		}
		total++
		if a.starting(n) {
			a.due(n.CreatedAt + startupTime)
		} else if !n.Ready() && (n.Grouped || n.Reached(cluster.Initialized)) && !n.Taints.Has(deletionTaint) {
			unready++
		}
	}
	return unready, total
}

func (a *Autoscaler) tooMany(unready, total int) bool {
	return unready > a.OKTotalUnreadyCount && 100*unready > a.MaxTotalUnreadyPercentage*total
}

func (a *Autoscaler) removeUnregistered(g *group) {
	maps.DeleteFunc(g.unregistered, func(n *cluster.Node, _ time.Duration) bool {
		return n.Present() || n.Reached(cluster.ClaimDeleting)
	})
	for _, n := range slices.Clone(g.Nodes()) {
		if n.Present() {
			continue
		}
		if _, seen := g.unregistered[n]; !seen {
			g.unregistered[n] = a.c.Now()
		}
		if a.due(g.unregistered[n]+a.MaxNodeProvisionTime) && g.Target() > g.Min {
			g.Terminate(n)
		}
	}
}

func (a *Autoscaler) dropRefused(g *group) {
	g.refusedAt = engine.Never
	if g.Failure == "" {
		return
	}
	if g.deadline != engine.Never {
		a.backOff(g, "EC2 answered "+g.Failure)
	}
	g.Lower(max(0, g.Target()-g.Min))
	g.unfillable = g.Missing()
	a.changes++
}

// backOff ends a scale-up that has failed. A failure during a back-off renews it, but does not double it.
func (a *Autoscaler) backOff(g *group, why string) {
	now := a.c.Now()
	if now > g.failedAt+a.NodeGroupBackoffReset {
		g.backoff = a.InitialNodeGroupBackoff
	} else if now > g.backoffUntil {
		g.backoff = min(2*g.backoff, a.MaxNodeGroupBackoff)
	}
	g.deadline, g.failedAt, g.backoffUntil, g.failure = engine.Never, now, now+g.backoff, why
	a.changes++
	a.note("nodegroup", g.Name, "backed-off", fmt.Sprintf("for %v: %s", g.backoff, why))
}

// closed says why a group may not grow now, or is "".
func (a *Autoscaler) closed(g *group) string {
	switch {
	case g.Target() >= g.Max:
		return fmt.Sprintf("is at its maximum of %d", g.Max)
	case !a.due(g.backoffUntil):
		return "is in back-off because " + g.failure
	case a.tooMany(a.countUnready(g.Nodes())):
		return "has too many nodes that are not Ready"
	}
	return ""
}

// templateZones are those that a new node may be taken to be in. Upstream copies
// any one Ready node of the group, and takes the group's first zone if there is none.
func (g *group) templateZones() (zones []string) {
	for _, zone := range g.Zones {
		if slices.ContainsFunc(g.Nodes(), func(n *cluster.Node) bool { return n.Ready() && n.Zone == zone }) {
			zones = append(zones, zone)
		}
	}
	if zones == nil {
		return g.Zones[:1]
	}
	return zones
}

func (a *Autoscaler) addTemplate(g *group, zone string) *scheduler.NodeInfo {
	if g.templates[zone] == nil {
		g.templates[zone] = g.Template(zone)
	}
	a.daemonSets = slices.DeleteFunc(a.daemonSets, func(w *cluster.Workload) bool { return w.Deleted })
	return a.snapshot.Add(g.templates[zone].Machine, g.Taints, a.daemonSets)
}

// addUpcoming adds the nodes that have been asked for to the snapshot, so that their pods cause no second scale-up.
func (a *Autoscaler) addUpcoming() {
	for _, g := range a.groups {
		nodes := a.upcoming(g)
		for len(g.askedIn) < nodes {
			g.askedIn = append(g.askedIn, g.templateZones()[0])
		}
		g.askedIn, g.placeholders = g.askedIn[len(g.askedIn)-nodes:], nil
		for _, zone := range g.askedIn {
			g.placeholders = append(g.placeholders, a.addTemplate(g, zone))
		}
	}
}

func (a *Autoscaler) grow(o *option, nodes int) {
	g := o.group
	a.note("nodegroup", g.Name, "scale-up", fmt.Sprintf("nodes=%d", nodes))
	g.askedIn = append(g.askedIn, slices.Repeat([]string{o.template.Zone}, nodes)...)
	g.deadline, g.refusedAt = a.c.Now()+a.MaxNodeProvisionTime, engine.Never
	g.Raise(nodes)
}

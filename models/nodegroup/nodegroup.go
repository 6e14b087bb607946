package nodegroup

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/kube/drain"
)

// The labels that EKS gives a group's nodes.
const (
	NameLabel         = "eks.amazonaws.com/nodegroup"
	CapacityTypeLabel = "eks.amazonaws.com/capacityType"
)

// Spec is a group as a scenario gives it.
type Spec struct {
	Name              string
	Model             *ec2.Model
	CapacityType      string // "on-demand" or "spot"
	Zones             []string
	Min, Max, Initial int
	Priority          *int // for the priority expander; nil if not given
	Labels            map[string]string
	Taints            []corev1.Taint
}

// Fixed reports whether no autoscaler can change the group's size.
func (s *Spec) Fixed() bool { return s.Min == s.Max }

// Ref is "nodegroup/name".
func (s *Spec) Ref() string { return "nodegroup/" + s.Name }

// NodeLabels are those of the group's nodes in a zone, but for the hostname.
func (s *Spec) NodeLabels(zone string) map[string]string {
	labels := s.offering(zone).KubeletLabels()
	maps.Copy(labels, s.Labels)
	labels[NameLabel], labels[CapacityTypeLabel] = s.Name, strings.ToUpper(strings.ReplaceAll(s.CapacityType, "-", "_"))
	return labels
}

func (s *Spec) offering(zone string) ec2.Offering {
	return ec2.Offering{Model: s.Model, Zone: zone, CapacityType: s.CapacityType}
}

func (s *Spec) boot(zone string) ec2.Boot {
	return ec2.Boot{Labels: s.NodeLabels(zone), Taints: s.Taints, Grouped: true}
}

// Groups are the node groups of one run, in the scenario's order.
type Groups []*Group

// Group is one Auto Scaling group.
type Group struct {
	*Spec
	// Failure is EC2's error code while it refuses the group an instance that it lacks, or else "".
	Failure string

	c      *cluster.Cluster
	cloud  *ec2.Cloud
	drains *drain.Drainer
	target int
	nodes  []*cluster.Node
	fill   *engine.Timer
	failed time.Duration // when Failure was set
}

// New returns groups with no nodes and a target of 0.
func New(specs []*Spec, c *cluster.Cluster, cloud *ec2.Cloud) (groups Groups) {
	if len(specs) == 0 {
		return nil
	}
	drains := drain.New(c)
	for _, s := range specs {
		g := &Group{Spec: s, c: c, cloud: cloud, drains: drains}
		g.fill = c.Loop.NewTimer(g.launchMissing)
		cloud.OnRecovery(g.retry)
		groups = append(groups, g)
	}
	groups.follow(c)
	return groups
}

// Named finds a group, or returns nil. A node's group is named by its Pool.
func (groups Groups) Named(name string) *Group {
	return lo.FindOrElse(groups, nil, func(g *Group) bool { return g.Name == name })
}

// Target is the desired capacity.
func (g *Group) Target() int { return g.target }

// Nodes lists, oldest first, those that count towards the target: launching and booting
// ones too, but none that is on its way out. The slice is only for reading, and only until the next change.
func (g *Group) Nodes() []*cluster.Node { return g.nodes }

// Missing is the part of the target that has no node, not even a launching one.
func (g *Group) Missing() int { return g.target - len(g.nodes) }

// Template is a new node in one of the group's zones as it would be once Ready, with no pods.
// The cluster does not hold it, and its ID is -1.
func (g *Group) Template(zone string) *cluster.Node {
	m := g.cloud.Machine(g.offering(zone), g.boot(zone))
	return &cluster.Node{
		ID: -1, Name: g.Name + "-template", Pool: g.Name, Grouped: true,
		Machine: m, Free: m.Allocatable, Taints: g.c.InternTaints(g.Taints),
	}
}

// Raise adds to the target. Launches follow within the instant, and each may fail alone.
func (g *Group) Raise(by int) {
	g.setTarget(g.target + by)
	g.Failure = ""
	g.fill.Set(g.c.Now())
}

// Lower gives up on so many of the Missing nodes.
func (g *Group) Lower(by int) {
	g.setTarget(g.target - min(by, g.Missing()))
	if g.Missing() == 0 {
		g.Failure = ""
	}
}

// Terminate ends one of Nodes, with whatever still runs on it, and lowers the target
// so that none replaces it. It does nothing to a node that is already on its way out.
func (g *Group) Terminate(n *cluster.Node) {
	if g.release(n) {
		g.setTarget(g.target - 1)
		g.end(n)
	}
}

func (g *Group) setTarget(target int) {
	if target > g.Max {
		panic(fmt.Sprintf("at %v: %s is asked for %d nodes, above its maximum", g.c.Now(), g.Ref(), target))
	}
	if target != g.target {
		g.c.Note(cluster.Note{
			Kind: "nodegroup", Name: g.Name, Event: "resized", Detail: fmt.Sprintf("target %d to %d", g.target, target),
		})
		g.target = target
	}
}

// Adopt adds to the group and its target a Ready node that was launched at the given time.
// Without a zone, it takes the one with the fewest.
func (g *Group) Adopt(zone string, createdAt, settledAt time.Duration) *cluster.Node {
	if zone == "" {
		zone = g.zonesByNeed()[0]
	}
	n := g.claim(createdAt)
	n.SettledAt = settledAt
	g.target++
	g.cloud.Adopt(n, g.offering(zone), g.boot(zone))
	return n
}

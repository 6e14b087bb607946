package ec2

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/nodelifecycle"
)

// Cloud launches, boots and terminates the instances of one run.
type Cloud struct {
	Config
	c *cluster.Cluster
}

// Boot is what an instance is told at launch, as its user data would.
type Boot struct {
	Labels        map[string]string
	Taints        []corev1.Taint
	StartupTaints []corev1.Taint
	Image         cluster.Image
}

// NewCloud attaches a cloud to a cluster.
func NewCloud(cfg Config, c *cluster.Cluster) *Cloud {
	cloud := &Cloud{cfg, c}
	c.On(func(e cluster.Event) {
		// Karpenter adds the startup taints once more when it registers the node.
		if e.Node.Reached(cluster.Registered) && e.Node.Reached(cluster.NodeReady) {
			cloud.liftStartupTaints(e.Node)
		}
	}, cluster.Registered, cluster.NodeReady)
	return cloud
}

// stream is keyed by pool and launch ordinal, so a seed gives the same
// latencies in every cell of a sweep.
func (cloud *Cloud) stream(n *cluster.Node, purpose string) *engine.Stream {
	stream := cloud.c.Seed.For("ec2", purpose, n.Pool).Stream(n.Ordinal)
	return &stream
}

// LaunchTime is how long the launch call for this claim takes.
func (cloud *Cloud) LaunchTime(n *cluster.Node) time.Duration {
	return cloud.Latency.Launch.Draw(cloud.stream(n, "launch"))
}

// Choose picks the offering for a claim, in any one of its zones.
func (cloud *Cloud) Choose(n *cluster.Node, choice Choice) (Offering, bool) {
	o := cloud.Cheapest(choice)
	if o.Model == nil {
		return o, false
	}
	o.Zone = choice.Zones[cloud.stream(n, "zone").IntN(len(choice.Zones))]
	return o, true
}

// Launch starts an instance, which registers and turns Ready in its own time.
func (cloud *Cloud) Launch(n *cluster.Node, o Offering, boot Boot) {
	c := cloud.c
	c.Launch(n, cloud.machine(o, boot))
	c.Loop.After(cloud.Latency.Register.Draw(cloud.stream(n, "register")), func() {
		if n.Reached(cluster.InstanceTerminating) {
			return
		}
		c.Join(n, slices.Concat(boot.Taints, boot.StartupTaints, []corev1.Taint{karpv1.UnregisteredNoExecuteTaint, nodelifecycle.NotReadyNoSchedule}))
		c.Loop.After(cloud.Latency.Ready.Draw(cloud.stream(n, "ready")), func() {
			if !n.Reached(cluster.InstanceTerminating) {
				c.Reach(n, cluster.NodeReady)
			}
		})
	})
}

// Adopt gives a claim an instance that booted long ago.
func (cloud *Cloud) Adopt(n *cluster.Node, o Offering, boot Boot) {
	boot.StartupTaints = nil
	cloud.c.Launch(n, cloud.machine(o, boot))
	cloud.c.Join(n, boot.Taints)
	for _, milestone := range []cluster.EventType{cluster.Registered, cluster.NodeReady, cluster.Initialized} {
		cloud.c.Reach(n, milestone)
	}
}

func (cloud *Cloud) machine(o Offering, boot Boot) *cluster.Machine {
	labels := o.NodeLabels()
	maps.Copy(labels, boot.Labels)
	for deprecated, current := range karpv1.NormalizedLabels {
		labels[deprecated] = labels[current]
	}
	// Karpenter sets these two during the boot. A node's labels are fixed at launch here.
	labels[karpv1.NodeRegisteredLabelKey], labels[karpv1.NodeInitializedLabelKey] = "true", "true"
	return &cluster.Machine{
		Shape: cloud.c.InternShape(labels), Capacity: o.Capacity, Allocatable: o.Allocatable,
		InstanceType: o.Name, Zone: o.Zone, CapacityType: o.CapacityType, Price: cloud.PriceOf(o.Type, o.CapacityType),
		Image: boot.Image, StartupTaints: boot.StartupTaints,
	}
}

func (cloud *Cloud) liftStartupTaints(n *cluster.Node) {
	for _, taint := range n.StartupTaints {
		if removal := cloud.StartupTaints[taint.Key]; !removal.Never {
			cloud.c.Loop.After(removal.After.Draw(cloud.stream(n, taint.Key)), func() {
				if n.Present() {
					cloud.c.Untaint(n, taint)
				}
			})
		}
	}
}

// Terminate asks for the instance's end, and reports whether it is gone.
func (cloud *Cloud) Terminate(n *cluster.Node) (gone bool) {
	c := cloud.c
	if !n.Reached(cluster.InstanceTerminating) {
		c.Reach(n, cluster.InstanceTerminating)
		end := func() {
			c.Reach(n, cluster.InstanceGone)
			// Without Karpenter's finalizer, the cloud controller removes the Node.
			if n.Present() && !n.Reached(cluster.Registered) {
				c.Reach(n, cluster.NodeGone)
			}
		}
		if takes := cloud.Latency.Terminate.Draw(cloud.stream(n, "terminate")); takes > 0 {
			c.Loop.After(takes, end)
		} else {
			end()
		}
	}
	return n.Reached(cluster.InstanceGone)
}

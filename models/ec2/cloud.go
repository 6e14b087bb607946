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
	Occupancy  Occupancy   // kept up to date in place
	ModelCache *ModelCache // its own, unless runs share one

	c          *cluster.Cluster
	instances  map[*cluster.Node]*instance // until their claims are gone
	running    map[Quota]int64             // vCPUs
	incidents  []*Incident
	onRecovery []func()
	shapes     map[Offering][]knownShape // never cleared, since the labels of an offering do not change
}

// instance is what EC2 knows of a node.
type instance struct {
	*cluster.Node
	offering Offering
	latency  Latency
	defect   Defect

	stalled   func()          // the step of its boot that an outage holds up
	restore   func()          // ends its part in an outage
	risks     []*engine.Timer // lead to its interruption
	storms    int             // that it has been through
	hasNotice bool            // of a spot interruption
	off       bool            // it is shutting down, or gone
}

// Defect is what is wrong with an AMI.
type Defect struct {
	NeverRegisters bool
	StuckTaint     string // the key of a startup taint that is never removed
}

// Boot is what an instance is told at launch, as its user data would.
type Boot struct {
	Labels        map[string]string
	Taints        []corev1.Taint
	StartupTaints []corev1.Taint
	Image         cluster.Image
	Defect        Defect
	// Grouped is set for a node group's instance. It gets no label but Labels, and nothing of Karpenter's.
	Grouped bool
}

// NewCloud attaches a cloud to a cluster.
func NewCloud(cfg Config, c *cluster.Cluster) *Cloud {
	cloud := &Cloud{
		ModelCache: &ModelCache{},
		Config:     cfg, Occupancy: Occupancy{}, c: c, instances: map[*cluster.Node]*instance{}, running: map[Quota]int64{},
		shapes: map[Offering][]knownShape{},
	}
	c.On(func(e cluster.Event) { delete(cloud.instances, e.Node) }, cluster.ClaimGone)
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

// Launch starts an instance, which registers and turns Ready in its own time.
func (cloud *Cloud) Launch(n *cluster.Node, o Offering, boot Boot) {
	c, in := cloud.c, cloud.start(n, o, boot)
	if boot.Defect.NeverRegisters {
		return
	}
	cloud.bootStep(in, in.latency.Register.Draw(cloud.stream(n, "register")), func() {
		taints := slices.Concat(boot.Taints, boot.StartupTaints)
		if !boot.Grouped {
			taints = append(taints, karpv1.UnregisteredNoExecuteTaint)
		}
		c.Join(n, append(taints, nodelifecycle.NotReadyNoSchedule))
		cloud.bootStep(in, in.latency.Ready.Draw(cloud.stream(n, "ready")), func() {
			if n.Present() {
				c.Reach(n, cluster.NodeReady)
			}
		})
	})
}

func (cloud *Cloud) bootStep(in *instance, takes time.Duration, step func()) {
	cloud.c.Loop.After(takes, func() {
		switch {
		case in.off:
		case cloud.down(in.Zone):
			in.stalled = step
		default:
			step()
		}
	})
}

func (cloud *Cloud) start(n *cluster.Node, o Offering, boot Boot) *instance {
	in := &instance{Node: n, offering: o, latency: cloud.LatencyOf(o), defect: boot.Defect}
	cloud.instances[n] = in
	cloud.running[o.quota()] += o.vCPUs()
	if o.Reservation != nil {
		cloud.Occupancy[o.Reservation.ID]++
	}
	cloud.c.Launch(n, cloud.Machine(o, boot))
	cloud.expose(in, nil)
	for _, incident := range cloud.incidents {
		if incident.Kind == Storm && incident.Covers(o) {
			cloud.expose(in, incident)
		}
	}
	return in
}

// Adopt gives a claim an instance that booted long ago.
func (cloud *Cloud) Adopt(n *cluster.Node, o Offering, boot Boot) {
	boot.StartupTaints = nil
	if o.CapacityType == karpv1.CapacityTypeReserved {
		o.Reservation = cloud.reservationFor(o, boot.Labels)
	}
	cloud.start(n, o, boot)
	cloud.c.Join(n, boot.Taints)
	for _, milestone := range []cluster.EventType{cluster.Registered, cluster.NodeReady, cluster.Initialized} {
		cloud.c.Reach(n, milestone)
	}
}

// Machine is what a launch would yield.
func (cloud *Cloud) Machine(o Offering, boot Boot) *cluster.Machine {
	shape := cloud.shapeOf(o, boot)
	size := cloud.RealSize(o.Model, shape.Labels)
	return &cluster.Machine{
		Shape: shape, Capacity: size.Capacity, Allocatable: size.Allocatable,
		Planned: cluster.Size{Capacity: o.Capacity, Allocatable: o.Allocatable}, Addresses: cloud.podAddresses(o.Model, size),
		InstanceType: o.Name, Zone: o.Zone, CapacityType: o.CapacityType, Price: cloud.PriceOf(o.Type, o.CapacityType),
		Image: boot.Image, StartupTaints: boot.StartupTaints,
	}
}

// knownShape is the labels of the nodes that boot with some labels from one offering.
type knownShape struct {
	bootLabels map[string]string
	shape      *cluster.Shape
}

func (cloud *Cloud) shapeOf(o Offering, boot Boot) *cluster.Shape {
	if boot.Grouped {
		return cloud.c.InternShape(boot.Labels)
	}
	for _, known := range cloud.shapes[o] {
		if maps.Equal(known.bootLabels, boot.Labels) {
			return known.shape
		}
	}
	labels := o.NodeLabels()
	maps.Copy(labels, boot.Labels)
	AddAliases(labels)
	// Karpenter sets these two during the boot. A node's labels are fixed at launch here.
	labels[karpv1.NodeRegisteredLabelKey], labels[karpv1.NodeInitializedLabelKey] = "true", "true"
	shape := cloud.c.InternShape(labels)
	cloud.shapes[o] = append(cloud.shapes[o], knownShape{maps.Clone(boot.Labels), shape})
	return shape
}

// KeepsTaint reports whether a node's startup taint will never be removed.
func (cloud *Cloud) KeepsTaint(n *cluster.Node, key string) bool {
	in := cloud.instances[n]
	return cloud.StartupTaints[key].Never || in != nil && in.defect.StuckTaint == key
}

func (cloud *Cloud) liftStartupTaints(n *cluster.Node) {
	for _, taint := range n.StartupTaints {
		if !cloud.KeepsTaint(n, taint.Key) {
			cloud.c.Loop.After(cloud.StartupTaints[taint.Key].After.Draw(cloud.stream(n, taint.Key)), func() {
				if n.Present() {
					cloud.c.Untaint(n, taint)
				}
			})
		}
	}
}

// Terminate asks for the instance's end, and reports whether it is gone.
func (cloud *Cloud) Terminate(n *cluster.Node) (gone bool) {
	if !n.Reached(cluster.InstanceTerminating) {
		cloud.c.Reach(n, cluster.InstanceTerminating)
		cloud.shutDown(cloud.instances[n])
	}
	return n.Reached(cluster.InstanceGone)
}

// shutDown frees the instance's quota at once: only running ones count.
func (cloud *Cloud) shutDown(in *instance) {
	if in.off {
		return
	}
	c, n := cloud.c, in.Node
	in.off = true
	cloud.running[in.offering.quota()] -= in.offering.vCPUs()
	cloud.notifyRecovery()
	for _, timer := range in.risks {
		timer.Cancel()
	}
	end := func() {
		c.Reach(n, cluster.InstanceTerminating) // if it was EC2's own doing
		if r := in.offering.Reservation; r != nil {
			cloud.Occupancy[r.ID]--
		}
		c.Reach(n, cluster.InstanceGone)
		// Without Karpenter's finalizer, the cloud controller removes the Node.
		if n.Present() && !n.Reached(cluster.Registered) {
			c.Reach(n, cluster.NodeGone)
		}
	}
	if takes := in.latency.Terminate.Draw(cloud.stream(n, "terminate")); takes > 0 {
		c.Loop.After(takes, end)
	} else {
		end()
	}
}

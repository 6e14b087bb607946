package cluster

import (
	"slices"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
)

// forceDetachAfter is how long the attach-detach controller waits for a kubelet to unmount a volume.
const forceDetachAfter = 6 * time.Minute

// Volumes is what a workload's persistent volumes mean for its pods. The zero value ties them to nothing.
// A zonal volume is one such as EBS has: it is made in one zone, and attached to one node at a time.
type Volumes struct {
	// Shared is set if the pod template names a claim to a zonal volume, which each pod takes over from the last.
	Shared bool
	// Ephemeral is set if each pod has a zonal volume that ends with it.
	Ephemeral bool
	// Allowed are the alternatives, in order, for where a pod may run until it has a zone. None allows any zone.
	Allowed []ZoneTerm
	// Zones has the zones of existing volumes: a StatefulSet's by ordinal from 0, or at 0 the shared one's.
	Zones map[int]string
}

// ZoneTerm allows the zones that have one of its names and one of its IDs. A nil list allows any.
type ZoneTerm struct{ Names, IDs []string }

// Requirements writes the term as rules for a node's labels.
func (t ZoneTerm) Requirements() (rules []corev1.NodeSelectorRequirement) {
	add := func(key string, values []string) {
		if values != nil {
			rules = append(rules, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values})
		}
	}
	add(corev1.LabelTopologyZone, t.Names)
	add(awsv1.LabelTopologyZoneID, t.IDs)
	return rules
}

// AllowZone reports whether a pod that has no zone yet may run in the zone with this name and ID.
func (v *Volumes) AllowZone(name, id string) bool {
	return len(v.Allowed) == 0 || slices.ContainsFunc(v.Allowed, func(t ZoneTerm) bool {
		return (t.Names == nil || slices.Contains(t.Names, name)) && (t.IDs == nil || slices.Contains(t.IDs, id))
	})
}

// AllowNode reports whether a pod, whose Zone is given, can reach its volumes from the node.
func (v *Volumes) AllowNode(zone string, n *Node) bool {
	if zone != "" {
		return zone == n.Zone
	}
	return len(v.Allowed) == 0 || v.AllowZone(n.Zone, n.Shape.Labels[awsv1.LabelTopologyZoneID])
}

// HasZonalVolumes reports whether the workload's pods have any volume to attach and detach.
func (m *Manifest) HasZonalVolumes() bool {
	return m.Stateful.Volumes || m.Volumes.Shared || m.Volumes.Ephemeral
}

// volume stands for all the zonal volumes that one pod leaves to the next.
type volume struct {
	zone       string        // "" until its first pod is bound
	detachedAt time.Duration // when it is free of its last node
	// users are the pods that have it. Those that are bound to another node than theirs are waiting.
	users, waiting []*Pod
}

func newVolume(zone string) *volume { return &volume{zone: zone, detachedAt: -engine.Never} }

// volume returns nil for a pod that has none to take over or leave.
func (p *Pod) volume() *volume {
	switch w := p.Workload; {
	case w.Stateful.Volumes:
		return p.Slot.volume
	case w.Volumes.Shared:
		return w.shared
	}
	return nil
}

// Zone is the only zone that the pod's volumes let it run in, or "" if they have not settled on one.
func (p *Pod) Zone() string {
	if v := p.volume(); v != nil {
		return v.zone
	}
	return ""
}

// NextZone is the Zone of a pod that is made now. Only a StatefulSet has use for the ordinal, counted from 0.
func (w *Workload) NextZone(index int) string {
	switch {
	case w.Stateful.Volumes && index < len(w.Slots):
		return w.Slots[index].volume.zone
	case w.Stateful.Volumes:
		return w.Volumes.Zones[index]
	case w.Volumes.Shared:
		return w.shared.zone
	}
	return ""
}

// VolumeWait is how long a bound pod has yet to wait for its volumes to leave another node.
// It is Never while a pod there still has them.
func (p *Pod) VolumeWait(now time.Duration) time.Duration {
	v := p.volume()
	switch {
	case v == nil:
		return 0
	case slices.Contains(v.waiting, p):
		return engine.Never
	}
	return max(v.detachedAt, now) - now
}

// VolumeUsers are the pods that now have the volumes of this one, which may be gone.
func (p *Pod) VolumeUsers() []*Pod {
	if v := p.volume(); v != nil {
		return v.users
	}
	return nil
}

// attach gives a bound pod the volume, or has it wait if another node has it. The pods of a workload
// that runs several at once do not wait for each other, since on a real cluster they would wait for ever.
func (v *volume) attach(p *Pod) {
	v.zone = p.Node.Zone
	several := max(p.Workload.Wanted, p.Workload.Batch.Parallelism) > 1
	if several || len(v.users) == 0 || v.users[0].Node == p.Node {
		v.users = append(v.users, p)
	} else {
		v.waiting = append(v.waiting, p)
	}
}

// releaseVolumes starts to detach the volumes of a bound pod that is gone, and passes them on.
func (c *Cluster) releaseVolumes(p *Pod) {
	if p.Workload.Volumes.Ephemeral {
		c.detach(p)
	}
	v := p.volume()
	if v == nil {
		return
	}
	// Volumes that are still on an earlier node never came to this one.
	attached := p.VolumeWait(c.Now()) == 0
	isPod := func(other *Pod) bool { return other == p }
	v.users, v.waiting = slices.DeleteFunc(v.users, isPod), slices.DeleteFunc(v.waiting, isPod)
	if len(v.users) > 0 {
		return
	}
	if attached {
		v.detachedAt = c.detach(p)
	}
	waiting := v.waiting
	v.waiting = nil
	for _, next := range waiting {
		v.attach(next)
	}
}

// detach returns when a pod's volumes will have left its node.
func (c *Cluster) detach(p *Pod) time.Duration {
	n, draws := p.Node, engine.Seed(p.UID).For("detach").Stream(0)
	at := c.Now() + c.Detach.Draw(&draws)
	if n.Stalled() && !n.OutOfService() {
		at += forceDetachAfter
	}
	n.DetachedAt = max(n.DetachedAt, at)
	return at
}

package world

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/nodelifecycle"
)

// CheckListedNodes reports the bad input that only placing the scenario's `nodes` and their pods reveals.
func (t *Trial) CheckListedNodes() (err error) {
	defer t.Catch(&err)
	w := t.newWorld(false)
	defer w.close()
	_, err = w.placeListedNodes()
	return err
}

// listing is what the scenario's `nodes` say of the nodes and pods made from them.
type listing struct {
	nodes      map[*cluster.Node]*spec.Nodes
	pods       map[*cluster.Pod]spec.Pods
	daemonSets []*cluster.Workload
}

// placeListedNodes adds the scenario's `nodes` and the pods that it puts on them.
func (w *World) placeListedNodes() (*listing, error) {
	daemonSets := lo.Filter(w.Workloads, func(workload *cluster.Workload, _ int) bool { return workload.Daemon() })
	l := &listing{map[*cluster.Node]*spec.Nodes{}, map[*cluster.Pod]spec.Pods{}, daemonSets}
	for _, group := range w.listedNodes() {
		adopt, err := w.adopter(group)
		if err != nil {
			return nil, err
		}
		for range group.Count {
			n := adopt()
			l.nodes[n] = &group
			w.applyListed(n, &group)
			if err := w.placeListedPods(n, l); err != nil {
				return nil, err
			}
			if group.Failure != "" {
				w.Taint(n, nodelifecycle.NoScheduleFor(group.Failure))
			}
		}
	}
	return l, nil
}

// applyListed gives a node the labels, resources, taints and annotation that the scenario lists for it.
func (w *World) applyListed(n *cluster.Node, group *spec.Nodes) {
	n.DoNotDisrupt = group.DoNotDisrupt
	w.OverrideNode(n, group.Labels, group.Allocatable)
	for _, taint := range group.Taints {
		w.Taint(n, taint)
	}
	for _, pods := range group.Finished {
		job := w.Workload(pods.Workload)
		for range pods.Count {
			w.AddFinished(job, n)
		}
	}
}

// listedNodes is the scenario's `nodes`, and then what each node group lacks of its initial size.
func (w *World) listedNodes() []spec.Nodes {
	all, listed := slices.Clone(w.Scenario.Nodes), map[string]int{}
	for _, group := range all {
		listed[group.NodePool] += group.Count
	}
	for _, g := range w.Groups {
		all = append(all, spec.Nodes{NodePool: g.Name, Count: max(g.Initial-listed[g.Name], 0)})
	}
	return all
}

func (w *World) adopter(group spec.Nodes) (func() *cluster.Node, error) {
	if g := w.Groups.Named(group.NodePool); g != nil {
		return func() *cluster.Node { return g.Adopt(group.Zone, 0, 0) }, nil
	}
	pool := w.Fleet.Pool(group.NodePool)
	offering, zones, err := w.offeringFor(pool, group)
	return func() *cluster.Node {
		near := w.zonesNearVolumes(group, zones)
		offering.Zone = cmp.Or(group.Zone, near[len(w.Nodes)%len(near)])
		return w.Fleet.Adopt(pool, offering, nil, 0, 0)
	}, err
}

// zonesNearVolumes narrows the zones for a listed node to those that its pods' volumes allow, if any do.
func (w *World) zonesNearVolumes(group spec.Nodes, zones []string) []string {
	if group.Zone != "" {
		return zones
	}
	near := slices.Clone(zones)
	for _, pods := range group.Pods {
		workload := w.Workload(pods.Workload)
		fixed := workload.NextZone(*cmp.Or(pods.Ordinal, new(len(workload.Pods))))
		near = slices.DeleteFunc(near, func(zone string) bool {
			return fixed != "" && zone != fixed || !workload.Volumes.AllowZone(zone, w.Fleet.Cloud.ZoneID(zone))
		})
	}
	if len(near) == 0 {
		return zones
	}
	return near
}

func (w *World) offeringFor(pool *karpenter.Pool, group spec.Nodes) (ec2.Offering, []string, error) {
	cloud, needs := w.Fleet.Cloud, pool.ClaimRequirements()
	if group.Drifted {
		needs = scheduling.NewRequirements()
	}
	var (
		offering ec2.Offering
		zones    []string
	)
	if model, found := lo.Find(pool.Class.Models, func(m *ec2.Model) bool { return m.Name == group.InstanceType }); found {
		offering, zones = cloud.Running(model, needs, group.CapacityType)
	}
	if offering.Model == nil {
		return offering, nil, fmt.Errorf("%s: nodes: NodePool %s cannot launch a %s in any zone or capacity type "+
			"that it allows; choose another type, or widen its requirements",
			group.Where, pool.Name, group.InstanceType)
	}
	return offering, zones, nil
}

// placeListedPods takes pods that have an age as found. They may have come before a DaemonSet
// that now has no room, and before the labels and taints that would now keep them off.
func (w *World) placeListedPods(n *cluster.Node, l *listing) error {
	group := l.nodes[n]
	place := func(found bool) error {
		for _, pods := range group.Pods {
			if (pods.Age != nil) != found {
				continue
			}
			workload := w.Workload(pods.Workload)
			if !found && !n.Admits(workload) {
				return fmt.Errorf("%s: nodes: the labels or taints of these nodes keep %s off; "+
					"list its pods on nodes that it can run on", group.Where, pods.Workload)
			}
			for placed := range pods.Count {
				if !workload.Requests.Fits(&n.Free) {
					return fmt.Errorf("%s: nodes: a %s has room for only %d pods of %s beside its other pods, "+
						"not %d; list fewer, or a larger type",
						group.Where, n.InstanceType, placed, pods.Workload, pods.Count)
				}
				slot := *cmp.Or(pods.Ordinal, new(len(workload.Pods)))
				if zone := workload.NextZone(slot); zone != "" && zone != n.Zone {
					return fmt.Errorf("%s: nodes: a pod of %s has its volume in %s, and its node is in %s; "+
						"give the node that zone",
						group.Where, pods.Workload, zone, n.Zone)
				}
				l.pods[w.placePod(workload, slot, n, 0, n.SettledAt, podHealth{})] = pods
			}
		}
		return nil
	}
	if err := place(true); err != nil {
		return err
	}
	for _, workload := range l.daemonSets {
		if n.Admits(workload) && workload.Requests.Fits(&n.Free) {
			w.placePod(workload, 0, n, 0, n.SettledAt, podHealth{})
		}
	}
	return place(false)
}

package world

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
)

const (
	// longAgo outlasts any sensible consolidateAfter or do-not-disrupt duration.
	longAgo = -365 * 24 * time.Hour
	// maxNodes is twice the largest cluster that Kubernetes supports.
	maxNodes = 10_000
	// maxProvisioningRounds ends a start that Karpenter and the scheduler never agree on.
	maxProvisioningRounds = 100
	// earlierAMI is what Karpenter finds amiss with a node that starts drifted.
	earlierAMI = "earlier"
)

// StartingCluster is a starting cluster as plain data, so that the cells of a sweep can share one.
type StartingCluster []StartingNode

// StartingNode is a node at 0s.
type StartingNode struct {
	Pool    string
	Grouped bool // Pool names a node group
	Pods    []StartingPod

	instanceType, zone, capacityType string
	labels                           map[string]string
	listed                           *spec.Nodes // empty for a node that was provisioned
}

// StartingPod is a pod on a StartingNode.
type StartingPod struct {
	Workload int // its ID
	slot     int // in a StatefulSet
	age      *time.Duration
	unready  bool
}

// BuildStart finds the starting cluster in a world of its own, where nothing takes time.
func (t *Trial) BuildStart(ctx context.Context) (start StartingCluster, err error) {
	defer t.Catch(&err)
	w := t.newWorld(true)
	defer w.close()
	listed, err := w.placeListedNodes()
	if err != nil {
		return nil, err
	}
	if err := w.keepUnbound(); err != nil {
		return nil, err
	}
	w.startKubernetes()
	w.Loop.RunUntil(w.Now())
	if !w.atRest() || len(w.Unschedulable()) > 0 {
		if err := t.provision(ctx, w); err != nil {
			return nil, err
		}
	}
	for _, n := range w.Nodes {
		if !n.Reached(cluster.Initialized) || n.Reached(cluster.ClaimDeleting) {
			continue
		}
		node := StartingNode{
			Pool: n.Pool, Grouped: n.Grouped, instanceType: n.InstanceType, zone: n.Zone, capacityType: n.CapacityType,
			labels: n.Shape.Labels, listed: cmp.Or(listed.nodes[n], &spec.Nodes{}),
		}
		for _, p := range n.Pods {
			pod := StartingPod{Workload: p.Workload.ID, age: listed.pods[p].Age, unready: listed.pods[p].Unready}
			if p.Slot != nil {
				pod.slot = p.Slot.Index
			}
			node.Pods = append(node.Pods, pod)
		}
		start = append(start, node)
	}
	return start, nil
}

// provision lets the autoscaler add nodes until it has no more to add. Only pods that are still
// without a node then preempt others, so that listed pods stay where they can.
func (t *Trial) provision(ctx context.Context, w *World) error {
	t.startEngine(ctx, w)
	moving := true
	w.On(func(cluster.Event) { moving = true })
	addNodes := func() error {
		for range maxProvisioningRounds {
			if !moving || w.atRest() {
				break
			}
			moving = false
			if err := w.provisioningRound(ctx); err != nil {
				return err
			}
		}
		return nil
	}
	if err := addNodes(); err != nil {
		return err
	}
	if w.karpenterGoesFirst() {
		moving = true
		w.startAutoscaler()
		if err := addNodes(); err != nil {
			return err
		}
	}
	moving = false
	w.scheduler.StartPreempting()
	w.Loop.RunUntil(w.Now())
	return addNodes()
}

// karpenterGoesFirst reports whether the Cluster Autoscaler waits for Karpenter to finish. It does while a starting
// cluster is built, or the two would each add a node for the same pod.
func (w *World) karpenterGoesFirst() bool {
	return w.instant && w.Scenario.Autoscaler.Runs && w.Scenario.HasKarpenter()
}

// provisioningRound outlasts one batch of Karpenter's.
func (w *World) provisioningRound(ctx context.Context) error {
	until := w.Now() + 15*time.Second + w.Fleet.BatchMax
	for w.Loop.Step(until) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(w.Nodes) > maxNodes {
			return fmt.Errorf("the workloads need more than the limit of %d starting nodes; "+
				"allow larger instance types, or lower the replicas", maxNodes)
		}
	}
	return nil
}

// Workloads returns the scenario's workloads, with their PDBs and no pods, in the order of their IDs.
func (t *Trial) Workloads() []*cluster.Workload {
	w := t.newWorld(true)
	defer w.close()
	return w.Workloads
}

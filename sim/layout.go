package sim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

const (
	// longAgo outlasts any sensible consolidateAfter or do-not-disrupt duration.
	longAgo = -365 * 24 * time.Hour
	// maxNodes is the largest cluster that Kubernetes supports.
	maxNodes = 5000
	// maxSettlingRounds ends a start that Karpenter and the scheduler never agree on.
	maxSettlingRounds = 100
)

// layout is a starting cluster as plain data, so that the cells of a sweep can share one.
type layout []startingNode

type startingNode struct {
	pool, instanceType, zone, capacityType string
	grouped                                bool
	labels                                 map[string]string
	age                                    *time.Duration
	pods                                   []startingPod
}

type startingPod struct {
	workload int // its ID
	slot     int // in a StatefulSet
}

// settle finds the starting cluster in a world of its own, where nothing takes time.
func (t *trial) settle(ctx context.Context) (start layout, err error) {
	defer t.catch(&err)
	w := t.newWorld(true)
	defer w.Loop.Close()
	ages, err := w.placeListedNodes()
	if err != nil {
		return nil, err
	}
	w.startKubernetes()
	w.Loop.RunUntil(w.Now())
	if !w.atRest() || len(w.homeless()) > 0 {
		if err := t.provision(ctx, w); err != nil {
			return nil, err
		}
	}
	for _, n := range w.Nodes {
		if !n.Reached(cluster.Initialized) || n.Reached(cluster.ClaimDeleting) {
			continue
		}
		node := startingNode{pool: n.Pool, grouped: n.Grouped, instanceType: n.InstanceType, zone: n.Zone, capacityType: n.CapacityType, labels: n.Shape.Labels, age: ages[n]}
		for _, p := range n.Pods {
			pod := startingPod{workload: p.Workload.ID}
			if p.Slot != nil {
				pod.slot = p.Slot.Index
			}
			node.pods = append(node.pods, pod)
		}
		start = append(start, node)
	}
	return start, nil
}

// provision lets the autoscaler add nodes until it has no more to add. Only pods that are still
// without a node then preempt others, so that listed pods stay where they can.
func (t *trial) provision(ctx context.Context, w *world) error {
	scaler := t.startEngine(ctx, w)
	defer scaler.Close()
	moving := true
	w.On(func(cluster.Event) { moving = true })
	for _, preempting := range []bool{false, true} {
		if preempting {
			moving = false
			w.scheduler.StartPreempting()
			w.Loop.RunUntil(w.Now())
		}
		for round := 0; moving && round < maxSettlingRounds && !w.atRest(); round++ {
			moving = false
			if err := w.settlingRound(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// settlingRound outlasts one batch of Karpenter's.
func (w *world) settlingRound(ctx context.Context) error {
	for until := w.Now() + 15*time.Second + w.fleet.BatchMax; w.Loop.Step(until); {
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(w.Nodes) > maxNodes {
			return fmt.Errorf("the workloads need more than the limit of %d starting nodes; allow larger instance types, or lower the replicas", maxNodes)
		}
	}
	return nil
}

// placeListedNodes adds the scenario's `nodes` and the pods that it puts on them.
func (w *world) placeListedNodes() (ages map[*cluster.Node]*time.Duration, err error) {
	ages = map[*cluster.Node]*time.Duration{}
	for _, group := range w.listedNodes() {
		adopt, err := w.adopter(group)
		if err != nil {
			return nil, err
		}
		for range group.Count {
			n := adopt()
			ages[n] = group.Age
			if err := w.placeListedPods(n, group); err != nil {
				return nil, err
			}
		}
	}
	return ages, nil
}

// listedNodes is the scenario's `nodes`, and then what each node group lacks of its initial size.
func (w *world) listedNodes() []spec.Nodes {
	all, listed := slices.Clone(w.scenario.Nodes), map[string]int{}
	for _, group := range all {
		listed[group.NodePool] += group.Count
	}
	for _, g := range w.groups {
		all = append(all, spec.Nodes{NodePool: g.Name, Count: max(g.Initial-listed[g.Name], 0)})
	}
	return all
}

func (w *world) adopter(group spec.Nodes) (func() *cluster.Node, error) {
	if g := w.groups.Named(group.NodePool); g != nil {
		return func() *cluster.Node { return g.Adopt(group.Zone, 0, 0) }, nil
	}
	pool := w.fleet.Pool(group.NodePool)
	offering, zones, err := w.offeringFor(pool, group)
	return func() *cluster.Node {
		offering.Zone = cmp.Or(group.Zone, zones[len(w.Nodes)%len(zones)])
		return w.fleet.Adopt(pool, offering, nil, 0, 0)
	}, err
}

func (w *world) offeringFor(pool *karpenter.Pool, group spec.Nodes) (ec2.Offering, []string, error) {
	cloud := w.fleet.Cloud
	choice := cloud.ChoiceFor(pool.Class.Models, pool.ClaimRequirements(), cluster.Resources{})
	choice.Models = slices.DeleteFunc(choice.Models, func(m *ec2.Model) bool { return m.Name != group.InstanceType })
	choice.Spot = choice.Spot && group.CapacityType != karpv1.CapacityTypeOnDemand
	choice.OnDemand = choice.OnDemand && group.CapacityType != karpv1.CapacityTypeSpot
	offering := cloud.Cheapest(choice)
	if offering.Model == nil {
		return offering, nil, fmt.Errorf("%s: nodes: NodePool %s cannot launch a %s in any zone or capacity type that it allows; choose another type, or widen its requirements",
			group.Where, pool.Name, group.InstanceType)
	}
	return offering, choice.Zones, nil
}

func (w *world) placeListedPods(n *cluster.Node, group spec.Nodes) error {
	for _, workload := range w.Workloads {
		if workload.Daemon() && n.Admits(workload) && workload.Requests.Fits(&n.Free) {
			w.placePod(workload, 0, n, 0)
		}
	}
	for _, pods := range group.Pods {
		workload := w.Workload(pods.Workload)
		if pods.Count > 0 && !n.Admits(workload) {
			return fmt.Errorf("%s: nodes: the labels or taints of these nodes keep %s off; list its pods on nodes that it can run on", group.Where, pods.Workload)
		}
		for placed := range pods.Count {
			if !workload.Requests.Fits(&n.Free) {
				return fmt.Errorf("%s: nodes: a %s has room for only %d pods of %s beside its other pods, not %d; list fewer, or a larger type",
					group.Where, n.InstanceType, placed, pods.Workload, pods.Count)
			}
			w.placePod(workload, len(workload.Pods), n, 0)
		}
	}
	return nil
}

// placePod adds a pod that has been running on the node since it settled, or a Job's that starts at 0s.
func (w *world) placePod(workload *cluster.Workload, slot int, n *cluster.Node, createdAt time.Duration) {
	var p *cluster.Pod
	since := n.SettledAt
	switch workload.Kind {
	case cluster.Deployment:
		p = w.CreatePod(workload, nil, createdAt)
	case cluster.StatefulSet:
		p = w.CreateStatefulPod(workload, slot, createdAt)
	case cluster.DaemonSet:
		p = w.CreatePod(workload, n, createdAt)
	case cluster.Job:
		p, since = w.CreatePod(workload, nil, createdAt), 0
	}
	w.Bind(p, n, since)
	w.StartContainers(p)
	w.MarkReady(p, since)
	w.MarkWarm(p)
}

// populate builds a starting cluster in a world whose controllers have not started.
func (w *world) populate(start layout) {
	nodes := make([]*cluster.Node, len(start))
	models := map[[2]string]*ec2.Model{}
	for i, node := range start {
		// A node of unknown age is long settled, yet expiry should not decide the experiment unasked.
		createdAt, settledAt := time.Duration(0), longAgo
		if node.age != nil {
			createdAt, settledAt = -*node.age, -*node.age
		}
		if node.grouped {
			nodes[i] = w.groups.Named(node.pool).Adopt(node.zone, createdAt, settledAt)
			continue
		}
		pool, key := w.fleet.Pool(node.pool), [2]string{node.pool, node.instanceType}
		if models[key] == nil {
			models[key] = pool.Class.Models[slices.IndexFunc(pool.Class.Models, func(m *ec2.Model) bool { return m.Name == node.instanceType })]
		}
		nodes[i] = w.fleet.Adopt(pool, ec2.Offering{Model: models[key], Zone: node.zone, CapacityType: node.capacityType}, node.labels, createdAt, settledAt)
	}
	podsCreatedAt := w.podCreationTimes(nodes)
	for i, n := range nodes {
		for _, pod := range start[i].pods {
			w.placePod(w.Workloads[pod.workload], pod.slot, n, podsCreatedAt[n.ID])
		}
	}
}

// podCreationTimes gives, by node ID, when each node's pods were created.
// Karpenter orders like pods by that second and then by their random UID, so
// one second for all mixes them, and one for each node keeps them together.
func (w *world) podCreationTimes(nodes []*cluster.Node) []time.Duration {
	youngestFirst := slices.Clone(nodes)
	slices.Reverse(youngestFirst)
	slices.SortStableFunc(youngestFirst, func(a, b *cluster.Node) int { return cmp.Compare(b.SettledAt, a.SettledAt) })
	times, at := make([]time.Duration, len(nodes)), -leadIn
	for _, n := range youngestFirst {
		at = min(at-time.Second, n.SettledAt)
		times[n.ID] = at
	}
	for i := 0; !w.scenario.PodAgesByNode && i < len(times); i++ {
		times[i] = at
	}
	return times
}

package sim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

const (
	// longAgo outlasts any sensible consolidateAfter or do-not-disrupt duration.
	longAgo = -365 * 24 * time.Hour
	// maxNodes is twice the largest cluster that Kubernetes supports.
	maxNodes = 10_000
	// maxSettlingRounds ends a start that Karpenter and the scheduler never agree on.
	maxSettlingRounds = 100
	// earlierAMI is what Karpenter finds amiss with a node that starts drifted.
	earlierAMI = "earlier"
)

// layout is a starting cluster as plain data, so that the cells of a sweep can share one.
type layout []startingNode

type startingNode struct {
	pool, instanceType, zone, capacityType string
	grouped                                bool
	labels                                 map[string]string
	listed                                 *spec.Nodes // empty for a node that was provisioned
	pods                                   []startingPod
}

type startingPod struct {
	workload int // its ID
	slot     int // in a StatefulSet
	age      *time.Duration
	unready  bool
}

// settle finds the starting cluster in a world of its own, where nothing takes time.
func (t *trial) settle(ctx context.Context) (start layout, err error) {
	defer t.catch(&err)
	w := t.newWorld(true)
	defer w.Loop.Close()
	listed, err := w.placeListedNodes()
	if err != nil {
		return nil, err
	}
	if err := w.keepUnbound(); err != nil {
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
		node := startingNode{pool: n.Pool, grouped: n.Grouped, instanceType: n.InstanceType, zone: n.Zone, capacityType: n.CapacityType, labels: n.Shape.Labels, listed: cmp.Or(listed.nodes[n], &spec.Nodes{})}
		for _, p := range n.Pods {
			pod := startingPod{workload: p.Workload.ID, age: listed.pods[p].Age, unready: listed.pods[p].Unready}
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

// placePod adds a pod that has been running on the node since some time, or a Job's that starts at 0s.
func (w *world) placePod(workload *cluster.Workload, slot int, n *cluster.Node, createdAt, since time.Duration, health podHealth) (p *cluster.Pod) {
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
	p.SetUnhealthy(health.reason)
	w.Bind(p, n, since)
	if !health.starting && health.reason.Runs() {
		w.StartContainers(p)
	}
	if health == (podHealth{}) {
		w.MarkReady(p, since)
		w.MarkWarm(p)
	}
	return p
}

// populate builds a starting cluster in a world whose controllers have not started. It returns the layout's nodes.
func (w *world) populate(start layout) []*cluster.Node {
	nodes := make([]*cluster.Node, len(start))
	models := map[[2]string]*ec2.Model{}
	for i, node := range start {
		// A node of unknown age is long settled, yet expiry should not decide the experiment unasked.
		createdAt, settledAt := time.Duration(0), longAgo
		if age := node.listed.Age; age != nil {
			createdAt, settledAt = -*age, -*age
		}
		for _, pod := range node.pods {
			if pod.age != nil {
				settledAt = max(settledAt, -*pod.age)
			}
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
	podsCreatedAt, reasons := w.podCreationTimes(nodes), w.reasonsOf(start)
	for i, n := range nodes {
		w.setApart(n, start[i].listed)
		if start[i].listed.Drifted {
			n.Image.AMI = earlierAMI
			w.Loop.At(0, func() { w.SetOutdated(n, true) }) // when the measures are listening
		}
		for j := range start[i].pods {
			pod := &start[i].pods[j]
			createdAt, since := podsCreatedAt[n.ID], n.SettledAt
			if pod.age != nil {
				createdAt, since = -*pod.age, min(-*pod.age, -leadIn)
			}
			health := podHealth{reason: reasons[pod], starting: pod.unready && reasons[pod] == ""}
			w.placePod(w.Workloads[pod.workload], pod.slot, n, createdAt, since, health)
		}
	}
	for _, workload := range w.Workloads {
		w.KeepUnhealthy(workload, workload.Unhealthy)
	}
	return nodes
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

package world

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// populate builds a starting cluster in a world whose controllers have not started. It returns its nodes.
func (w *World) populate(start StartingCluster) []*cluster.Node {
	nodes := make([]*cluster.Node, len(start))
	models := map[[2]string]*ec2.Model{}
	for i, node := range start {
		// A node of unknown age is long settled, yet expiry should not decide the experiment unasked.
		createdAt, settledAt := time.Duration(0), longAgo
		if age := node.listed.Age; age != nil {
			createdAt, settledAt = -*age, -*age
		}
		for _, pod := range node.Pods {
			if pod.age != nil {
				settledAt = max(settledAt, -*pod.age)
			}
		}
		if node.Grouped {
			nodes[i] = w.Groups.Named(node.Pool).Adopt(node.zone, createdAt, settledAt)
			continue
		}
		pool, key := w.Fleet.Pool(node.Pool), [2]string{node.Pool, node.instanceType}
		if models[key] == nil {
			models[key] = pool.Class.Models[slices.IndexFunc(pool.Class.Models,
				func(m *ec2.Model) bool { return m.Name == node.instanceType })]
		}
		nodes[i] = w.Fleet.Adopt(pool, ec2.Offering{Model: models[key], Zone: node.zone,
			CapacityType: node.capacityType}, node.labels, createdAt, settledAt)
	}
	podsCreatedAt, reasons := w.podCreationTimes(start, nodes), w.reasonsOf(start)
	for i, n := range nodes {
		w.applyListed(n, start[i].listed)
		if start[i].listed.Drifted {
			n.Image.AMI = earlierAMI
			w.Loop.At(0, func() { w.SetOutdated(n, true) }) // when the measures are listening
		}
		for j := range start[i].Pods {
			pod := &start[i].Pods[j]
			createdAt, since := podsCreatedAt[pod], n.SettledAt
			if pod.age != nil {
				createdAt, since = -*pod.age, min(-*pod.age, -LeadIn)
			}
			health := podHealth{reason: reasons[pod], starting: pod.unready && reasons[pod] == ""}
			w.placePod(w.Workloads[pod.Workload], pod.slot, n, createdAt, since, health)
		}
	}
	for _, workload := range w.Workloads {
		w.KeepUnhealthy(workload, workload.Unhealthy)
	}
	return nodes
}

// placePod adds a pod that has been running on the node since some time, or a Job's that starts at 0s.
func (w *World) placePod(
	workload *cluster.Workload, slot int, n *cluster.Node, createdAt, since time.Duration, health podHealth,
) (p *cluster.Pod) {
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
	health.starting = health.starting || p.LacksAddress()
	if !health.starting && health.reason.Runs() {
		w.StartContainers(p)
	}
	if health == (podHealth{}) {
		w.MarkReady(p, since)
		w.MarkWarm(p)
	}
	return p
}

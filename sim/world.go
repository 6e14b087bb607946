package sim

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/drain"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/models/kube/nodelifecycle"
	"github.com/driftsim/driftsim/models/kube/podgc"
	"github.com/driftsim/driftsim/models/kube/scheduler"
	"github.com/driftsim/driftsim/models/kube/tainteviction"
	"github.com/driftsim/driftsim/models/kube/workloads"
	"github.com/driftsim/driftsim/models/nodegroup"
)

// leadIn is the time before 0s in which the controllers read the starting cluster.
const leadIn = 5 * time.Second

// world is the models of one run, wired together.
type world struct {
	*cluster.Cluster
	scenario  *spec.Scenario
	fleet     *karpenter.Fleet
	groups    nodegroup.Groups
	scheduler *scheduler.Scheduler
	// instant takes the time out of every step, to build a starting cluster.
	instant bool
	// warnings are of events that did not do all that they say.
	warnings []string
	// taints is nil in an instant world, where no toleration may run out.
	taints      *tainteviction.Controller
	drains      *drain.Drainer // nil until the first drain
	demand      demand
	autoscaling autoscaling
}

// newWorld returns the scenario's objects with no nodes, pods or controllers yet.
func (t *trial) newWorld(instant bool) *world {
	s := t.scenario
	cloud, seed := s.Cloud, engine.Seed(t.seed).For("run")
	if instant {
		cloud, seed = cloud.Instant(), engine.Seed(t.seed).For("start")
	}
	c := cluster.New(engine.NewLoop(s.Start, -leadIn), seed, s.Namespaces)
	c.Detach = cloud.Latency.Detach
	w := &world{Cluster: c, scenario: s, fleet: karpenter.NewFleet(s.Karpenter, c, ec2.NewCloud(cloud, c)), instant: instant}
	w.fleet.Absent = !s.HasKarpenter()
	w.groups = nodegroup.New(s.Groups, c, w.fleet.Cloud)
	w.apply(&s.Objects)
	return w
}

func (w *world) startKubernetes() {
	nodelifecycle.Start(w.Cluster)
	kubelet.Start(w.Cluster, w.instant)
	podgc.Start(w.Cluster)
	if !w.instant {
		w.taints = tainteviction.Start(w.Cluster)
	}
	workloads.Start(w.Cluster, w.instant)
	w.scheduler = scheduler.Start(w.Cluster, w.instant)
	w.startDemand()
	w.startAutoscaling()
}

func (w *world) apply(objects *spec.Objects) {
	for _, class := range objects.NodeClasses {
		w.fleet.ApplyClass(class)
	}
	for _, pool := range objects.NodePools {
		w.fleet.ApplyPool(pool)
	}
	for _, pdb := range objects.PDBs {
		w.ApplyPDB(pdb)
	}
	known := map[string]*cluster.Workload{}
	for _, workload := range w.Workloads {
		known[workload.Ref()] = workload
	}
	for _, m := range objects.Workloads {
		if existing := known[m.Ref()]; existing != nil {
			w.Update(existing, m)
		} else {
			w.AddWorkload(m)
		}
	}
	w.applyDemand(objects)
	w.applyRequests(objects)
}

// atRest reports whether nothing is outdated or in flight, and every pod is Ready and warm that can be.
// A Job need not have finished, but must have a node for each pod that it wants.
// A cordoned or tainted node can be at rest, and a broken one cannot.
func (w *world) atRest() bool {
	if !w.demandAtRest() || !w.autoscalingAtRest() {
		return false
	}
	if w.taints != nil && w.taints.Counting() || w.drains != nil && len(w.drains.Nodes()) > 0 {
		return false
	}
	for _, workload := range w.Workloads {
		if !steady(workload) {
			return false
		}
	}
	size := map[string]int64{}
	for _, n := range w.Nodes {
		if w.stray(n) && len(n.Pods) == 0 {
			continue
		}
		if n.Outdated || !n.Present() || n.Stalled() || w.fleet.Cloud.HasNotice(n) || !n.Reached(cluster.Initialized) || n.Disruption != "" || n.Reached(cluster.ClaimDeleting) {
			return false
		}
		for _, p := range n.Pods {
			if !p.Warm && p.Unhealthy == "" && p.Workload.Kind != cluster.Job {
				return false
			}
		}
		size[n.Pool]++
	}
	for _, pool := range w.fleet.Pools {
		if pool.Static() && size[pool.Name] != *pool.Object.Spec.Replicas {
			return false
		}
	}
	return !slices.ContainsFunc(w.groups, func(g *nodegroup.Group) bool { return g.Missing() > 0 })
}

// stray reports whether a node group's instance runs on after its Node was deleted.
func (w *world) stray(n *cluster.Node) bool {
	return n.Grouped && n.Reached(cluster.NodeGone) && !n.Reached(cluster.ClaimDeleting) && !w.fleet.Cloud.HasNotice(n)
}

func steady(w *cluster.Workload) bool {
	switch {
	case w.Daemon():
		return true
	case w.Kind == cluster.Job:
		return len(w.Pods) == w.Size && !slices.ContainsFunc(w.Pods, onTheMove)
	case w != w.Latest:
		return len(w.Pods) == 0
	}
	unhealthy := w.UnhealthyPods()
	return w.Warm == w.Attainable() && len(w.Pods) == w.Warm+len(unhealthy) && !slices.ContainsFunc(unhealthy, onTheMove)
}

// onTheMove reports whether a pod is leaving, or has yet to get the node that it could have.
func onTheMove(p *cluster.Pod) bool { return p.Terminating || p.Node == nil && p.Unhealthy.Binds() }

// homeless lists the workloads that have a pod which no node takes.
func (w *world) homeless() (found []*cluster.Workload) {
	for _, workload := range w.Workloads {
		if slices.ContainsFunc(workload.Pods, func(p *cluster.Pod) bool { return p.Unschedulable }) && !slices.Contains(found, workload.Latest) {
			found = append(found, workload.Latest)
		}
	}
	return found
}

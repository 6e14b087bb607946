// Package world wires the models together for one scenario, engine and seed. It builds the starting cluster
// (start*.go), plays the scripted events (play*.go), and decides when the run is over (trial.go, rest.go).
// It measures and explains nothing: packages measure and diagnose do, by reading a World.
package world

import (
	"fmt"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/drain"
	"github.com/driftsim/driftsim/models/kube/hpa"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/models/kube/nodelifecycle"
	"github.com/driftsim/driftsim/models/kube/podgc"
	"github.com/driftsim/driftsim/models/kube/scheduler"
	"github.com/driftsim/driftsim/models/kube/tainteviction"
	"github.com/driftsim/driftsim/models/kube/workloads"
	"github.com/driftsim/driftsim/models/nodegroup"
)

// LeadIn is the time before 0s in which the controllers read the starting cluster.
const LeadIn = 5 * time.Second

// World is the models of one run, wired together. Other packages only read its fields.
type World struct {
	*cluster.Cluster
	Scenario   *spec.Scenario
	Engine     Engine
	Fleet      *karpenter.Fleet
	Groups     nodegroup.Groups
	Drains     *drain.Drainer                // nil until the first drain
	HPAs       *hpa.Controller               // nil until there is an HPA
	Autoscaler *clusterautoscaler.Autoscaler // nil if no Cluster Autoscaler runs
	Requests   []*clusterautoscaler.Request
	// Warnings are of events that did not do all that they say.
	Warnings []string

	// instant takes the time out of every step, to build a starting cluster.
	instant   bool
	karpenter Controllers
	scheduler *scheduler.Scheduler      // nil until Kubernetes' controllers have started
	taints    *tainteviction.Controller // nil in an instant world, where no toleration may run out
}

// newWorld returns the scenario's objects with no nodes, pods or controllers yet.
func (t *Trial) newWorld(instant bool) *World {
	s := t.Scenario
	cloud, seed := s.Cloud, engine.Seed(t.Seed).For("run")
	if instant {
		cloud, seed = cloud.Instant(), engine.Seed(t.Seed).For("start")
	}
	c := cluster.New(engine.NewLoop(s.Start, -LeadIn), seed, s.Namespaces)
	c.Detach = cloud.Latency.Detach
	w := &World{Cluster: c, Scenario: s, Engine: t.Engine, instant: instant, karpenter: noKarpenter{}}
	w.Fleet = karpenter.NewFleet(s.Karpenter, c, ec2.NewCloud(cloud, c))
	w.Fleet.Cloud.ModelCache = s.ModelCache
	w.Fleet.Absent = !s.HasKarpenter()
	w.Groups = nodegroup.New(s.Groups, c, w.Fleet.Cloud)
	w.apply(&s.Objects)
	return w
}

func (w *World) startKubernetes() {
	nodelifecycle.Start(w.Cluster)
	kubelet.Start(w.Cluster, w.instant)
	podgc.Start(w.Cluster)
	if !w.instant {
		w.taints = tainteviction.Start(w.Cluster)
	}
	workloads.Start(w.Cluster, w.instant)
	w.scheduler = scheduler.Start(w.Cluster, w.instant)
	if !w.instant {
		w.scheduleLastLoad()
	}
	if !w.karpenterGoesFirst() {
		w.startAutoscaler()
	}
	if !w.instant {
		w.applyRequests(&w.Scenario.Objects)
	}
}

func (w *World) startAutoscaler() {
	if settings := &w.Scenario.Autoscaler; settings.Runs {
		w.Autoscaler = clusterautoscaler.Start(w.Cluster, settings.Settings, w.Groups, w.instant)
		w.Autoscaler.OnProvisioned = w.resumeJobs
	}
}

func (w *World) apply(objects *spec.Objects) {
	for _, class := range objects.NodeClasses {
		w.Fleet.ApplyClass(class)
	}
	for _, pool := range objects.NodePools {
		w.Fleet.ApplyPool(pool)
	}
	for _, pdb := range objects.PDBs {
		w.ApplyPDB(pdb)
	}
	for _, m := range objects.Workloads {
		if existing := w.Workload(m.Ref()); existing != nil {
			w.Update(existing, m)
		} else {
			w.AddWorkload(m)
		}
	}
	if !w.instant {
		w.applyHPAs(objects)
		w.applyRequests(objects)
	}
}

func (w *World) applyHPAs(objects *spec.Objects) {
	for _, s := range objects.HPAs {
		if w.HPAs == nil {
			w.HPAs = hpa.Start(w.Cluster)
		}
		w.HPAs.Apply(s)
	}
}

// scheduleLastLoad has the HPAs look at the last point of the loads that do not repeat.
func (w *World) scheduleLastLoad() {
	if w.Scenario.DemandUntil <= 0 {
		return
	}
	w.Loop.At(w.Scenario.DemandUntil, func() {
		if w.HPAs != nil {
			w.HPAs.Resync()
		}
		w.Note(cluster.Note{Kind: "Demand", Name: "demand", Event: "last-load"})
	})
}

// Work is a rough measure of the computing that the run has taken, the same on any machine. It counts timers,
// and objects to be read and placed. Each weighs more in a larger cluster, where there is more to look through.
func (w *World) Work() int {
	const timersPerWorkload, nodesToDouble = 100, 25
	steps := w.Loop.Scheduled() + timersPerWorkload*len(w.Workloads)
	return steps + steps*len(w.Joined)/nodesToDouble
}

func (w *World) warn(format string, args ...any) {
	w.Warnings = append(w.Warnings, fmt.Sprintf(format, args...))
}

func (w *World) close() {
	defer w.Loop.Close()
	w.karpenter.Close()
}

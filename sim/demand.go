package sim

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/hpa"
	"github.com/driftsim/driftsim/models/kube/workloads"
	"github.com/driftsim/driftsim/sim/result"
)

// demand is the part of a world that follows load. An instant world has none: its workloads are sized already.
type demand struct {
	hpas *hpa.Controller // nil until there is an HPA
}

func (w *world) applyDemand(objects *spec.Objects) {
	if w.instant {
		return
	}
	for _, s := range objects.HPAs {
		if w.demand.hpas == nil {
			w.demand.hpas = hpa.Start(w.Cluster)
		}
		w.demand.hpas.Apply(s)
	}
}

func (w *world) startDemand() {
	if until := w.scenario.DemandUntil; until > 0 && !w.instant {
		w.Loop.At(until, func() {
			if w.demand.hpas != nil {
				w.demand.hpas.Resync()
			}
			w.Note(cluster.Note{Kind: "Demand", Name: "demand", Event: "last-load"})
		})
	}
}

// demandAtRest waits for the loads that end, and for their HPAs to follow them. Demand that repeats holds nothing up.
func (w *world) demandAtRest() bool {
	if w.instant {
		return true
	}
	following := func(a *hpa.Autoscaler) bool { return a.Busy && !a.Endless() }
	return max(w.Now(), 0) >= w.scenario.DemandUntil && (w.demand.hpas == nil || !slices.ContainsFunc(w.demand.hpas.All, following))
}

func (w *world) reportDemand(run *result.Run) {
	for _, workload := range w.Workloads {
		if workload.Runs.Overflowed {
			run.Warnings = append(run.Warnings, fmt.Sprintf("The Jobs of %s reached the limit of %d unfinished Jobs or pods, and those beyond it were skipped.",
				workload.Ref(), workloads.MaxBacklog))
		}
	}
	if w.demand.hpas == nil {
		return
	}
	for _, a := range w.demand.hpas.All {
		if a.Workload != nil {
			run.HPAs = append(run.HPAs, result.HPA{
				Name: a.Namespace + "/" + a.Name, Workload: a.Workload.Key(), FewestReplicas: a.Fewest, MostReplicas: a.Most, MaxReplicas: a.Max,
				ScaleUps: a.ScaleUps, ScaleDowns: a.ScaleDowns, CappedSeconds: math.Round(float64(a.CappedFor()) / float64(time.Second)),
			})
		}
	}
}

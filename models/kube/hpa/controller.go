package hpa

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

const syncPeriod = 15 * time.Second

// Controller runs the HPAs of one cluster.
type Controller struct {
	All []*Autoscaler

	everySync bool // turns off sleeping, to show that it changes nothing
	c         *cluster.Cluster
	byTarget  cluster.Memo[*Autoscaler] // by the ID of the first revision
}

// Autoscaler is one HPA at work.
type Autoscaler struct {
	*Spec
	// Workload is nil until the target exists.
	Workload             *cluster.Workload
	ScaleUps, ScaleDowns int
	Fewest, Most         int // replicas
	// Busy says that it has a change to look at, or may yet scale with no further change.
	Busy bool

	ctl     *Controller
	timer   *engine.Timer
	phase   time.Duration
	synced  time.Duration
	pods    podCounts
	history history
	// recommending says that the last sync made a recommendation, as those slept through since would have.
	recommending bool
	capped       bool
	cappedFor    time.Duration
}

// Start returns a controller with no HPAs.
func Start(c *cluster.Cluster) *Controller {
	ctl := &Controller{c: c}
	changed := func(w *cluster.Workload) {
		if a, scaled := ctl.byTarget.Get(w.Revisions[0].ID); scaled {
			a.wake()
		}
	}
	c.On(func(e cluster.Event) { changed(e.Workload) }, cluster.WorkloadScaled, cluster.PodCreated, cluster.PodRunning,
		cluster.PodReady, cluster.PodNotReady, cluster.PodEvicted, cluster.PodDeleted)
	c.On(func(e cluster.Event) {
		for _, p := range e.Node.Pods {
			changed(p.Workload)
		}
	}, cluster.FailureChanged, cluster.InstanceTerminating, cluster.InstanceGone)
	c.On(func(cluster.Event) {
		for _, a := range ctl.All {
			if a.Workload == nil {
				a.findTarget()
			}
		}
	}, cluster.WorkloadAdded)
	return ctl
}

// Apply creates an HPA, or replaces the one of the same name, whose target must be the same.
func (ctl *Controller) Apply(s *Spec) {
	i := slices.IndexFunc(ctl.All, func(a *Autoscaler) bool { return a.Namespace == s.Namespace && a.Name == s.Name })
	if i < 0 {
		a := &Autoscaler{
			ctl: ctl, phase: ctl.c.Seed.For("hpa", s.Target).Phase(syncPeriod).Truncate(time.Millisecond),
			synced: -1, Fewest: math.MaxInt,
		}
		a.timer = ctl.c.Loop.NewTimer(a.sync)
		i, ctl.All = len(ctl.All), append(ctl.All, a)
	}
	ctl.All[i].Spec = s
	ctl.All[i].findTarget()
}

// Resync has every HPA sync at its next turn.
func (ctl *Controller) Resync() {
	for _, a := range ctl.All {
		if a.Workload != nil {
			a.wake()
		}
	}
}

func (a *Autoscaler) findTarget() {
	a.Workload = a.ctl.c.Workload(a.Target)
	if a.Workload != nil {
		a.ctl.byTarget.Put(a.Workload.Revisions[0].ID, a)
		a.wake()
	}
}

func (a *Autoscaler) wake() {
	a.Fewest, a.Most = min(a.Fewest, a.Workload.Wanted), max(a.Most, a.Workload.Wanted)
	a.pods.until = 0
	hasLoad := slices.ContainsFunc(a.Metrics, func(m Metric) bool { return a.Workload.Loads[m.Load] != nil })
	if !hasLoad && a.Min <= a.Workload.Wanted && a.Workload.Wanted <= a.Max {
		return
	}
	a.Busy = true
	a.syncBy(a.ctl.c.Now())
}

func (a *Autoscaler) syncBy(t time.Duration) {
	if t != engine.Never {
		a.timer.SetBy(engine.NextTick(max(t, a.synced+1), a.phase, syncPeriod))
	}
}

// CappedFor is how long the metrics have called for more than maxReplicas.
func (a *Autoscaler) CappedFor() time.Duration {
	if a.capped {
		return a.cappedFor + a.ctl.c.Now() - a.synced
	}
	return a.cappedFor
}

func (a *Autoscaler) sync() {
	c, w, now := a.ctl.c, a.Workload, a.ctl.c.Now()
	current, wasBusy := w.Wanted, a.Busy
	if a.synced < 0 {
		a.history.recommend(a.Spec, current, now)
	} else if a.recommending {
		a.history.recommended[len(a.history.recommended)-1].at = now - syncPeriod
	}
	a.cappedFor, a.capped, a.synced, a.recommending = a.CappedFor(), false, now, false
	if now >= a.pods.until {
		a.pods.take(w, now)
	}
	recommended, by, loadUntil := a.recommendation(now)
	desired := min(max(current, a.Min), a.Max)
	switch {
	case current == 0: // scaled to nothing by hand, or deleted
		desired, loadUntil = 0, engine.Never
	case desired != current:
		by = "bounds"
	case by != "":
		desired = a.history.applyBehavior(a.Spec, current, recommended, now)
		a.recommending, a.capped = true, recommended > a.Max
	}
	a.Busy = a.recommending && a.history.mayStillChange(a.Spec, current, now) || a.pods.until != engine.Never
	if desired != current {
		a.scale(desired, by)
	}
	a.syncBy(loadUntil)
	if a.Busy || a.ctl.everySync {
		a.syncBy(now)
	}
	if wasBusy && !a.Busy && !a.Endless() {
		c.Note(cluster.Note{Kind: "HPA", Name: a.Name, Event: "hpa-steady", Detail: fmt.Sprintf("replicas=%d", current)})
	}
}

// Endless reports whether a load of the target repeats.
func (a *Autoscaler) Endless() bool {
	return slices.ContainsFunc(a.Metrics, func(m Metric) bool {
		load := a.Workload.Loads[m.Load]
		return load != nil && load.End() == engine.Never
	})
}

// recommendation is the most that any metric calls for, with its name, or "" if there is none to go by.
func (a *Autoscaler) recommendation(now time.Duration) (replicas int, by string, loadUntil time.Duration) {
	loadUntil, failed := engine.Never, false
	for _, m := range a.Metrics {
		load := a.Workload.Loads[m.Load]
		if load == nil {
			continue
		}
		value, until := load.At(now)
		loadUntil = min(loadUntil, until)
		if proposed, ok := a.propose(m, value, &a.pods, a.Workload.Wanted); !ok {
			failed = true
		} else if by == "" || proposed > replicas {
			replicas, by = proposed, m.Load
		}
	}
	if failed && replicas < a.Workload.Wanted { // the metric that failed might have called for more
		by = ""
	}
	return replicas, by, loadUntil
}

func (a *Autoscaler) scale(to int, by string) {
	c, from := a.ctl.c, a.Workload.Wanted
	if to > from {
		a.ScaleUps++
	} else {
		a.ScaleDowns++
	}
	a.history.scaled(to-from, c.Now())
	c.Note(cluster.Note{
		Kind: "HPA", Name: a.Name, Event: "hpa-scaled", Detail: fmt.Sprintf("from=%d to=%d by=%s", from, to, by),
	})
	c.Scale(a.Workload.Latest, to)
}

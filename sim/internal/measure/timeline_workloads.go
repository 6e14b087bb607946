package measure

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// keyOf is a workload's key in Run.Workloads. A DaemonSet has none.
func keyOf(w *cluster.Workload) (key string, has bool) {
	if w.Kind == cluster.Job {
		return w.Ref(), true
	}
	return w.Key(), w.Serves()
}

func (r *Recorder) courseOf(key string) *result.WorkloadCourse {
	if r.timeline.Workloads[key] == nil {
		r.timeline.Workloads[key] = &result.WorkloadCourse{}
	}
	return r.timeline.Workloads[key]
}

func (r *Recorder) startWorkload(w *cluster.Workload) {
	key, has := keyOf(w)
	if !has {
		return
	}
	course := r.courseOf(key)
	for _, p := range w.Pods {
		if p.Node != nil {
			addOnce(&course.Pools, p.Node.Pool)
		}
	}
	r.countPods(0, w, course)
}

func (r *Recorder) observeWorkload(e cluster.Event) {
	key, has := keyOf(e.Workload)
	if !has {
		return
	}
	course := r.courseOf(key)
	switch e.Type {
	case cluster.PodBound:
		addOnce(&course.Pools, e.Node.Pool)
	case cluster.PodEvicted:
		r.countEviction(e.Node, key)
	}
	r.countPods(e.At, e.Workload, course)
}

func (r *Recorder) countEviction(from *cluster.Node, key string) {
	i, living := r.living[from]
	if !living {
		return
	}
	life := &r.timeline.Nodes[i]
	if life.Evictions == nil {
		life.Evictions = map[string]int{}
	}
	life.Evictions[key]++
}

func (r *Recorder) countPods(at time.Duration, w *cluster.Workload, course *result.WorkloadCourse) {
	addOnce(&course.Objects, w.Ref())
	for _, pdb := range w.PDBs {
		addOnce(&course.Objects, pdb.Ref())
	}
	if !w.Serves() {
		return
	}
	step(&course.Wanted, at, float64(w.Wanted))
	step(&course.Ready, at, float64(w.Ready))
	step(&course.Warm, at, float64(w.Warm))
	if cover := r.m.services.all[w.Revisions[0].ID].cover; cover != nil {
		step(&course.WarmCores, at, float64(cover.requests)/1000)
	}
}

// endWorkload adds the load, which no event tells of, from when the workload first existed.
func (r *Recorder) endWorkload(now time.Duration, w *cluster.Workload) {
	if !w.Serves() || w != w.Revisions[0] {
		return
	}
	cover, course := r.m.services.all[w.ID].cover, r.courseOf(w.Key())
	if cover == nil {
		return
	}
	for at := cover.began; at < max(now, 1); {
		cores, until := cover.load.At(at)
		step(&course.LoadCores, at, rounded(cores, 3))
		at = until
	}
}

func addOnce(names *[]string, name string) {
	if !slices.Contains(*names, name) {
		*names = append(*names, name)
	}
}

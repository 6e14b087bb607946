package resolve

import (
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
)

// placement is what the entries of `nodes` so far have listed of each workload, by Ref.
type placement map[string]*listedPods

type listedPods struct {
	count    int
	finished int
	ordinals map[int]bool
}

var placeable = slices.Concat(manifest.ScalableKinds, []string{"Job"})

// read gives the pods that are on each of so many nodes.
func (placed placement) read(written document.Map[document.Pods], nodes int, h *history) (pods []spec.Pods) {
	for i, entry := range written.Items {
		o, listed := h.initial.Find(entry.Written(), written.Keys[i], placeable...), readPods(entry)
		if o == nil || len(listed) == 0 {
			continue
		}
		ref := o.Ref()
		if h.workloads[ref] == nil {
			entry.Fail("%s has no run time; give it one as workloads[].runTime", ref)
		}
		if slices.ContainsFunc(pods, func(p spec.Pods) bool { return p.Workload == ref }) {
			entry.Fail("%s is given twice; remove one", ref)
		}
		for _, p := range listed {
			p.Workload = ref
			pods = append(pods, p)
			placed.of(ref).add(entry.Source, o, p, nodes)
		}
	}
	slices.SortStableFunc(pods, func(a, b spec.Pods) int { return strings.Compare(a.Workload, b.Workload) })
	return pods
}

func (placed placement) of(ref string) *listedPods {
	if placed[ref] == nil {
		placed[ref] = &listedPods{ordinals: map[int]bool{}}
	}
	return placed[ref]
}

// readFinished gives the pods of Jobs that have succeeded on each of so many nodes.
func (placed placement) readFinished(written document.Map[document.Pods], nodes int, h *history) (pods []spec.Pods) {
	for i, entry := range written.Items {
		for _, group := range entry.Listed.Items {
			if !group.Finished.Value {
				continue
			}
			o := h.initial.Find(entry.Written(), written.Keys[i], placeable...)
			if o == nil {
				continue
			}
			listed := placed.of(o.Ref())
			listed.finished += group.Count.Value * nodes
			switch {
			case o.Kind != "Job":
				group.Finished.Fail("only a Job's pods finish; remove it")
			case h.workloads[o.Ref()] == nil:
				entry.Fail("%s has no run time; give it one as workloads[].runTime", o.Ref())
			case listed.finished > manifest.MaxPods:
				entry.Fail("brings the finished pods of %s above the limit of %d; list fewer", o.Ref(), manifest.MaxPods)
			}
			pods = append(pods, spec.Pods{Workload: o.Ref(), Count: group.Count.Value})
		}
	}
	return pods
}

func readPods(written document.Pods) []spec.Pods {
	pods := []spec.Pods{{Count: written.Count.Value}}
	for _, group := range written.Listed.Items {
		if group.Finished.Value {
			continue
		}
		pods = append(
			pods,
			spec.Pods{Count: group.Count.Value, Age: group.Age.Pointer(), Ordinal: group.Ordinal.Pointer(), Unready: !group.Ready.Value},
		)
	}
	return slices.DeleteFunc(pods, func(p spec.Pods) bool { return p.Count == 0 })
}

func (l *listedPods) add(at document.Source, o *manifest.Object, p spec.Pods, nodes int) {
	replicas, count := o.Workload.Replicas, p.Count*nodes
	switch numbered := p.Ordinal != nil; {
	case count == 0:
		return
	case l.count+count > replicas && l.count <= replicas:
		at.Fail("brings the placed pods of %s to %d, above its %d replicas; lower this count, which is for each node, or raise the replicas",
			o.Ref(), l.count+count, replicas)
	case l.count > 0 && numbered != (len(l.ordinals) > 0):
		at.Fail("some listed pods of %s have an ordinal and some have none; give one to all, or to none", o.Ref())
	case !numbered:
	case o.Kind != "StatefulSet":
		at.Fail("only a StatefulSet's pods have an ordinal; remove it")
	case *p.Ordinal >= replicas:
		at.Fail("%s has no ordinal %d; they count from 0, and it has %d replicas", o.Ref(), *p.Ordinal, replicas)
	case count > 1 || l.ordinals[*p.Ordinal]:
		at.Fail("ordinal %d of %s is placed more than once; list it on one node, with a count of 1", *p.Ordinal, o.Ref())
	}
	l.count += count
	if p.Ordinal != nil {
		l.ordinals[*p.Ordinal] = true
	}
}

package resolve

import (
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
)

// placement is what the entries of `nodes` so far have listed of each workload, by Ref.
type placement map[string]*listedPods

type listedPods struct {
	count    int
	ordinals map[int]bool
}

func (r *resolver) readPods(v tree.Value, nodes int, placed placement) (pods []spec.Pods) {
	v.Mapping()
	for _, target := range v.Keys {
		at, o := v.Get(target), r.initial[target]
		if kinds := slices.Concat(manifest.ScalableKinds, []string{"Job"}); o == nil || !slices.Contains(kinds, o.Kind) { // a search is slow in a whole cluster
			o = r.initial.find(at, target, kinds...)
		}
		listed := readPodList(at)
		if o == nil || len(listed) == 0 {
			continue
		}
		ref := o.Ref()
		if r.workloads[ref] == nil {
			at.Fail("%s has no run time; give it one as workloads[].runTime", ref)
		}
		if slices.ContainsFunc(pods, func(p spec.Pods) bool { return p.Workload == ref }) {
			at.Fail("%s is given twice; remove one", ref)
		}
		if placed[ref] == nil {
			placed[ref] = &listedPods{ordinals: map[int]bool{}}
		}
		for _, p := range listed {
			p.Workload = ref
			pods = append(pods, p)
			placed[ref].add(at, o, p, nodes)
		}
	}
	slices.SortStableFunc(pods, func(a, b spec.Pods) int { return strings.Compare(a.Workload, b.Workload) })
	return pods
}

// readPodList reads a count, or a list of ages and of {age, count, ordinal, ready}.
func readPodList(v tree.Value) (pods []spec.Pods) {
	if v.Kind != tree.List {
		pods = append(pods, spec.Pods{Count: int(v.Int(0, manifest.MaxPods, 0))})
	}
	for i := range v.Items {
		p, age := spec.Pods{Count: 1}, v.Index(i)
		if entry := age; entry.Kind == tree.Map && entry.Fields("age", "count", "ordinal", "ready") {
			p.Unready = entry.Get("ready").Given() && !entry.Get("ready").Bool()
			p.Count, age = int(entry.Get("count").Int(0, manifest.MaxPods, 1)), entry.Get("age")
			if ordinal := entry.Get("ordinal"); ordinal.Given() {
				p.Ordinal = new(int(ordinal.Int(0, manifest.MaxPods, 0)))
			}
		}
		if age.Given() {
			p.Age = new(age.Duration(0))
		}
		pods = append(pods, p)
	}
	return slices.DeleteFunc(pods, func(p spec.Pods) bool { return p.Count == 0 })
}

func (l *listedPods) add(at tree.Value, o *manifest.Object, p spec.Pods, nodes int) {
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
	if l.count += count; p.Ordinal != nil {
		l.ordinals[*p.Ordinal] = true
	}
}

package manifest

import (
	"slices"

	"github.com/driftsim/driftsim/internal/tree"
)

// MadeByOperators returns the workloads, PDBs and HPAs that operators would make for these objects.
func MadeByOperators(objects []*Object, faults *tree.Faults) (made []*Object) {
	owners := slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return !o.ForOperator() })
	slices.SortFunc(owners, Compare)
	in := NewSet(owners)
	for _, owner := range owners {
		made = append(made, readers[owner.Kind].makes(owner, owner.Value(faults), in)...)
	}
	return slices.DeleteFunc(made, func(o *Object) bool { return o == nil }) // each of these has had a fault
}

// Link follows the references by which one object changes another.
// It replaces those that change, and returns a note for each reference that leads nowhere.
func (c Catalog) Link(faults *tree.Faults) (missing []Note) {
	sorted := c.Sorted()
	in := NewSet(sorted)
	for _, o := range sorted {
		switch {
		case o.Kind == "Rollout" && o.Workload == nil:
			if !followWorkloadRef(c, in, o, faults) {
				missing = append(missing, missingWorkloadRef(o))
			}
		case o.Kind == "KafkaNodePool" && kafkaOf(o, in) == nil:
			missing = append(missing, Note{MissingPods, o.Ref() + " (its Kafka is not in the input)"})
		}
	}
	for _, o := range sorted { // a Rollout has its pods by now
		if o.Kind == "ScaledObject" {
			scaleForKEDA(c, o, faults)
		}
	}
	return missing
}

func put(objects Catalog, o *Object) {
	if o != nil {
		objects[o.Ref()] = o
	}
}

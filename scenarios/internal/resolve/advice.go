package resolve

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// advise adds the warnings and assumptions that need the whole of a sound scenario.
func (r *resolver) advise() {
	r.adviseOnStart()
	r.adviseOnGroups()
	for _, o := range r.versions {
		r.note(manifest.Notes{Warnings: o.Warnings, Assumptions: o.Assumptions})
		switch {
		case o.NodePool != nil:
			r.adviseOnPool(o)
		case o.StandIn && o.NodeClass.Annotations[ec2.AutoModeAnnotation] != "":
			r.assumptions.about("Auto Mode's default, with an 80Gi disk, stands in for each NodeClass that is not in the input: %s.", strings.TrimPrefix(o.Name, manifest.AutoModePrefix))
		case o.StandIn:
			r.assumptions.about("An AL2023 class that selects by tags stands in for each EC2NodeClass that is not in the input: %s.", o.Name)
		case o.OfKind().Scalable() && !o.Value(nil).Get("spec", "replicas").Given():
			r.assumptions.about("Workloads without spec.replicas run one pod: %s.", o.Workload.Key())
		}
	}
	if len(r.workloads) == 0 {
		r.warnings.say("There are no workloads, so no pod needs a node; add the manifests of your Deployments.")
	}
	r.adviseOnPDBs()
}

func (r *resolver) note(found manifest.Notes) {
	for _, note := range found.Warnings {
		r.warnings.about(note.Format, note.Subject)
	}
	for _, note := range found.Assumptions {
		r.assumptions.about(note.Format, note.Subject)
	}
}

func (r *resolver) adviseOnStart() {
	if !r.out.HasKarpenter() {
		r.assumptions.say("The starting nodes are each group's initial ones, and what the Cluster Autoscaler would add for the remaining pods (nodes).")
		return
	}
	switch {
	case r.out.PodAgesListed():
		r.assumptions.say("Pods are as old as nodes[].pods says; those of one second are ordered by the seed.")
	case r.out.PodAgesByNode:
		r.assumptions.say("Pods are as old as their nodes, as after a node rollout (podAges: byNode); this or `mixed` can halve the rollout time.")
	default:
		r.assumptions.say("Pod ages are unrelated to nodes, as after a deploy (podAges: mixed); this or `byNode` can halve the rollout time.")
	}
	if len(r.out.Nodes) == 0 {
		r.assumptions.say("The starting nodes are those that Karpenter would build for all the pods at once (nodes).")
	}
	if len(r.out.Nodes) == 0 || slices.ContainsFunc(r.out.Nodes, func(n spec.Nodes) bool { return n.Age == nil }) {
		r.assumptions.say("Starting nodes without an age are long settled, yet have their whole expireAfter ahead (nodes[].age).")
	}
}

func (r *resolver) adviseOnPool(o *manifest.Object) {
	pool, given := &o.NodePool.Spec, r.doc.Get("cloud")
	needs, class := requirementsOf(o.NodePool), r.current.classOf(o)
	if reason := r.whyNoLaunch(needs, class); reason != "" {
		r.warnings.about("These pools can launch nothing: %s.", o.Ref()+" ("+reason+")")
	}
	if needs.Get(karpv1.CapacityTypeLabelKey).Has(karpv1.CapacityTypeSpot) {
		consolidates := pool.Replicas == nil && pool.Disruption.ConsolidateAfter.Duration != nil &&
			pool.Disruption.ConsolidationPolicy != karpv1.ConsolidationPolicyWhenEmpty
		if declared := given.Get("instanceTypes").Given(); declared && consolidates {
			r.warnings.about("Declared instance types are on-demand only, but where a pool allows spot, consolidation insists on it and loops; "+
				"require the capacity type on-demand in %s.", o.Ref())
		} else if !declared && !given.Get("spotDiscount").Given() {
			r.assumeSpotDiscount()
		}
	}
	r.warnOfPoolTraps(o)
}

func (r *resolver) assumeSpotDiscount() {
	r.assumptions.say("Spot costs %.0f%% less than on-demand (cloud.spotDiscount).", 100*r.out.Cloud.SpotDiscount)
}

func (r *resolver) whyNoLaunch(needs scheduling.Requirements, class *manifest.Object) string {
	cloud := r.out.Cloud
	// Sizing the whole catalogue for every pool would slow each cell of a sweep.
	for types := range slices.Chunk(r.out.Cloud.Types, 64) {
		cloud.Types = types
		choice := cloud.ChoiceFor(cloud.Models(class.NodeClass), needs, cluster.Resources{})
		if len(choice.Zones) == 0 {
			return "it allows none of cloud.zones"
		}
		if cloud.Cheapest(choice).Model != nil {
			return ""
		}
	}
	return "no instance type meets its requirements"
}

// adviseOnPDBs looks at the cluster after the last event, when every workload exists.
func (r *resolver) adviseOnPDBs() {
	inNamespace := map[string][]*manifest.Object{}
	for _, o := range r.current.sorted(manifest.WorkloadKinds...) {
		inNamespace[o.Namespace] = append(inNamespace[o.Namespace], o)
	}
	coveredBy, pinned := map[*manifest.Object]string{}, map[*manifest.Object]bool{}
	for _, pdb := range r.current.sorted("PodDisruptionBudget") {
		var selected []*manifest.Object
		for _, o := range inNamespace[pdb.Namespace] {
			if !pdb.Selector.Matches(labels.Set(o.Workload.Template.Labels)) {
				continue
			}
			if other, twice := coveredBy[o]; twice {
				r.warnings.about("Pods that two PDBs select can never be evicted: %s.", fmt.Sprintf("%s (%s and %s)", o.Ref(), other, pdb.Name))
			}
			selected, coveredBy[o] = append(selected, o), pdb.Name
		}
		if r.warnOfPDBTraps(pdb, selected) {
			for _, o := range selected {
				pinned[o] = true
			}
		}
		if len(selected) == 0 {
			r.warnings.about("These PDBs select no workload, so they protect nothing; check their namespace and selector: %s.", pdb.Namespace+"/"+pdb.Name)
		}
	}
	for _, o := range r.current.sorted(manifest.ScalableKinds...) {
		if r.out.HasKarpenter() {
			r.warnOfWorkloadTraps(o, pinned[o])
		}
	}
}

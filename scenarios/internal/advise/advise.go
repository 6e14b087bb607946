// Package advise warns of what is valid in a scenario but probably not meant, and says what is assumed of it as a whole.
package advise

import (
	"slices"
	"strings"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// Input is a sound scenario, and what it was made from.
type Input struct {
	Scenario       *spec.Scenario
	Document       *document.Scenario
	Initial, Final manifest.Catalog               // the objects at 0s, and the last version of each
	Versions       []*manifest.Object             // every object at 0s, then each that an event applies
	Admitted       map[string][]*cluster.Manifest // each version of each workload, by Ref
}

type adviser struct {
	Input
	*manifest.Notes
}

// latest is a workload as the last event leaves it, with its timing.
func (a *adviser) latest(o *manifest.Object) *cluster.Manifest {
	return lo.LastOrEmpty(a.Admitted[o.Ref()])
}

// On adds its warnings and assumptions to the notes.
func On(in Input, notes *manifest.Notes) {
	a := &adviser{in, notes}
	a.warnOfCloudLabels()
	a.adviseOnStart()
	a.adviseOnGroups()
	a.warnOfRelease()
	for _, o := range a.Versions {
		a.Warnings, a.Assumptions = append(a.Warnings, o.Warnings...), append(a.Assumptions, o.Assumptions...)
		switch {
		case o.NodePool != nil:
			a.adviseOnPool(o)
		case o.StandIn && o.NodeClass.Annotations[ec2.AutoModeAnnotation] != "":
			a.AssumeOf(strings.TrimPrefix(o.Name, manifest.AutoModePrefix),
				"Auto Mode's default, with an 80Gi disk, stands in for each NodeClass that is not in the input: %s.")
		case o.StandIn:
			a.AssumeOf(o.Name,
				"An AL2023 class that selects by tags stands in for each EC2NodeClass that is not in the input: %s.")
		case o.OfKind().Scalable() && !o.Value(nil).Get("spec", "replicas").Given():
			a.AssumeOf(o.Workload.Key(), "Workloads without spec.replicas run one pod: %s.")
		}
	}
	if len(a.Admitted) == 0 {
		a.Warn("There are no workloads, so no pod needs a node; add the manifests of your Deployments.")
	}
	for _, e := range in.Scenario.Events {
		for _, w := range e.Applied().Workloads {
			a.warnOfSurge(w)
		}
	}
	a.adviseOnPDBs()
	a.adviseOnCapacity()
	a.warnOfMixedLabels()
}

func (a *adviser) adviseOnStart() {
	if !a.Scenario.HasKarpenter() {
		a.Assume("The starting nodes are each group's initial ones, and what the Cluster Autoscaler would add for the remaining pods (nodes).")
		return
	}
	if a.Scenario.Autoscaler.Runs {
		a.Assume("At the start, node groups have grown only for pods that Karpenter cannot place (nodes). " +
			"From then on, both autoscalers answer each pending pod that they can serve.")
	}
	switch {
	case a.Scenario.PodAgesListed():
		a.Assume("Pods are as old as nodes[].pods says; those of one second are ordered by the seed.")
	case a.Scenario.PodAgesByNode:
		a.Assume("Pods are as old as their nodes, as after a node rollout (podAges: byNode); this or `mixed` can halve the rollout time.")
	default:
		a.Assume("Pod ages are unrelated to nodes, as after a deploy (podAges: mixed); this or `byNode` can halve the rollout time.")
	}
	if len(a.Scenario.Nodes) == 0 {
		a.Assume("The starting nodes are those that Karpenter would build for all the pods at once (nodes).")
	}
	if len(a.Scenario.Nodes) == 0 || slices.ContainsFunc(a.Scenario.Nodes, func(n spec.Nodes) bool { return n.Age == nil }) {
		a.Assume("Starting nodes without an age are long settled, yet have their whole expireAfter ahead (nodes[].age).")
	}
}

func (a *adviser) adviseOnPool(o *manifest.Object) {
	pool, given := &o.NodePool.Spec, a.Document.Cloud
	needs, class := o.Requirements(), a.Final.ClassOf(o)
	if reason := a.whyNoLaunch(needs, class); reason != "" {
		a.WarnOf(o.Ref()+" ("+reason+")", "These pools can launch nothing: %s.")
	}
	if o.AllowsSpot() {
		consolidates := pool.Replicas == nil && pool.Disruption.ConsolidateAfter.Duration != nil &&
			pool.Disruption.ConsolidationPolicy != karpv1.ConsolidationPolicyWhenEmpty
		if declared := given.InstanceTypes.Given(); declared && consolidates {
			a.WarnOf(o.Ref(),
				"Declared instance types are on-demand only, but where a pool allows spot, consolidation insists on it and loops; "+
					"require the capacity type on-demand in %s.")
		} else if !declared && !given.SpotDiscount.Given() {
			a.assumeSpotDiscount()
		}
	}
	a.warnOfPoolTraps(o)
}

func (a *adviser) assumeSpotDiscount() {
	a.Assume("Spot costs %.0f%% less than on-demand (cloud.spotDiscount).", 100*a.Scenario.Cloud.SpotDiscount)
}

func (a *adviser) whyNoLaunch(needs scheduling.Requirements, class *manifest.Object) string {
	cloud, reason := a.Scenario.Cloud, "no instance type meets its requirements"
	// Sizing the whole catalogue for every pool would slow each cell of a sweep.
	for types := range slices.Chunk(a.Scenario.Cloud.Types, 64) {
		cloud.Types = types
		choice := cloud.ChoiceFor(cloud.Models(class.NodeClass), needs, cluster.Resources{})
		if len(choice.Zones) == 0 {
			return "it allows none of cloud.zones in which its class has a subnet"
		}
		switch {
		case !choice.OnDemand && !choice.Spot:
			reason = "it allows only reserved capacity, and no reservation suits it"
		case slices.ContainsFunc(choice.Models, func(m *ec2.Model) bool { return m.Incompatible || m.LacksImage }):
			reason = "its class rules out its instance types, or has no AMI for them"
		}
		if cloud.Cheapest(choice).Model != nil {
			return ""
		}
	}
	return reason
}

func (a *adviser) adviseOnGroups() {
	s := a.Scenario
	if len(s.Groups) > 0 && !s.HasKarpenter() {
		a.Assume("There is no NodePool, so no Karpenter runs, and the choice of engine makes no difference.")
		if a.Document.Karpenter.Given() || len(s.Sweep.Budgets)+len(s.Sweep.Intervals) > 0 {
			a.Warn("Without a NodePool, budgets, intervals and Karpenter's other settings change nothing.")
		}
	}
	rollsAll := slices.ContainsFunc(s.Events, func(e spec.Event) bool { return e.StartsDrift() && (e.Name != "drift" || !s.HasKarpenter()) })
	breaks := slices.ContainsFunc(s.Events, func(e spec.Event) bool { return e.Name == "zoneOutage" || e.Name == "failNodes" })
	impairs := slices.ContainsFunc(s.Events, func(e spec.Event) bool {
		failure, fails := e.Action.(spec.FailNodes)
		return fails && failure.Impaired
	})
	for _, g := range s.Groups {
		if impairs {
			a.WarnOf(g.Ref(), "An Auto Scaling group replaces an impaired instance, which is not modelled: %s.")
		} else if breaks {
			a.AssumeOf(g.Ref(), "A broken node passes EC2's health checks, so its Auto Scaling group does not replace it: %s.")
		}
		if rollsAll {
			a.WarnOf(g.Ref(),
				"A node group's rolling update is not modelled, so drift, a new AMI and the like leave these as they are: %s.")
		}
		if g.CapacityType == karpv1.CapacityTypeSpot && g.Model.SpotPrice == 0 && !a.Document.Cloud.SpotDiscount.Given() {
			a.assumeSpotDiscount()
		}
	}
}

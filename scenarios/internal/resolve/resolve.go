// Package resolve turns documents into a spec.Scenario. It checks the Scenario document and the manifests
// against each other, plays the events forward to find what each one changes, and says what is assumed.
//
// [Input.Resolve] reads the parts in turn, and gives each what the earlier ones have found.
package resolve

import (
	"cmp"
	"slices"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/scenarios/internal/advise"
)

// Resolve returns the scenario that the input describes, or nil after a fault.
func (in Input) Resolve(faults *tree.Faults) *spec.Scenario {
	objects := manifest.NewCatalog(in.Objects, faults)
	doc := document.Decode(tree.Read(in.scenario(), "", faults))
	span := readSpan(doc)
	if faults.Len() == 0 && len(objects.Sorted("NodePool"))+len(doc.ClusterAutoscaler.NodeGroups.Items) == 0 {
		faults.Add(in.Origin, "", "no NodePool was found; add its manifest to the inputs "+
			"(kubectl get nodepools,ec2nodeclasses -o yaml), or give the Scenario clusterAutoscaler.nodeGroups")
	}
	if faults.Len() > 0 {
		return nil
	}
	missing, unused := sortUnused(slices.Concat(in.Unused, objects.Link(faults)))
	notes := &manifest.Notes{Warnings: missing}

	s := &spec.Scenario{
		Name: doc.Name.Or(in.Name), Seed: doc.Seed.Value, PodAgesByNode: doc.PodAges.Value == "byNode",
		Timeout: span.end, RunToEnd: span.runToEnd, Karpenter: readKarpenter(doc.Karpenter, objects, notes),
	}
	history := newHistory(objects, s.Karpenter, notes, faults)
	events, references := readEvents(doc, span, history, in.Namespace, notes)
	// The default zones are those that any manifest names, so the cloud comes after the events that apply some.
	cloud := readCloud(doc, history, s.Karpenter.Behavior, notes)
	s.Groups = readNodeGroups(doc.ClusterAutoscaler.NodeGroups, history, cloud, notes)
	references.check(history, cloud, s.Groups)
	s.Autoscaler = readAutoscaler(doc.ClusterAutoscaler, history, s.Groups, notes)
	span, s.DemandUntil = readDemand(doc, span, history, notes)
	s.Start, s.Dated = span.start, span.dated
	noStartup := readWorkloads(doc.Workloads, history, notes)
	s.Sweep = readSweep(doc.Sweep, s.Karpenter.Pacing, history.final, notes)
	s.Expect = readExpectations(doc.Expect, history.final)
	if faults.Len() == 0 { // starting nodes are judged by the cloud, which must be sound
		s.Nodes = readNodes(doc.Nodes, history, cloud, s.Groups, in.Replaced, notes)
	}
	checkFeatures(history.versions, s.Karpenter.Behavior.Version, faults)
	checkOpenLabels(history.versions, faults)
	if faults.Len() > 0 {
		return nil
	}
	cloud.observeSizes(s.Nodes, history, in)
	s.Objects, s.Events, s.Namespaces = *history.handedOut[0], events, history.namespaceLabels()
	s.Cloud, s.Priced = cloud.Config, doc.Cloud.Prices.Keys
	s.ModelCache = &ec2.ModelCache{}
	s.Defaults = spec.Defaults{
		Register: !doc.Cloud.Latency.Register.Given() && !slices.ContainsFunc(history.versions, isWindowsClass),
		PodAges:  !doc.PodAges.Given() && !s.PodAgesListed(),
		Startup:  noStartup, WorkloadEntries: len(doc.Workloads.Items),
	}

	advise.On(advise.Input{
		Scenario: s, Document: doc, Initial: history.initial, Final: history.final, Versions: history.versions, Admitted: history.workloads,
	}, notes)
	s.Warnings = slices.Concat(in.Warnings, manifest.Sentences(slices.Concat(notes.Warnings, unused)))
	s.Unread = slices.Concat(in.Warnings, manifest.Sentences(missing))
	s.Assumptions = manifest.Sentences(notes.Assumptions)
	return s
}

// sortUnused parts the notes on missing pods, which are told first, from those on other documents, which are told last.
func sortUnused(notes []manifest.Note) (missing, others []manifest.Note) {
	slices.SortFunc(notes, func(a, b manifest.Note) int {
		return cmp.Or(cmp.Compare(a.Format, b.Format), cmp.Compare(a.Subject, b.Subject))
	})
	for _, note := range notes {
		if note.Format == manifest.MissingPods {
			missing = append(missing, note)
		} else {
			others = append(others, note)
		}
	}
	return missing, others
}

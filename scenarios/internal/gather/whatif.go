package gather

import (
	"maps"
	"slices"

	"github.com/samber/lo"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/component-helpers/resource"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

// importedPrefix starts the place of what was imported, since no file has those lines.
const importedPrefix = "the imported "

func placedAt(document *tree.Node, what string) *tree.Node {
	return document.Moved(func(tree.Place) tree.Place { return tree.Place{File: importedPrefix + what} })
}

// layOver puts an import under the other documents. A manifest replaces the imported object of its name.
func (p *pass) layOver(from *imported) {
	documents := tree.Parse(importedPrefix+"cluster", from.Text, nil, p.faults)
	if len(documents) == 0 {
		return
	}
	written := map[string]int{}
	for i, document := range p.out.Manifests {
		written[key(document)] = i
	}
	scenario := documents[0]
	var kept []*tree.Node
	var replaced, added []string
	for _, document := range documents[1:] {
		ref := key(document)
		document = placedAt(document, ref)
		i, isWritten := written[ref]
		if !isWritten || roleOf(p.out.Manifests[i]) != manifest.Modelled {
			kept = append(kept, document)
			continue
		}
		replaced = append(replaced, ref)
		p.out.Manifests[i] = withReplicas(p.out.Manifests[i], document)
		if kind, _ := kindOf(document); kind.HasPods() && !staysPlaced(p.out.Manifests[i], document) {
			scenario = withoutPods(scenario, ref)
		}
	}
	for _, document := range p.out.Manifests {
		if roleOf(document) == manifest.Modelled && !slices.Contains(replaced, key(document)) {
			added = append(added, key(document))
		}
	}
	p.warn("Manifests replace these objects of the cluster: %s.", replaced)
	p.warn("Manifests add these objects, which the cluster does not have under that name and namespace: %s.", added)
	const namedInNote = 3
	for _, note := range from.Notes {
		p.out.Warnings = append(p.out.Warnings, note.Sentence(namedInNote))
	}
	p.out.Imported, p.out.Replaced, p.out.origin = true, replaced, from.origin
	p.out.Scenarios = slices.Insert(p.out.Scenarios, 0, placedAt(scenario, "Scenario"))
	p.out.Manifests = append(kept, p.out.Manifests...)
}

// withReplicas gives a manifest that has no replicas those of the cluster, as applying it would.
func withReplicas(written, running *tree.Node) *tree.Node {
	kind, _ := kindOf(running)
	present := tree.Read(running, "", nil).Get(kind.Replicas...)
	if !kind.Scalable() || !present.Given() || tree.Read(written, "", nil).Get(kind.Replicas...).Given() {
		return written
	}
	return written.With(present.Node, kind.Replicas...)
}

// staysPlaced reports whether a workload's pods can stay on their nodes under its new manifest:
// there are no fewer, they ask for no more, and they choose nodes in the same way.
func staysPlaced(written, running *tree.Node) bool {
	after, before := workloadOf(written), workloadOf(running)
	if after == nil || before == nil || after.Replicas < before.Replicas {
		return false
	}
	asked, held := requestsOf(after), requestsOf(before)
	a, b := after.Template.Spec, before.Template.Spec
	return asked.Fits(&held) && maps.Equal(a.NodeSelector, b.NodeSelector) && equality.Semantic.DeepEqual(a.Affinity, b.Affinity)
}

// workloadOf returns nil for another kind, or for a manifest with faults, which are found when it is decoded.
func workloadOf(document *tree.Node) *cluster.Manifest {
	if roleOf(document) != manifest.Modelled {
		return nil
	}
	o := manifest.Decode(tree.Read(document, "", &tree.Faults{}))
	if o == nil {
		return nil
	}
	return o.Workload
}

func requestsOf(workload *cluster.Manifest) cluster.Resources {
	return cluster.ResourcesOf(resource.PodRequests(cluster.Admit(workload), resource.PodResourcesOptions{}))
}

// withoutPods takes a workload's pods off the imported nodes, which leaves them to the scheduler.
func withoutPods(scenario *tree.Node, ref string) *tree.Node {
	nodes := scenario.Child("nodes")
	if nodes == nil {
		return scenario
	}
	cleared := *nodes
	cleared.Items = lo.Map(nodes.Items, func(node *tree.Node, _ int) *tree.Node { return node.Without("pods", ref) })
	return scenario.With(&cleared, "nodes")
}

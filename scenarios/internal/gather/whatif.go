package gather

import (
	"slices"

	"github.com/driftsim/driftsim/scenarios/internal/manifest"
	"github.com/driftsim/driftsim/scenarios/internal/tree"
)

// importedPrefix starts the place of what was imported, since no file has those lines.
const importedPrefix = "the imported "

func placedAt(document *tree.Node, what string) *tree.Node {
	return document.Moved(func(tree.Place) tree.Place { return tree.Place{File: importedPrefix + what} })
}

// layOver puts an import under the other documents. A manifest replaces the imported object of its name.
func (p *pass) layOver(cluster *imported) {
	documents := tree.Parse(importedPrefix+"cluster", cluster.Text, nil, p.faults)
	if len(documents) == 0 {
		return
	}
	written := map[string]int{}
	for i, document := range p.out.Manifests {
		written[key(document)] = i
	}
	scenario := documents[0]
	var (
		kept            []*tree.Node
		replaced, added []string
	)
	for _, document := range documents[1:] {
		ref := key(document)
		document = placedAt(document, ref)
		i, isWritten := written[ref]
		if !isWritten || roleOf(p.out.Manifests[i]) != manifest.Modelled {
			kept = append(kept, document)
			continue
		}
		replaced = append(replaced, ref)
		replacement, shrinks := withReplicas(p.out.Manifests[i], document)
		p.out.Manifests[i] = replacement
		if shrinks {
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
	for _, note := range cluster.Notes {
		p.out.Warnings = append(p.out.Warnings, note.Sentence(namedInNote))
	}
	p.out.Imported, p.out.origin = true, cluster.origin
	p.out.Scenarios = slices.Insert(p.out.Scenarios, 0, placedAt(scenario, "Scenario"))
	p.out.Manifests = append(kept, p.out.Manifests...)
}

// withReplicas gives a manifest that has no replicas those of the cluster, as applying it would.
// It also reports whether the manifest has fewer.
func withReplicas(written, running *tree.Node) (replacement *tree.Node, shrinks bool) {
	kind, _ := kindOf(running)
	if !kind.Scalable() {
		return written, false
	}
	replicas := func(document *tree.Node) tree.Value {
		return tree.Read(document, "", &tree.Faults{}).Get(kind.Replicas...)
	}
	wanted, present := replicas(written), replicas(running)
	if !wanted.Given() {
		return written.With(present.Node, kind.Replicas...), false
	}
	return written, wanted.Int(0, manifest.MaxPods, 0) < present.Int(0, manifest.MaxPods, 0)
}

// withoutPods takes a workload's pods off the imported nodes, which leaves them to the scheduler.
func withoutPods(scenario *tree.Node, ref string) *tree.Node {
	nodes := scenario.Child("nodes")
	if nodes == nil {
		return scenario
	}
	cleared := *nodes
	cleared.Items = nil
	for _, node := range nodes.Items {
		cleared.Items = append(cleared.Items, node.Without("pods", ref))
	}
	return scenario.With(&cleared, "nodes")
}

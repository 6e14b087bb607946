package gather

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/importer"
	"github.com/driftsim/driftsim/internal/tree"
)

// A dump may be far too large to parse as a tree, so what kubectl prints is known by its text.
var (
	listingStart = regexp.MustCompile(`\A[\s{-]*"?apiVersion"?: *"?v1"?,?\s*"?items"?:`)
	noItems      = regexp.MustCompile(`items"?:\s*\[\s*\]`)
	listedNode   = regexp.MustCompile(`\n  kind: Node\r?\n|"kind": *"Node",\s*"metadata"`)
)

// isListing is false for an empty List, which adds nothing to a dump.
func isListing(text []byte) bool {
	const enough = 256
	start := tree.UTF8(text[:min(len(text), enough)])
	return listingStart.Match(start) && !noItems.Match(start)
}

// holdsNodes tells a dump from an export. A Node without a status is only a manifest that labels one.
func (s *source) holdsNodes() bool {
	if s.listing {
		return len(s.text) > tree.MaxFileBytes || listedNode.Match(tree.UTF8(s.text))
	}
	return slices.ContainsFunc(s.manifests, func(document *tree.Node) bool {
		kind, _ := kindOf(document)
		return kind.Name == "Node" && document.Child("status") != nil
	})
}

// exported reports whether all of a file came from a cluster, judging by the fields that only a server writes.
func (s *source) exported() bool {
	written := func(document *tree.Node) bool {
		v := tree.Read(document, "", nil)
		metadata := v.Get("metadata")
		return len(v.Get("status").Keys) == 0 && !metadata.Get("uid").Given() && !metadata.Get("resourceVersion").Given()
	}
	return s.listing || len(s.manifests) > 0 && !s.hasScenario && !slices.ContainsFunc(s.manifests, written)
}

// imported is the outcome of an import, which takes too long to repeat.
type imported struct {
	*importer.Result
	origin string
	err    error
}

// importCluster imports the cluster or the dump among the inputs. It returns nil if there is none, or after a fault.
func (p *pass) importCluster() *imported {
	parts := p.takeDump()
	if p.faults.Len() > 0 || len(parts) == 0 && p.Cluster == nil {
		return nil
	}
	if p.imported == nil {
		p.imported = p.runImport(parts)
	}
	if p.imported.err != nil {
		p.faults.Add(tree.Place{}, "", "%v", p.imported.err)
		return nil
	}
	return p.imported
}

func (r *Reader) runImport(parts []*source) *imported {
	cluster, out := r.Cluster, &imported{origin: r.ClusterName}
	if cluster == nil {
		sources := lo.Map(parts, func(s *source, _ int) dump.Source { return dump.Source{Name: s.name, Text: s.reader()} })
		out.origin = strings.Join(lo.Map(parts, func(s *source, _ int) string { return s.name }), ", ")
		cluster, out.err = dump.Read(context.Background(), sources...)
	}
	if out.err == nil {
		out.Result, out.err = importer.Import(cluster, importer.Options{})
	}
	return out
}

// takeDump takes out of the sources those that make up a dump: none unless one has Nodes, and then all that
// came from a cluster. Exports of single objects come last, so that an edited one wins.
func (p *pass) takeDump() []*source {
	withNodes := p.sourcesWithNodes()
	if len(withNodes) == 0 {
		// The listings are manifests, unless one turns out to have Nodes in a form of its own.
		for _, s := range p.sources {
			if s.listing {
				s.listing = false
				p.parse(s)
			}
		}
		withNodes = p.sourcesWithNodes()
	}
	if len(withNodes) == 0 {
		return nil
	}
	for i, s := range withNodes {
		at := tree.Place{File: s.name}
		switch {
		case p.Cluster != nil:
			p.faults.Add(at, "", "is a dump, and a live cluster is read too; give one or the other")
		case s.hasScenario:
			p.faults.Add(at, "", "holds both a cluster's Nodes and a Scenario; give the dump and the Scenario as two inputs")
		case i > 0 && (s.searched || withNodes[0].searched):
			p.faults.Add(at, "", "holds Nodes, as %s does, so they may be two dumps; name the files of one", withNodes[0].name)
		}
	}
	listings, others := lo.FilterReject(lo.Without(p.sources, withNodes...), func(s *source, _ int) bool { return s.listing })
	singles, others := lo.FilterReject(others, func(s *source, _ int) bool { return s.exported() })
	p.sources = others
	return slices.Concat(withNodes, listings, singles)
}

func (p *pass) sourcesWithNodes() []*source {
	return slices.DeleteFunc(slices.Clone(p.sources), func(s *source) bool { return !s.holdsNodes() })
}

package gather

import (
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/scenarios/internal/patch"
)

func namespaceOf(document *tree.Node) string {
	return tree.Read(document, "", nil).Get("metadata", "namespace").Text
}

// inNamespace gives a manifest the reader's namespace if it names none, and remembers what its file calls it.
func (p *pass) inNamespace(document *tree.Node, firstName, firstNamespace string) *tree.Node {
	placed := manifest.InNamespace(document, p.Namespace)
	p.out.written[key(placed)] = patch.Written{
		FirstName: firstName, FirstNamespace: firstNamespace, NoNamespace: namespaceOf(document) == "",
	}
	return placed
}

// Written is what a patch needs to know of one of the Manifests, which was read as an object.
func (d *Documents) Written(document *tree.Node, o *manifest.Object) patch.Written {
	w := d.written[key(document)]
	w.Document, w.Object = document, o
	return w
}

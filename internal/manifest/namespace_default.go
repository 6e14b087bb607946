package manifest

import (
	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
)

// InNamespace puts a manifest that names no namespace in the given one, as `kubectl apply -n` does.
func InNamespace(document *tree.Node, namespace string) *tree.Node {
	v := tree.Read(document, "", nil)
	metadata := v.Get("metadata")
	written := metadata.Get("namespace")
	named := written.Given() && (written.Kind != tree.String || written.Text != "")
	if namespace == "" || metadata.Kind != tree.Map || named {
		return document
	}
	if kind, known := kinds.Of(v.Get("apiVersion").Text, v.Get("kind").Text); known && !kind.Namespaced {
		return document
	}
	return document.With(tree.Word(metadata.Node, namespace), "metadata", "namespace")
}

package resolve

import (
	"slices"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
)

// Bearing encodes the parts of the input in which a placeholder's value plays a part.
func (in Input) Bearing() []byte {
	if in.written != nil {
		in = *in.written
	}
	text := manifest.Bearing(in.scenario())
	for _, o := range slices.Concat(in.Objects, manifest.MadeByOperators(in.Objects, &tree.Faults{})) {
		if !o.ForOperator() {
			text = append(text, manifest.Bearing(o.Source)...)
		}
	}
	return text
}

// checkOpenLabels refuses a label whose value is a placeholder if anything may select by it.
func checkOpenLabels(versions []*manifest.Object, faults *tree.Faults) {
	if !slices.ContainsFunc(versions, func(o *manifest.Object) bool { return len(o.OpenLabels) > 0 }) {
		return
	}
	selectedBy := map[string]string{}
	for _, o := range versions {
		o.Source.Rewrite(func(path tree.Path, text *tree.Node) *tree.Node {
			if key := manifest.SelectedKey(path, text); key != "" && selectedBy[key] == "" {
				selectedBy[key] = o.Ref()
			}
			return text
		})
	}
	for _, o := range versions {
		for _, path := range o.OpenLabels {
			if other := selectedBy[path[len(path)-1].Key]; other != "" {
				o.Value(faults).Follow(path).Fail("is not filled in, and %s selects by this label; fill it in", other)
			}
		}
	}
}

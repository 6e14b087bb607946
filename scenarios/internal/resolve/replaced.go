package resolve

import (
	"slices"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
)

// ruledOutByReplacement reports whether a manifest has replaced the imported pool of some nodes with one that
// could not have launched them. Karpenter would find them drifted.
func (r *resolver) ruledOutByReplacement(entry tree.Value, pool *manifest.Object, group spec.Nodes) bool {
	if !slices.Contains(r.replaced, pool.Ref()) {
		return false
	}
	var faults tree.Faults
	r.checkLaunch(tree.Read(entry.Node, "", &faults), pool, group)
	if faults.Len() > 0 {
		r.warnings.about("The nodes that these pools' new requirements rule out start drifted: %s.", pool.Ref())
	}
	return faults.Len() > 0
}

package scenarios

import (
	"strings"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
)

// Sources returns the file and line at which each of some objects, such as "pdb/default/web", is written.
// For an object that an operator makes, it is the place of the one that it is made for. Any that the
// input does not hold is left out.
func (s *Scenario) Sources(refs ...string) map[string]string {
	var unknown tree.Faults
	objects, sources := manifest.NewCatalog(s.input.Objects, &unknown), map[string]string{}
	for _, ref := range refs {
		o := objects.Find(tree.Read(&tree.Node{}, "", &unknown), ref)
		if o != nil && o.MadeBy != nil {
			o = o.MadeBy
		}
		if o != nil && !o.StandIn {
			sources[ref] = o.Source.String()
		}
		if group := s.nodeGroup(ref); group != nil {
			sources[ref] = group.String()
		}
	}
	return sources
}

func (s *Scenario) nodeGroup(ref string) *tree.Node {
	name, isGroup := strings.CutPrefix(ref, "nodegroup/")
	if !isGroup || len(s.spec.Groups) == 0 {
		return nil
	}
	for _, group := range s.input.Scenario.Child("clusterAutoscaler").Child("nodeGroups").Items {
		if written := group.Child("name"); written != nil && written.Text == name {
			return group
		}
	}
	return nil
}

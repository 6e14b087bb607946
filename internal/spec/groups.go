package spec

import "github.com/driftsim/driftsim/models/nodegroup"

// Groups are the node groups, in the order written.
type Groups []*nodegroup.Spec

package result

// Edit is one way in which the new manifests of a comparison differ from the base's.
type Edit struct {
	Object string   `json:"object"` // such as "pdb/shop/web", or ScenarioObject
	Kind   EditKind `json:"kind"`
	Path   string   `json:"path,omitempty"` // absent if the whole object is added or removed
	// Base and New are the values, as YAML. One that is long, or may be a secret, is absent.
	Base string `json:"base,omitempty"`
	New  string `json:"new,omitempty"`
	// File and Line are in the new manifests, and absent for an object that was removed.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// ScenarioObject is the Object of an edit to the Scenario.
const ScenarioObject = "scenario"

// EditKind says what an edit did to a field or an object.
type EditKind string

// The kinds of edit.
const (
	Added   EditKind = "added"
	Removed EditKind = "removed"
	Changed EditKind = "changed"
)

// LostProtection is a safeguard that the base has and the new side lacks. It fails a comparison whatever the runs
// show, since they cannot cover every hour at which an AMI may arrive, or every way that pods may be placed.
type LostProtection struct {
	// Kind is budgets (of a NodePool that is removed), freeze, pdb, emptyPDB, doNotDisrupt or readinessProbe.
	Kind string `json:"kind"`
	// Object is the NodePool or workload that loses it, or the PDB that selects nothing.
	Object string `json:"object"`
	Text   string `json:"text"`
	// EditedObjects are those of the edits behind it.
	EditedObjects []string `json:"editedObjects,omitempty"`
	// Accepted is set if the user said that the loss is meant.
	Accepted bool `json:"accepted,omitempty"`
}

// Merge is what applying the new NodePools, node classes and PDBs does to the base's cluster by itself.
type Merge struct {
	StartingNodes int `json:"startingNodes"`
	NodesDrifted  int `json:"nodesDrifted"`
	NodesDeleted  int `json:"nodesDeleted"` // with their NodePool
	// Unknown says why it could not be simulated, if so.
	Unknown string `json:"unknown,omitempty"`
	// RolloutSeconds is the median of Runs. It is null if no node drifts, or if that run did not finish.
	RolloutSeconds *float64 `json:"rolloutSeconds"`
	// Runs are those that were made of it, if any node drifts or is deleted.
	Runs []Run `json:"-"`
	// Harms are the ways in which it is worse than the base's next rollout. Each fails the comparison.
	Harms []string `json:"harms,omitempty"`
}

// NewAndGone has what only the new side of a comparison has, and what only the base has.
type NewAndGone[T any] struct {
	New  []T `json:"new,omitempty"`
	Gone []T `json:"gone,omitempty"`
}

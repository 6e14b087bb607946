package spec

// Groups are the node groups.
type Groups struct{}

package spec

// Deletion is the removal of an object.
type Deletion struct{}

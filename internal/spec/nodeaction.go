package spec

// NodeAction is something done to nodes, or that befalls them.
type NodeAction struct{}

package karpenter

// CloudResource is something in AWS that a node class selects.
type CloudResource int

// The resources whose change drifts nodes.
const (
	AMI CloudResource = iota
	SecurityGroups
	Subnets
)

// Package nodegroup models EKS managed node groups, each an Auto Scaling group of one instance type. A group keeps as
// many instances as its target, which package clusterautoscaler sets.
//
// It launches in the zone that has its fewest instances, or the next if EC2 refuses, and meets all of package ec2's
// faults but the CreateFleet limit. If every zone refuses, it tries again each minute; only the tries that could
// succeed are logged and counted. On a spot notice it asks for a replacement and drains the node at once, within
// PDBs. It keeps a failed node. When a Node is deleted, nothing is drained and the instance stays billed and counted
// (aws/containers-roadmap#1811).
//
// Left out: rolling updates, several instance types in a group, the rebalancing of zones, EC2's health checks, and
// the rebalance recommendation, which often lets EKS drain only once the replacement is Ready.
package nodegroup

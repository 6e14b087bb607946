// Package ec2 models the cloud: instance types and what of them is allocatable, offerings and prices, launches, an
// instance's life, and incidents. It follows the AWS provider of Karpenter v1.14.1. What Karpenter remembers of EC2's
// answers is in package karpenter. catalogue.go gives the sources of specifications and prices.
//
// A launch asks for a Shortlist: the 60 cheapest types in every allowed zone, as one capacity type, without metal and
// accelerated types if another will do. EC2 tries the cheapest type's zones in a seeded order, and then the next
// type's. Every type is sold in every zone, and in both tenancies at one price.
//
// A Model has the size that Karpenter plans with, and Config.RealSize the size that a node reports. They differ where
// starting nodes or user data show it, and in the limit on EBS volumes.
//
// # Sources
//
//   - AWS's user guide gives the quota groups, and says that pending, stopping and stopped instances do not count.
//     That those shutting down do not count either is inferred. Some editions split spot's P group; it is one here.
//     Starting nodes count, but are never refused.
//   - The size of CreateFleet's token bucket is that of the provider's own fake EC2. AWS's guide confirms a bucket
//     for each API call, but its figure for CreateFleet could not be confirmed.
//
// # Left out
//
//   - EC2's limit on instances launched (1,000, then 2 a second, for RunInstances). aws/karpenter-provider-aws#8923
//     suggests that CreateFleet draws on it, so a burst of over 1,000 launches is too quick here. Calls to describe
//     and terminate are never throttled.
//   - Spot's allocation strategy, which weighs spare capacity and often takes a dearer type. A shortage is total, and
//     a storm does not imply one. Claims that share a call draw their zones and latencies separately.
//   - The untidiness of a real outage. Here launches fail cleanly, terminations complete, and nodes return as they
//     were.
//   - Zonal shift, rebalance recommendations, scheduled maintenance, status checks and full subnets.
//   - Network interfaces that use up EBS attachments, the interface that a trunk takes, and that a node has EFAs only
//     if its claim requests them. What a node reports, it reports as soon as it exists, though a real device plugin
//     or CSI driver takes some seconds.
//   - Savings Plans, dedicated prices, prices that move, and the cost of storage and transfer.
package ec2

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
// A class's Models are limited by what its selectors match in the Account: its subnets' zones, its AMIs'
// architectures and its capacity reservations. Karpenter chooses by an offering's Quote, which a reservation or an
// Overlay changes. The bill goes by PriceOf.
//
// # Sources
//
//   - A launch takes 2.5 s in the logs of aws/karpenter-provider-aws#5373 and #6591. The example of
//     awslabs/node-latency-for-k8s has a node registered after 20 s, and Ready after 24 s. With Karpenter's batch, a
//     pod then waits 28 s, and aws-samples/sample-eks-hpa-scaleout-benchmark measured 25 to 30 s (EKS 1.36, AL2023).
//     Its stragglers took up to 70 s, and older releases of EKS are slower.
//   - The provider's designs/statefulset-disruption.md measured 1 minute to terminate an m5a.large, and typically 10 s
//     to detach an EBS volume.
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
//   - Zonal shift, rebalance recommendations, scheduled maintenance and full subnets. Instances in a zone outage
//     pass their status checks.
//   - Placement groups, the end of a capacity block, and the cost of a reservation's unused instances.
//   - Network interfaces that use up EBS attachments, the interface that a trunk takes, and that a node has EFAs only
//     if its claim requests them. What a node reports, it reports as soon as it exists, though a real device plugin
//     or CSI driver takes some seconds.
//   - Savings Plans, dedicated prices, prices that move, and the cost of storage and transfer.
package ec2

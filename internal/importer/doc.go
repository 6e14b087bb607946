// Package importer turns a cluster's objects into a scenario that starts where the cluster stands.
// docs/cluster.md has the outline, and these are the details.
//
// # Nodes
//
//   - Karpenter's node is as old as its NodeClaim, and keeps the labels that something selects by. A disruption
//     taint is removed. Other nodes form fixed node groups, split by instance and capacity type.
//   - A node that is not Ready has failed for good, unless it is in its first 15m and so still joining.
//   - The pods of a node that is booting or being deleted are placed anew before 0s. Those of Fargate are left out.
//   - A type that the catalogue lacks has its real size, with the labels and price of the nearest type. If no
//     type is EC2's, those in use become cloud.instanceTypes.
//   - A class with subnets in only some zones becomes a zone requirement in its pools.
//
// # Workloads
//
//   - A template that is taken from pods is marked driftsim/admitted, so that admission does not act twice. An
//     update under way is taken as finished. A workload without replicas is left out.
//   - An operator's pods make several workloads if they differ in requests, selectors, tolerations, priority or PDBs.
//   - A running Job's pods run for as long again as the oldest has, and at least 1m. A pod without an owner is a
//     Job that never finishes. A static pod is taken off its node's allocatable.
//   - The volume of a StatefulSet's pod, or of a workload's only pod, stays in its zone and takes time to detach.
//     Any other workload is held to its volume's zone if its pods are all in one.
//   - A finished Job is kept only if its pods stop a PDB, and then counts as Complete. A PDB whose status is
//     SyncFailed for any other reason than a Job's pods allows nothing.
//   - An unready pod starts again, unless it is unhealthy: in a back-off state, restarted 3 times and last within
//     15m, or 15m without a node, a start or being Ready (longer if its probes allow it). Pods are Missing under a
//     ReplicaFailure, or if there are too few with none starting or stopping.
//
// Only named fields are copied, so that no secret is. A hook's command stays only if it is a plain sleep, and an
// annotation only if an autoscaler or admission reads it. Images that workloads share get numbers for names.
//
// These gaps get no note: consolidateAfter counts from a node's youngest pod, and do-not-disrupt from a pod's
// creation; a DaemonSet's pod starts on each node that admits it now and has room; and pod deletion costs and
// local volumes are dropped.
package importer

// Package cluster is the state of the modelled world, kept compact: nodes, pods, workloads, volumes and PDBs. Its
// fields are for reading. Every change goes through a method of Cluster, a verb, which emits an Event; measures and
// logs read only those.
//
// Admit follows the API server's defaults and the labels and tolerations that controllers add. A PDB's status follows
// the disruption controller. Left out: quotas, LimitRanges, and the labels that differ among a StatefulSet's pods
// (statefulset.kubernetes.io/pod-name and apps.kubernetes.io/pod-index).
//
// A zonal volume stays in the zone where its first pod was bound, whatever its volumeBindingMode. It takes
// Cluster.Detach to leave a node, and six minutes more if the kubelet is silent and the node is not tainted
// out-of-service. A pod that tolerates a drain goes down with its node, and so pays those too. Left out: the time to
// create or attach a volume, limits on volumes per node, and the conflict when several replicas share a zonal volume.
//
// Nothing clears a cache here. A Placement and a Topology remember verdicts on shapes and taints, which never change.
// The workloadIndex only grows, as the workloads do, and the verbs keep each Tally.
package cluster

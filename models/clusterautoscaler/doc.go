// Package clusterautoscaler is a model of the Kubernetes Cluster Autoscaler on AWS, with its ProvisioningRequests.
// The real one cannot be linked as a library, so this is written after its source, as of Version. It has not been
// compared with a recording of a real one.
//
// # Scale-up
//
// A scan places the unschedulable pods on present and upcoming nodes. It waits if even the oldest of the rest is
// under 2 s old, or 30 s with a GPU. Otherwise it packs them onto new nodes of each group, largest first, with the
// scheduler's filters. The expanders choose a group, and the seed settles a tie. A group backs off when its nodes are
// not Ready within MaxNodeProvisionTime or when EC2 refuses an instance, which the autoscaler learns within a minute.
// It stops altogether while too many nodes are unready.
//
// # Scale-down
//
// A node is unneeded when its requests are at or below the threshold, and its pods fit elsewhere. It is tainted as a
// candidate and, after UnneededTime, drained and terminated. Expendable pods do not count, and die with the instance.
// A pod keeps its node while it is annotated safe-to-evict "false", or "on-completion" and still runs. Unless
// annotated "true", it also does so if it has local storage that safe-to-evict-local-volumes does not list, if it is
// in kube-system without a PDB and under an hour old, or if its PDB has no eviction left after the other unneeded
// nodes.
//
// # ProvisioningRequests
//
// The class check-capacity only looks for room. The class best-effort-atomic-scale-up adds nodes if one group, or one
// balanced set, takes all the pods. A request is Accepted when a scan picks it up, and then:
//
//   - Provisioned, with the reason CapacityIsFound, or CapacityIsProvisioned once AWS accepts the resize. If EC2 then
//     delivers too few instances, nothing asks for the rest.
//   - Provisioned=False (CapacityIsNotFound), and retried after 1, 2, 4, 8 and then every 10 minutes.
//   - Failed, if check-capacity with noRetry finds no room (CapacityIsNotFound), if a PodTemplate is missing
//     (FailedToCreatePods) or deleted during the booking (FailedToBookCapacity), or after 7 days (Expired).
//   - BookingExpired, 10 minutes after Provisioned (CapacityReservationTimeExpired) or, with ExpireConsumedBookings,
//     once its consumers all have a place (CapacityBookingConsumed).
//
// A booking holds room for all of the request's pods even while its consumers run, so they count twice
// (kubernetes/autoscaler#9805).
//
// # Where the model differs
//
//   - A scan takes no time, and the next comes at least a second later. Real scans of large clusters take longer.
//   - Upstream walks maps, and remembers where it placed a pod. The model takes nodes in order of joining and
//     requests oldest first, so it may remove another node or, in a tight cluster, another number of them. It keeps
//     no hints, so a scan of an unchanged cluster can be skipped.
//   - Upstream takes a new node of a group to be in the zone of any one Ready node. The model takes the first such
//     zone that suits a pod. EC2 may launch it elsewhere, as in reality.
//   - A group with no nodes is known by its true labels, taints and size. Upstream needs tags on the group for that.
//   - Groups are similar only if their nodes have the same allocatable and labels, zone and group name apart.
//
// Left out: the price and grpc expanders, limits on cores and memory, settings for single groups, the annotation
// scale-down-disabled, and the cordon that goes with the deletion taint. For requests: batch processing,
// processorInstance, FailedToCheckCapacity (an internal error) and the deletion of old ones.
package clusterautoscaler

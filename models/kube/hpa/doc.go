// Package hpa is the HorizontalPodAutoscaler controller, with the default flags of kube-controller-manager. It syncs
// every 15 s, at a seeded phase, and the metric that calls for most replicas wins. Without a behavior, it takes the
// highest recommendation of the last 5 minutes, and at most twice the replicas or 4.
//
// A workload's load is shared evenly by the pods that have been Ready for 15 s, each up to its limit, so a CPU limit
// hides load. Pending pods, and for CPU those unready in their first 5 minutes or never yet Ready, count as idle on
// the way up and not at all on the way down. Pods on a node that is down count as idle on the way up, and at their
// whole request or the target on the way down. For Object and External metrics, AverageValue divides the load by the
// replicas and Value takes it as it is.
//
// Left out: the age of real metrics, some tens of seconds; ContainerResource metrics; what pods use when idle or
// starting; memory that stays when load leaves; queues that drain and retries that add load; and deleting an HPA.
package hpa

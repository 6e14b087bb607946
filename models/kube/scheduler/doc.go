// Package scheduler is kube-scheduler with its default profile: filters and scores for resources, selectors, node and
// pod affinity, taints, host ports, volumes' zones, topology spread and the default spreading. It knows nothing of an
// autoscaler's plans. A failed pod is retried as soon as something changes, without back-off, as from Kubernetes 1.33
// when the scheduler has nothing else to do.
//
// Preemption follows the DefaultPreemption plugin. It takes all pods of lower priority off a node, and puts each back
// if the new pod still fits: first those that a PDB cannot spare, then by higher priority and earlier start. It
// chooses the node with the fewest victims against a PDB, and then by lessHarm. The pod is nominated for that node,
// which holds the room against pods of equal or lower priority, but it takes any other room that comes first. It
// preempts no more while the victims terminate. It loses the nomination when a pod of higher priority preempts on the
// same node, or when a new search finds no victims.
//
// A node's limit on EBS volumes is kept as one more resource, cluster.Attachments.
//
// Three things are cached. A workload's rules are dropped when any workload is added. A failed search stands until
// an event that may make room. The roomIndex takes in the nodes that have changed before each search.
//
// Left out: the ImageLocality score, other drivers' limits on volumes, and custom schedulers.
package scheduler

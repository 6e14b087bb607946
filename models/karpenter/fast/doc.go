// Package fast is Karpenter v1.14.1 written for the compact world. Package plan makes its decisions. This package is
// the controllers around them, as timers that keep the real controllers' rhythm and sleep through polls that would
// find nothing. The same input and seed give the same events. The switches of package release make it another
// version; what follows is with all of them off.
//
// A drain goes in four waves, each once the one before is gone: ordinary pods, their DaemonSets, critical pods, and
// theirs. Critical means one of the two system PriorityClasses, by name. When nodes break, it does as the real
// controllers do:
//
//   - It gives up on a pod of a silent node a minute after the pod's grace period, and then ends the instance.
//   - If the instance is gone and the node is not Ready, it removes the Node without finishing the drain. It also
//     looks for such claims every 2 minutes.
//   - If a replacement is lost before it is initialized, it untaints the old node, which a later pass can choose
//     again.
//   - If the old node is lost while its replacement boots, the replacement stays. If that was the first of several
//     nodes in a consolidation, the others stay tainted and keep their places in the budgets.
//   - Repair deletes pods with 1 s of grace. It waits while over 20% of the pool, booting nodes included, is not
//     Ready.
//
// The Balanced policy weighs a move against the disruption cost of the whole pool. For nodes that are no candidates,
// Karpenter takes that from its cluster state, which loses their pods' costs whenever it reads the NodeClaim and
// regains them within a minute. clusterState follows those reads.
package fast

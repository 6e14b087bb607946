// Package plan makes Karpenter's decisions on the compact world: what to launch for pending pods, and which nodes to
// disrupt. It follows the scheduler and the disruption methods of Karpenter v1.14.1. It reads the cluster and changes
// nothing in it. Package fast acts on its plans, and DecisionChecker compares them with the real controllers'.
//
// # One drift decision
//
//  1. Eligible lists the drifted nodes that are initialized, not leaving or nominated, and not held by a PDB or
//     do-not-disrupt. InDriftOrder sorts them, and Budgets says how many each pool may lose. Package fast then calls
//     Replace for one candidate after another, until one has a plan.
//  2. simulate queues the candidate's pods with the pending pods and those of nodes that are already leaving: largest
//     first, then oldest, then by UID.
//  3. place tries each pod on the nodes with room, then on the simulation's claims, then on a new claim of each pool
//     in order of weight. If none takes it, the pod gives up one preference (relaxedPod) and is tried again.
//  4. Each try checks taints, room and host ports. narrow adds the pod's requirements to the target's
//     labelRequirements, and constrain narrows those to the domains that each topologyGroup allows, given its
//     domainCounts. A claim must be left with an instance type that holds all its pods.
//  5. The simulation fails if a pod that has a node would have none, or if one of the candidate's would go to a node
//     that is not initialized. Otherwise planOf returns a Plan: the node to remove, an Order for each claim, and the
//     nodes to nominate.
//
// Provisioning is steps 2 to 5 with no candidate. Consolidation adds that at most one claim, a cheaper one, may
// result.
//
// # Parts
//
// The catalog is what follows from the pools, node classes and workloads alone, and its topology makes their
// topologyGroups. The nodeIndex follows the cluster's events and files each node by what plans ask of it. A
// simulation is one run of the scheduler on that index. The Planner holds the disruption methods, which use all three.
//
// # Caches
//
//	Cache                              Holds                                  Cleared by
//	catalog, topology                  Templates, podClasses, topologyGroups  a change to a pool or node class, or to
//	                                   and every labelRequirements            what Karpenter has learned of its types;
//	                                                                          a workload that is added or deleted
//	labelRequirements: byPod,          what narrowing gives, and what the     only with the catalog
//	  byDomains, domainSets, passes,   requirements allow
//	  spotOnly, withoutSpot
//	nodeRules: barredPools,            the pools and the labels that a pod    only with the catalog
//	  suitedShapes                     cannot use
//	labelRequirements: offered,        the instance types on offer            forgetOfferings, when an offering is
//	  largestRooms, typesByPrice,                                             hidden or shown, or a reservation's room
//	  cheapTypes                                                              changes
//	Node: room, movable, guarded,      what depends on one node, with its     touch: an event on that node, or Mark;
//	  Price, cost, filing              place in the nodeSets and its part of  startOver: a new catalog, or a PDB that
//	                                   its pool's use                         is added, edited or deleted
//	Node.block                         what keeps it from being a candidate   the same; a PDB that runs out or recovers;
//	                                                                          a pod's readiness, under AlwaysAllow
//	Node.stranded                      the pods that last ruled out its       touch; startOver; with forgetOfferings;
//	                                   consolidation                          a new listing of its pods
//	fitList                            the nodes that a pod fits on           kept up from the vacancyLog, and made
//	                                                                          anew once that has been dropped
//	liveShapes                         the shapes that have nodes, by domain  a shape's first Node, or its last
//	waitingPods.pending                the pending pods, in placingOrder      kept up from changedPods; startOver
//	waitingPods.leaving and waiting    the pods that need a place             the next version of the index, after
//	                                                                          any event that it follows
//	domainCounts.base                  running pods by domain                 a change to its Tally or to liveShapes;
//	                                                                          if taints count, the next version
//	domainCounts, targets, openClaims, the state of one simulation            the next simulation's run number, and begin
//	  fitList.full, relaxedPod.failedAt
//
// A simulation also stops as soon as its answer is known, and cannotBeCheaper rules out most of consolidation's
// without running them. Tests require the same events from a planner with noShortcuts.
//
// # Where it differs
//
// Ties that upstream leaves to map order are broken by the seed and Planner.Round. Under the Balanced policy, a
// move that scores exactly the threshold is made; upstream, rounding decides.
package plan

// Package calibrate fits a scenario's latencies to what a real cluster recorded: Karpenter's log, and the
// conditions of NodeClaims, Nodes and pods. Only times, counts and the names that a Scenario needs reach the result.
//
// Each fit leaves out the waits that the simulator adds by itself:
//
//   - launch runs from a claim's creation to its launch, and register from there to its registration.
//   - ready runs to the Node's Ready. With only a log it runs to Initialized, less half the node controller's 5s
//     pass. Otherwise a longer wait for Initialized goes to the node's first startup taint by name.
//   - terminate runs from InstanceTerminating to "deleted node", or is an empty node's removal less the 5s of any
//     drain. Half of Karpenter's 5s poll comes off. Logs from before v1 do not show it.
//   - imagePull runs from scheduling to the last container's start. It prefers pods that came within 10m of their
//     node, since others may have found the image cached.
//   - startup runs on to ContainersReady, less half a probe period and those of successThreshold. It is 0s if every
//     pod passed its first probe. readinessGates runs on to Ready.
//
// The boots of the nodes that the rollout replaced are left out if three others remain. Kubernetes keeps only a
// condition's last change, so a restarted pod is left out, as is a start-up on a node that flapped, of over 30m,
// or of over three times the median and a minute. If most pods went unready within their first 30m, the fit is too long.
//
// The spread that whole-second timestamps and polls add is taken out. Up to 20 samples are listed. More become
// {p50, p95} if a log-normal matches their quartiles and mean to a tenth, and otherwise the means of 20 slices.
// A family gets an override if it and the largest have 5 samples each, their middle halves do not overlap, and
// their medians are a fifth and 5s apart.
//
// A logged rollout begins at its first disruption, since a log does not show the trigger. A pause of over 2h ends
// it, unless a debug log shows a drifted node waiting. Simulated runs are measured in the same way.
package calibrate

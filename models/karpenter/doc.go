// Package karpenter holds what the two engines, packages upstream and fast, share: settings, NodePools and node
// classes, budgets, the disruption controller's loop, and the AWS provider's side of a launch. It follows Karpenter
// and its AWS provider at v1.14.1, and at other versions by the switches of package release. The engines' agreement
// says nothing about the code here.
//
// # Launches
//
// Claims that ask for the same within 35 ms of each other share one CreateFleet call. Each offering that EC2 refuses
// is hidden for 3 minutes, and up to 10 s more, even if the call succeeded elsewhere; all plans leave hidden
// offerings out. If EC2 refuses them all, the claim is deleted, so falling back from spot to on-demand costs a failed
// launch. Drift tries the oldest node first, so a pool that cannot get through its types in 3 minutes holds up the
// pools behind it. A throttled call hides nothing: the AWS SDK sends it twice more, and Karpenter then backs off
// until LaunchTimeout. While any claim waits for its instance, Karpenter neither provisions nor disrupts. A
// claim whose types all lack an AMI is retried in the same way.
//
// NodeOverlays are applied here for both engines, so Karpenter's own overlay controller does not run.
//
// # Karpenter's own time
//
// Both engines charge the same virtual time for a disruption pass. One drift evaluation takes 0.3 s at 20 nodes, 0.7
// s at 400, 2 s at 900, 3.8 s at 1,700 and 26.8 s at 5,100. These come from one operator's report,
// kubernetes-sigs/karpenter#3320, which gives 0.2 to 0.4 s at 20 nodes and 0.7 to 2 s at 400 to 900. DriftEvaluation
// joins them. A fixed 0.28 s is charged for each drift start that launches a replacement. Half of the rest is charged
// for each method that lists candidates, and half for each simulation; the halves are an estimate from a CPU profile
// of the real controllers at 100 nodes.
//
// # Left out
//
// CapacityBuffer, dynamic resource allocation, restarts of Karpenter and the loss
// of its own node. Its scheduling and consolidation timeouts only cap the time charged. Of the provider's repair
// policies, only those on the Ready condition apply. NodeRegistrationHealthy has no effect, since in v1.14.1 only a
// metric reads it.
package karpenter

// Package upstream hosts the unmodified controllers of sigs.k8s.io/karpenter in virtual time, one at a time. It
// mirrors the world into an in-memory API server from the user's own manifests, and turns the controllers' writes
// back into verbs of the cluster. Wall-clock timeouts are disarmed, so a slow machine changes no result. Polls at
// which nothing can have changed are skipped, and keep their phase.
//
// The same seed gives the same events, except where Karpenter breaks a tie in Go's map order: topology spread or pod
// affinity over anything but hosts, consolidation of several NodePools, and changes to a static NodePool.
//
// Left out: stale caches, the controllers that only report or upgrade old objects (see traitsByName), and the AWS
// provider's own code, which packages karpenter and ec2 model.
package upstream

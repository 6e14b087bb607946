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
//
// # What the host relies on
//
// The compiler checks none of these, so read them against the diff when Karpenter is upgraded:
//   - manager.go needs the field names of controller-runtime's private controller type, and in traitsByName each
//     controller's name, polling period and back-off. A poll that is taken for a deadline keeps a run from being stuck.
//   - store.go and write.go know the API calls and indexes that the controllers use; a new one panics. They trust the
//     controllers to change nothing in a listed pod but its affinity.
//   - provisioner.go restates provisioning as a batch window, Schedule and Create, so a new step would be left out.
//   - disrupter.go lists the disruption methods. method.go passes on their optional interfaces and order of candidates.
//   - deadlines.go lists every moment at which the clock alone changes an answer. A missing one makes an action late.
//   - blocks.go reads the wording of DisruptionBlocked events.
//   - clock.go expects controllers to wait only by Sleep or After, and to time out only by contexts.
//   - host.go sets every option in flags. A new one stays at Go's zero value.
package upstream

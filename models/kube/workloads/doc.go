// Package workloads is the part of kube-controller-manager that keeps pods in being, with its client rate limits.
//
//   - A Deployment follows its strategy and minReadySeconds. Terminating pods count towards neither maxSurge nor
//     maxUnavailable, yet keep their room. Going back to an earlier template revives its ReplicaSet, and scaling in
//     mid-update is proportional. No other kind's template ever changes.
//   - A StatefulSet makes a pod only once its namesake is gone and, unless Parallel, all lower ordinals are
//     available.
//   - A DaemonSet makes a pod for each node whose labels and taints allow one, room or not. A new NoSchedule taint
//     leaves the pod in place but holds back its successor.
//   - A Job's pod fails only by being stopped. It counts as failed at once, unless the Job waits for it to exit: then
//     it may yet succeed, or the first rule of podFailurePolicy decides that matches the condition DisruptionTarget or
//     the exit code, 143 or 137. After a failure, even an ignored one, the Job waits 10 s, doubling up to 10 minutes.
//     A pod that finishes on a failed node succeeds only if the node is back before the pod is deleted.
//   - Finished pods stay until their Job is deleted, by ttlSecondsAfterFinished or a CronJob's history limits.
//   - A CronJob follows timeZone, concurrencyPolicy, startingDeadlineSeconds and suspend; of the Jobs that it missed,
//     it makes only the latest. Random arrivals ignore concurrencyPolicy, though scheduled Jobs count them as
//     running. All the Jobs of one template share a job-name label.
//
// Left out: backoffLimitPerIndex, successPolicy, and startup and liveness probes of Jobs, but for their sidecars'.
package workloads

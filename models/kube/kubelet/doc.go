// Package kubelet takes bound pods through their life: volumes, image pull, sidecars, start-up, the three probes on
// their tickers, readiness gates, warm-up, preStop and the grace period.
//
// A container fails only when a probe kills it before it has started. Each restart draws a new start-up time, after a
// back-off of 0, 10, 20, 40, 80, 160 and then 300 s. A pod that can never start in time is followed for seven
// restarts and then left, so that the run can end as stuck. A pod that the scenario makes unhealthy gets as far as
// its reason allows. On a failed node, starting and terminating pods wait, and go on from there when it recovers.
//
// A node keeps each image that it has pulled, by its name as written. A pod pays its whole first pull if the node
// lacks any of its images. Sidecars start in order, answer as soon as they run, and exit at once after their hooks
// and the application. A Job's pod works on until it exits, and is stopped at its own activeDeadlineSeconds.
//
// Left out: the bandwidth that pulls share, the collection of unused images, crashes of a started application, probes
// that hang, resource contention, reboots, eviction under node pressure, and the kubelet's own preemption for
// critical pods.
package kubelet

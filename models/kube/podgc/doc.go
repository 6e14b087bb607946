// Package podgc is kube-controller-manager's pod garbage collector, which runs every 20 s and removes the pods that
// no kubelet will. Those of a Node that is gone, finished or not, go after 40 to 60 s. The terminating pods of an
// unready node that is tainted out-of-service go on the next run. Its limit of 12,500 finished pods is left out.
package podgc

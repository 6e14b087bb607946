// Package nodelifecycle is the node lifecycle controller of Kubernetes 1.34 with default flags, and the cloud
// controller that removes the Node of an instance that is gone.
//
// A silent node turns Unknown after 40 to 55 s: its lease is renewed every 10 s and checked every 5 s, and the grace
// period is 50 s (40 s before 1.32). It gets its NoSchedule taint with the condition, and its NoExecute taint at the
// zone's rate: one node every 10 s. If at least 3 and 55% of a zone's nodes are not Ready, but not all, that is every
// 100 s in a zone of over 50 nodes and never in a smaller one. With no Ready node in any zone, the NoExecute taints
// are lifted. Booting nodes count as not Ready. They too lose their NoExecute taint only on a 5 s pass, which
// Karpenter waits for before it calls a node initialized.
//
// Checked against the source:
//
//   - NoExecute comes on the pass that sets Unknown. Older revisions of monitorNodeHealth wait one pass more; a later
//     one does not, nor did a recorded 1.34 cluster.
//   - In both revisions, only a change from True to Unknown marks pods unready.
//   - The cloud controller's MonitorNodes leaves Ready nodes alone.
//
// Left out: conditions other than Ready, and restarts of the controller. A node that is terminated after a drain is
// not followed, although a real one turns Unknown if its instance takes long enough to end.
package nodelifecycle

// Package drain is kubectl drain --ignore-daemonsets --delete-emptydir-data. It cordons all its nodes and then
// empties one at a time, whatever do-not-disrupt says. It retries only evictions refused with status 429, every 5 s,
// as checked in an older revision of kubectl's evictPods. It gives up on a node at the timeout, or on a pod under two
// PDBs, and leaves the node cordoned.
//
// Left out: the client's rate limit, and the second between its looks at a terminating pod.
package drain
